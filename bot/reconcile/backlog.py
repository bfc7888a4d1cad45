"""Tells from the last passes of all watches which of them may leave the backlog."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.health.status import Status
from bot.issues.backlog import Standing, whose_turn
from bot.issues.records import PassNotes
from bot.reconcile.summing_up import PassResult
from bot.reconcile.watch_store import WatchStore


def turns(
    stored: WatchStore,
    watches: Sequence[Watch],
    now: datetime,
    polled: Mapping[str, PassResult] | None = None,
) -> Collection[str]:
    """The watches whose turn it is. A poll gives turns only to those that it has `polled`."""
    rows = zip(watches, stored.statuses(watches), stored.all_notes(watches), strict=True)
    standings = []
    for watch, status, notes in rows:
        if polled is None:
            standings.append(_standing(watch, status, notes))
        elif result := polled.get(watch.name):
            standings.append(_standing(watch, result.status, result.notes))
        else:
            repo, first = watch.issue_repo.casefold(), notes.first_pass_at
            standings.append(Standing(watch.name, repo, notes.issue, first_pass_at=first))
    return whose_turn(standings, now)


def _standing(watch: Watch, status: Status, notes: PassNotes) -> Standing:
    would_open = any(action.kind == "open" and action.body for action in status.actions)
    return Standing(
        watch.name,
        watch.issue_repo.casefold(),
        notes.issue,
        waits_with=None if status.error else notes.backlog_since,
        needs_room=would_open or bool(notes.capped and not notes.backlog_since),
        is_unread=not status.read_at and status.exit_code != BadInput.exit_code,
        first_pass_at=notes.first_pass_at,
    )
