"""What an experiment can be about, and which of those it takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap

from bot.changes.records import Link, Range
from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.experiments.records import Answer, Experiment, Sought
from bot.failures.lookup import names_that_fit
from bot.failures.news import parts_of
from bot.failures.records import Failure, Leg, Mark
from bot.issues.assessment import Assessment
from bot.logs.tests.names import steady_form
from bot.logs.tests.records import same_test
from bot.numbers.records import Regression, Series
from bot.render.reasons import Mistake, Refusal

# If one run in ten misleads, so many runs have shown that for about three failures in four.
RUNS_TO_TELL_NOISE = 14

Trouble = tuple[Failure, Leg] | tuple[None, Regression]  # what a target is made from


@dataclass(frozen=True)
class Target:
    """A failure or a regression, as an experiment needs to know it."""

    sought: Sought
    good: RunRef | None
    bad: RunRef
    subject: Leg | Regression
    legs: tuple[Leg, ...] = ()  # all of the failure's

    @property
    def jobs(self) -> set[str]:
        return {leg.job for leg in self.legs if leg.status != "fixed"}

    @property
    def series(self) -> Series | None:
        return self.subject.series if isinstance(self.subject, Regression) else None

    @property
    def flaky(self) -> bool:
        return isinstance(self.subject, Leg) and self.subject.status == "flaky"

    @property
    def has_flaked(self) -> bool:
        """Whether anything at hand shows that it comes and goes, here or in another job."""
        if isinstance(self.subject, Leg):
            return any(map(_has_flaked, self.legs or [self.subject]))
        shift = self.subject.shift
        levels = (answer_by_level(one, shift.before, shift.after) for one in self.subject.recent)
        return (Answer.BAD, Answer.GOOD) in pairwise(levels)

    def has_flaked_since(self, run: int) -> bool:
        """Whether what began in the run of this number has come and gone, and was not mended."""
        return (self.bad.number <= run or self.flaky) and self.has_flaked

    def may_have_hidden_at(self, commit: str) -> bool:
        """Whether that is its last good commit, and it is flaky or failed in the run before too."""
        leg = self.subject
        if not (isinstance(leg, Leg) and self.good and self.good.sha == commit):
            return False
        return self.flaky or (leg.returned and any(one.fixed_in == self.good for one in leg.spells))

    @property
    def is_in_doubt(self) -> bool:
        """Whether a bisect of it may have been misled by a lucky pass."""
        return any(one.link is Link.DOUBTED for one in self.subject.suspects)

    @property
    def may_mislead_a_bisect(self) -> bool:
        """Whether it has flaked, may have misled a bisect, or is by its nature a matter of luck."""
        symptom = self.subject.symptom if isinstance(self.subject, Leg) else None
        is_chancy = bool(symptom and (symptom.transient or symptom.kind == "timeout"))
        return self.has_flaked or self.is_in_doubt or is_chancy

    @property
    def has_little_history(self) -> bool:
        """Whether it has had too few runs for a lack of flakes to mean much."""
        if isinstance(self.subject, Leg):
            return are_too_few(self.subject.marks)
        return len(self.subject.recent) < RUNS_TO_TELL_NOISE

    @property
    def rate(self) -> float:
        """The share of runs in which a flaky failure has shown, since it first did."""
        if not (isinstance(self.subject, Leg) and self.flaky):
            return 1
        leg = replace(self.subject, marks=self.subject.marks.lstrip(Mark.PASSED))
        return round(max(leg.failed_runs, 1) / (leg.of_runs + 1), 2)

    @property
    def job(self) -> str:
        """The job that fails, or that measures the number. Empty if that is not known."""
        return self.subject.job

    @property
    def culprit(self) -> str | None:
        return next((one.sha for one in self.subject.suspects if one.is_culprit), None)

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


def targets(assessment: Assessment, most: int | None = None) -> list[Target]:
    """All that has not been fixed. The newest comes first, and what matters less comes last."""
    return [_target(*one) for one in sorted(_troubles(assessment), key=_urgency)[:most]]


def find_target(assessment: Assessment, sought: Sought) -> Target | None:
    """The target of an experiment, even if its job has been renamed since."""
    found = starmap(_target, _troubles(assessment))
    return next((one for one in found if one.is_the(sought)), None)


def is_unread(assessment: Assessment, sought: Sought) -> bool:
    """Whether a target that is not found may only have yet to be read."""
    return bool(assessment.numbers.unjudged if sought.is_number else assessment.evidence.unfinished)


def ranges(assessment: Assessment) -> tuple[Range, ...]:
    """What changed between the good and the bad runs of the targets."""
    return (*assessment.evidence.ranges, *assessment.numbers.ranges)


def ends_of(assessment: Assessment, target: Target) -> tuple[str | None, str]:
    """The good and the bad commit, between which a culprit is to be sought.

    A failure that went with no commit, and came back at once or with none, has only hidden.
    """
    good, bad, leg = target.good, target.bad, target.subject
    for spell in leg.spells[::-1] if isinstance(leg, Leg) and leg.returned else ():
        before = [run for run in assessment.snapshot.runs if run.number < spell.first.number]
        went_by_itself = good and spell.fixed_in and spell.latest.sha == good.sha
        is_same = bad.sha == spell.latest.sha  # or else the commits since are searched too
        if not (before and went_by_itself and (is_same or spell.fixed_in == good)):
            break
        good = RunRef.of(max(before, key=lambda run: run.number))
        bad = spell.first if is_same else bad
    return good.sha if good else None, bad.sha


def range_of(assessment: Assessment, target: Target) -> Range | None:
    ends = (target.good, target.bad)
    return next((one for one in ranges(assessment) if (one.good, one.bad) == ends), None)


def choose_target(
    assessment: Assessment,
    job: str | None,
    test: str | None,
    suits: Callable[[Target], int] = lambda _: 0,
) -> Target:
    """The one that fits a person's words and suits best, or the newest of those.

    Raises Refused or BadInput.
    """
    if not (found := sorted(targets(assessment), key=lambda one: (not one.is_open, -suits(one)))):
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


def runs_like_the_nightly(watch: Watch) -> bool:
    """Whether a fix's trials run the watched workflow itself, with no inputs of their own."""
    return not (watch.dispatch.workflow or (watch.fix and watch.fix.inputs))


def own_run_of(base: str, assessment: Assessment, target: Target | None) -> int | None:
    """The watch's own run that can stand for a trial of that commit, if it has one.

    It cannot where trials are run in another way, or where the failure may have passed by itself.
    """
    watch, subject = assessment.watch, target.subject if target else None
    if not runs_like_the_nightly(watch):
        return None
    if isinstance(subject, Leg):
        lasts = not subject.symptom.transient
        return subject.latest.id if lasts and subject.latest.sha == base else None
    run = assessment.verdict.run
    if subject:
        run = next((one for one in assessment.snapshot.runs if one.number == subject.latest), None)
    return run.id if run and run.finished and run.sha == base else None


def answer_by_level(value: float, good: float, bad: float) -> Answer:
    """What a value says of a regressed number: the level that it is nearer to decides."""
    if abs(value - good) == abs(value - bad):
        return Answer.NO_ANSWER
    return Answer.GOOD if abs(value - good) < abs(value - bad) else Answer.BAD


def comes_and_goes(marks: str) -> bool:
    """Whether it has passed on a retry, or has failed just once, whatever its error was then."""
    seen = [mark for mark in marks if mark in (Mark.FAILED, Mark.PASSED)]
    return Mark.RETRIED in marks or "PFP" in "".join((Mark.PASSED, *seen))


def are_too_few(marks: str) -> bool:
    """Whether it has passed or failed in too few runs to tell that its results are steady."""
    return marks.count(Mark.PASSED) + marks.count(Mark.FAILED) < RUNS_TO_TELL_NOISE


def _has_flaked(leg: Leg) -> bool:
    return leg.status == "flaky" or leg.was_flaky or leg.returned or comes_and_goes(leg.marks)


def _troubles(assessment: Assessment) -> Iterator[Trouble]:
    yield from (one for one in parts_of(assessment.evidence.failures) if one[1].status != "fixed")
    yield from ((None, one) for one in assessment.numbers.regressions)


def _urgency(trouble: Trouble) -> tuple[bool, bool, bool, int, bool]:
    _, one = trouble
    if isinstance(one, Regression):
        return False, False, not one.last_good, -one.first.number, not one.series.name
    minor = one.status == "flaky" or one.allowed
    return not one.is_open, minor, not one.last_good, -one.first.number, not one.symptom.test


def _target(failure: Failure | None, one: Leg | Regression) -> Target:
    if isinstance(one, Regression):
        series, levels = one.series, (one.shift.before, one.shift.after)
        sought = Sought(series.place, series.id, series.name, is_number=True, levels=levels)
        return Target(sought, one.last_good, one.first, one)
    assert failure
    sought = Sought(one.job, digest(failure.key), one.symptom.test or "")
    return Target(sought, one.last_good, one.first, one, failure.legs)


def with_flakes(experiment: Experiment, target: Target) -> Experiment:
    """The record with what the watch's own runs have shown so far of how little a pass proves."""
    has_flaked = target.has_flaked if experiment.fix else target.may_mislead_a_bisect
    return replace(
        experiment,
        flaky=experiment.flaky or target.flaky,
        has_flaked=experiment.has_flaked or has_flaked,
        has_little_history=bool(experiment.fix) and target.has_little_history,
        rate=min(experiment.rate, target.rate),
    )
