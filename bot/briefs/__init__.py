"""Puts all that is known of one failure into a brief, for a person or a program to act on."""
