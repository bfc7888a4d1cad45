"""Asks a question about a failure or a number by running the workflow at chosen commits."""
