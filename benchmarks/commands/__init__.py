"""Runs the commands of `bot brief` against the real test runners."""
