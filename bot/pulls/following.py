"""Keeps track of each pull request's newest run, and says which ones need a look."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bot.core.repos import PullRequest
from bot.core.runs import Run

FOLLOWED_FOR = timedelta(days=7)  # since a run ended
CHECKED_AT_THE_START = timedelta(days=1)  # of earlier runs, for comments that the bot has forgotten


@dataclass(frozen=True)
class Followed:
    """The newest run with a result on one pull request's branch."""

    place: tuple[int, int]  # the run's id and attempt
    ended_at: datetime
    run: Run | None = None  # None once there is nothing more to say of it
    is_news: bool = False  # it ended after the key was set, and has not had its comment
    is_clear: bool = False  # it passed, and the watch is known to have said nothing there
    pull: PullRequest | None = None  # as it was when the run was first judged
    basis: str = ""  # a digest of all that its verdicts rested on
    said: str = ""  # the gist of the part that was written


@dataclass(frozen=True)
class Following:
    """What one pass leaves for the next. Losing it costs requests, and never a second comment."""

    heads: Mapping[str, Followed] = field(default_factory=dict)  # by owner and branch
    listed_at: datetime | None = None  # when the runs were last listed a week back


def head_of(run: Run) -> str:
    return f"{run.fork_owner}:{run.branch}"


def with_runs(
    before: Following, listed: Iterable[Run], since: datetime, now: datetime
) -> dict[str, Followed]:
    """The heads with these runs taken in. `since` is when the bot first saw the key."""
    heads = {name: one for name, one in before.heads.items() if now - one.ended_at < FOLLOWED_FOR}
    start, is_first = since.replace(microsecond=0), before.listed_at is None
    ended = (run for run in listed if run.finished and run.conclusion != "skipped")
    for run in sorted(ended, key=lambda run: run.id):
        known, place = heads.get(head_of(run)), (run.id, run.attempt)
        if now - run.updated_at >= FOLLOWED_FOR or (known and known.place >= place):
            continue
        # GitHub's times are whole seconds, so a run of that very second counts by its listing.
        is_news = run.updated_at > start or (run.updated_at == start and not is_first)
        is_clear = bool(known and known.is_clear) and run.conclusion == "success"
        is_past = since - run.updated_at > CHECKED_AT_THE_START
        pending = None if is_past or is_clear else run
        heads[head_of(run)] = Followed(place, run.updated_at, pending, is_news, is_clear)
    return heads


def waiting(heads: Mapping[str, Followed], basis: str) -> list[str]:
    """The heads that need a look: first new runs, oldest first, then those to judge again."""
    due = [name for name, one in heads.items() if one.run and one.basis != basis]
    return sorted(due, key=lambda n: (bool(heads[n].basis), not heads[n].is_news, heads[n].place))
