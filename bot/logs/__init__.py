"""Reads a job's log: its clean lines, and from them the cause, the tests and the environment."""
