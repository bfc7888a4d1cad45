"""Reads what all the watches of a repository need, once for them all."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast

from bot.core.clock import Clock
from bot.core.errors import BadFile, BadInput, did_you_mean
from bot.core.files import decode
from bot.core.names import stem
from bot.core.redact import clean
from bot.core.repos import Repository, Workflow
from bot.github import repos
from bot.github.api import Api, PageCache
from bot.workflow import WorkflowFile, parse_workflow

T = TypeVar("T")

KEEP_PARSED = timedelta(days=90)
PARSER_VERSION = 15  # raise it when a file would be parsed differently


@dataclass(frozen=True)
class ParsedFile:
    """A workflow file, or the reason why it cannot be parsed."""

    file: WorkflowFile | None
    problem: str = ""


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Any = None
    read_at: datetime | None = None


class Catalog:
    """Keeps what was read of each repository for a short while. `fresh` reads it again."""

    def __init__(self, cache: PageCache, clock: Clock, tick: timedelta) -> None:
        self._cache, self._clock = cache, clock
        self._briefly, self._a_while = tick / 2, tick * 5
        self._entries: dict[Hashable, _Entry] = {}

    def keep_for(self, span: timedelta) -> None:
        """Sets how long what was read is kept, which is longer in a large fleet.

        This delays only what is shown, since a pass reads afresh before it writes.
        """
        self._a_while = span

    def repository(self, api: Api, fresh: bool = False) -> tuple[Api, Repository]:
        key = ("repository", api.repo.casefold())
        found = self._shared(key, self._a_while, fresh, lambda: repos.repository(api))
        return repos.renamed(api, found), found

    def workflows(self, api: Api, fresh: bool = False) -> list[Workflow]:
        key = ("workflows", api.repo)
        listed = self._shared(key, self._a_while, fresh, lambda: repos.workflows(api))
        return [workflow for workflow in listed if workflow.state != "deleted"]

    def workflow(self, api: Api, name: str, fresh: bool = False) -> Workflow | None:
        """Finds a workflow by its file's name, however that is spelt, or by its display name."""
        known = self.workflows(api, fresh)
        for matching in (
            [w for w in known if w.file_name == name],
            [w for w in known if stem(w.file_name) == stem(name)],
            [w for w in known if name.casefold() in (w.name.casefold(), str(w.id))],
        ):
            if len(matching) > 1:
                files = " or ".join(workflow.file_name for workflow in matching)
                raise BadInput(f"{name!r} could be {files} in {api.repo}; name the file")
            if matching:
                return matching[0]
        key = ("workflow", api.repo, name)  # a listing can be incomplete
        found = self._shared(key, self._a_while, fresh, lambda: repos.workflow(api, name))
        return found if found and found.state != "deleted" else None

    def no_such_workflow(self, api: Api, name: str) -> BadInput:
        """The error for a workflow that is not there, with the nearest names."""
        names = [workflow.file_name for workflow in self.workflows(api)]
        hint = did_you_mean(name, names) or f"; it has {', '.join(sorted(names)[:15]) or 'none'}"
        return BadInput(f"{api.repo} has no workflow {name!r}{hint}")

    def versions(self, api: Api, ref: str, fresh: bool = False) -> dict[str, str]:
        key = ("versions", api.repo, ref)
        return self._shared(key, self._a_while, fresh, lambda: repos.workflow_versions(api, ref))

    def file(self, api: Api, path: str, ref: str, fresh: bool = False) -> ParsedFile | None:
        """A workflow file, parsed, or None if it is absent. Each version is fetched once."""
        blob = self.versions(api, ref, fresh).get(path)
        key = ("file", api.repo, path, ref, blob)
        return self._shared(key, self._a_while, fresh, lambda: self._parse(api, path, ref, blob))

    def listing(self, key: Hashable, read: Callable[[], list[T]], fresh: bool) -> list[T]:
        """Reads a list once for several watches. An empty one is kept for longer."""
        life = self._briefly if self._entries.get(key, _Entry()).value else self._a_while
        return self._shared(key, life, fresh, read)

    def for_a_while(self, key: Hashable, read: Callable[[], T]) -> T:
        return self._shared(key, self._a_while, False, read)

    def forget(self, key: Hashable) -> None:
        self._entries.pop(key, None)

    def clear(self) -> None:
        self._entries = {}

    def prune(self) -> None:
        oldest = self._clock.now() - self._a_while
        for key, entry in self._entries.copy().items():
            if not entry.read_at or entry.read_at <= oldest:
                self._entries.pop(key, None)

    def _parse(self, api: Api, path: str, ref: str, blob: str | None) -> ParsedFile | None:
        prefix = f"workflow:{PARSER_VERSION}:{path}"
        if blob and (parsed := self._cache.get(f"{prefix}:{blob}", ParsedFile, KEEP_PARSED)):
            return parsed
        if not (found := repos.file(api, path, ref)):
            return None
        try:
            parsed = ParsedFile(parse_workflow(decode(found[1], path), path))
        except BadFile as error:
            parsed = ParsedFile(None, clean(str(error))[:500])
        self._cache.put(f"{prefix}:{found[0]}", ParsedFile, parsed, KEEP_PARSED)
        return parsed

    def _shared(self, key: Hashable, life: timedelta, fresh: bool, read: Callable[[], T]) -> T:
        entry = self._entries.setdefault(key, _Entry())
        with entry.lock:
            if fresh or not entry.read_at or self._clock.now() - entry.read_at >= life:
                entry.value, entry.read_at = read(), self._clock.now()
            return cast(T, entry.value)
