"""Holds a package back by a line in a file of the repository.

`lines` chooses the file and words the line, `files` edits a file's content, and `commits` does
that in a repository. Only the last needs GitHub.
"""
