"""Which version of a file a branch had at any moment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

from bot.core.runs import Run
from bot.github import pulls, repos
from bot.github.api import Api
from bot.replay.rewind import Json

# No commit that is this much older than the replay is taken to have landed within it.
LONGEST_UNMERGED = timedelta(days=90)


@dataclass(frozen=True)
class Version:
    commit: Json  # the one that made it
    landed: datetime

    @property
    def sha(self) -> str:
        return str(self.commit["sha"])


def versions(
    api: Api, path: str, branch: str, since: datetime, runs: Sequence[Run]
) -> list[Version]:
    """The file's versions, newest first, back to the one that the branch had at `since`.

    `runs` are the branch's runs since then, oldest first. They show what it had when.
    """
    found: list[Version] = []
    for commit in _commits(api, path, branch):
        made = repos.parse_commit(commit)
        merged = [pull.merged_at for pull in pulls.merged_with(api, made.sha) if pull.merged_at]
        replaced = found[-1].landed if found else None
        lacks_it = partial(_has_another, api, path, made.sha)
        landed = landing(max([made.date, *merged[:1]]), replaced, runs, lacks_it)
        found.append(Version(commit, landed))
        if landed <= since or made.date < since - LONGEST_UNMERGED:
            break
    return found


def landing(
    dated: datetime, replaced: datetime | None, runs: Sequence[Run], lacks_it: Callable[[Run], bool]
) -> datetime:
    """When a version reached the branch: at its date, or after the runs that still lacked it.

    A commit's date can be days before its push. `replaced` is when the next version landed.
    """
    between = (
        r for r in runs if dated < r.created_at and (not replaced or r.created_at < replaced)
    )
    after = [run.created_at + timedelta(seconds=1) for run in takewhile(lacks_it, between)]
    landed = max([dated, *after])
    return min(landed, replaced or landed)


def _has_another(api: Api, path: str, sha: str, run: Run) -> bool:
    return repos.file(api, path, run.sha) != repos.file(api, path, sha)


def _commits(api: Api, path: str, branch: str) -> Iterator[Json]:
    url = api.url("/commits", sha=branch, path=path, per_page=100)
    for page in api.pages(url, lambda items: [dict(one) for one in items]):
        yield from page.value
