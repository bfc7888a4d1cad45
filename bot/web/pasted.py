"""Finds what to search for in a line that was pasted from a log. This is pure."""

import re

_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ")
# The first that fits gives the name of a test, or else an error.
_LINES = tuple(
    map(
        re.compile,
        (
            r"(\S+::[^\s\[]+(?:\[.*?\](?=\s|$))?)",  # pytest and cargo, wherever the verdict stands
            r"Test +#\d+: (\S+)",  # CTest, as it runs
            r"\d+ - (\S+) \([A-Z][\w ]+\)$",  # CTest's summary
            r"\bFAIL(?:ED)?\b[\s:\]]+([^\s,]+)",  # GoogleTest, Go, unittest and their like
            r"^(?:##\[error\]|Error: |E\s+|●\s+)(.+)",
        ),
    )
)


def pasted_words(line: str) -> str:
    """The part of a log's line that the bot keeps: a test's name, or an error without its frame."""
    line = _TIMESTAMP.sub("", line.strip()).strip()
    found = next(filter(None, (pattern.search(line) for pattern in _LINES)), None)
    return (found[1] if found else line).removesuffix("...")
