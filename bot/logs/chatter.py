"""Knows the output that says nothing of a fault, and differs between runs that fail alike.

It differs with their caches and their timing, and with the files, packages and tests they have.
"""

import re

from bot.logs.lines import without_labels

_PROGRESS = re.compile(
    r"""\s*+ (?:
      (?: (?:go:\ )?[Dd]ownload(?:ing|ed) | Compiling | Building | Linking | Finished | Fresh
        | Blocking | Updating | Locking | Adding | Running | >\ Task | --                  # builds
        | \[(?:INFO|notice|[\ \d]+[%/]\d*)\] | copying | creating | adding | byte-compiling
        | Collecting | Obtaining | Processing | Preparing | Getting | Installing | Uninstalling
        | Using\ cached | Requirement\ already | Successfully | Found\ existing | Stored\ in
        | Attempting\ uninstall: | Created\ wheel | (?:Resolved|Prepared|Installed|Audited)\ \d+
        | Get:\d+ | Selecting | Unpacking | Setting\ up | npm\ (?:warn|WARN|notice)     # installs
        | [\da-f]{12}:?\ (?:Pull|Download|Extract|Wait|Verify|Already)\w*
        | PASS | ok | \? | [✓✔] | Time: | The\ following\ tests\ did\ not ) (?:\s|$)       # tests
    | \{"Time": | \[\ +(?:PASSED|SKIPPED)\ +\] | \d+\ -\ .*\((?:Skipped|Disabled)\)$
    | (?:[-+]\ )? [\w.-]+ (?:==|\ \ +) \d[\w.+!]*$                     # a list of packages
    | \S+ (?:\ +\d+){2,4} \ +[\d.]+% | \S+\s+coverage:\ [\d.]+%        # a table of coverage
    | ━ | .*%(?:\]$|\|)                                                # a bar
    )""".encode(),
    re.VERBOSE,
)
# As a word of its own, and so not in `thiserror` or `errors.py`.
_FAILS = re.compile(
    rb"(?i)(?<![\w/-])(?:fail(?:ed|ures?|s)?|errors?|fatal|problems?|issues|would)"
    rb"(?![\w/-]|\.\w|==)|(?:error|exception): "
)
_WARNING = re.compile(
    rb"""(?mx)
      ^ (?:\S+:\d+:\ )? (?:warning|note): .*\n                                   # a compiler's
        (?: (?:[\ \d]*(?:-->|:::|\||=\ )|\.\.\.|help:) .*\n )+
    | ^ warning:\ `.*\ generated\ \d+\ warning.*\n
    | ^ (?:In\ file\ included|\ +)\ from\ \S+:\d+[:,]\n | ^\S+:\ In\ (?:member\ )?function\ .*\n
    | ^ \S+:\d+:\ \w*Warning:\ .*\n (?:\ \ \S.*\n)?                              # Python's
    """
)


def is_progress(line: bytes) -> bool:
    """Whether a plain line only tells how a build, an install or the tests get on."""
    fits = _PROGRESS.match(line) or _PROGRESS.match(without_labels(line))
    return bool(fits) and not _FAILS.search(line)


def without_warnings(output: bytes) -> bytes:
    """Plain output, less the warnings of compilers and of Python with the code that they quote."""
    return _WARNING.sub(b"", output)
