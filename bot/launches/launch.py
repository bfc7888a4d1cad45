"""A dispatch or re-run that is ready to go: its guards, and its one request."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.config.watch import Watch
from bot.core.errors import Refused
from bot.core.repos import Repository
from bot.core.runs import Job, Run
from bot.core.writes import SETTLING_TIME, Purpose, Write
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.github import runs, writes
from bot.github.api import Api
from bot.github.errors import Rejected
from bot.github.posting import Poster
from bot.launches.conflicts import Conflict
from bot.launches.refusals import explain_refusal
from bot.launches.sent_inputs import keep_inputs
from bot.launches.spending import spending_scope
from bot.render.reasons import Refusal
from bot.workflow import RunContext


@dataclass(frozen=True)
class Launch:
    """A dispatch, or with `run` a re-run, checked and ready to send."""

    api: Api
    repository: Repository
    workflow_id: int
    ref: str
    context: RunContext
    conflicts: tuple[Conflict, ...] = ()
    watch: Watch | None = None
    confirm: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    counts_for: tuple[str, ...] = ()
    run: Run | None = None
    all_jobs: bool = False
    job: Job | None = None  # the one job to run again
    private: frozenset[str] = frozenset()  # the inputs that are not to be stored, casefolded

    def check(self, *, yes: bool, force: bool) -> None:
        """Raises Refused if a guard stands in the way that these flags do not lift."""
        if self.conflicts and not force:
            raise Refusal("cancels_live_run", conflicts=list(map(str, self.conflicts)))
        if self.confirm and not yes:
            raise Refusal("unconfirmed", confirm=self.confirm)

    def passed_in(self, run: Run) -> bool:
        """Whether what was started has passed. One job may, while its run stays red."""
        ran = [job for job in run.jobs or () if self.job and job.name == self.job.name]
        return (
            {one.conclusion for one in ran} == {"success"} if ran else run.conclusion == "success"
        )

    def request(self) -> str:
        if self.job:
            return f"POST {writes.rerun_job_path(self.api, self.job.id)}"
        if self.run:
            return f"POST {writes.rerun_path(self.api, self.run.id, all_jobs=self.all_jobs)}"
        body = {"ref": self.ref, "inputs": self.inputs, "return_run_details": True}
        path = self.api.url(f"/actions/workflows/{self.workflow_id}/dispatches")
        return f"POST {path}\n{json.dumps(body, indent=2, ensure_ascii=False)}"


@dataclass(frozen=True)
class Sender:
    """Sends launches through the journal, for as long as the poster's lock is held."""

    poster: Poster
    database: Database

    def send(self, launch: Launch, key: str, purpose: Purpose = Purpose.REQUEST) -> Write:
        """Starts the run.

        Raises Refused if GitHub refuses, and Unanswered if it may have started all the same.
        """
        api, run = launch.api, launch.run
        before = () if run else runs.newest(api, launch.workflow_id)
        write = Write(
            key,
            "rerun" if run else "dispatch",
            self.poster.clock.now(),
            automatic=purpose is Purpose.RETRY,
            probe=purpose is Purpose.TRIAL,
            watch=launch.watch.name.casefold() if launch.watch else "",
            workflow=launch.workflow_id,
            branch=launch.ref,
            after=max((other.id for other in before), default=0),
            counts_for=() if purpose is Purpose.TRIAL else launch.counts_for,
            attempt=run.attempt + 1 if run else 0,
        )
        if not run:
            keep_inputs(Cache(self.database), key, launch.inputs, launch.private)

        def post() -> Write:
            try:
                made = _post(launch)
            except Rejected as error:
                reason = explain_refusal(error, api.repo)
                if launch.watch and purpose is Purpose.TRIAL:  # GitHub may quote a test's name
                    reason = launch.watch.public(reason)
                return replace(write, outcome="refused", refusal=reason.words())
            url = f"{launch.repository.url}/actions/runs/{made}" if made else ""
            return replace(write, outcome="done", made=made, url=url)

        sent = self.poster.send_once(spending_scope(launch.repository), write, post)
        if sent.outcome == "refused":
            raise Refused(sent.refusal)
        return sent

    def send_retry(self, launch: Launch, key: str) -> bool:
        """Starts a retry, unless another watch on the workflow has just sent its own."""
        with self.database.lock(spending_scope(launch.repository), wait=60):
            if just_started(self.poster.journal, launch, self.poster.clock.now()):
                return False
            self.send(launch, key, Purpose.RETRY)
            return True


def just_started(journal: Journal, launch: Launch, now: datetime) -> bool:
    """Whether any watch has started a run of that workflow and ref that may not be listed yet."""
    lately = journal.since(spending_scope(launch.repository), now - SETTLING_TIME)
    sent = (write for write in lately if write.outcome != "refused")
    return any((w.workflow, w.branch) == (launch.workflow_id, launch.ref) for w in sent)


def _post(launch: Launch) -> int | None:
    """Sends the request, and returns the run's id if GitHub tells it."""
    if not launch.run:
        return writes.dispatch(launch.api, launch.workflow_id, launch.ref, launch.inputs)
    if launch.job:
        writes.rerun_job(launch.api, launch.job.id)
    else:
        writes.rerun(launch.api, launch.run.id, all_jobs=launch.all_jobs)
    return launch.run.id
