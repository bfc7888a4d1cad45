"""Tells the test that spoiled its process's GPU from its victims, which only ran there after it.

After a kernel has made an illegal access, each later GPU call of its process fails with that
error. Under xdist, other tests are the victims each night.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from bot.logs.tests.failure import statements
from bot.logs.tests.records import FailedTest, GpuError

# The errors that last, by their number in both CUDA and HIP: the end of the name, and the words.
_ERRORS = {
    700: ("IllegalAddress", "illegal memory access was"),
    710: ("Assert", "device-side assert triggered"),
    715: ("IllegalInstruction", "illegal instruction was"),
    716: ("MisalignedAddress", "misaligned address"),
    719: ("LaunchFailure", "unspecified launch failure"),
}
_A_LETTER_OR_PATH = r"(?:[^/\n]|/[\w./+-]*+)"
_LASTING = (
    r"(?:(?!Assertion)[\w.]*(?:Error|Exception): "
    rf"(?=(?:.{{0,40}}|{_A_LETTER_OR_PATH}{{0,40}})(?i:cuda|\bhip))"
    rf"{_A_LETTER_OR_PATH}{{0,80}}?"
    r"|(?:C\+\+ exception with description |Failed\n)(?=.{0,500}(?i:cuda|\bhip)).{0,500}?)"
    rf"({'|'.join(words for _, words in _ERRORS.values())})"
)
_ALONE = re.compile(_LASTING)
_IN_A_REPORT = re.compile(rf"(?:\A|\n(?!E\b).*\n)E +{_LASTING}")  # an exception's first line
_IN_A_NATIVE_REPORT = re.compile(rf"(?:\w+ -- Python .*\n)?Traceback .*\n(?:  .*\n)++{_LASTING}")
_OF_A_STATUS = re.compile(
    r"(?:Expected equality of these values:(?:\n .*){0,2}?\s? |Value of: |Expected: )"
    r".{0,500}?\b(?:cuda|hip)Success\b"
)
_OF_A_CHILD = re.compile(
    r"(?i)child|subprocess|pid\b|\b(?:exit|fork|isolated|process\b|WEXITSTATUS|WIFEXITED)"
    r"|\n  (?:w?status|rc|ret)\n    Which is: (?!7[01]\d\b)"
)
_A_PATH = re.compile(r"(?<!\S)[^\s/]*+/\S*")
_STATUSES = {
    words: re.compile(rf"Which is: {number}\b(?!\.)|\b(?:cuda|hip)Error{name}\b|{words}")
    for number, (name, words) in _ERRORS.items()
}
_WORKER = re.compile(rb"\[(gw\d+)\]")


def spoils_a_gpu(error: str) -> bool:
    return bool(_error_in(error))


def with_its_gpu_error(test: FailedTest) -> FailedTest:
    """The test with its own error noted as one that lasts, if it is such an error."""
    found = _ALONE.match(test.error)
    return replace(test, gpu_error=GpuError(found[1])) if found else test


def with_its_gpu_status(test: FailedTest, checks: Sequence[str]) -> FailedTest:
    """The same for GoogleTest, given the text of each failed assertion or exception.

    The first must be such an error. If an assertion speaks of a child process, it may be what that
    child printed, and each child has a GPU context of its own.
    """
    if not (checks and (words := _error_in(checks[0].strip()))):
        return test
    assertions = (one for one in checks if not one.lstrip().startswith("C++ exception"))
    is_own = not any(_OF_A_CHILD.search(_A_PATH.sub("", one)) for one in assertions)
    return replace(test, gpu_error=GpuError(words)) if is_own else test


def _error_in(check: str) -> str:
    if thrown := _ALONE.match(check):
        return thrown[1]
    statuses = _STATUSES.items() if _OF_A_STATUS.match(check) else ()
    return next((words for words, pattern in statuses if pattern.search(check)), "")


def gpu_error(report: str, opening: bytes = b"", phase: str = "") -> GpuError | None:
    """Such an error in a Python test's report, unless it was only raised again, as a child's is.

    `opening` is the report's start as the log has it, where xdist names the worker.
    """
    found = _IN_A_NATIVE_REPORT.match(report) or _IN_A_REPORT.search(report)
    if not found or any(code.startswith("raise") for code in statements(report[: found.end()])):
        return None
    worker = _WORKER.search(opening)
    return GpuError(found[1], worker[1].decode() if worker else "", phase)


def with_victims_marked(tests: Collection[FailedTest]) -> Iterator[FailedTest]:
    """One session's failed tests and then its errors, with `spoiled_by` set for each victim."""
    by_process: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for test in tests:
        if met := test.gpu_error:
            by_process[met.words, met.worker].append((met.phase, test.name))
    spoilers = {process: _spoilers(reports) for process, reports in by_process.items()}
    for test in tests:
        if met := test.gpu_error:
            first = spoilers[met.words, met.worker]
            test = replace(test, gpu_error=None, spoiled_by="" if test.name in first else first[0])
        yield test


def _spoilers(reports: Sequence[tuple[str, str]]) -> list[str]:
    """The test that had the error first, or the two that may have.

    The reports of tests are in order, and so are those of fixtures, but pytest prints them apart.
    """
    of_tests = [name for phase, name in reports if not phase]
    phase, of_a_fixture = next((one for one in reports if one[0]), ("", ""))
    # Where each test has that teardown, an earlier spoiler would have had the error in it too.
    is_of_each = bool(of_tests) and ("teardown", of_tests[0]) in reports
    if not of_tests or (phase == "teardown" and is_of_each and of_a_fixture not in of_tests[1:]):
        return [of_a_fixture]
    # If a setup had spoiled the GPU, hardly just one later test would get past its own setup.
    return [of_tests[0], of_a_fixture] if phase == "setup" and of_tests[1:] else of_tests[:1]
