"""Keeps checksums of all that a job's failed steps complained of, besides its failed tests.

A cause is one line. These tell whether another job with that cause has more wrong with it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from bot.logs.checksums import checksums
from bot.logs.diagnosis.signature import file_names, steady_words
from bot.logs.diagnosis.steps import LogStep, LogSteps
from bot.logs.lines import as_printed, without_labels
from bot.logs.records import Complaints, Diagnosis
from bot.logs.tests.outcomes import Outcomes, Stretch

# Beside failed tests, and with these kinds of cause, a complaint can have any form.
_EVERY_LINE_COUNTS = ("lint", "unknown")
_LINE_BYTES = 500
_MOST_LINES = 2000  # the last different ones of a step
_PLACE = re.compile(r"\w\.[A-Za-z]+[:(](\d+(?:[:,]\d+)?)(?![\d\]])")  # not a logger's `a.py:12]`
_COMPLAINT = re.compile(
    rb"(?i)(?:error|exception)s?\b|\b(?:fail|fatal|would |problem|issues)|\.[a-z]+[:(]\d+[:,)]"
    rb"|^(?:[\w./-]+\.[a-z]+$|diff |--- \S+\.\w)"  # a formatter names a file, or shows its diff
)
_HARMLESS = re.compile(rb"(?i)warning\b|\b(?:info|debug|retrying)\b")
# What differs between two runs with their caches, or with the files and tests that they have.
_PROGRESS = re.compile(
    r"\s*(?:go: )?(?:(?i:download(?:ing|ed))|Compiling|Building|Linking|Finished|Fresh|Blocking"
    r"|Updating|Collecting|Installing|Using cached|Requirement already|Successfully|Running"
    r'|PASS|ok|\?|[✓✔]|> Task|\[(?:INFO|[ \d]+[%/]\d*)\])\s|\{"Time":|.*%\]$'.encode()
)
# How GitHub, make, tox and others pass on that a command failed.
_PASSED_ON = re.compile(
    rb"exit(?:ed with)? (?:code|status)|\] Error \d+(?: \(ignored\))?$|FAIL code|evaluation failed"
)
# A test runner may check this itself, and say so inside its session.
_TOO_LITTLE_COVERAGE = re.compile(rb"FAIL Required test coverage|coverage threshold for \w+")
_END_OF_THE_ECHO = re.compile(rb"##\[endgroup\].*\n")  # the runner prints the script first
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]*\w\.[A-Za-z]\w{0,4}\b(?![./\\(]\D)")


def complaints(steps: LogSteps, found: Diagnosis, tests: Outcomes) -> Complaints:
    """What the failed steps printed outside their test sessions."""
    every_line = found.kind in _EVERY_LINE_COUNTS or bool(found.failed_tests)
    lines, is_cut = [], steps.failed_count > len(steps.failed)
    for step in steps.failed:
        parts = list(_outside_sessions(step, tests))
        held = [step.held(start, end) for start, end in parts]
        printed = as_printed(b"".join(held)).splitlines()
        counted = [
            line
            for line in dict.fromkeys(line[:_LINE_BYTES] for line in printed)
            if _complains(line) or (every_line and not _PROGRESS.match(line))
        ]
        lines += counted[-_MOST_LINES:] + _TOO_LITTLE_COVERAGE.findall(step.tail)
        is_cut |= len(counted) > _MOST_LINES
        is_cut |= sum(map(len, held)) < sum(end - start for start, end in parts)
    exits = [line for line in lines if _PASSED_ON.search(line)]
    others = [line for line in lines if not _PASSED_ON.search(line)]
    return Complaints(_checksums(others), _checksums(exits), is_cut)


def _checksums(lines: list[bytes]) -> str:
    """Each line counts by its steady words and its files, and once for each place in a file."""
    places = defaultdict(set)
    for line in lines:
        text = without_labels(line).decode(errors="replace")
        paths = [path for path in _PATH.findall(text) if file_names([path])]
        said = " ".join([steady_words(text), *sorted(file_names(paths))])
        places[said].add((place[1] if (place := _PLACE.search(text)) else "", *paths))
    return checksums(f"{said} {n}" for said in places if said for n in range(len(places[said])))


def _complains(line: bytes) -> bool:
    """A line is harmless if it says so before it says that something is wrong."""
    found, harmless = _COMPLAINT.search(line), _HARMLESS.search(line)
    if found and harmless:
        return b"error" in line[: harmless.start()].lower()
    return bool(found or _PASSED_ON.search(line))


def _outside_sessions(step: LogStep, tests: Outcomes) -> Iterator[tuple[int, int]]:
    """Where the step's own output starts and ends, between its test sessions."""
    position, end = step.scanner.start_place, step.scanner.end_place
    if step.title and (echo := _END_OF_THE_ECHO.search(step.head)):
        position += echo.end()
    for one in sorted(tests.stretches, key=lambda one: one.start):
        if one.start < end and one.end > position:
            if (start := step.start_of_line(one.start)) > position:
                yield position, start
            position = max(position, step.start_of_line(_own_end(one, step)))
    if position < end:
        yield position, end


def _own_end(session: Stretch, step: LogStep) -> int:
    """A session without a closing line lasts to the step's end, and takes in what came after it."""
    if session.end <= step.start_of_line(step.scanner.end_place - 1):
        return session.end
    return max((end for _, _, end in session.reports), default=session.start)
