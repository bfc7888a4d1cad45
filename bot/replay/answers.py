"""The answers to a pass's requests about one repository, as of one moment."""

import heapq
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from urllib.parse import quote

import httpx

from bot.github.api import Api
from bot.github.errors import NotFound
from bot.replay import rewind
from bot.replay.downloads import Downloads
from bot.replay.issues import IssueBoard
from bot.replay.repository import RepositoryHistory
from bot.replay.rewind import Json
from bot.replay.runs import Attempt, RunHistory

SHA = "[0-9a-f]{40,64}"


@dataclass(frozen=True)
class Call:
    """One request. Each method gives the reply to one route, or its JSON."""

    request: httpx.Request
    path: str  # below the repository
    now: datetime
    repo: RepositoryHistory
    issues: IssueBoard
    downloads: Downloads

    @property
    def api(self) -> Api:
        return self.repo.api

    @property
    def query(self) -> dict[str, str]:
        return dict(self.request.url.params)

    @property
    def given(self) -> Json:
        return dict(json.loads(self.request.read()))

    def repository(self) -> Json:
        return rewind.repository_at(self.api.get(self.api.url(""), dict), self.now)

    def workflows(self) -> httpx.Response:
        return self.page(self.repo.workflows_at(self.now), "workflows")

    def runs(self, workflow_id: int) -> httpx.Response:
        if not (history := self.repo.runs.get(workflow_id)):
            raise NotFound("a replay knows only the runs of watched workflows", status=404)
        return self.page(self._listed(history), "workflow_runs")

    def all_runs(self) -> httpx.Response:
        """The runs of the watched workflows. A replay knows no others."""
        lists = map(self._listed, self.repo.runs.values())
        merged = heapq.merge(*lists, key=lambda run: run["created_at"], reverse=True)
        return self.page(merged, "workflow_runs")

    def run(self, run_id: int) -> Json | None:
        history, latest = self._run(run_id)
        return history.run_at(latest, self.now)

    def attempt(self, run_id: int, number: int) -> Json:
        history, latest = self._run(run_id)
        return rewind.attempt_at(history.attempt(latest, number).json, self.now)

    def jobs(self, run_id: int, number: int) -> httpx.Response:
        history, latest = self._run(run_id)
        jobs = history.jobs_at(history.attempt(latest, number).run, self.now)
        for job in jobs:
            self.downloads.offer(self.api, latest.run, "log", job)
        return self.page(jobs, "jobs")

    def artifacts(self, run_id: int) -> httpx.Response:
        history, latest = self._run(run_id)
        listed = history.artifacts(latest.run)
        for artifact in listed:
            self.downloads.offer(self.api, latest.run, "artifact", artifact)
        then = filter(None, (rewind.artifact_at(one, self.now) for one in listed))
        return self.page(then, "artifacts")

    def download(self) -> httpx.Response:
        return self.downloads.begin(self.api, self.path)

    def workflow_files(self) -> list[Json] | httpx.Response:
        ref = self.query["ref"]
        return self.repo.workflow_files_at(ref, self.now) if _is_a_branch(ref) else self.timeless()

    def file(self) -> Json:
        path = self.path.removeprefix("/contents/")
        if _is_a_branch(ref := self.query["ref"]):
            if not (versions := self.repo.versions_at(path, ref, self.now)):
                raise NotFound(f"{ref} had no {path} yet", status=404)
            ref = versions[0].sha
        return self.api.get(self.api.url(f"/contents/{quote(path)}", ref=ref), dict)

    def commits(self) -> httpx.Response:
        if not _is_a_branch(ref := self.query["sha"]):
            return self.timeless()
        versions = self.repo.versions_at(self.query["path"], ref, self.now)
        return self.page(version.commit for version in versions)

    def branch(self) -> Json:
        name = self.path.removeprefix("/git/ref/heads/")
        url = self.api.url("/commits", sha=name, until=rewind.stamp(self.now), per_page=1)
        if not (tips := self.api.get(url, lambda items: [one["sha"] for one in items])):
            raise NotFound(f"there was no branch {name} yet", status=404)
        return {"object": {"sha": tips[0]}}

    def pull_requests(self) -> list[Json]:
        listed = self.api.get(self.api.url(self.path, **self.query), list)
        return [one for one in listed if rewind.by(one["merged_at"], self.now)]

    def timeless(self) -> httpx.Response:
        """Today's answer, for what never changes once it exists."""
        page = self.api.page(self.api.url(self.path, **self.query), lambda data: data)
        return self._reply(page.value, has_more=bool(page.next))

    def page(self, items: Iterable[Json], key: str = "") -> httpx.Response:
        """The page that was asked for, as a bare list or under `key`."""
        size = int(self.query.get("per_page", 30))
        first = size * (int(self.query.get("page", 1)) - 1)
        shown = list(islice(items, first, first + size + 1))
        return self._reply({key: shown[:size]} if key else shown[:size], len(shown) > size)

    def _listed(self, history: RunHistory) -> Iterable[Json]:
        asked = self.query
        fitting = (
            history.run_at(one, self.now)
            for one in history.listed()
            if asked.get("branch", one.run.branch) == one.run.branch
            and asked.get("event", one.run.event) == one.run.event
        )
        return filter(None, fitting)

    def _reply(self, data: object, has_more: bool) -> httpx.Response:
        following = self.request.url.copy_set_param("page", int(self.query.get("page", 1)) + 1)
        headers = {"Link": f'<{following}>; rel="next"'} if has_more else {}
        return httpx.Response(200, content=json.dumps(data), headers=headers)

    def _run(self, run_id: int) -> tuple[RunHistory, Attempt]:
        if not (found := self.repo.find_run(run_id)):
            raise NotFound(f"{self.api.repo} lists no run {run_id}", status=404)
        return found


def _is_a_branch(ref: str) -> bool:
    return not re.fullmatch(SHA, ref)
