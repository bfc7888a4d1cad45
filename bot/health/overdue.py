"""Reads what bears on whether a late run is missed. Nothing is read while runs come on time."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import GitHubError, Rejected, Unanswered
from bot.health.other_schedules import LONGEST_WAIT, OtherSchedule, delay_to_expect
from bot.health.records import State, Verdict
from bot.health.silence import next_due, scheduled_runs, silence
from bot.health.snapshot import Snapshot
from bot.workflow import Schedule

OTHER_REPOSITORIES = 4  # the first in the config, so that all watches share what is read of them
MOST_WORKFLOWS = 8  # of one repository


def with_what_explains_a_delay(
    snapshot: Snapshot,
    verdict: Verdict,
    github: GitHub,
    catalog: Catalog,
    api: Api,
    watches: Iterable[Watch],
) -> Snapshot:
    """The snapshot with its schedule's past, and with how late other schedules are."""
    due = next_due(snapshot, verdict)
    if not (due and snapshot.schedules) or verdict.state in (State.DISABLED, State.STUCK):
        return snapshot
    assert snapshot.workflow
    own_id = snapshot.workflow.id
    if snapshot.now - due.at <= snapshot.watch.grace:
        return snapshot
    snapshot = replace(snapshot, former_schedules=_former_schedules(snapshot, catalog, api))
    if (quiet := silence(snapshot, verdict)) and quiet.detail == "slot":
        snapshot = replace(snapshot, schedule_since=_schedule_start(snapshot, catalog, api))
        quiet = silence(snapshot, verdict)
    if not quiet or snapshot.now - quiet.first > LONGEST_WAIT:
        return snapshot
    if snapshot.reported.missed_since == quiet.first:  # what was told stands until a run comes
        return snapshot
    named = {watch.repo.casefold(): watch for watch in watches}
    named.pop(snapshot.watch.repo.casefold(), None)
    others: list[OtherSchedule] = []
    for watch in (snapshot.watch, *islice(named.values(), OTHER_REPOSITORIES)):
        read = partial(_schedules_in, github, catalog, watch)
        with suppress(GitHubError):  # another repository's trouble is not this watch's
            others += catalog.listing(("schedules", watch.repo.casefold()), read, fresh=False)
    others = [one for one in others if one.workflow_id != own_id]
    return replace(snapshot, delay_elsewhere=delay_to_expect(others, quiet.first, snapshot.now))


def _former_schedules(
    snapshot: Snapshot, catalog: Catalog, api: Api
) -> dict[int, tuple[Schedule, ...]]:
    """The `cron` lines of the recent runs that had others than today's."""
    found = {}
    with suppress(Rejected, Unanswered):
        for run in reversed(scheduled_runs(snapshot)):
            then = catalog.file(api, run.path, run.sha)
            if not (then and then.file) or then.file.schedules == snapshot.schedules:
                break
            found[run.id] = then.file.schedules
    return found


def _schedule_start(snapshot: Snapshot, catalog: Catalog, api: Api) -> datetime | None:
    """Since when today's `cron` lines have stood, unless a run has come from them already."""
    assert snapshot.workflow
    run = next(iter(scheduled_runs(snapshot)), None)
    with suppress(Unanswered):
        then = catalog.file(api, run.path, run.sha) if run else None
        if then and then.file and then.file.schedules == snapshot.schedules:
            return snapshot.schedule_since
    dates = []
    # The schedule is at most as old as the file's last change. Silence is worth telling without it.
    with suppress(Rejected, Unanswered):
        dates = [
            commit.date for commit in repos.commits(api, snapshot.branch, snapshot.workflow.path, 1)
        ]
    return max(filter(None, (*dates, snapshot.schedule_since)), default=None)


def _schedules_in(github: GitHub, catalog: Catalog, watch: Watch) -> list[OtherSchedule]:
    """The workflows of the watch's repository that a schedule has started lately."""
    found, starts = [], defaultdict(list)
    with suppress(BadInput, Rejected):  # so that a refusal is shared like any other answer
        api, repository = catalog.repository(github.watched(watch))
        for run in runs.scheduled(api):
            starts[run.workflow_id, run.path].append(run.created_at)
        for (workflow_id, path), times in islice(starts.items(), MOST_WORKFLOWS):
            if (parsed := catalog.file(api, path, repository.default_branch)) and parsed.file:
                found += [OtherSchedule(workflow_id, parsed.file.schedules, tuple(sorted(times)))]
    return found
