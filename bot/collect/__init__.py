"""Brings the store up to date with GitHub. Nothing here writes to GitHub."""
