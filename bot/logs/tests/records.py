"""What a job's log or its test reports say about its tests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

_UNITTEST_NAME = re.compile(r"(\S+) \(([\w.<>]+?)(?:\.\1)?\)")
_BETWEEN_TITLES = re.compile(" [>\u203a] ")
_WORDS = re.compile(r"\w+")
_MAX_TITLE_WORDS = 40
ENDED = "The program ended during this test"  # the error of one whose end nothing explains
_EXIT_CODE = (
    r"(?:return_?code|exit_?(?:code|status)|\b(?:rc|retcode)\b|subprocess\.call\(|os\.system\("
    r"|\.wait\()"
)
# An assertion that a child process exited with 0.
EXPECTS_A_CLEAN_EXIT = re.compile(
    rf"(?i){_EXIT_CODE}.{{0,200}}(?:==|,) ?0\b|\b0(?: ?==|,).{{0,200}}{_EXIT_CODE}"
    rf"|assert not \S{{0,200}}{_EXIT_CODE}"
)
# An error that says how a child ended, but not why.
_CHILD_ENDED = re.compile(
    r"(?i)returned non-zero exit status|died with <|running the test CRASHED"
    r"|\b(?:worker|rank|child|(?:sub)?process)(?: \d+)? (?:hung|(?:was )?killed by signal \w+"
    r"|(?:exited|terminated|failed) with (?:(?:exit |error )?code -?\d+|signal \w+))\.?$"
)


@dataclass(frozen=True)
class GpuError:
    """An error that outlasts the test which causes it, as a test's report shows it."""

    words: str
    worker: str = ""  # xdist's, where the report names it
    phase: str = ""  # "setup" or "teardown", or empty for the test itself


@dataclass(frozen=True)
class FailedTest:
    name: str
    error: str = ""  # one redacted line of its own; empty if the runner printed none
    files: tuple[str, ...] = ()  # the source files in its own traceback
    statements: tuple[str, ...] = field(default=(), compare=False)  # at which it failed
    own_error: str = field(default="", compare=False)  # its assertion, if `error` is its child's
    other_errors: tuple[str, ...] = field(default=(), compare=False)  # of other ranks or subtests
    within: str = field(default="", compare=False)  # another runner's test, which ran this one
    is_guessed: bool = field(default=False, compare=False)  # a list of passes may not name it so
    is_unreported: bool = field(default=False, compare=False)  # its job's JUnit report lacks it
    spoiled_by: str = field(default="", compare=False)  # the test whose GPU error it only met
    gpu_error: GpuError | None = field(default=None, compare=False)  # until that has been decided

    @property
    def blames_a_child(self) -> bool:
        """Whether its error only says that a process which it started did not exit with 0."""
        is_asserted = self.error.startswith(("assert ", "AssertionError"))
        if is_asserted and any(map(EXPECTS_A_CLEAN_EXIT.search, self.statements)):
            return True
        return bool(_CHILD_ENDED.search(self.error))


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
    passed_count: int = 0  # with the flaky ones, as test frameworks count them
    failed_count: int = 0  # larger than `len(failed)` only if the list of failures was cut
    skipped_count: int = 0
    flaky_count: int = 0
    # Every session that began ran to its end and hid no tests. Only then can a test that is
    # named nowhere be taken to have passed.
    complete: bool = True
    sessions: int = 1  # how often a test runner was started, or how many reports were read
    whole_files: frozenset[str] = frozenset()  # that ran to their ends, with no test skipped
    collected: bool = False  # each session said that it had found its tests, with no error
    # How many files pytest skipped whole while it collected them, by the session's number from 1.
    skipped_files: tuple[tuple[int, int], ...] = ()


def victims_among(tests: tuple[FailedTest, ...]) -> dict[str, FailedTest]:
    """By their names, the failed tests that only ran after another had spoiled their GPU.

    One fails by itself if that other test has passed on another try.
    """
    names = {test.name for test in tests if not test.spoiled_by}
    return {test.name: test for test in tests if test.spoiled_by in names}


def same_test(name: str) -> str:
    """A key that is equal for a test's name in a log and its name in a JUnit report.

    A report does not say where a path ends and a class begins, so `tests/a.py::B::c[x]` and
    `tests.a.B::c[x]` both give `tests.a.B.c[x]`. Parameters stay as they are.
    """
    if name.endswith(")") and (match := _UNITTEST_NAME.fullmatch(name)):
        name = f"{match[2]}.{match[1]}"  # Python 3.11 began to repeat the method in the brackets
    path, bracket, parameters = name.partition("[")
    path = path.replace(".py::", "::").removesuffix(".py").replace(" :: ", ".")
    path = path.replace("::", ".").replace("/", ".").replace(" ", ".")
    suite, _, rest = path.partition(".")
    # lit's reports repeat the suite's name for a test that is in no folder.
    return (rest if rest.startswith(f"{suite}.") else path) + bracket + parameters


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
        passed_count=len(passed) + len(flaky) + sum(map(_unnamed_passes, parts)),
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
    passed_by_key = {same_test(name): name for name in report.passed}
    reported = {*passed_by_key, *map(same_test, report.skipped)}
    reported_failures = {same_test(test.name) for test in (*report.failed, *report.flaky)}
    reported |= reported_failures
    key_of = _keys_in_report((*log.flaky, *log.failed), reported_failures)
    logged = {key_of[test.name]: test for test in (*log.flaky, *log.failed)}
    flaky_in_log = {key_of[test.name] for test in log.flaky}

    def filled_in(test: FailedTest) -> FailedTest:
        other = logged.get(same_test(test.name), test)
        name = other.name if same_test(other.name) == same_test(test.name) else test.name
        statements = test.statements or other.statements
        # Only the log has what the child printed.
        if other.own_error or (test.blames_a_child and other.statements):
            return replace(other, name=name, statements=statements)
        error, files = test.error or other.error, test.files or other.files
        others = other.other_errors or test.other_errors
        by = other.spoiled_by
        return FailedTest(name, error, files, statements, other_errors=others, spoiled_by=by)

    failed = [filled_in(test) for test in report.failed]
    unreported = (test for test in log.failed if key_of[test.name] not in reported)
    failed += [replace(test, is_unreported=True) for test in unreported]
    if any(test.spoiled_by for test in failed):
        names = {same_test(test.name): test.name for test in failed}
        kept = {name: names.get(key, name) for name, key in key_of.items()}
        failed = [
            replace(one, spoiled_by=kept.get(one.spoiled_by, one.spoiled_by)) for one in failed
        ]
    flaky = [filled_in(test) for test in report.flaky]
    flaky += [test for test in log.flaky if key_of[test.name] not in reported_failures]
    passed = {name for key, name in passed_by_key.items() if key not in flaky_in_log}
    passed |= _unreported(log.passed, reported)
    skipped = report.skipped | _unreported(log.skipped, reported)
    # A report can only suspect that its session stopped. A log that saw the same failures knows.
    log_saw_all = bool(reported_failures) and reported_failures <= logged.keys()
    return TestResults(
        failed=tuple(failed),
        flaky=tuple(flaky),
        passed=frozenset(passed),
        skipped=skipped,
        passed_count=max(len(passed) + len(flaky), report.passed_count),
        failed_count=max(len(failed), report.failed_count),
        skipped_count=max(len(skipped), report.skipped_count),
        flaky_count=len(flaky),
        complete=log.complete and (report.complete or log_saw_all),
        sessions=max(report.sessions, log.sessions),
        collected=log.collected,
        skipped_files=log.skipped_files,
    )


def _keys_in_report(logged: Iterable[FailedTest], reported: set[str]) -> dict[str, str]:
    """The report's key for each name in the log, where pytest may have left out the file."""
    endings: dict[str, str] = {}
    for key in sorted(reported):
        path, bracket, parameters = key.partition("[")
        parts = path.split(".")
        endings |= {".".join(parts[-size:]) + bracket + parameters: key for size in (1, 2, 3)}
    keys = {test.name: same_test(test.name) for test in logged}
    titled = _by_last_words(reported) if any(map(_is_titled, keys)) else {}

    def in_report(name: str, key: str) -> str:
        if key in reported:
            return key
        if "::" not in name:
            return _key_by_title(name, titled) or endings.get(key, key)
        # The log names a file from the working folder, and the report from the project's root.
        path, bracket, parameters = key.partition("[")
        other = endings.get(".".join(path.split(".")[-2:]) + bracket + parameters, key)
        return other if other.endswith(f".{key}") or key.endswith(f".{other}") else key

    return {name: in_report(name, key) for name, key in keys.items()}


def _is_titled(name: str) -> bool:
    """Whether a name is a row of titles, such as Jest's. Each reporter joins those its own way."""
    return "::" not in name and bool(_BETWEEN_TITLES.search(name))


def _by_last_words(keys: set[str]) -> dict[tuple[str, ...], str]:
    words = {key: _WORDS.findall(key)[-_MAX_TITLE_WORDS:] for key in sorted(keys)}
    return {tuple(row[n:]): key for key, row in words.items() for n in range(len(row))}


def _key_by_title(name: str, titled: dict[tuple[str, ...], str]) -> str | None:
    """The reported test whose name ends in most of these titles."""
    titles = _BETWEEN_TITLES.split(name)
    rows = (_WORDS.findall(" ".join(titles[n:]))[-_MAX_TITLE_WORDS:] for n in range(len(titles)))
    return next(filter(None, (titled.get(tuple(row)) for row in rows)), None)


def _unreported(names: frozenset[str], reported: set[str]) -> set[str]:
    return {name for name in names if same_test(name) not in reported and not _is_titled(name)}


def _unnamed_passes(results: TestResults) -> int:
    return max(results.passed_count - len(results.passed) - len(results.flaky), 0)


def _by_name(tests: Iterable[FailedTest]) -> dict[str, FailedTest]:
    """The first test of each name, in order."""
    first: dict[str, FailedTest] = {}
    for test in tests:
        first.setdefault(test.name, test)
    return first
