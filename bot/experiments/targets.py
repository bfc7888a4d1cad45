"""What a bisect can search for, which of those it takes, and what a probe says of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from bot.config.watch import Watch
from bot.core.errors import BadInput, Refused, did_you_mean
from bot.core.globs import matches
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.experiments.probe_records import Answer
from bot.experiments.records import EarlierSearches, Sought, latest
from bot.failures.records import Failure, Mark
from bot.failures.results import AttemptResults
from bot.issues.assessment import Assessment
from bot.logs.tests.records import same_test
from bot.numbers.records import Regression

BETWEEN_AUTOMATIC_SEARCHES = timedelta(days=1)


@dataclass(frozen=True)
class Target:
    """A failure or a regression, as a search needs to know it."""

    job: str
    name: str  # of the test or the series; empty for a failed job that names no test
    digest: str
    good: RunRef | None
    bad: RunRef
    subject: Failure | Regression

    @property
    def failure(self) -> Failure | None:
        return self.subject if isinstance(self.subject, Failure) else None

    @property
    def flaky(self) -> bool:
        return bool(self.failure and self.failure.status == "flaky")

    @property
    def is_open(self) -> bool:
        return not self.failure or self.failure.is_open

    def sought(self, watch: Watch) -> Sought:
        shown = watch.shown(self.subject)
        if isinstance(shown, Failure):
            return Sought(self.job, self.digest, shown.symptom.test or "")
        levels = (shown.shift.before, shown.shift.after) if shown.series.name else None
        return Sought(self.job, self.digest, shown.series.name, is_number=True, levels=levels)


def targets(assessment: Assessment) -> list[Target]:
    """All that has not been fixed. The newest comes first, and what matters less comes last."""

    def urgency(target: Target) -> tuple[bool, bool, bool, int, bool]:
        minor = target.flaky or bool(target.failure and target.failure.allowed)
        return not target.is_open, minor, not target.good, -target.bad.number, not target.name

    return sorted(_unsorted(assessment), key=urgency)


def find_target(assessment: Assessment, sought: Sought) -> Target | None:
    same = (t for t in _unsorted(assessment) if (t.job, t.digest) == (sought.job, sought.digest))
    return next(same, None)


def choose_target(assessment: Assessment, job: str | None, test: str | None) -> Target:
    """The newest that fits a person's words. Raises Refused or BadInput."""
    if not (found := targets(assessment)):
        raise Refused("nothing is failing or has regressed, so there is nothing to search for")
    if job:
        jobs = [one.job for one in found]
        found = [one for one in found if matches(one.job, [job])]
        if not found:
            raise BadInput(f"no failed job matches {job!r}{_choices(job, jobs)}")
    if test:
        names, whole = [one.name for one in found if one.name], same_test(test)
        exact = [one for one in found if one.name and same_test(one.name) == whole]
        # The end of a name is tried before any part, so that `test_a` is not `test_all`.
        ends = [one for one in found if matches(one.name, [f"*{test}", f"*{test}[*"])]
        found = exact or ends or [one for one in found if matches(one.name, [f"*{test}*"])]
        if not found:
            raise BadInput(f"no failed test or number matches {test!r}{_choices(test, names)}")
    return found[0]


def automatic_target(assessment: Assessment) -> Target | None:
    """The new failure for which `bisect.auto` starts a search now, if any."""
    options, last, issue = assessment.watch.bisect, latest(assessment), assessment.tracker.issue
    snapshot = assessment.snapshot
    # Without an issue there is no marker, and a lost database would start the search again.
    if not (options and options.auto and issue and issue.is_open) or snapshot.snoozed_until:
        return None
    if (last and not last.wound_up) or assessment.tracker.summary_open:
        return None
    earlier = last.as_earlier() if last else EarlierSearches()
    if earlier.automatic_at and snapshot.now - earlier.automatic_at < BETWEEN_AUTOMATIC_SEARCHES:
        return None
    worth_it = (one for one in targets(assessment) if _is_worth_a_search(one))
    return next((one for one in worth_it if one.bad.number > earlier.through), None)


def answer_of(shown: AttemptResults, failure: Failure, *, flaky: bool) -> Answer | None:
    """What a probe's run says of a failure, whatever its colour. None until its log is read."""
    mark = shown.mark(failure.job, failure.key, failure.symptom, allowed=failure.allowed)
    if mark is Mark.FAILED or (mark is Mark.RETRIED and flaky):
        return Answer.BAD
    if mark in (Mark.PASSED, Mark.RETRIED):
        return Answer.GOOD
    if mark is Mark.UNREAD:
        return None
    jobs = [job for namesakes in (shown.jobs or {}).values() for job in namesakes]
    faults = [job.diagnosis.transient for job in jobs if job.fault]
    # After a lost runner or a broken download, the same commit may well answer next time.
    return Answer.LOST if faults and all(faults) else Answer.NO_ANSWER


def answer_by_level(value: float, good: float, bad: float) -> Answer:
    """What a probe's value says of a regressed number: the level that it is nearer to decides."""
    if abs(value - good) == abs(value - bad):
        return Answer.NO_ANSWER
    return Answer.GOOD if abs(value - good) < abs(value - bad) else Answer.BAD


def _unsorted(assessment: Assessment) -> Iterator[Target]:
    for one in assessment.evidence.failures:
        if one.status != "fixed":
            name, good = one.symptom.test or "", one.last_good
            yield Target(one.job, name, digest(one.key), good, one.first, one)
    for worse in assessment.numbers.regressions:
        series = worse.series
        yield Target(series.place, series.name, series.id, worse.last_good, worse.first, worse)


def _is_worth_a_search(target: Target) -> bool:
    if not (failure := target.failure):
        return False
    lasting = failure.status == "new" and not failure.symptom.transient and not failure.allowed
    return lasting and failure.dated and bool(target.good and target.good.sha != target.bad.sha)


def _choices(typed: str, names: list[str]) -> str:
    listed = "; ".join(list(dict.fromkeys(names))[:8]) or "none"
    return did_you_mean(typed, names) or f"; there are: {listed}"
