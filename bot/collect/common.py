"""Looks up, in the store alone, what a failing watch has in common with the other watches."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bot.decide.common import open_causes, shared_causes
from bot.decide.facts import Facts
from bot.decide.runners import record_of
from bot.model.common import Common, OpenCause, OtherIssue, SharedCause
from bot.model.evidence import Evidence
from bot.model.watch import Watch
from bot.reports.runners import recent_runners
from bot.store import Store


def share_causes(store: Store, watch: Watch, evidence: Evidence) -> list[OpenCause]:
    """Stores the watch's specific causes for the others to find, and returns them.

    A link would give a cause away, so a watch that may not quote its logs shares none.
    """
    found = open_causes(evidence) if evidence.findings and watch.issue.logs else []
    store.causes.put(watch.name, found)
    return found


def in_common(
    store: Store,
    watches: Collection[Watch],
    facts: Facts,
    evidence: Evidence,
    ours: Sequence[OpenCause],
) -> Common | None:
    """The causes that other issues have too, and the suspect runners of the failed jobs."""
    jobs = [job for finding in evidence.findings for job in finding.jobs if job.runner]
    records = recent_runners(store, watches, facts.now) if jobs else ()
    ran_on = (record_of(records, job.runner, job.labels) for job in jobs)
    found = Common(
        _shared(store, watches, facts, ours) if ours else (),
        tuple(sorted({record.name for record in ran_on if record and record.suspect}))[:5],
    )
    return found if found != Common() else None


def _shared(
    store: Store, watches: Collection[Watch], facts: Facts, ours: Sequence[OpenCause]
) -> tuple[SharedCause, ...]:
    marker = facts.tracker.marker
    shown = marker.common.causes if marker and marker.common else ()
    if shown and not {watch.name for watch in watches} <= set(store.watches.names()):
        return shown  # the database is new, and the other watches have yet to have their passes
    linked = {other.watch for cause in shown for other in cause.others}
    matching = store.causes.with_keys([one.key for one in ours])
    names = {name for name, _ in matching if name != facts.watch.name} | linked
    others = [watch for watch in watches if watch.name in names] if names else []
    statuses = store.watches.statuses(others)
    if any(not status.read_at and status.name in linked for status in statuses):
        return shown  # a watch that is linked could not be read since the database was lost
    issues = {
        status.name: _issue_at(status.name, status.issue_url)
        for status in statuses
        if status.issue_url and (facts.tracker.repository.private or not status.private)
    }
    theirs: defaultdict[str, dict[OtherIssue, OpenCause]] = defaultdict(dict)
    for name, cause in matching:
        if name in issues:
            theirs[cause.key][issues[name]] = cause
    return shared_causes(ours, theirs)


def _issue_at(watch: str, url: str) -> OtherIssue:
    *_, owner, repo, _, number = url.split("/")
    return OtherIssue(watch, f"{owner}/{repo}", int(number))
