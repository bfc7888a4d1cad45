"""Finds the dependencies that a job took from git at another commit than before."""

from collections.abc import Iterator

from bot.changes.records import Change
from bot.logs.project import spelled
from bot.logs.records import Environment


def moved_commits(green: Environment, red: Environment) -> Iterator[Change]:
    """A change for each repository whose commit both logs give, under its package's name.

    A commit that only one log gives is no change: the other may just not have printed it.
    """
    before, built = _commits(green), green.built | red.built
    for name, commits in _commits(red).items():
        if name not in before or name in (*green.own, *red.own):
            continue
        now = _in_use(commits, red.failed_in)
        # The failed job may have stopped at a commit that the green one only went through.
        if not any(one.startswith(now) or now.startswith(one) for one in before[name]):
            yield Change(built.get(name, name), _in_use(before[name], red.failed_in), now)


def _commits(job: Environment) -> dict[str, dict[str, int]]:
    """Older records hold the commits that pip resolved among the packages, by their URLs."""
    older = {
        spelled(url.rpartition("/")[2].encode()).decode(): {commit: 0}
        for url, commit in job.packages.items()
        if "/" in url
    }
    return older | job.commits


def _in_use(commits: dict[str, int], step: int | None) -> str:
    """The last commit that was printed up to a step, or else the first after it."""
    so_far = [commit for commit, printed in commits.items() if step is None or printed <= step]
    return so_far[-1] if so_far else next(iter(commits))
