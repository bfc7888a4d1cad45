"""What an experiment can be about, and which of those it takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.changes.records import Range
from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.experiments.records import EarlierExperiments, Sought, latest
from bot.failures.lookup import names_that_fit
from bot.failures.news import parts_of
from bot.failures.records import Leg, Mark
from bot.issues.assessment import Assessment
from bot.logs.tests.names import steady_form
from bot.logs.tests.records import same_test
from bot.numbers.records import Regression, Series
from bot.render.reasons import Mistake, Refusal

BETWEEN_AUTOMATIC_EXPERIMENTS = timedelta(days=1)


@dataclass(frozen=True)
class Target:
    """A failure or a regression, as an experiment needs to know it."""

    sought: Sought
    good: RunRef | None
    bad: RunRef
    subject: Leg | Regression
    jobs: tuple[str, ...] = ()  # all those in which the failure has a leg

    @property
    def series(self) -> Series | None:
        return self.subject.series if isinstance(self.subject, Regression) else None

    @property
    def flaky(self) -> bool:
        return isinstance(self.subject, Leg) and self.subject.status == "flaky"

    @property
    def has_flaked(self) -> bool:
        """Whether this failure has come and gone before, or has passed on a retry."""
        leg = self.subject
        return isinstance(leg, Leg) and (leg.was_flaky or leg.returned or Mark.RETRIED in leg.marks)

    @property
    def is_new(self) -> bool:
        return isinstance(self.subject, Leg) and self.subject.status == "new"

    @property
    def is_open(self) -> bool:
        return not isinstance(self.subject, Leg) or self.subject.is_open

    @property
    def weights(self) -> dict[str, float]:
        """The suspects' scores, by commit."""
        return {one.sha: round(one.score, 3) for one in self.subject.suspects}

    def is_the(self, sought: Sought) -> bool:
        # Version 0.3 took the digest of a test's name with the parts that vary.
        digests = (sought.digest, digest(steady_form(same_test(sought.name))))
        leg = self.subject if isinstance(self.subject, Leg) else None
        if sought.job not in (self.sought.job, leg and leg.began_in):
            return False
        return self.sought.digest in digests or bool(leg and digest(leg.key) == sought.digest)


def targets(assessment: Assessment) -> list[Target]:
    """All that has not been fixed. The newest comes first, and what matters less comes last."""

    def urgency(one: Target) -> tuple[bool, bool, bool, int, bool]:
        minor = one.flaky or (isinstance(one.subject, Leg) and one.subject.allowed)
        return not one.is_open, minor, not one.good, -one.bad.number, not one.sought.name

    return sorted(_unsorted(assessment), key=urgency)


def find_target(assessment: Assessment, sought: Sought) -> Target | None:
    """The target of an experiment, even if its job has been renamed since."""
    return next((one for one in _unsorted(assessment) if one.is_the(sought)), None)


def is_unread(assessment: Assessment, sought: Sought) -> bool:
    """Whether a target that is not found may only have yet to be read."""
    return bool(assessment.numbers.unjudged if sought.is_number else assessment.evidence.unfinished)


def ranges(assessment: Assessment) -> tuple[Range, ...]:
    """What changed between the good and the bad runs of the targets."""
    return (*assessment.evidence.ranges, *assessment.numbers.ranges)


def choose_target(assessment: Assessment, job: str | None, test: str | None) -> Target:
    """The newest that fits a person's words. Raises Refused or BadInput."""
    if not (found := targets(assessment)):
        raise Refusal("nothing_fails")
    jobs = list(dict.fromkeys(one.sought.job for one in found))
    if job and not (found := [one for one in found if matches(one.sought.job, [job])]):
        raise Mistake("no_failed_job", typed=job, jobs=jobs)
    if not test:
        return found[0]
    legs = [leg for one in assessment.evidence.failures if one.id == test for leg in one.legs]
    names = list(dict.fromkeys(one.sought.name for one in found if one.sought.name))
    fitting = () if legs else names_that_fit(test, names)
    if not (found := [one for one in found if one.subject in legs or one.sought.name in fitting]):
        raise Mistake("no_failed_test", typed=test, quoted=names)
    return found[0]


def automatic_target(assessment: Assessment) -> Target | None:
    """The new failure for which `bisect.auto` starts an experiment now, if any."""
    snapshot, tracker, last = assessment.snapshot, assessment.tracker, latest(assessment)
    # Without an issue there is no marker, and a lost database would start the experiment again.
    if not (snapshot.watch.bisect and tracker.is_open) or snapshot.snoozed_until:
        return None
    if (last and not last.wound_up) or tracker.summary_open:
        return None
    earlier = last.as_earlier() if last else EarlierExperiments()
    new = (one for one in targets(assessment) if one.is_new)
    return next(
        (one for one in new if auto_allows(snapshot.watch, one, earlier, snapshot.now)), None
    )


def auto_allows(watch: Watch, target: Target, earlier: EarlierExperiments, now: datetime) -> bool:
    """Whether `bisect.auto` covers a search for this, after the earlier ones."""
    leg, last = target.subject, earlier.automatic_at
    if not (watch.bisect and watch.bisect.auto and isinstance(leg, Leg)):
        return False
    if target.bad.number <= earlier.through or (
        last and now - last < BETWEEN_AUTOMATIC_EXPERIMENTS
    ):
        return False
    lasting = leg.calls_for_an_issue and not leg.symptom.transient
    return lasting and leg.dated and bool(target.good and target.good.sha != target.bad.sha)


def _unsorted(assessment: Assessment) -> Iterator[Target]:
    for failure, leg in parts_of(assessment.evidence.failures):
        if leg.status != "fixed":
            sought = Sought(leg.job, digest(failure.key), leg.symptom.test or "")
            yield Target(sought, leg.last_good, leg.first, leg, failure.jobs)
    for worse in assessment.numbers.regressions:
        series, levels = worse.series, (worse.shift.before, worse.shift.after)
        sought = Sought(series.place, series.id, series.name, is_number=True, levels=levels)
        yield Target(sought, worse.last_good, worse.first, worse)
