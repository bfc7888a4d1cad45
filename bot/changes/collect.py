"""Reads the commits of a range, each with its files and pull request once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.changes.records import Range, Suspect
from bot.changes.suspects import first_parents
from bot.core.repos import Commit, Comparison
from bot.github import commits, pulls
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.errors import Rejected, Unanswered

MOST_COMPARED = 250  # commits of a range, the newest; that is one request
MOST_WITH_FILES = 150  # of those, the newest whose files are read; each is one request
MOST_FILES = 300  # of one commit
COMMITS_SHOWN = 20  # of one range, besides those that touch a file in the error
KEEP = timedelta(days=90)  # since it was last used


@dataclass
class CommitReader:
    """Reads as far as the budget allows. `failed` says that GitHub did not answer something."""

    api: Api
    budget: Budget
    failed: bool = False

    def compare(self, good: str, bad: str, detail: Detail | None) -> Comparison | None:
        """The commits after `good` up to `bad`. With no `detail` the budget is not asked."""
        if good == bad:
            return Comparison("", 0, (), status="identical")
        key = f"range:{self.api.repo}:{good}:{bad}"
        if known := self.api.cache.get(key, Comparison, KEEP):
            return known
        if detail and not self._allows(detail):
            return None
        try:
            found = commits.compare(self.api, good, bad, MOST_COMPARED)
        except Rejected:  # the token may not read commits
            found = None
        except Unanswered:
            self.failed = True
            return None
        found = found or Comparison("", 0, (), status="unknown")
        if found.total == 1:  # the range's files are its one commit's
            found = replace(
                found, commits=tuple(replace(c, files=found.files) for c in found.commits)
            )
        self.api.cache.put(key, Comparison, found := replace(found, files=()), KEEP)
        return found

    def with_files(self, comparison: Comparison, bad: str, detail: Detail) -> list[Commit]:
        """The commits that the branch itself went through, newest first, with their files."""
        line = first_parents(comparison.commits, bad)[::-1]
        read = [self._with_files(commit, detail) for commit in line[:MOST_WITH_FILES]]
        return [*read, *line[MOST_WITH_FILES:]]

    def with_pull_requests(
        self, suspects: Sequence[Suspect], detail: Detail
    ) -> tuple[Suspect, ...]:
        return tuple(
            one if one.pull_request else replace(one, pull_request=self._pull(one.sha, detail))
            for one in suspects
        )

    def _with_files(self, commit: Commit, detail: Detail) -> Commit:
        key = f"files:{self.api.repo}:{commit.sha}"
        files = commit.files or self.api.cache.get(key, tuple[str, ...], KEEP)
        if files is None and not self.failed and self._allows(detail):
            try:
                read = commits.with_files(self.api, commit.sha, MOST_FILES)
            except (Rejected, Unanswered):
                self.failed = True
            else:
                files = read.files or () if read else ()
                self.api.cache.put(key, tuple[str, ...], files, KEEP)
        return replace(commit, files=files, files_cut=len(files or ()) >= MOST_FILES)

    def _pull(self, sha: str, detail: Detail) -> int | None:
        key = f"pull:{self.api.repo}:{sha}"
        number = self.api.cache.get(key, int, KEEP)
        if number is None and not self.failed and self._allows(detail):
            try:
                number = pulls.number_for_commit(self.api, sha) or 0
                self.api.cache.put(key, int, number, KEEP)
            except (Rejected, Unanswered):
                self.failed = True
        return number or None

    def _allows(self, detail: Detail) -> bool:
        return self.budget.allows(detail, self.api.credential.quota)


def with_commits(
    found: Range, comparison: Comparison, line: Sequence[Commit], named: set[str]
) -> Range:
    """Adds the commits that are worth showing, and marks those that touch a named file."""
    by_base_name = defaultdict(list)
    for name in named:
        by_base_name[name.rpartition("/")[2]].append(name)

    def is_named(path: str) -> bool:
        # A log names a file by some other root, so the two are compared by their tails.
        names = by_base_name.get(path.rpartition("/")[2], ())
        return any(f"/{path}".endswith(f"/{n}") or f"/{n}".endswith(f"/{path}") for n in names)

    touches = {one.sha: tuple(filter(is_named, one.files or ()))[:6] for one in line}
    marked = (replace(c, touches=touches.get(c.sha, ()), files=None) for c in comparison.commits)
    shown = tuple(c for position, c in enumerate(marked) if position < COMMITS_SHOWN or c.touches)
    partly = comparison.commits_cut or any(one.files is None for one in line)
    return replace(
        found,
        comparison=replace(comparison, commits=shown),
        files_read=sum(one.files is not None for one in line) if partly else None,
    )
