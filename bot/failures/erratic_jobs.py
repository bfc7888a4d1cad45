"""Finds the jobs that fail now and then, each time for another reason.

Such a job is one flaky failure. Its brief causes are followed as the errors of that failure.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.failures.flakiness import PASSING_ERRORS
from bot.failures.records import UNEXPLAINED, WHOLE_RUN, Mark
from bot.failures.results import STRONGEST_FIRST
from bot.failures.trail import Observation, Trail


def joint_trails(trails: Sequence[Trail]) -> Iterator[tuple[Trail, Mapping[str, Trail]]]:
    """For each job with several causes, one trail of them all, and each cause's own by its key."""
    by_job = defaultdict(list)
    for trail in trails:
        if not trail.is_test and trail.key != UNEXPLAINED and trail.job != WHOLE_RUN:
            by_job[trail.job].append(trail)
    for job, causes in by_job.items():
        if len(causes) >= PASSING_ERRORS:
            yield _joined(job, causes), {one.key: one for one in causes}


def _joined(job: str, causes: Sequence[Trail]) -> Trail:
    newest = max(causes, key=lambda one: one.failed_in.at.place if one.failed_in else (0, 0))
    joint = Trail(f"{UNEXPLAINED}any of {job}", job, newest.key, newest.last)
    for seen in zip(*(one.seen[one.remembered :] for one in causes), strict=True):
        # A cause that shows has the job failed, even though it got past another.
        cause, shown = min(
            zip(causes, seen, strict=True), key=lambda one: STRONGEST_FIRST.index(one[1].mark)
        )
        found = replace(shown.found, error=cause.key) if shown.found else None
        joint.seen.append(Observation(shown.at, shown.mark, job, found))
    told = [one.mark for one in joint.seen if one.mark in (Mark.FAILED, Mark.PASSED, Mark.RETRIED)]
    joint.is_open = told[-1:] == [Mark.FAILED]
    return joint
