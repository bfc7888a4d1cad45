"""Clears up after a watch that has left the config: its experiment, its issue and its rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput, Refused, did_you_mean
from bot.experiments.leftovers import Leftovers
from bot.experiments.records import Stop, experiment_in
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import Rejected
from bot.github.posting import Poster
from bot.github.repos import workflows
from bot.issues import listing, section
from bot.issues.collect import Depth, IssueFinder
from bot.issues.lifecycle import why_not_writable, with_news
from bot.issues.records import MARKER_VERSION, SUMMARY, Issue, PassNotes
from bot.issues.writer import IssueWriter
from bot.reconcile.collect import LOCK_WAIT
from bot.reconcile.store import Store
from bot.render.templates import Templates


@dataclass(frozen=True)
class Stray:
    """An open issue of the bot's, whose watch the config does not have."""

    name: str
    repo: str
    issue: Issue


def strays(
    github: GitHub, catalog: Catalog, repos: Iterable[str], watches: Iterable[Watch]
) -> Iterator[Stray]:
    """The strays in these issue repositories. GitHub is asked, so this needs no database."""
    known = {SUMMARY, *(watch.name.casefold() for watch in watches)}
    for repo in repos:
        api, _ = catalog.repository(github.repo(repo))
        for issue in listing.open_issues(catalog, api, github.identity):
            if issue.marker and issue.marker.watch.casefold() not in known:
                yield Stray(issue.marker.watch, repo, issue)


@dataclass(frozen=True)
class Forgetter:
    github: GitHub
    catalog: Catalog
    store: Store
    clock: Clock
    templates: Templates

    def forget(self, typed: str, watches: Iterable[Watch], *, dry_run: bool) -> list[str]:
        """Forgets a watch that is not among `watches`, and returns what was done, in sentences.

        The rows go last, so that the command can be given again after any fault.
        """
        name, repo, notes = self._locate(typed, list(watches))
        with self.store.lock(name, LOCK_WAIT) as lease:
            poster = None if dry_run else Poster(self.store.journal, lease, self.clock)
            done = self._end_experiment(name, repo, notes, dry_run=dry_run)
            done += self._close(name, repo, notes, poster) if repo else []
            if not dry_run:
                self.store.forget(name)
        return [*done, f"{'Would drop' if dry_run else 'Dropped'} what was stored of {name}."]

    def _locate(self, typed: str, watches: list[Watch]) -> tuple[str, str, PassNotes]:
        """The watch's name as it was spelt, the repository of its issue, and its notes."""
        stored = self.store.watches.names()
        for name in stored:
            if name.casefold() == typed.casefold():
                notes = self.store.watches.get(name).notes
                return name, notes.issue_repo, notes
        repos = sorted({watch.issue_repo for watch in watches})
        for stray in strays(self.github, self.catalog, repos, watches):
            if stray.name.casefold() == typed.casefold():
                return stray.name, stray.repo, PassNotes(issue=stray.issue)
        gone = set(stored) - {watch.name for watch in watches}
        raise BadInput(f"nothing is known of a watch called {typed!r}{did_you_mean(typed, gone)}")

    def _end_experiment(
        self, name: str, repo: str, notes: PassNotes, *, dry_run: bool
    ) -> list[str]:
        """Cancels the run of the watch's experiment, and deletes its branch."""
        experiment, marker = self.store.experiments.get(name), notes.issue and notes.issue.marker
        if not experiment and marker and (marked := experiment_in(marker.bisect)):
            experiment = replace(marked, unconfirmed=True)
        if not experiment or (experiment.wound_up and not experiment.drafts):
            return []
        # A marker does not name the watched repository, but that is usually the issue's.
        status = self.store.watches.get(name).status
        try:
            api, watched = self.catalog.repository(
                self.github.repo(status.repo if status else repo)
            )
            if all(one.id != experiment.workflow for one in workflows(api)):
                raise BadInput(f"its workflow is not in {watched.name}")
            leftovers = Leftovers(api, watched, self.github.identity, self.store.journal)
            return list(leftovers.clear(experiment, dry_run=dry_run))
        except (BadInput, Rejected) as error:
            left = f"a run and the branch {experiment.ref}" if experiment.scratch else "a run"
            return [
                f"Its {experiment.kind} may have left {left}; clear that up by hand, as {error}."
            ]

    def _close(self, name: str, repo: str, notes: PassNotes, poster: Poster | None) -> list[str]:
        """Closes the watch's open issues. Without a poster it only says which they are."""
        try:
            api, repository = self.catalog.repository(self.github.repo(repo), fresh=True)
        except BadInput as error:
            return [f"No issue can be closed: {error}."]
        journal, identity, now = self.store.journal, self.github.identity, self.clock.now()
        # The issue may have been adopted, or be from a login that the bot had before.
        authors = [notes.issue.author] if notes.issue else []
        finder = IssueFinder(api, repository, identity, self.catalog, journal, now)
        tracker = finder.find(name, authors, notes, Depth.THOROUGH)
        still_open = [one for one in (tracker.issue, *tracker.duplicates) if one and one.is_open]
        if repository.archived:
            return [
                f"{one.url} stays open, since its repository is archived." for one in still_open
            ]
        if still_open and (bar := why_not_writable(repository, tracker)):
            raise Refused(bar.words())
        if not poster:
            return [f"Would close {issue.url}" for issue in still_open]
        writer = IssueWriter(api, tracker, poster, self.store, self.catalog, self.templates)
        for issue in still_open:
            _close_issue(writer, issue, self.templates.part("forgotten.md", {"name": name}))
        return [f"Closed {issue.url}" for issue in still_open]


def _close_issue(writer: IssueWriter, issue: Issue, comment: str) -> None:
    if not issue.marker or issue.marker.v > MARKER_VERSION:
        raise Refused(f"a newer version of the bot keeps {issue.url}; upgrade")
    marker = replace(with_news(issue.marker, "ended"), phase="recovered")
    if experiment := experiment_in(marker.bisect):  # or it would go on if the watch came back
        marker = replace(marker, bisect=experiment.stopped(Stop.ASKED).revised().as_marker())
    key = f"news:{writer.tracker.repository.id}:{issue.number}:{marker.told}:forgotten"
    writer.comment_once(issue, key, comment)
    writer.edit(issue, lambda body: section.fence(marker, body.text), "dismiss")
