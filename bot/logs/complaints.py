"""Keeps checksums of all that a job's failed steps complained of, besides its failed tests.

A cause is one line. These tell whether another job with that cause has more wrong with it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from bot.logs.checksums import checksums
from bot.logs.diagnosis.signature import file_names, steady_words
from bot.logs.diagnosis.steps import LogStep
from bot.logs.lines import as_printed, without_labels
from bot.logs.records import Diagnosis
from bot.logs.tests.outcomes import Outcomes

_EVERY_LINE_COUNTS = ("lint", "unknown")  # kinds of cause whose complaints can have any form
_LINE_BYTES = 500
_MOST_LINES = 2000  # the last different ones of a step
_PLACE = re.compile(r"\w\.[A-Za-z]+[:(](\d+(?:[:,]\d+)?)(?![\d\]])")  # not a logger's `a.py:12]`
_COMPLAINT = re.compile(
    rb"(?i)(?:error|exception)s?\b|\b(?:fail|fatal|would |problem|issues)|\.[a-z]+[:(]\d+[:,)]"
)
_HARMLESS = re.compile(rb"(?i)warning\b|\b(?:info|debug|retrying)\b")
# How GitHub, make, tox and others pass on that a command failed.
_PASSED_ON = re.compile(
    rb"exit(?:ed with)? (?:code|status)|\] Error \d+$|FAIL code|evaluation failed"
)
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]*\w\.[A-Za-z]\w{0,4}\b(?![./\\(]\D)")


def complaints(steps: list[LogStep], found: Diagnosis, tests: Outcomes) -> str:
    """Each line counts by its steady words and its files, and once for each place in a file."""
    every_line = found.kind in _EVERY_LINE_COUNTS and not found.failed_tests
    places = defaultdict(set)
    for step in steps:
        scanner = step.scanner
        if every_line and len(step.tail) < scanner.end_place - scanner.start_place:
            places[f"more {scanner.following}"].add("")  # only its length speaks for the rest
        for line in list(dict.fromkeys(_lines(step, tests)))[-_MOST_LINES:]:
            if found.failed_tests and _PASSED_ON.search(line):
                continue
            if every_line or _complains(line):
                text = without_labels(line).decode(errors="replace")
                said = " ".join([steady_words(text), *sorted(file_names(_PATH.findall(text)))])
                places[said].add(place[1] if (place := _PLACE.search(text)) else "")
    return checksums(f"{said} {n}" for said in places if said for n in range(len(places[said])))


def _complains(line: bytes) -> bool:
    """A line is harmless if it says so before it says that something is wrong."""
    found, harmless = _COMPLAINT.search(line), _HARMLESS.search(line)
    return bool(found) and (not harmless or b"error" in line[: harmless.start()].lower())


def _lines(step: LogStep, tests: Outcomes) -> Iterator[bytes]:
    """The end of the step's output, less the sessions in which tests failed."""
    start, position, kept = step.scanner.end_place - len(step.tail), 0, []
    if start > step.scanner.start_place:
        position = step.tail.find(b"\n") + 1
    elif step.title:  # the runner's echo of the script comes first
        position = max(step.tail.find(b"##[endgroup]"), 0)
    for first, end in sorted((s.start - start, s.end - start) for s in tests.stretches if s.failed):
        kept.append(step.tail[position : max(first, 0)])
        position = max(position, end)
    output = as_printed(b"".join([*kept, step.tail[position:]]))
    return (line[:_LINE_BYTES] for line in output.splitlines())
