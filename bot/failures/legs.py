"""Makes a leg's record from its trail: since when it fails, and whether that is news."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile

from bot.core.runs import RECENT_RUNS, RunRef
from bot.core.serialization import digest
from bot.failures.bouts import HasSuspect
from bot.failures.errors import same_error
from bot.failures.flakiness import PASSING_ERRORS, Claim, may_be_commits
from bot.failures.records import FIXED_LISTED_FOR, FailureStatus, Leg, Mark, Spell, without_step
from bot.failures.results import AttemptResults
from bot.failures.spells import TrailSpell
from bot.failures.trail import Observation, Trail
from bot.health.jobs import has_left_the_file
from bot.workflow import WorkflowFile

GONE_AFTER = timedelta(days=7)  # of absence, for a leg of a computed matrix or a test
SPELLS_KEPT = 5  # before the latest


class CommitsUnread(Exception):
    """A range's commits cannot be read in this look, so nothing is known of its suspects."""


@dataclass(frozen=True)
class RunsInHand:
    """The attempts to follow failures through, and what is known of the time before them."""

    attempts: Sequence[AttemptResults]  # oldest first
    deciding: int  # the deciding run's number, or 0
    file: WorkflowFile | None = None
    older_runs: bool = False  # there are some that could still be read
    from_the_start: bool = False  # the workflow has had no runs before these
    on_pushes: bool = False  # each run has commits of its own
    has_suspect: HasSuspect = lambda *_: False

    @cached_property
    def recent_runs(self) -> list[slice]:
        """Where each of the recent runs has its attempts."""
        ends = {one.at.id: end for end, one in enumerate(self.attempts, 1)}
        return [slice(*bounds) for bounds in pairwise([0, *ends.values()])][-RECENT_RUNS:]

    @cached_property
    def by_place(self) -> dict[tuple[int, int], AttemptResults]:
        return {one.at.place: one for one in self.attempts}

    @cached_property
    def last_whole(self) -> AttemptResults:
        """The newest attempt that was not cut short, and whose jobs are known."""
        whole = (one for one in reversed(self.attempts) if one.jobs and not one.cut_short)
        return next(whole, self.attempts[-1])

    def marks(self, trail: Trail) -> str:
        """One mark for each recent run."""
        letters = "".join([one.mark for one in trail.seen[trail.remembered :]])
        if len(letters) == len(self.recent_runs):
            return letters
        return "".join(_of_one_run(letters[attempts]) for attempts in self.recent_runs)

    def is_gone(self, trail: Trail) -> bool:
        """Whether its job or its test no longer exists, so that it will never be seen to pass."""
        if not trail.is_open or trail.seen[-1].found:
            return False
        last = max(position for position, one in enumerate(trail.seen) if one.found)
        absent = [one.at for one in trail.seen[last:] if one.mark is Mark.ABSENT]
        if not absent:
            return False
        newest = self.last_whole
        if newest.lacks_job(trail.job) and has_left_the_file(
            trail.job, self.file, newest.jobs or ()
        ):
            return True
        return absent[-1].at - trail.seen[last].at.at > GONE_AFTER


def leg_of(
    trail: Trail, spells: Sequence[TrailSpell], claims: Mapping[TrailSpell, Claim], runs: RunsInHand
) -> Leg:
    """The leg as its latest spell leaves it."""
    spell = _spell_shown(spells, claims, runs)
    streak, claim, seen = spell.streak, claims.get(spell), trail.seen
    refuted_in = claim.refuted_in if claim else None
    beginning = _beginning(spell, refuted_in)
    start, good = beginning.start, beginning.good
    first, marks = seen[start].at, runs.marks(trail)
    dating = _dating(trail, start, good, marks, runs)
    plain = (one.at for one in seen[start:] if one.found and not one.found.in_hindsight)
    noticed = refuted_in or (claim.since if claim else next(plain, first))
    flakes = [one for one in spells if one in claims and not claims[one].refuted_in]
    # A flaky test whose breakage has ended is as flaky as it was before.
    is_flaky = bool(claim and (not refuted_in or (streak.fixed_in and flakes)))
    # In a job whose errors came and went, the one that lasts is not among those.
    is_a_new_cause = claim and claim.erratic and not trail.is_test and len(spell.runs) > 1
    earlier = [
        one for one in spells if one.start < start or (one is not spell and one.start > start)
    ]
    may_be_new_test = spell is spells[0] and _may_lack(trail, dating.last_good, seen[start], runs)
    if trail.stored and start < trail.remembered:
        may_be_new_test = trail.stored.may_be_new_test
    past = () if claim and not refuted_in else _records(earlier, trail)
    passed_late = bool(past) and _passed_late(spell, earlier[-1], trail, runs)
    status = "known" if passed_late else _status(spell, noticed, dating.dated, runs)
    return Leg(
        job=trail.job,
        key=trail.key,
        symptom=spell.found.symptom if streak.fixed_in else trail.last.symptom,
        status="flaky" if is_flaky else status,
        first=first,
        latest=seen[spell.end].at,
        last_good=dating.last_good,
        fixed_in=streak.fixed_in,
        marks=marks,
        error=_digest(spell.error),
        noticed=noticed.place if noticed != first else None,
        began_in=seen[start].job if seen[start].job != trail.job else None,
        spells=past,
        error_changed=good > streak.good,
        job_was_red=not trail.is_test and _job_failed_at(good, trail, runs),
        returned=any(
            one.end <= streak.good and not one.retried and same_error(one.error, spell.error)
            for one in spells
        ),
        passed_late=passed_late,
        was_flaky=bool(refuted_in) and not is_a_new_cause,
        erratic=bool(claim and claim.erratic and is_flaky),
        moves_with_commits=is_flaky and all(may_be_commits(trail, one) for one in flakes),
        name_varies=trail.varies,
        own_step=trail.last.symptom.step if without_step(trail.key) != trail.key else "",
        is_new_test=dating.is_new_test,
        may_be_new_test=may_be_new_test,
        may_be_removed=_may_lack(trail, streak.fixed_in, seen[spell.end], runs),
        ran=bool(streak.fixed_in) or seen[spell.end].at.number >= runs.deciding,
        gave_way=_gave_way(trail, runs),
        job_missing=not streak.fixed_in and _lacks_job(trail, runs),
        dated=dating.dated,
        first_is_certain=dating.certain,
        allowed=trail.last.allowed,
        allowed_by_guess=bool(trail.last.job and trail.last.job.allowed_by_guess),
    )


@dataclass(frozen=True)
class _Dating:
    last_good: RunRef | None
    is_new_test: bool
    dated: bool
    certain: bool


def _dating(trail: Trail, start: int, good: int, marks: str, runs: RunsInHand) -> _Dating:
    """What came before a spell. Its date is certain only if every run back to that was read."""
    seen, stored = trail.seen, trail.stored
    # Where it did not exist before it first failed, the search for its beginning ends too.
    is_first = not any(one.found for one in seen[:start])
    absent = (n for n in range(start - 1, good, -1) if seen[n].mark is Mark.ABSENT)
    born = next(absent, -1) if is_first else -1
    there = runs.attempts[born - trail.remembered] if born >= trail.remembered else None
    is_new_job = born >= 0 and (there.lacks_job(seen[start].job) if there else not trail.is_test)
    # A run without the job says nothing of a test that the job passed before that run.
    if born >= 0 and is_new_job and good >= 0:
        born, is_new_job = -1, False
    end = max(good, born)
    found = _Dating(seen[end].at if end >= 0 else None, born >= 0, True, True)
    if is_new_job and not trail.is_test:
        found = replace(found, last_good=None, is_new_test=False)
    if stored and start < trail.remembered:
        return replace(found, dated=stored.dated, certain=stored.first_is_certain)
    doubts = {one.mark for one in seen[end + 1 : start]}
    if there and any(job.unread is Mark.UNREAD for job in there.all_jobs()):
        doubts.add(Mark.UNREAD)  # its twin may be in one of those logs
    if end >= 0 and seen[end].found and seen[end].mark is Mark.FAILED and Mark.UNREAD in marks:
        doubts.add(Mark.UNREAD)  # it may have had this error before
    # A log that is gone ends the search, as all older ones have expired too.
    more = end < 0 and runs.older_runs and Mark.UNKNOWN not in doubts
    dated = Mark.UNREAD not in doubts and not more
    certain = dated and Mark.UNKNOWN not in doubts and (end >= 0 or runs.from_the_start)
    return found if certain else replace(found, dated=dated, certain=False)


def _spell_shown(
    spells: Sequence[TrailSpell], claims: Mapping[TrailSpell, Claim], runs: RunsInHand
) -> TrailSpell:
    """The spell that the leg tells of: its latest or, a week after that was fixed, a flake."""
    fixed_in = spells[-1].streak.fixed_in
    if not fixed_in or runs.attempts[-1].at.at - fixed_in.at <= FIXED_LISTED_FOR:
        return spells[-1]
    flakes = [one for one in spells if one in claims and not claims[one].refuted_in]
    return (flakes or spells)[-1]


def _beginning(spell: TrailSpell, refuted_in: RunRef | None) -> TrailSpell:
    """The spell with which the trouble began. A row of ever new errors is one trouble."""
    if len(spell.runs) > 1:
        return spell
    if refuted_in:
        return spell.streak.spells[0]
    before = [one for one in spell.streak.spells if one.start < spell.start]
    brief = list(takewhile(lambda one: len(one.runs) == 1, reversed(before)))
    return brief[-1] if len(brief) >= PASSING_ERRORS else spell


def _status(spell: TrailSpell, noticed: RunRef, dated: bool, runs: RunsInHand) -> FailureStatus:
    if spell.streak.fixed_in:
        return "fixed"
    is_fresh = noticed.number >= runs.deciding and noticed.number == spell.runs[-1].number
    return "new" if dated and is_fresh else "known"


def _passed_late(spell: TrailSpell, before: TrailSpell, trail: Trail, runs: RunsInHand) -> bool:
    """Whether an open spell is parted from the last only by a re-run that came after it began."""
    if spell.streak.fixed_in or not before.retried or not same_error(before.error, spell.error):
        return False
    if spell.good < trail.remembered:
        return bool(trail.stored and trail.stored.passed_late and spell.good >= 0)
    passed, failed = (trail.seen[position] for position in (spell.good, spell.start))
    jobs = (runs.by_place[one.at.place].job(one.job) for one in (passed, failed))
    passed_at, failed_at = (job.job.completed_at if job else None for job in jobs)
    is_that_rerun = passed.at == before.streak.fixed_in
    return is_that_rerun and bool(passed_at and failed_at and passed_at > failed_at)


def _job_failed_at(position: int, trail: Trail, runs: RunsInHand) -> bool:
    if position < trail.remembered:
        return position >= 0 and bool(trail.stored and trail.stored.job_was_red)
    job = runs.attempts[position - trail.remembered].job(trail.seen[position].job)
    return bool(job and job.fault)


def _may_lack(trail: Trail, at: RunRef | None, failed: Observation, runs: RunsInHand) -> bool:
    """Whether an attempt that counts as a pass had fewer tests than one in which it failed."""
    attempt = runs.by_place.get(at.place) if at and at.sha != failed.at.sha else None
    job = attempt.job(failed.job) if attempt and trail.is_test else None
    red = failed.found and failed.found.job and failed.found.job.tests
    if not (job and job.tests and red) or job.tests.passed or trail.key in job.failures:
        return False
    there, then = job.tests.results, red.results
    fewer = there.passed_count + there.failed_count < then.passed_count + then.failed_count
    return fewer and there.passed_count <= then.passed_count


def _gave_way(trail: Trail, runs: RunsInHand) -> bool:
    if trail.is_test or not trail.is_open or trail.seen[-1].found:
        return False
    job = runs.attempts[-1].job(trail.job)
    return bool(job and job.fault and job.symptom.step == trail.last.symptom.step)


def _lacks_job(trail: Trail, runs: RunsInHand) -> bool:
    newest = runs.last_whole
    return not trail.seen[-1].found and newest.lacks_job(trail.job)


def _records(spells: Sequence[TrailSpell], trail: Trail) -> tuple[Spell, ...]:
    def record(spell: TrailSpell) -> Spell:
        is_last = spell.end == max(one.end for one in spell.streak.spells)
        fixed_in = spell.streak.fixed_in if is_last else None
        symptom = spell.found.symptom
        latest = trail.seen[spell.end].at
        return Spell(symptom.cause, spell.first, latest, fixed_in, symptom.hosts)

    return tuple(map(record, spells[-SPELLS_KEPT:]))


@lru_cache(maxsize=20_000)
def _digest(error: str) -> str:
    return digest(error)[:6] if error else ""


def _of_one_run(attempts: str) -> str:
    """One mark for all the attempts of a run."""
    if len(attempts) == 1:
        return attempts
    if Mark.RETRIED in attempts or (Mark.FAILED in attempts and Mark.PASSED in attempts):
        return Mark.RETRIED
    return min(attempts, key=lambda mark: mark not in (Mark.FAILED, Mark.PASSED))
