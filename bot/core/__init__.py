"""What every other package shares: runs, time, errors and text."""
