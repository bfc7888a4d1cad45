"""GitHub as it stood at one moment. A replay's passes talk to this in place of the network."""

import logging
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import httpx

from bot.replay.answers import SHA, Call
from bot.replay.downloads import Downloads
from bot.replay.issues import IDENTITY, IssueBoard
from bot.replay.repository import RepositoryHistory
from bot.replay.source import Source

_ROUTES: dict[str, Callable[..., Any]] = {
    r"GET ": Call.repository,
    r"GET /actions/workflows": Call.workflows,
    r"GET /actions/workflows/(\d+)/runs": Call.runs,
    r"GET /actions/runs": Call.all_runs,
    r"GET /actions/runs/(\d+)": Call.run,
    r"GET /actions/runs/(\d+)/attempts/(\d+)": Call.attempt,
    r"GET /actions/runs/(\d+)/attempts/(\d+)/jobs": Call.jobs,
    r"GET /actions/runs/(\d+)/artifacts": Call.artifacts,
    r"GET /actions/(?:jobs/\d+/logs|artifacts/\d+/zip)": Call.download,
    r"GET /check-runs/\d+/annotations": Call.timeless,
    r"GET /contents/\.github/workflows": Call.workflow_files,
    r"GET /contents/.+": Call.file,
    r"GET /commits": Call.commits,
    rf"GET /commits/{SHA}/pulls": Call.pull_requests,
    rf"GET /(?:commits/{SHA}|compare/{SHA}\.\.\.{SHA})": Call.timeless,
    r"GET /git/ref/heads/.+": Call.branch,
    r"GET /issues": lambda c: c.page(c.issues.listed(c.repo.repository, c.query)),
    r"GET /issues/(\d+)": lambda c, n: c.issues.issue(n),
    r"GET /issues/(\d+)/comments": lambda c, n: c.page(c.issues.comments(n, c.query)),
    r"POST /issues": lambda c: c.issues.create(c.repo.repository, c.given, c.now),
    r"PATCH /issues/(\d+)": lambda c, n: c.issues.edit(n, c.given, c.now),
    r"POST /issues/(\d+)/comments": lambda c, n: c.issues.comment(n, c.given, c.now),
    r"POST /issues/(\d+)/assignees": lambda c, n: c.issues.assign(n, c.given),
}

log = logging.getLogger(__name__)


class PastGitHub(httpx.BaseTransport):
    """Answers each request as of `moment`. A request that it does not know goes nowhere."""

    def __init__(self, source: Source, moment: datetime) -> None:
        self.moment = moment
        self.repositories: dict[str, RepositoryHistory] = {}  # by each name, in lower case
        self.issues, self.downloads = IssueBoard(), Downloads(source)
        self._root = httpx.URL(source.api_url).path.rstrip("/")

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.method == "GET" and self.downloads.is_given_out(request.url):
            return self.downloads.fetch(request)
        path = request.url.path.removeprefix(self._root)
        if path == "/user":
            return httpx.Response(200, json={"login": IDENTITY})
        named = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
        if named and (repo := self.repositories.get(named[1].casefold())):
            for pattern, answer in _ROUTES.items():
                if match := re.fullmatch(pattern, f"{request.method} {named[2]}"):
                    call = Call(request, named[2], self.moment, repo, self.issues, self.downloads)
                    numbers = map(int, match.groups())
                    found = answer(call, *numbers)
                    is_whole = isinstance(found, httpx.Response)
                    return found if is_whole else httpx.Response(200, json=found)
        log.warning("a replay cannot answer %s %s; please report this", request.method, path)
        return httpx.Response(404)
