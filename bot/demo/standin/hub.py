"""The stand-in itself: its servers, and the way of a request through faults to its answer."""

import re
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import ClassVar, Self

from bot.demo.standin import gateway
from bot.demo.standin.faults import Answer, Fault, Faults
from bot.demo.standin.routes.call import whole
from bot.demo.standin.server import Server
from bot.demo.standin.state import HubState
from bot.demo.standin.wire import Refusal, Reply, Request


class StandIn(HubState, Faults):
    # Told of every API exchange of every stand-in; the contract check listens here.
    observers: ClassVar[list[Callable[[Request, Reply], None]]] = []

    def __init__(
        self,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
        *,
        enterprise: bool = False,
        keep_requests: int = 10_000,
    ) -> None:
        HubState.__init__(self, now, enterprise)
        Faults.__init__(self)
        self.requests: deque[Request] = deque(maxlen=keep_requests)
        self._crashes: list[Exception] = []

    def __enter__(self) -> Self:
        self._servers = [
            Server(partial(self._answer, answer), self.world.now)
            for answer in (self._api, self.storage.answer)
        ]
        self.url, self.storage.url = (server.url for server in self._servers)
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()
        for server in self._servers:
            server.stop()
        if self._crashes:
            raise self._crashes[0]

    def fail_large_job_pages(self, above: int = 30) -> Fault:
        """Answer 502 every time that a run's jobs are asked for in pages that hold over `above`."""

        def too_large(request: Request) -> bool:
            run_id = int(re.findall(r"/runs/(\d+)/", request.path)[-1])
            runs = (repo.runs_by_id.get(run_id) for repo in list(self.repos_by_id.values()))
            jobs = next((len(run.jobs) for run in runs if run), 0)
            return min(jobs, whole(request.query.get("per_page", "")) or 30) > above

        return self.fail("GET", "*/runs/[0-9]*/jobs", times=None, where=too_large)

    def _api(self, request: Request) -> Reply:
        reply = gateway.answer(self, request)
        request.status = reply.status
        for observe in self.observers:
            observe(request, reply)
        return reply

    def _answer(self, answer: Answer, request: Request) -> Reply | None:
        self.requests.append(request)
        try:
            reply = self._through_faults(request, answer)
        except Exception as crash:
            # A client would shrug off the 500, and hide a broken script or stand-in.
            self._crashes.append(crash)
            reply = Refusal(500, f"The stand-in crashed: {crash!r}").reply
        request.status = reply.status if reply else 0
        return reply
