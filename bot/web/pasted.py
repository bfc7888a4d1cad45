"""Finds what to search for in a line that was pasted from a log. This is pure."""

import re

# What GitHub puts before each line. `gh run view --log` adds the job and the step.
_FRAME = re.compile(r"^(?:[^\t]*\t[^\t]*\t)?\d{4}-\d\d-\d\dT[\d:.]+Z ")
# The first that fits gives the parts of a test's name, or else an error.
_LINES = tuple(
    map(
        re.compile,
        (
            r"^https://[^/]+/([\w.-]+/[\w.-]+)/?$",  # a repository's address
            r"(\S+::[^\s\[]+(?:\[.*?\](?=\s|$))?)",  # pytest and cargo, wherever the verdict is
            r"^_{3,} (?:(\w+)\.)?(\w+(?:\[.*\])?) _{3,}$",  # the heading of pytest's traceback
            r"Test +#\d+: (\S+)",  # CTest, as it runs
            r"\d+ - (\S+) \([A-Z][\w ]+\)$",  # CTest's summary
            r"^(?:test )?(\S+)(?: \(\S+\))? \.\.\. (?:FAIL|ERROR)",  # cargo, unittest as it runs
            r"^FAIL \[[ \d.]+s\] .*?(\S+)$",  # nextest
            r"^FAIL: (.+) :: (\S+) \(",  # lit
            r"^(?:FAIL|\(fail\)) +(.+ > .+?)(?: \[[\d.]+m?s\])?$",  # Vitest and Bun
            r"^(.+ > .+) FAILED$",  # Gradle
            r"^\[ERROR\] +(?:[\w.]+\.)?([\w$]+)\.(\w+)(?::\d+ | .*<<< )",  # Maven
            r"^ERROR:? (\S+)(?: \(\S+\)$| - )",  # unittest, and a file that pytest cannot import
            r"\bFAIL(?:ED)?\b[\s:\]]+([^\s,]+)",  # GoogleTest, Go, unittest and their like
            r"^(?:##\[error\]|Error: |E\s+|●\s+)(.+)",
        ),
    )
)


def pasted_words(line: str) -> str:
    """The part of a log's line that the bot keeps: a test's name, or an error without its frame."""
    line = _FRAME.sub("", line.strip()).strip()
    found = next(filter(None, (pattern.search(line) for pattern in _LINES)), None)
    words = " ".join(filter(None, found.groups())) if found else line
    return words.removeprefix("./").replace(" > ", " ").removesuffix("...")
