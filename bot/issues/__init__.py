"""Finds and writes issues. A watch's issue and the summary issue go the same way."""
