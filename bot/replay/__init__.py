"""`bot replay`: the real passes, made on GitHub as it stood in the past. Start at `play.py`."""
