"""Finds the errors that several watches share."""
