"""What a job's log or its test reports say about its tests."""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class FailedTest:
    name: str
    error: str = ""  # one redacted line of its own; empty if the runner printed none
    files: tuple[str, ...] = ()  # the source files in its own traceback


@dataclass(frozen=True)
class TestResults:
    """The tests of one job. A test is in at most one of the four collections.

    Most runners do not name the tests that passed or were skipped, so those counts can be larger
    than those sets. Compare names from different sources by `same_test`.
    """

    __test__ = False  # pytest would take this class for a group of tests

    failed: tuple[FailedTest, ...] = ()
    flaky: tuple[FailedTest, ...] = ()  # failed, and then passed inside the job
    passed: frozenset[str] = frozenset()
    skipped: frozenset[str] = frozenset()
    passed_count: int = 0  # without the flaky ones
    failed_count: int = 0  # larger than `len(failed)` only if the list of failures was cut
    skipped_count: int = 0
    flaky_count: int = 0
    # Every session that began ran to its end and hid no tests. Only then can a test that is
    # named nowhere be taken to have passed.
    complete: bool = True
    sessions: int = 1  # how often a test runner was started, or how many reports were read


def same_test(name: str) -> str:
    """A key that is equal for a test's name in a log and its name in a JUnit report.

    A report does not say where a path ends and a class begins, so `tests/a.py::B::c[x]` and
    `tests.a.B::c[x]` both give `tests.a.B.c[x]`. Parameters stay as they are.
    """
    path, bracket, parameters = name.partition("[")
    path = path.replace(".py::", "::").removesuffix(".py").replace(" :: ", ".")
    return path.replace("::", ".").replace("/", ".") + bracket + parameters


def merge(*results: TestResults | None) -> TestResults | None:
    """The results of several reports or shards as one, or None if there are none.

    These have no order, so a test that failed in one and passed in another has failed.
    """
    parts = [part for part in results if part]
    if len(parts) < 2:
        return parts[0] if parts else None
    failed = _by_name(test for part in parts for test in part.failed)
    flaky = _by_name(test for part in parts for test in part.flaky if test.name not in failed)
    passed = frozenset().union(*(part.passed for part in parts)).difference(failed, flaky)
    skipped = frozenset().union(*(part.skipped for part in parts)).difference(failed, flaky, passed)
    return TestResults(
        failed=tuple(failed.values()),
        flaky=tuple(flaky.values()),
        passed=passed,
        skipped=skipped,
        passed_count=len(passed) + sum(part.passed_count - len(part.passed) for part in parts),
        failed_count=len(failed) + sum(part.failed_count - len(part.failed) for part in parts),
        skipped_count=len(skipped) + sum(part.skipped_count - len(part.skipped) for part in parts),
        flaky_count=len(flaky) + sum(part.flaky_count - len(part.flaky) for part in parts),
        complete=all(part.complete for part in parts),
        sessions=sum(part.sessions for part in parts),
    )


def prefer(report: TestResults | None, log: TestResults | None) -> TestResults | None:
    """One job's results from its JUnit reports and its log. The report wins where both speak.

    The log adds what a report cannot know: the tests of sessions that wrote none, that a test
    passed only when it was tried again, and that a session stopped early. A test keeps the log's
    spelling of its name, so that the name is the same on a night without a report.
    """
    if not report or not log:
        return report or log
    logged = {same_test(test.name): test for test in (*log.flaky, *log.failed)}
    log_flaky = {same_test(test.name) for test in log.flaky}
    report_passed = {same_test(name) for name in report.passed}
    reported = report_passed | {same_test(name) for name in report.skipped}
    reported |= {same_test(test.name) for test in (*report.failed, *report.flaky)}

    def filled_in(test: FailedTest) -> FailedTest:
        other = logged.get(same_test(test.name), test)
        return replace(other, error=test.error or other.error, files=test.files or other.files)

    def unreported(tests: Iterable[FailedTest]) -> list[FailedTest]:
        return [test for test in tests if same_test(test.name) not in reported]

    retried = [test for test in log.flaky if same_test(test.name) in report_passed]
    failed = (*map(filled_in, report.failed), *unreported(log.failed))
    flaky = (*map(filled_in, report.flaky), *retried, *unreported(log.flaky))
    passed = {name for name in report.passed if same_test(name) not in log_flaky}
    passed |= {name for name in log.passed if same_test(name) not in reported}
    skipped = report.skipped | {name for name in log.skipped if same_test(name) not in reported}
    return TestResults(
        failed=failed,
        flaky=flaky,
        passed=frozenset(passed),
        skipped=skipped,
        passed_count=len(passed) + report.passed_count - len(report.passed),
        failed_count=len(failed) + report.failed_count - len(report.failed),
        skipped_count=len(skipped) + report.skipped_count - len(report.skipped),
        flaky_count=len(flaky) + report.flaky_count - len(report.flaky),
        complete=report.complete and log.complete,
        sessions=max(report.sessions, log.sessions),
    )


def _by_name(tests: Iterable[FailedTest]) -> dict[str, FailedTest]:
    """The first test of each name, in order."""
    first: dict[str, FailedTest] = {}
    for test in tests:
        first.setdefault(test.name, test)
    return first
