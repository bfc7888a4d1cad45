"""Tells chat and mail the news that the issues tell."""
