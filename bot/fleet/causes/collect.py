"""Looks up, in the store alone, what a failing watch has in common with the other watches."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.database.connection import Database
from bot.failures.evidence import Evidence
from bot.fleet.causes.records import Common, OpenCause, OtherIssue, SharedCause
from bot.fleet.causes.sharing import open_causes, shared_causes
from bot.fleet.causes.store import CauseStore
from bot.fleet.runners.listing import recent_runners
from bot.fleet.runners.totals import record_of
from bot.health.own_history import with_own_history
from bot.health.snapshot import Snapshot
from bot.health.status_store import StatusStore


def share_causes(database: Database, watch: Watch, evidence: Evidence) -> list[OpenCause]:
    """Stores the watch's specific causes for the others to find, and returns them.

    A link would give a cause away, so a watch that may not quote its logs shares none.
    """
    found = open_causes(watch.public(evidence)) if evidence.findings else []
    CauseStore(database).put(watch.name, found)
    return found


def in_common(
    database: Database,
    watches: Collection[Watch],
    snapshot: Snapshot,
    evidence: Evidence,
    ours: Sequence[OpenCause],
    told: Common | None,
    private: bool,
) -> Common | None:
    """The causes that other issues have too, and the suspect runners of the failed jobs.

    `told` is what the watch's issue says now. Only a `private` issue links private watches.
    """
    jobs = [job for finding in evidence.findings for job in finding.jobs if job.runner]
    records = recent_runners(database, watches, snapshot.now) if jobs else ()
    ran_on = (record_of(records, job.runner, job.labels) for job in jobs)
    found = Common(
        _shared(database, watches, snapshot, ours, told, private) if ours else (),
        tuple(sorted({record.name for record in ran_on if record and record.suspect}))[:5],
    )
    return found if found != Common() else None


def _shared(
    database: Database,
    watches: Collection[Watch],
    snapshot: Snapshot,
    ours: Sequence[OpenCause],
    told: Common | None,
    private: bool,
) -> tuple[SharedCause, ...]:
    stored, shown = StatusStore(database), told.causes if told else ()
    if shown and not {watch.name for watch in watches} <= set(stored.names()):
        return shown  # the database is new, and the other watches have yet to have their passes
    linked = {other.watch for cause in shown for other in cause.others}
    matching = CauseStore(database).with_keys([one.key for one in ours])
    names = {name for name, _ in matching if name != snapshot.watch.name} | linked
    others = [one for one in watches if one.name in names and one.quotes_logs] if names else []
    statuses = stored.statuses(with_own_history(database, others))
    unread = {s.name for s in statuses if not s.read_at and s.exit_code != BadInput.exit_code}
    if unread & linked:
        return shown  # a watch that is linked could not be read since the database was lost
    issues = {
        status.name: _issue_at(status.name, status.issue_url)
        for status in statuses
        if status.issue_url and (private or status.is_public(snapshot.now))
    }
    theirs: defaultdict[str, dict[OtherIssue, OpenCause]] = defaultdict(dict)
    for name, cause in matching:
        if name in issues:
            theirs[cause.key][issues[name]] = cause
    return shared_causes(ours, theirs)


def _issue_at(watch: str, url: str) -> OtherIssue:
    *_, owner, repo, _, number = url.split("/")
    return OtherIssue(watch, f"{owner}/{repo}", int(number))
