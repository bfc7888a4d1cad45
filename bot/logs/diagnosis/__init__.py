"""Finds the line of a log that says why its job failed."""
