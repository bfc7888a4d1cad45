"""Makes a bisect's probe ready and sends it, or finds what stands in its way."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bot.core.errors import BadInput, Refused
from bot.core.repos import ACTIONS_BOT
from bot.core.writes import Purpose
from bot.experiments import scratch
from bot.experiments.probe_records import Answer
from bot.experiments.records import Bisect, Stop
from bot.experiments.steps import stepped_around, stopped, with_answer
from bot.experiments.targets import Target
from bot.github import commits, runs, writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected, Unanswered
from bot.health.context import run_data
from bot.health.records import Verdict
from bot.health.snapshot import Snapshot
from bot.launches.launch import Launch, Sender
from bot.launches.prepare import Preparer


class Undispatchable(BadInput):
    """This commit cannot be probed, though others may."""


class StartsOthers(Refused):
    """Putting the scratch branch at this commit would start runs that nobody asked for."""


@dataclass(frozen=True)
class ProbePreparer:
    """Builds the probes of one search. It only reads."""

    preparer: Preparer
    snapshot: Snapshot
    verdict: Verdict
    target: Target

    def launch(self, commit: str, *, forced: bool) -> Launch:
        """The dispatch at a commit. Raises BadInput or Refused."""
        watch, verdict = self.snapshot.watch, self.verdict
        branch = watch.bisect.branch if watch.bisect else None
        known = {
            "run": run_data(verdict.run),
            "last_green": run_data(verdict.last_green),
            "failure": {
                "test": self.target.name if self.target.failure else "",
                "job": self.target.job,
            },
        }
        try:
            launch = self.preparer.probe(watch, known, commit)
        except BadInput as error:  # on a scratch branch each commit has its own workflow file
            raise Undispatchable(str(error)) if branch else error from None
        # What a workflow's own token pushes starts no run.
        if branch and not forced and self.snapshot.identity != ACTIONS_BOT:
            catalog = self.preparer.catalog
            if started := scratch.workflows_started(catalog, launch.api, branch, commit):
                raise StartsOthers(
                    f"pushing {branch} at {commit[:7]} would also start {', '.join(started)}\n"
                    "Choose a `bisect.branch` that their triggers leave out, or add --force."
                )
        return launch

    def check_origin(self, api: Api, bad: str) -> None:
        """Raises Refused unless the watched branch has had the commit: a probe runs its code."""
        if bad in (self.target.bad.sha, *(run.sha for run in self.snapshot.runs)):
            return
        since = commits.compare(api, bad, self.snapshot.branch, limit=1)
        if not since or not since.tip_contains_base:
            raise Refused(f"the bad commit {bad[:7]} is not on {self.snapshot.branch}")


def send_probe(sender: Sender, catalog: Catalog, launch: Launch, bisect: Bisect) -> Bisect:
    """Sends the record's last probe. Returns the record, changed if GitHub refused that."""
    api, commit = launch.api, bisect.probes[-1].commit
    try:
        if bisect.scratch:
            sender.poster.lease.check()
            scratch.place(api, bisect, commit)
    except scratch.NotOurs as error:
        return replace(_given_up(bisect, str(error)), placed=())
    except Rejected as error:
        if error.status not in (403, 404):
            return _given_up(bisect, f"GitHub refused the branch {bisect.ref}: {error.said}")
        today = catalog.versions(api, launch.repository.default_branch)
        lacks = f"no permission to put {bisect.ref} at {commit[:7]}; the token or App needs"
        if catalog.versions(api, commit).items() <= today.items():
            return _given_up(bisect, f"{lacks} Contents: write in {api.repo}")
        why = "and Workflows: write since that commit's workflow files are not today's"
        return stepped_around(bisect, f"{lacks} Contents: write, {why}")
    try:
        with suppress(Unanswered):  # the journal has it, and the next look seeks its run
            sender.send(launch, bisect.last_write(launch.repository.id).key, Purpose.PROBE)
    except Refused as error:
        return _given_up(bisect, str(error))
    return bisect


def cancel_probe(api: Api, bisect: Bisect) -> bool:
    """Frees the runners of a probe whose answer is no longer wanted. Returns whether it did."""
    run_id = bisect.under_way.run if bisect.under_way else None
    if not run_id or not (run := runs.run(api, run_id)) or run.finished:
        return False
    if (run.workflow_id, run.branch, run.event) != (
        bisect.workflow,
        bisect.ref,
        "workflow_dispatch",
    ):
        return False  # the record may come from a marker, which can be edited
    try:
        return writes.cancel(api, run_id)
    except Rejected:  # then the run ends by itself
        return False


def _given_up(bisect: Bisect, why: str) -> Bisect:
    return stopped(with_answer(bisect, Answer.NOT_SENT), Stop.TROUBLE, why)
