"""Keeps checksums of all that a job's failed steps complained of, besides its failed tests.

A cause is one line. These tell whether another job with that cause has more wrong with it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bot.logs.chatter import is_progress, without_warnings
from bot.logs.checksums import checksums, holds
from bot.logs.diagnosis.signature import file_names, steady_words
from bot.logs.diagnosis.steps import LogStep, LogSteps
from bot.logs.lines import as_printed, without_labels
from bot.logs.records import Complaints, Diagnosis, FailedStep
from bot.logs.tests.invocations import invocations
from bot.logs.tests.narrowing import RUNNERS
from bot.logs.tests.outcomes import Outcomes, Stretch

# Beside failed tests, and with these kinds of cause, a complaint can have any form.
_EVERY_LINE_COUNTS = ("lint", "unknown")
_LINE_BYTES = 500
_MOST_LINES = 2000  # the last different ones of a step
_PLACE = re.compile(r"\w\.[A-Za-z]+[:(](\d+(?:[:,]\d+)?)(?![\d\]])")  # not a logger's `a.py:12]`
_COMPLAINT = re.compile(
    rb"(?i)(?:error|exception)s?\b|\b(?:fail|fatal|would |problem|issues)|\.[a-z]+[:(]\d+[:,)]"
    rb"|\b(?:undefined (?:ref|sym)|multiple definition|cannot find -l)"  # a linker's
    rb"|^(?:[\w./-]+\.[a-z]+$|diff |--- \S+\.\w)"  # a formatter names a file, or shows its diff
)
_HARMLESS = re.compile(rb"(?i)warning\b|\b(?:info|debug|retrying)\b")
# How GitHub, make, tox and others pass on that a command failed.
_PASSED_ON = re.compile(
    rb"exit(?:ed with)? (?:code|status)|\] Error \d+(?: \(ignored\))?$|FAIL code|evaluation failed"
)
# A test runner may check this itself, and say so inside its session.
_TOO_LITTLE_COVERAGE = re.compile(rb"FAIL Required test coverage|coverage threshold for \w+")
_STOPS_AT_A_FAILURE = re.compile(r"sh(?:\.(?:exe|EXE))? (?:--\w+ )*-e")
# A script may keep a failure for later, or run the tests through a program that does.
_MAY_GO_ON = re.compile(
    r"set \+[eo]|\$\?|\|\|(?! true)|\b(?:exit|trap|wait|tox|nox|make\b.*(?:test|check))\b"
    r"|(?:test|check|ci)\w*\.sh|if !"
)
_BUILD_AND_GO_ON = ("go", "maven", "gradle")  # one part's tests run though another part is broken
_END_OF_THE_ECHO = re.compile(rb"##\[endgroup\].*\n")  # the runner prints the script first
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]*\w\.[A-Za-z]\w{0,4}\b(?![./\\(]\D)")


def complaints(
    steps: LogSteps, found: Diagnosis, tests: Outcomes, scripts: Iterable[FailedStep]
) -> Complaints:
    """What the failed steps printed outside their test sessions."""
    ended_by_tests = {one.place for one in scripts if is_ended_by_its_runner(one)}
    lines, is_cut = [], steps.failed_count > len(steps.failed)
    for step in steps.failed:
        parts = list(_outside_sessions(step, tests))
        if step.scanner.start_place in ended_by_tests:
            sessions = (one for one in tests.stretches if one.end > step.scanner.start_place)
            first = min((one.start for one in sessions if one.failed), default=0)
            parts = [(start, end) for start, end in parts if end > first]
        held = [step.held(start, end) for start, end in parts]
        counted = _counted(as_printed(b"".join(held)), found)
        lines += counted[-_MOST_LINES:] + _TOO_LITTLE_COVERAGE.findall(step.tail)
        is_cut |= len(counted) > _MOST_LINES
        is_cut |= sum(map(len, held)) < sum(end - start for start, end in parts)
    exits = [line for line in lines if _PASSED_ON.search(line)]
    others = [line for line in lines if not _PASSED_ON.search(line)]
    return Complaints(checksums(names_of(others)), checksums(names_of(exits)), is_cut)


def has_line(said: Complaints, line: str) -> bool:
    """Whether a line like this one is among them."""
    return any(holds(said.lines, name) for name in names_of([line.encode()]))


def is_ended_by_its_runner(step: FailedStep) -> bool:
    """Whether the script calls the tests itself, and would have stopped at an earlier failure."""
    if step.is_cut or not _STOPS_AT_A_FAILURE.search(step.shell) or _MAY_GO_ON.search(step.script):
        return False
    names = {one.runner for one in step.runners}.intersection(RUNNERS).difference(_BUILD_AND_GO_ON)
    return any(any(invocations(step.script, RUNNERS[name].pattern)) for name in names)


def _counted(output: bytes, found: Diagnosis) -> list[bytes]:
    """The different lines that may tell of a fault."""
    if found.kind not in _EVERY_LINE_COUNTS:
        output = without_warnings(output)
    every_line = found.kind in _EVERY_LINE_COUNTS or bool(found.failed_tests)
    lines = dict.fromkeys(line[:_LINE_BYTES] for line in output.splitlines())
    return [line for line in lines if (every_line or _complains(line)) and not is_progress(line)]


def names_of(lines: list[bytes]) -> Iterator[str]:
    """Each line counts by its steady words and its files, and once for each place in a file."""
    places = defaultdict(set)
    for line in lines:
        text = without_labels(line).decode(errors="replace")
        paths = [path for path in _PATH.findall(text) if file_names([path])]
        said = " ".join([steady_words(text), *sorted(file_names(paths))])
        places[said].add((place[1] if (place := _PLACE.search(text)) else "", *paths))
    return (f"{said} {n}" for said in places if said for n in range(len(places[said])))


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
