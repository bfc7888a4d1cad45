"""What a bisect can search for, which of those it takes, and what a probe says of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from bot.decide.facts import Facts
from bot.decide.jobs import matches
from bot.decide.showing import Showing
from bot.model.bisects import EarlierSearches, Sought
from bot.model.errors import BadInput, Refused, did_you_mean
from bot.model.evidence import Evidence
from bot.model.failures import Failure, Mark, Sighting
from bot.model.numbers import Regression
from bot.model.probes import Answer
from bot.model.records import digest
from bot.model.tests import same_test

BETWEEN_AUTOMATIC_SEARCHES = timedelta(days=1)


@dataclass(frozen=True)
class Target:
    """A failure or a regression, as a search needs to know it."""

    job: str
    name: str  # of the test or the series; empty for a failed job that names no test
    digest: str
    good: Sighting | None
    bad: Sighting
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

    def sought(self, *, quoting: bool) -> Sought:
        name, subject = self.name if quoting else "", self.subject
        if isinstance(subject, Failure):
            return Sought(self.job, self.digest, name)
        levels = (subject.shift.before, subject.shift.after) if quoting else None
        return Sought(self.job, self.digest, name, is_number=True, levels=levels)


def targets(evidence: Evidence) -> list[Target]:
    """All that has not been fixed. The newest comes first, and what matters less comes last."""

    def urgency(target: Target) -> tuple[bool, bool, bool, int, bool]:
        minor = target.flaky or bool(target.failure and target.failure.allowed)
        return not target.is_open, minor, not target.good, -target.bad.number, not target.name

    return sorted(_unsorted(evidence), key=urgency)


def find_target(evidence: Evidence, sought: Sought) -> Target | None:
    same = (t for t in _unsorted(evidence) if (t.job, t.digest) == (sought.job, sought.digest))
    return next(same, None)


def choose_target(evidence: Evidence, job: str | None, test: str | None) -> Target:
    """The newest that fits a person's words. Raises Refused or BadInput."""
    if not (found := targets(evidence)):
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


def automatic_target(facts: Facts, evidence: Evidence) -> Target | None:
    """The new failure for which `bisect.auto` starts a search now, if any."""
    options, last, issue = facts.watch.bisect, facts.bisect, facts.tracker.issue
    # Without an issue there is no marker, and a lost database would start the search again.
    if not (options and options.auto and issue and issue.is_open) or facts.snoozed_until:
        return None
    if (last and not last.wound_up) or facts.tracker.summary_open:
        return None
    earlier = last.as_earlier() if last else EarlierSearches()
    if earlier.automatic_at and facts.now - earlier.automatic_at < BETWEEN_AUTOMATIC_SEARCHES:
        return None
    worth_it = (one for one in targets(evidence) if _is_worth_a_search(one))
    return next((one for one in worth_it if one.bad.number > earlier.through), None)


def answer_of(shown: Showing, failure: Failure, *, flaky: bool) -> Answer | None:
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


def _unsorted(evidence: Evidence) -> Iterator[Target]:
    for one in evidence.failures:
        if one.status != "fixed":
            name, good = one.symptom.test or "", one.last_good
            yield Target(one.job, name, digest(one.key), good, one.first, one)
    for worse in evidence.numbers.regressions:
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
