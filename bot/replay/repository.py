"""One repository's past: its watched workflows, their runs and their files."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import takewhile

from bot.core.errors import BadFile
from bot.core.files import decode
from bot.core.repos import Workflow
from bot.core.runs import Run
from bot.github import repos
from bot.github.api import Api
from bot.health.listing import RETENTION
from bot.replay import files, rewind
from bot.replay.files import Version
from bot.replay.rewind import Json
from bot.replay.runs import Attempt, RunHistory
from bot.workflow import parse_workflow


class RepositoryHistory:
    """Knows one repository from `since` on, and reads each part when it is first asked for."""

    def __init__(self, api: Api, since: datetime) -> None:
        self.repository = repos.repository(api)
        self.api, self._since = repos.renamed(api, self.repository), since
        self.runs: dict[int, RunHistory] = {}  # by the id of each watched workflow
        self._watched: dict[tuple[str, str], Workflow] = {}  # by its path and the branch
        self.shows_every_file = False  # of the workflows; each costs a few requests
        self.versions, self._name_in = cache(self._read_versions), cache(self._read_name)

    def watch(self, workflow: Workflow, branch: str) -> RunHistory:
        self._watched[workflow.path, branch] = workflow
        history = self.runs.setdefault(workflow.id, RunHistory(self.api, workflow.id))
        history.branches.add(branch)
        return history

    def begins(self, workflow: Workflow, branch: str, now: datetime) -> datetime:
        """From when a watch can be replayed. Before that, deleted runs would look like silence."""
        oldest = None
        for one in self.runs[workflow.id].listed():
            if (oldest := one.run).created_at <= self._since:
                return self._since
        if oldest and oldest.number > 1:
            return oldest.created_at
        made = [version.landed for version in self.versions(workflow.path, branch)[-1:]]
        if oldest:
            return max(self._since, min([*made, oldest.created_at]))
        return max(self._since, now - RETENTION, *made)

    def find_run(self, run_id: int) -> tuple[RunHistory, Attempt] | None:
        found = ((one, one.by_id[run_id]) for one in self.runs.values() if run_id in one.by_id)
        return next(found, None)

    def versions_at(self, path: str, branch: str, moment: datetime) -> list[Version]:
        """A file's versions until then, newest first. A watched workflow always has one."""
        known = self.versions(path, branch)
        landed = [version for version in known if version.landed <= moment]
        return landed or (known[-1:] if (path, branch) in self._watched else [])

    def workflow_files_at(self, branch: str, moment: datetime) -> list[Json]:
        """The entries of the workflows' folder. As a rule a pass needs only the watched ones."""
        paths = {path for path, watched in self._watched if watched == branch}
        if self.shows_every_file:
            paths.update(repos.workflow_versions(self.api, branch))
        return [
            {"path": path, "sha": found[0]}
            for path in sorted(paths)
            for version in self.versions_at(path, branch, moment)[:1]
            if (found := repos.file(self.api, path, version.sha))
        ]

    def workflows_at(self, moment: datetime) -> list[Json]:
        url = self.api.url("/actions/workflows", per_page=100)
        return [
            rewind.workflow_at(one, moment) | {"name": self._name_at(one, moment)}
            for one in self.api.all(url, lambda data: list(data["workflows"]))
            if one["id"] in self.runs or rewind.by(one["created_at"], moment)
        ]

    def _name_at(self, workflow: Json, moment: datetime) -> str:
        """GitHub takes a workflow's name from its file on the default branch."""
        place = workflow["path"], self.repository.default_branch
        then = self.versions_at(*place, moment)[:1] if place in self._watched else []
        return (then and self._name_in(place[0], then[0].sha)) or str(workflow["name"])

    def _read_name(self, path: str, sha: str) -> str:
        with suppress(BadFile):
            if found := repos.file(self.api, path, sha):
                return parse_workflow(decode(found[1], path), path).name
        return ""

    def _read_versions(self, path: str, branch: str) -> list[Version]:
        runs: list[Run] = []
        for history in self.runs.values():
            listed = (one.run for one in history.listed())
            lately = takewhile(lambda run: run.created_at >= self._since, listed)
            runs += [run for run in lately if run.branch == branch]
        runs.sort(key=lambda run: run.created_at)
        return files.versions(self.api, path, branch, self._since, runs)
