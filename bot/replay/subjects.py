"""Finds the workflow and the runs of each watch that is replayed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile

from bot.config.watch import PullRequestOptions, RetryOptions, Watch
from bot.core.errors import BadInput
from bot.core.repos import Workflow
from bot.core.runs import RERUN_WITHIN, Run
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import NotFound
from bot.replay.past import PastGitHub
from bot.replay.repository import RepositoryHistory
from bot.replay.runs import RunHistory
from bot.replay.source import Source


@dataclass(frozen=True)
class Subject:
    """A watch, with its past."""

    watch: Watch
    history: RunHistory
    begins: datetime
    attempts: Sequence[Run]  # on its branch, all that had not ended by then; newest first
    changes: Sequence[datetime]  # of the workflow's file and state


def passive(watch: Watch) -> Watch:
    """The watch without all that would start a run, or comment on a pull request."""
    changes = {
        "retry": RetryOptions(),
        "pull_requests": PullRequestOptions(),
        "bisect": watch.bisect and watch.bisect.model_copy(update={"auto": False}),
        "fix": watch.fix and watch.fix.model_copy(update={"auto": ()}),
    }
    return watch.model_copy(update=changes)


@dataclass(frozen=True)
class SubjectFinder:
    """Tells `past` of each watch. All must be added before the first is read."""

    github: GitHub
    catalog: Catalog
    source: Source
    past: PastGitHub
    since: datetime

    def add(self, watch: Watch) -> tuple[RepositoryHistory, Workflow, str]:
        """Raises BotError if the watch's repositories or its workflow cannot be found."""
        repo = self._repository(self.github.watched(watch))
        if watch.issue.repo:
            self._repository(self.github.repo(watch.issue.repo))
        if not (workflow := self.catalog.workflow(repo.api, watch.workflow)):
            raise self.catalog.no_such_workflow(repo.api, watch.workflow)
        branch = watch.branch or repo.repository.default_branch
        repo.watch(workflow, branch)
        repo.shows_every_file |= bool(watch.fix)  # its issue names those that a draft would start
        return repo, workflow, branch

    def read(self, watch: Watch, now: datetime) -> Subject:
        """Lists the watch's runs and the versions of its file. Raises BotError."""
        repo, workflow, branch = self.add(watch)
        try:
            changes = [version.landed for version in repo.versions(workflow.path, branch)]
        except NotFound:
            raise BadInput(f"{repo.api.repo} has no branch {branch!r}") from None
        history, begins = repo.runs[workflow.id], repo.begins(workflow, branch, now)
        attempts = list(_attempts(history, branch, begins))
        # The config may have the name that the workflow displays, which was perhaps another then.
        watch = watch.model_copy(update={"workflow": workflow.file_name})
        return Subject(watch, history, begins, attempts, [*changes, workflow.updated_at])

    def _repository(self, api: Api) -> RepositoryHistory:
        known = self.past.repositories
        if api.repo.casefold() not in known:
            found = RepositoryHistory(replace(api, transport=self.source), self.since)
            known[api.repo.casefold()] = known.setdefault(found.api.repo.casefold(), found)
        return known[api.repo.casefold()]


def _attempts(history: RunHistory, branch: str, since: datetime) -> Iterator[Run]:
    listed = history.listed()
    for latest in takewhile(lambda one: one.run.created_at >= since - RERUN_WITHIN, listed):
        run = latest.run
        if run.branch == branch and (run.updated_at >= since or not run.finished):
            yield from (attempt.run for attempt in history.attempts(latest))
