"""What fails in a watch, and since when."""
