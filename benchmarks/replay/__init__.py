"""How fast `bot replay` is, and whether it tells what a live bot wrote."""
