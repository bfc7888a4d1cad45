"""Each runner's record, and whether it is suspect."""
