"""Finds the repositories, branches and workflows that patterns ask for, and stores them.

A listing that fails changes nothing that is stored, so it never drops a watch.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from bot.config.patterns import Pattern, is_glob
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput, BotError
from bot.core.repos import Repository
from bot.fleet.discovery.branches import read_branches
from bot.fleet.discovery.matches import reaches
from bot.fleet.discovery.records import FoundRepo
from bot.fleet.discovery.store import DiscoveryStore
from bot.github import owners, repos
from bot.github.budget import LOW
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import GitHubError, NotSent

READERS = 4
# A repository is read again when it has had a push. GitHub can show the time of a push before or
# after its files, so a reading made this soon after one is repeated.
PUSH_SETTLES_IN = timedelta(minutes=5)
# In case a push leaves no trace, those read longest ago are read again too, up to this many
# requests. They cost quota only when the token has changed, as an App's does every hour.
SPOT_CHECK_REQUESTS = 30

_ToRead = tuple[FoundRepo, tuple[str, ...]]  # a repository, and the branches to look up in it


@dataclass(frozen=True)
class Discoverer:
    github: GitHub
    catalog: Catalog
    stored: DiscoveryStore
    clock: Clock

    def run(self, patterns: Sequence[Pattern], explicit: Sequence[Watch]) -> list[BotError]:
        """Looks the patterns up and stores what is found. Returns the errors met on the way."""
        problems: dict[str, BotError] = {}

        def attempt(subject: str, step: Callable[[], object]) -> None:
            try:
                step()
            except NotSent as error:  # it is the same for every repository, so it is told once
                problems[str(error)] = error
            except BotError as error:
                kind = BadInput if isinstance(error, BadInput) else BotError
                problems[subject] = kind(f"{subject} could not be looked up: {error}")

        def read(job: _ToRead) -> None:
            attempt(job[0].repository.name, lambda: self._read(*job))

        listing = _Listing(self.github, self.stored, patterns, explicit)
        for subject, step in listing.steps():
            attempt(subject, step)
        threads = ThreadPoolExecutor(READERS)
        try:
            list(threads.map(read, _worth_reading(listing.seen.values(), patterns)))
        finally:
            threads.shutdown(cancel_futures=True)
        return list(problems.values())

    def _read(self, repo: FoundRepo, asked_for: tuple[str, ...]) -> None:
        api = self.github.repo(repo.repository.name)
        if api.credential.quota.share_left < LOW:
            raise NotSent("discovery leaves the rest of this hour's quota to the watches it has")
        self.stored.save(read_branches(api, self.catalog, repo, asked_for, self.clock.now()))


class _Listing:
    """Lists the repositories that the patterns reach, and notes each one in the store."""

    def __init__(
        self,
        github: GitHub,
        stored: DiscoveryStore,
        patterns: Sequence[Pattern],
        explicit: Sequence[Watch],
    ) -> None:
        self._github, self._stored, self._patterns = github, stored, patterns
        self._explicit = explicit
        self._known = {repo.repository.id: repo for repo in self._stored.all()}
        self._listed: set[str] = set()  # every name in the owners' listings, in lower case
        self.seen: dict[int, FoundRepo] = {}

    def steps(self) -> Iterable[tuple[str, Callable[[], object]]]:
        """Each step with its subject. One that fails does not hold up the next."""
        globbed = {one.owner.casefold() for one in self._patterns if is_glob(one.repo)}
        for owner in sorted(globbed):
            yield f"{owner}/*", partial(self._list_owner, owner)
        named = {one.repo.casefold() for one in self._patterns if not is_glob(one.repo)}
        for name in sorted(named - self._listed):
            yield name, partial(self._look_up, name)
        # An explicit watch may use a repository's earlier name, and must still win over a pattern.
        present = {name.partition("/")[0] for name in self._listed}
        typed = {watch.repo.casefold() for watch in self._explicit} - self._listed - named
        for name in sorted(name for name in typed if name.partition("/")[0] in present):
            with suppress(BadInput, GitHubError):  # that watch's own pass reports it
                self._look_up(name)

    def _list_owner(self, owner: str) -> None:
        for repository in owners.repositories(self._github.owner(owner), owner):
            self._listed.add(repository.name.casefold())
            self._note(repository)
        for repo in list(self._known.values()):
            name = repo.repository.name.casefold()
            if name.startswith(f"{owner}/") and repo.repository.id not in self.seen:
                self._confirm_missing(repo)

    def _confirm_missing(self, repo: FoundRepo) -> None:
        """Drops a repository that a listing lacked, but only if a direct request agrees."""
        try:
            repository = repos.repository(self._github.repo(repo.repository.name))
        except BadInput:
            repository = None
        if repository and repository.id == repo.repository.id:
            self._note(repository)
        else:
            self._stored.drop(repo)

    def _look_up(self, name: str) -> None:
        self._note(repos.repository(self._github.repo(name)), typed=name)

    def _note(self, repository: Repository, typed: str = "") -> None:
        if not repository.default_branch:  # a listing may leave it out
            repository = repos.repository(self._github.repo(repository.name))
        before = self._known.get(repository.id)
        repo = replace(before or FoundRepo(repository, repository.name), repository=repository)
        if before and (known := before.workflows.get(before.repository.default_branch)):
            # A new default branch has the old one's watches until it has been read.
            repo = replace(repo, workflows={repository.default_branch: known} | repo.workflows)
        aliases = {*repo.aliases, typed} - {"", repository.name.casefold()} - self._listed
        repo = replace(repo, aliases=tuple(sorted(aliases)))
        if before or any(reaches(pattern, repo) for pattern in self._patterns):
            self._known[repository.id] = self.seen[repository.id] = repo
            if repo != before:
                self._stored.save(repo)


def _worth_reading(seen: Iterable[FoundRepo], patterns: Sequence[Pattern]) -> list[_ToRead]:
    """The repositories that have changed, and then a few that seem not to have."""
    wanted = [(repo, asked) for repo in seen if (asked := _branches_asked_for(repo, patterns))]
    jobs = [job for job in wanted if _has_changed(*job)]
    unchanged = [job for job in wanted if not _has_changed(*job)]
    requests = 0
    for repo, asked_for in sorted(unchanged, key=lambda job: job[0].read_at or 0):
        if requests >= SPOT_CHECK_REQUESTS:
            break
        requests += len(repo.workflows) + sum(
            b != repo.repository.default_branch for b in asked_for
        )
        jobs.append((repo, asked_for))
    return jobs


def _branches_asked_for(repo: FoundRepo, patterns: Sequence[Pattern]) -> tuple[str, ...]:
    repository = repo.repository
    if repository.archived:
        return ()
    wanting = (
        one for one in patterns if reaches(one, repo) and not one.exclusions(repository.name)
    )
    asked = (one.branch or (repository.default_branch,) for one in wanting)
    return tuple(sorted({branch for branches in asked for branch in branches}))


def _has_changed(repo: FoundRepo, asked_for: tuple[str, ...]) -> bool:
    pushed_at = repo.repository.pushed_at
    if (
        not repo.read_at
        or not pushed_at
        or (repo.asked_for, repo.pushed_at) != (asked_for, pushed_at)
    ):
        return True
    return repo.read_at - pushed_at < PUSH_SETTLES_IN
