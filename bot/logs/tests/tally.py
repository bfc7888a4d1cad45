"""Adds up a job's test sessions in order, and tells which failures passed on a later try."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter

from bot.logs.tests.outcomes import Outcomes, Turns
from bot.logs.tests.records import ENDED, FailedTest, TestResults
from bot.logs.tests.restarts import Restart, Restarts
from bot.logs.tests.sessions import Session
from bot.logs.tests.spelling import spelled, spellings
from bot.logs.tests.spoiled_gpu import with_victims_marked
from bot.logs.tests.tail import LogTail

_NOT_TRIED_AGAIN = "\n"  # stands for a setting that no later session has
_RUN_OTHER_RUNNERS = ("ctest", "lit")  # and print their output only where they fail


class Tally:
    """The results of all the sessions that have ended."""

    def __init__(self, log: LogTail | None = None) -> None:
        self._restarts = Restarts(log or LogTail())
        self._all = Session(collected=True)
        self._flaky: dict[str, FailedTest] = {}
        # A test's name: the settings where it fails, each with its latest session's start.
        self._failed_in: dict[str, dict[str, int]] = {}
        # By a session's start: its failures that ran again, with no sign that this was a retry.
        self._in_doubt: dict[int, list[FailedTest]] = {}
        self._sessions = 0
        self._skipped_files: list[tuple[int, int]] = []
        self._kept: dict[str, str] = {}  # a printed name: the name that is kept, if it differs
        self.outcomes = Outcomes(self._standing)

    def add(
        self, session: Session, repeats: Session | None = None, turns: Turns | None = None
    ) -> None:
        """`repeats` is an earlier session whose failures this one ran again."""
        total = self._all
        self._sessions += 1
        session.passed.difference_update(session.failed)
        session.failed = {test.name: test for test in with_victims_marked(session.failed.values())}
        if session.misread:  # any of its passes may be a failure in a form that was not understood
            session.passed.clear()
            session.complete = False
        self._restarts.note(session, after_failure=bool(total.failed))
        self._keep_failures_of_other_setups(session, repeats)
        self._excuse_earlier_failures(session, repeats if session.complete else None)
        for name, test in session.retried.items():
            if name in session.passed and name not in total.failed:
                self._flaky.setdefault(name, test)
        for name, test in session.failed.items():
            if not (known := total.failed.get(name)):
                total.fail(test)
            elif test.error and (known.error in ("", ENDED) or known.spoiled_by):
                total.failed[name] = test
            elif session.setting not in self._failed_in[name]:  # a retry adds no error
                total.fail(test)
            if name in total.failed:
                self._failed_in.setdefault(name, {})[session.setting] = session.start
        total.add_passed(session.passed)
        total.add_skipped(session.skipped)
        # Of several sessions, each may run only some of a file's tests.
        total.whole_files = session.whole_files if self._sessions == 1 else set()
        if session.runner in _RUN_OTHER_RUNNERS:
            total.reports += session.reports
        if not repeats:  # or the same tests would be counted twice
            total.passed_count += max(session.passed_count - len(session.passed), 0)
            total.skipped_count += max(session.skipped_count - len(session.skipped), 0)
        total.unnamed_failures += session.unnamed_failures
        total.complete &= session.complete
        total.collected &= session.collected
        if session.skipped_files:
            self._skipped_files.append((self._sessions, session.skipped_files))
        self.outcomes.add(session, repeats if session.complete else None, turns)

    def _keep_failures_of_other_setups(self, session: Session, repeats: Session | None) -> None:
        """Keeps a pass from excusing a failure of which it is no retry."""
        failed = self._all.failed
        for name in sorted(failed.keys() & session.passed | failed.keys() & session.failed.keys()):
            earlier = self._failed_in[name].get(session.setting)
            if earlier is None or (repeats and name in repeats.failed):
                continue
            restart = self._restarts.of(earlier)
            if restart is Restart.OTHER_SETUP:
                self._failed_in[name][_NOT_TRIED_AGAIN] = earlier
            elif restart is Restart.UNKNOWN:
                self._in_doubt.setdefault(earlier, []).append(failed[name])

    def note_failed_step(self) -> None:
        """Lets the step's doubtful failures stand, since they may be why it failed."""
        for start in filter(self._restarts.is_in_this_step, self._in_doubt):
            for test in self._in_doubt[start]:
                self._all.fail(test)
                self._failed_in.setdefault(test.name, {})[_NOT_TRIED_AGAIN] = start
        self._in_doubt.clear()

    def _excuse_earlier_failures(self, session: Session, repeats: Session | None) -> None:
        for name in session.passed & self._all.failed.keys():
            self._passed_in(session.setting, name)
        if not repeats:
            return
        failed_again = set(map(spelled, session.failed))  # a new process has new addresses
        for name in repeats.failed.keys() - session.skipped - session.failed.keys():
            self._passed_in(repeats.setting, name)
            if spelled(name) in failed_again:
                self._flaky.pop(name, None)

    def _passed_in(self, setting: str, name: str) -> None:
        settings = self._failed_in.get(name, {})
        settings.pop(setting, None)
        if not settings:
            self.excuse(name)

    def excuse(self, name: str) -> None:
        """Takes a failed test for flaky, since it has now passed."""
        if test := self._all.failed.pop(name, None):
            self._flaky[name] = test
            del self._failed_in[name]

    def note_hidden_tests(self) -> None:
        self._all.complete = False

    def _standing(self, name: str) -> str | None:
        return self._kept.get(name, name) if name in self._all.failed else None

    def results(self) -> TestResults | None:
        """Call it once, after the last session."""
        if not self._sessions:
            return None
        total = self._all
        flaky = [test for name, test in sorted(self._flaky.items()) if name not in total.failed]
        passed, skipped = total.passed, total.skipped  # changed in place, since they can be large
        passed.difference_update(total.failed, self._flaky)
        skipped.difference_update(total.failed, self._flaky, passed)
        self._kept = spellings(passed, skipped, total.failed.keys() | self._flaky.keys())
        return TestResults(
            failed=self._respelled(self._with_outer_tests()),
            flaky=self._respelled(flaky),
            passed=self._respelled_names(passed),
            skipped=self._respelled_names(skipped),
            passed_count=len(passed) + len(flaky) + total.passed_count,
            failed_count=len(total.failed) + total.unnamed_failures,
            skipped_count=len(skipped) + total.skipped_count,
            flaky_count=len(flaky),
            complete=total.complete and not total.unnamed_failures,
            sessions=self._sessions,
            whole_files=frozenset(total.whole_files),
            collected=total.collected,
            skipped_files=tuple(self._skipped_files),
        )

    def _with_outer_tests(self) -> Iterator[FailedTest]:
        """The failed tests, each with any other runner's test in whose report it was printed."""
        reports = sorted(self._all.reports, key=itemgetter(1))
        for name, test in self._all.failed.items():
            start = max(self._failed_in[name].values(), default=0) if reports else 0
            before = bisect_right(reports, start, key=itemgetter(1))
            outer, _, end = reports[before - 1] if before else ("", 0, 0)
            yield replace(test, within=outer) if start < end and outer != name else test

    def _respelled(self, tests: Iterable[FailedTest]) -> tuple[FailedTest, ...]:
        kept = self._kept

        def respelled(test: FailedTest) -> FailedTest:
            name, by = (kept.get(one, one) for one in (test.name, test.spoiled_by))
            return replace(test, name=name, spoiled_by=by)

        return tuple(respelled(t) if t.name in kept or t.spoiled_by in kept else t for t in tests)

    def _respelled_names(self, names: set[str]) -> frozenset[str]:
        changed = names.intersection(self._kept)
        names -= changed
        names.update(self._kept[name] for name in changed)
        return frozenset(names)
