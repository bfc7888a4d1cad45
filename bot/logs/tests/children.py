"""Picks the error of a test's child process from what it printed.

A test whose error changes is news. So the choice must not depend on the order in which ranks
fail, nor on noise that only some nights have.
"""

import re

from bot.logs.fault_words import GOES_ON, OUTERMOST, RANK_LABEL, SURVIVED, WARNING
from bot.logs.rank_errors import FOLLOWS, remoteness, separate_faults

# torchrun labels each line with its rank. vLLM and Ray name the process, and a logger adds its own.
_RANK = re.compile(
    r"^\s*(?:\[(?:rank|default)\d+\]: ?|\([\w. -]{1,60} pid=\d+\) "
    r"|ERROR [\d-]+ [\d:]+ \[[\w./]+:\d+\] ?)*\s*"
)
_OWN_RANK = re.compile(RANK_LABEL)
_TRACEBACK = "Traceback (most recent call last):"
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception|Interrupt|Expired)(?::|$)")
_ERROR = re.compile(r"\b(?:[\w.]*(?:Error|Exception)|error|ERROR|FATAL|fatal|panic|what\(\)): .+")
_CRASH = re.compile(
    r"Segmentation fault|Assertion .* failed|(?:HW Exception|Memory access fault) by GPU.*"
    r"|(?<=_pytest\.outcomes\.)Exit: .+"
)
_GOES_ON = re.compile(f"{WARNING}|{GOES_ON}|{SURVIVED}")
_EXCUSES_A_TRACEBACK = re.compile(f"{WARNING}|{SURVIVED}")
_FROM_THE_TOP = re.compile(rf'File ".*", line \d+, in (?:{OUTERMOST})')
_CHAINS = ("During handling of the above", "The above exception was the direct")
_NUMBERS = re.compile(r"\w*\d\w*")
_LAST_LINES = 2000
_LONGEST_LINE = 1000


def childs_error_lines(output: str) -> list[str]:
    """The line that says best why the child failed, and then what else ended one of its ranks."""
    # Ranks print at the same time, so each one's lines are put together.
    last = sorted(output.split("\n")[-_LAST_LINES:], key=lambda line: _OWN_RANK.findall(line[:200]))
    lines = [line for raw in last if (line := _RANK.sub("", raw[:_LONGEST_LINE]))]
    found: list[tuple[int, str]] = []  # 0: it ended a process, 1: any exception, 2: an error line
    is_excused, is_fatal, open_tracebacks = False, False, 0
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line.endswith(_TRACEBACK):
            open_tracebacks += 1
            if not before.startswith(_CHAINS):
                is_excused = bool(_EXCUSES_A_TRACEBACK.search(before))
            is_fatal = bool(_FROM_THE_TOP.match(after))
        elif open_tracebacks and _EXCEPTION.match(line):
            open_tracebacks -= 1
            if not after.startswith(_CHAINS) and (is_fatal or not is_excused):
                found.append((0 if is_fatal else 1, line))
        elif (match := _ERROR.search(line) or _CRASH.search(line)) and not _GOES_ON.search(line):
            found.append((2, match[0]))
    found.sort(key=_order)
    errors = [line for position, (doubt, line) in enumerate(found) if not (position and doubt)]
    return [errors[position] for position in separate_faults(errors)]


def _order(error: tuple[int, str]) -> tuple[bool, int, int, str]:
    doubt, line = error
    return remoteness(line) == FOLLOWS, doubt, remoteness(line), _NUMBERS.sub("", line)
