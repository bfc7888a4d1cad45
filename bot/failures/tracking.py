"""Follows each failure through a watch's runs: since when it fails, and whether it is new."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

from bot.core.runs import RECENT_RUNS, RunRef
from bot.failures.records import UNEXPLAINED, Failure, FailureStatus, Mark
from bot.failures.results import STRONGEST_FIRST, AttemptResults, Occurrence
from bot.workflow import WorkflowFile
from bot.workflow.names import matrix_values

GONE_AFTER = timedelta(days=7)  # of absence, for a leg of a computed matrix or a test
RETURNS_OF_A_FLAKY_ONE = 2

Timeline = list[tuple[RunRef, Mark]]  # oldest first

_FAILED = (Mark.FAILED, Mark.RETRIED)
_PASSED = (Mark.PASSED, Mark.RETRIED)
_TOLD = Mark.FAILED + Mark.PASSED


@dataclass(frozen=True)
class Tracking:
    """The runs to follow failures through, and what is known of the time before them."""

    showings: Sequence[AttemptResults]  # oldest first
    deciding: int | None  # the deciding run's id
    file: WorkflowFile | None
    before: Sequence[Failure] = ()  # as they were last tracked, perhaps through older runs
    older_runs: bool = False  # there are some that could still be read
    from_the_start: bool = False  # the workflow has had no runs before these

    @cached_property
    def recent_runs(self) -> list[slice]:
        """Where each of the recent runs has its attempts among the showings."""
        ends = {one.at.id: end for end, one in enumerate(self.showings, 1)}
        return [slice(*bounds) for bounds in pairwise([0, *ends.values()])][-RECENT_RUNS:]


def track(tracking: Tracking) -> list[Failure]:
    """Every failure that is open, flaky, or was fixed within these runs."""
    if not tracking.showings:
        return []
    start = tracking.showings[0].at.number
    before = {(one.job, one.key): one for one in tracking.before}
    seen = {
        identity: Occurrence(one.symptom, allowed=one.allowed)
        for identity, one in before.items()
        if one.first.number < start and one.key != UNEXPLAINED
    }
    for showing in tracking.showings:
        for job, key, latest in showing.seen():
            earlier = seen.pop((job, key), latest)  # so that the latest to fail come last
            # A test that passed on a second try has no failed step to go by.
            seen[job, key] = latest if latest.mark is Mark.FAILED else earlier
    followed = (
        _follow(jobs, key, seen, before, tracking) for jobs, key in _identities(seen, tracking)
    )
    failures = [one for one in followed if one]
    for job, latest in _unexplained(failures, tracking):
        one = _follow([job], UNEXPLAINED, {(job, UNEXPLAINED): latest}, before, tracking)
        failures += [one] if one else []
    return failures


def _identities(
    seen: dict[tuple[str, str], Occurrence], tracking: Tracking
) -> Iterator[tuple[list[str], str]]:
    """The jobs and the key of each failure. A test that moves between shards stays one failure.

    Shards are jobs whose names differ only in numbers, and in which it never failed at once.
    """
    by_shards = defaultdict(list)
    for (job, key), latest in seen.items():
        by_shards[_without_numbers(job) if latest.symptom.test else job, key].append(job)
    for (_, key), jobs in by_shards.items():
        at_once = len(jobs) > 1 and any(_failed_in(jobs, key, one) > 1 for one in tracking.showings)
        yield from (([job], key) for job in jobs) if at_once else [(jobs, key)]


def _without_numbers(job: str) -> str:
    return re.sub(r"\d+", "", job)


def _failed_in(jobs: Iterable[str], key: str, showing: AttemptResults) -> int:
    return sum(key in one.seen for job in jobs for one in (showing.jobs or {}).get(job, ()))


def _unexplained(
    failures: Sequence[Failure], tracking: Tracking
) -> Iterator[tuple[str, Occurrence]]:
    """The deciding run's failed jobs of which nothing else is known, for want of their logs."""
    explained = {one.job for one in failures if one.is_open}
    deciding = [one for one in tracking.showings if one.at.id == tracking.deciding][-1:]
    for name, (job, *_) in (item for one in deciding for item in (one.jobs or {}).items()):
        if job.fault and name not in explained:
            yield name, Occurrence(job.of_job(), allowed=job.allowed)


def _follow(
    jobs: Sequence[str],
    key: str,
    seen: dict[tuple[str, str], Occurrence],
    before: dict[tuple[str, str], Failure],
    tracking: Tracking,
) -> Failure | None:
    """One failure's standing, or None if it is gone. The last of `jobs` is where it last failed."""
    job, latest = jobs[-1], seen[jobs[-1], key]
    known = next((before[name, key] for name in reversed(jobs) if (name, key) in before), None)
    marks = [(one.at, _mark(one, jobs, key, latest)) for one in tracking.showings]
    older = _older_marks(known, tracking.showings[0].at)
    timeline = older + marks
    letters = "".join(mark for _, mark in timeline)
    last = max(letters.rfind(mark) for mark in _FAILED)
    if last < 0 or _is_gone(job, timeline[last:], tracking.file):
        return None
    good = max(letters.rfind(mark, 0, last) for mark in _PASSED)
    # Where it did not exist before it first failed, the search for its beginning ends too.
    born = letters.rfind(Mark.ABSENT, 0, min(letters.index(m) for m in _FAILED if m in letters))
    is_new_job = born > good and not latest.symptom.test
    good = max(good, born)
    first = next(n for n in range(good + 1, last + 1) if letters[n] in _FAILED)
    fixed_in = next((at for at, mark in timeline[last:] if mark in _PASSED), None)
    doubts = letters[good + 1 : first]
    if known and first < len(older):
        dated, certain = known.dated, known.first_is_certain
    else:
        # A log that is gone ends the search, as all older ones have expired too.
        more = good < 0 and tracking.older_runs and Mark.UNKNOWN not in doubts
        dated = Mark.UNREAD not in doubts and not more
        certain = dated and Mark.UNKNOWN not in doubts and (good >= 0 or tracking.from_the_start)
    in_hand = letters[len(older) :]
    recent = "".join(_of_run(in_hand[attempts]) for attempts in tracking.recent_runs)
    status: FailureStatus = "known"
    if _is_flaky(recent):
        status = "flaky"
    elif fixed_in:
        status = "fixed"
    elif dated and timeline[first][0].id == tracking.deciding:
        status = "new"
    if fixed_in and status == "fixed" and fixed_in.number < marks[0][0].number:
        return None
    deciding = next((n for n, (at, _) in enumerate(timeline) if at.id == tracking.deciding), 0)
    return Failure(
        job=job,
        key=key,
        symptom=latest.symptom,
        status=status,
        first=timeline[first][0],
        latest=timeline[last][0],
        last_good=timeline[good][0] if good >= 0 and not is_new_job else None,
        fixed_in=fixed_in,
        marks=recent,
        returned=any(mark in letters[: good + 1] for mark in _FAILED),
        is_new_test=known.is_new_test if known and 0 <= good < len(older) else good == born >= 0,
        ran=bool(fixed_in) or last >= deciding,
        dated=dated,
        first_is_certain=certain,
        allowed=latest.allowed,
    )


def _mark(showing: AttemptResults, jobs: Sequence[str], key: str, latest: Occurrence) -> Mark:
    if len(jobs) == 1:
        return showing.mark(jobs[0], key, latest.symptom, allowed=latest.allowed)
    marks = (showing.mark(job, key, latest.symptom, allowed=latest.allowed) for job in jobs)
    return min(marks, key=STRONGEST_FIRST.index)


def _older_marks(known: Failure | None, start: RunRef) -> Timeline:
    """The turning points of an earlier tracking that lie before the runs in hand."""
    if not known:
        return []
    points = (
        (known.last_good, Mark.PASSED),
        (known.first, Mark.FAILED),
        (known.latest, Mark.FAILED),
        (known.fixed_in, Mark.PASSED),
    )
    return [(at, mark) for at, mark in points if at and at.number < start.number]


def _is_gone(job: str, since_it_failed: Timeline, file: WorkflowFile | None) -> bool:
    """Whether its job or its test no longer exists, so that it will never be seen to pass."""
    if any(mark in _PASSED for _, mark in since_it_failed):
        return False
    absent = [at for at, mark in since_it_failed if mark is Mark.ABSENT]
    if not absent:
        return False
    return _left_the_file(job, file) or absent[-1].at - since_it_failed[0][0].at > GONE_AFTER


def _left_the_file(job: str, file: WorkflowFile | None) -> bool:
    if not file or not (spec := file.job_for(job)):
        return bool(file)
    shown = set(matrix_values(job))
    by_default_name = bool(shown) and job.startswith(f"{spec.name} (")
    return by_default_name and any(shown.isdisjoint(values) for values in spec.matrix.values())


def _is_flaky(runs: str) -> bool:
    """Whether it both failed and passed in one run, or has come back twice in these runs."""
    told = "".join(mark for mark in runs if mark in _TOLD)
    returns = told.rstrip(Mark.PASSED).count(Mark.FAILED + Mark.PASSED)
    return Mark.RETRIED in runs or returns >= RETURNS_OF_A_FLAKY_ONE


def _of_run(attempts: str) -> str:
    """One mark for all the attempts of a run."""
    if len(attempts) == 1:
        return attempts
    if Mark.FAILED in attempts and Mark.PASSED in attempts:
        return Mark.RETRIED
    return min(attempts, key=lambda mark: (mark != Mark.RETRIED, mark not in _TOLD))
