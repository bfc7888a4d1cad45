"""Which watches a delivery concerns. A wrong guess costs one pass, or waits for the next poll."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.config.watch import EVENTS, Watch
from bot.core.clock import Clock
from bot.core.names import stem
from bot.core.repos import ACTIONS_BOT, is_bot
from bot.issues import section
from bot.issues.command_line import command_line
from bot.pulls.records import EVENTS as PULL_REQUEST_EVENTS
from bot.reconcile.watch_store import WatchStore

# Reading the statuses takes longer the more there are, so a large fleet's are kept for longer.
KEEP_PER_WATCH = timedelta(milliseconds=20)
ISSUE_ACTIONS = ("closed", "reopened", "edited", "deleted", "transferred", "unlocked")


@dataclass(frozen=True)
class _Index:
    """The watches by repository, under both the config's name for it and GitHub's."""

    read_at: datetime
    watching: dict[str, list[Watch]]
    filing: dict[str, dict[str, int | None]]  # each watch's name, with its issue's number


class Routing:
    """Finds the watches that a webhook delivery should wake."""

    def __init__(
        self,
        watches: Collection[Watch],
        stored: WatchStore,
        clock: Clock,
    ) -> None:
        self._watches, self._stored, self._clock = watches, stored, clock
        self._lock = threading.Lock()
        self._index: _Index | None = None

    def concerned(self, event: str, payload: dict[str, Any]) -> set[str]:
        """The names of the watches to wake. A payload of an unexpected shape wakes none."""
        action, repo = _text(payload, "action"), _text(payload, "repository", "full_name")
        match event:
            case "workflow_run" if _text(payload, "workflow_run", "event") in EVENTS:
                watching = self._current().watching.get(repo.casefold(), [])
                return {watch.name for watch in watching if _follows(watch, payload)}
            case "workflow_run" if _has_tested_a_pull_request(payload):
                return self._commenting(repo, payload)
            case "issue_comment" if action == "created" and _is_command(payload):
                return self._owning(repo, payload)
            case "issues" if action in ISSUE_ACTIONS and not _is_echo(payload):
                return self._owning(repo, payload)
            case "installation" | "installation_repositories":
                return self._reached(payload)
        return set()

    def _commenting(self, repo: str, payload: dict[str, Any]) -> set[str]:
        if not any(watch.pull_requests.comment for watch in self._watches):
            return set()  # without a look at the database, as such runs are many
        watching = self._current().watching.get(repo.casefold(), [])
        commenting = (watch for watch in watching if watch.pull_requests.comment)
        return {watch.name for watch in commenting if _is_of_workflow(watch.workflow, payload)}

    def _owning(self, repo: str, payload: dict[str, Any]) -> set[str]:
        if _at(payload, "issue", "pull_request"):
            return set()
        # The marker finds an issue too new to be in a status, the number one that lost its marker.
        marker = section.split(_text(payload, "issue", "body")).marker
        marked = marker.watch.casefold() if marker else None
        return {
            name
            for name, number in self._current().filing.get(repo.casefold(), {}).items()
            if name.casefold() == marked or (number and number == _at(payload, "issue", "number"))
        }

    def _reached(self, payload: dict[str, Any]) -> set[str]:
        """Watches in the repositories added or removed; if none is named, in the whole account."""
        changed = {
            _text(repo, "full_name").casefold()
            for key in ("repositories_added", "repositories_removed")
            if isinstance(listed := payload.get(key), list)
            for repo in listed
        }
        owner = _text(payload, "installation", "account", "login").casefold()

        def among(repos: Iterable[str]) -> list[str]:
            return [r for r in repos if (r in changed if changed else r.split("/")[0] == owner)]

        index = self._current()
        names = {watch.name for repo in among(index.watching) for watch in index.watching[repo]}
        return names.union(*(index.filing[repo] for repo in among(index.filing)))

    def _current(self) -> _Index:
        if self._index and self._lock.locked():  # the old one serves while a new one is read
            return self._index
        with self._lock:
            now, life = self._clock.now(), KEEP_PER_WATCH * len(self._watches)
            if not self._index or now - self._index.read_at >= life:
                self._index = _indexed(list(self._watches), self._stored, now)
            return self._index


def _indexed(watches: Sequence[Watch], stored: WatchStore, now: datetime) -> _Index:
    index = _Index(now, defaultdict(list), defaultdict(dict))
    rows = zip(watches, stored.statuses(watches), stored.all_notes(watches), strict=True)
    for watch, status, memory in rows:
        issue = memory.issue
        for repo in {watch.repo.casefold(), status.repo.casefold()}:
            index.watching[repo].append(watch)
        for repo in (watch.issue_repo, memory.issue_repo or watch.issue_repo):
            index.filing[repo.casefold()][watch.name] = issue.number if issue else None
    return index


def _has_tested_a_pull_request(payload: dict[str, Any]) -> bool:
    ended = _text(payload, "action") == "completed"
    return ended and _text(payload, "workflow_run", "event") in PULL_REQUEST_EVENTS


def _is_of_workflow(name: str, payload: dict[str, Any]) -> bool:
    run, workflow = payload["workflow_run"], payload.get("workflow")
    # A run's path can end in @ref, and its name is its `run-name` where the file has one.
    path = _text(workflow, "path") or _text(run, "path").partition("@")[0]
    title = _text(workflow, "name") or _text(run, "name")
    file, aliases = stem(path.rpartition("/")[2]), (title.casefold(), str(run.get("workflow_id")))
    return stem(name) == file or name.casefold() in aliases


def _follows(watch: Watch, payload: dict[str, Any]) -> bool:
    run = payload["workflow_run"]
    branch = watch.branch or _text(payload, "repository", "default_branch")

    def is_of(name: str, ref: str) -> bool:
        on_branch = not ref or _text(run, "head_branch") in (ref, "")
        return on_branch and _is_of_workflow(name, payload)

    if run["event"] == "workflow_dispatch":
        sent = watch.dispatch.workflow or watch.workflow, watch.dispatch.ref or branch
        probed = sent[0], (watch.bisect.branch if watch.bisect else None) or sent[1]
        if watch.fix and is_of(sent[0], ""):  # a fix has its own branch, and a try anybody's
            return True
        return is_of(watch.workflow, branch) or is_of(*sent) or is_of(*probed)
    return is_of(watch.workflow, branch) and run["event"] in (watch.events or EVENTS)


def _is_command(payload: dict[str, Any]) -> bool:
    author, text = _text(payload, "comment", "user", "login"), _text(payload, "comment", "body")
    return not is_bot(author) and not section.key_of(text) and bool(command_line(text))


def _is_echo(payload: dict[str, Any]) -> bool:
    """Whether the delivery reports the App's own write.

    A token's writes cannot be told from its owner's, so each costs one idle pass.
    """
    sender = _text(payload, "sender", "login")
    own = sender == _text(payload, "issue", "user", "login")
    return own and is_bot(sender) and sender != ACTIONS_BOT


def _at(data: object, *path: str) -> object:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(data: object, *path: str) -> str:
    found = _at(data, *path)
    return found if isinstance(found, str) else ""
