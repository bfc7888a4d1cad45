"""One workflow's runs, with their attempts, jobs and artifacts, at any moment."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain, count
from typing import Any

from bot.core.runs import Run
from bot.github import runs
from bot.github.api import Api, Page
from bot.health.listing import MOST_LISTED
from bot.replay import rewind
from bot.replay.rewind import Json

_PER_PAGE = 100


@dataclass(frozen=True)
class Attempt:
    """An attempt as GitHub has it today, both as its JSON and as the bot's record."""

    json: Json
    run: Run


class RunHistory:
    """Lists a workflow's runs as far back as they are asked for. No pull request's is kept."""

    def __init__(self, api: Api, workflow_id: int) -> None:
        self.api, self._workflow_id = api, workflow_id
        self.branches: set[str] = set()  # those that are watched
        self.by_id: dict[int, Attempt] = {}  # the latest attempt of each run listed so far
        self._page, self._earlier = cache(self._read_page), cache(self._read_attempt)

    def listed(self) -> Iterator[Attempt]:
        """The latest attempt of each run, newest first."""
        first = self._page(1)
        ours = [one for one in first.value if self.is_watched(one.run)]
        found = self._listing()
        if first.next and 3 * len(ours) < len(first.value):  # crowded, so filters are cheaper
            filtered = map(self._of_branch, sorted(self.branches))
            older = heapq.merge(*filtered, key=lambda one: one.run.created_at, reverse=True)
            found = chain(first.value, older)
        seen = set()
        for one in found:
            if one.run.id not in seen and not _is_a_pull_requests(one.run):
                seen.add(one.run.id)
                yield self.by_id.setdefault(one.run.id, one)

    def is_watched(self, run: Run) -> bool:
        return run.branch in self.branches and not _is_a_pull_requests(run)

    def attempt(self, latest: Attempt, number: int) -> Attempt:
        return latest if number == latest.run.attempt else self._earlier(latest.run.id, number)

    def attempts(self, latest: Attempt) -> Iterator[Attempt]:
        """The attempts of a run, newest first."""
        return (self.attempt(latest, number) for number in range(latest.run.attempt, 0, -1))

    def run_at(self, latest: Attempt, moment: datetime) -> Json | None:
        """The run as a listing showed it then, or None if it did not exist yet."""
        if latest.run.created_at > moment:
            return None
        begun = (
            one
            for one in self.attempts(latest)
            if one.run.started_at <= moment or one.run.attempt == 1
        )
        return rewind.attempt_at(next(begun).json, moment)

    def jobs(self, run: Run) -> list[Json]:
        """The jobs of an attempt, as they are today."""
        url = self.api.url(f"/actions/runs/{run.id}/attempts/{run.attempt}/jobs", per_page=100)
        return self.api.all(url, lambda data: list(data["jobs"]))

    def jobs_at(self, run: Run, moment: datetime) -> list[Json]:
        if run.updated_at <= moment and run.finished:
            return self.jobs(run)
        return list(filter(None, (rewind.job_at(job, moment) for job in self.jobs(run))))

    def artifacts(self, run: Run) -> list[Json]:
        """The artifacts of all of a run's attempts, as they are today."""
        url = self.api.url(f"/actions/runs/{run.id}/artifacts", per_page=100)
        return self.api.all(url, lambda data: list(data["artifacts"]))

    def _listing(self, **filters: str) -> Iterator[Attempt]:
        for number in count(1):
            page = self._page(number, **filters)
            yield from page.value
            if not page.next:
                return

    def _of_branch(self, branch: str) -> Iterator[Attempt]:
        """A branch's runs. A filtered listing ends after 1,000, so it goes on by date."""
        filters = {"branch": branch}
        while True:
            listed = []
            for one in self._listing(**filters):
                listed.append(one)
                yield one
            before = f"<={listed[-1].json['created_at']}" if listed else ""
            if len(listed) < MOST_LISTED or before == filters.get("created"):
                return
            filters["created"] = before

    def _read_page(self, number: int, **filters: str) -> Page[list[Attempt]]:
        path = f"/actions/workflows/{self._workflow_id}/runs"
        url = self.api.url(path, per_page=_PER_PAGE, page=number, **filters)
        return self.api.page(url, lambda data: list(map(_attempt, data["workflow_runs"])))

    def _read_attempt(self, run_id: int, number: int) -> Attempt:
        found = self.api.get(self.api.url(f"/actions/runs/{run_id}/attempts/{number}"), _attempt)
        latest = self.by_id[run_id]  # an attempt has a date of its own, and a listing the run's
        return Attempt(
            found.json | {"created_at": latest.json["created_at"]},
            replace(found.run, created_at=latest.run.created_at),
        )


def _attempt(data: Any) -> Attempt:
    """Leaves out the links, which are nine tenths of a run's JSON."""
    [run] = runs.parse_runs({"workflow_runs": [data]})
    return Attempt(_without_links(data) | {"html_url": run.url}, run)


def _without_links(data: Json) -> Json:
    return {
        key: _without_links(value) if isinstance(value, dict) else value
        for key, value in data.items()
        if not key.endswith("url")
    }


def _is_a_pull_requests(run: Run) -> bool:
    return run.from_fork or run.event.startswith("pull_request")
