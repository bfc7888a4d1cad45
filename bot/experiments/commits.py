"""Reads the commits between the good and the bad end of an experiment."""

from datetime import timedelta

from bot.changes.suspects import first_parents
from bot.core.repos import Commit
from bot.github import commits
from bot.github.api import Api
from bot.render.reasons import Refusal

KEEP_COMMITS = timedelta(days=30)


def read_commits(api: Api, good: str, bad: str) -> tuple[Commit, ...]:
    """The commits after `good` up to `bad` along first parents, oldest first. Raises Refused."""
    key = f"line:{api.repo}:{good}:{bad}"
    if line := api.cache.get(key, tuple[Commit, ...], KEEP_COMMITS):
        return line
    if good == bad:
        raise Refusal("no_commit_landed", bad=bad)
    if not (found := commits.compare(api, good, bad)):
        raise Refusal("cannot_compare", good=good, bad=bad)
    if found.status == "behind":
        raise Refusal("good_is_newer", good=good, bad=bad)
    if found.commits_cut:
        raise Refusal("too_many_commits", total=found.total, most=commits.MAX_COMMITS)
    line = first_parents(found.commits, bad)
    start = next(iter(line[0].parents), found.merge_base) if line else found.merge_base
    if start != good:
        raise Refusal("diverged", good=good, bad=bad, start=start)
    api.cache.put(key, tuple[Commit, ...], line, KEEP_COMMITS)
    return line
