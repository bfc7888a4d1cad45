"""Starts runs. The command line, `/bot` commands and retries all pass through here."""
