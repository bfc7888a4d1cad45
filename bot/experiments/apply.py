"""An experiment's writes to GitHub: it sends a trial, and clears up at the end."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from bot.core.errors import Refused
from bot.core.writes import Purpose
from bot.experiments import scratch
from bot.experiments.drafts import draft_of, open_pull_request
from bot.experiments.kinds import KINDS
from bot.experiments.records import Answer, Experiment, Stop
from bot.experiments.reverts.merging import clear_merge_branch
from bot.experiments.writer import RecordWriter
from bot.github import runs, writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected, Unanswered
from bot.health.status import Action
from bot.launches.launch import Launch, Sender
from bot.render.reasons import Reason


def send_trial(
    experiment: Experiment,
    launch: Launch,
    sender: Sender,
    catalog: Catalog,
    record_writer: RecordWriter,
) -> bool:
    """Sends the record's last trial, and returns whether it may be out. A refusal is recorded."""
    if refused := _refused(experiment, launch, sender, catalog):
        record_writer.save(refused.revised())
    return not refused


def wind_up(
    experiment: Experiment, api: Api, record_writer: RecordWriter, tell_result: Callable[[], bool]
) -> Iterator[Action]:
    """Cancels its run, removes its branch and tells its result.

    Each is safe to repeat, so the record is stored only when all are done.
    """
    record_writer.lease.check()
    if cancel_trial(api, experiment, record_writer.assessment.snapshot.identity):
        yield Action("cancel", f"the {experiment.kind} has stopped")
    experiment = sparing_its_draft(api, experiment)
    try:
        if experiment.fix and experiment.fix.commit:
            clear_merge_branch(api, experiment.ref)
        if scratch.remove(api, experiment.ref, experiment.placed):
            yield Action("delete_branch", f"the {experiment.kind} no longer needs {experiment.ref}")
    finally:  # a branch that will not go must not hold up the result
        told = tell_result()
    if told:
        yield Action("comment", f"the {experiment.kind} has ended: {experiment.state}")
    closed = experiment.answered(Answer.LOST) if experiment.under_way else experiment
    record_writer.save(replace(closed, placed=(), wound_up=True).revised())


def sparing_its_draft(api: Api, experiment: Experiment) -> Experiment:
    """The record with no claim to a branch that has a pull request, which deleting it would close.

    A fix has one without knowing it if it was stopped just after GitHub had opened its draft.
    """
    may_have_one = KINDS[experiment.kind].proposes and experiment.placed
    if not may_have_one or not (pull := open_pull_request(api, experiment.ref)):
        return experiment
    spared = replace(experiment, placed=())
    is_its_own = pull.head_sha == experiment.placed[-1] and experiment.effects
    return spared.with_draft(draft_of(experiment, pull)) if is_its_own else spared


def _refused(
    experiment: Experiment, launch: Launch, sender: Sender, catalog: Catalog
) -> Experiment | None:
    """Moves the branch and sends the trial. If either is refused, returns the record with that."""
    api, commit, branch = launch.api, experiment.trials[-1].commit, experiment.ref

    def given_up(why: object) -> Experiment:
        return experiment.answered(Answer.NOT_SENT).stopped(Stop.TROUBLE, str(why))

    try:
        if experiment.scratch:
            sender.poster.lease.check()
            scratch.place(api, experiment.ref, experiment.placed, commit)
    except Refused as error:  # the branch is someone else's
        return replace(given_up(error), placed=())
    except Rejected as error:
        if not error.lacks_a_permission and error.status != 404:
            return given_up(
                Reason("branch_refused", {"branch": branch, "said": error.said}).words()
            )
        today = catalog.versions(api, launch.repository.default_branch)
        differ = not catalog.versions(api, commit).items() <= today.items()
        data = {"branch": branch, "commit": commit, "repo": api.repo, "other_workflows": differ}
        why = Reason("may_not_push", data).words()
        return experiment.skipped(why) if differ else given_up(why)
    try:
        with suppress(Unanswered):  # the journal has it, and the next round seeks its run
            sender.send(launch, experiment.trial_key(launch.repository.id), Purpose.TRIAL)
    except Refused as error:
        return given_up(error)
    return None


def cancel_trial(api: Api, experiment: Experiment, identity: str) -> bool:
    """Frees the runners of a trial whose answer is no longer wanted. Returns whether it did."""
    run_id = experiment.under_way.run if experiment.under_way else None
    if not run_id or not (run := runs.run(api, run_id)) or run.finished:
        return False
    if not experiment.may_have_started(run, identity):
        return False  # the record may come from a marker, which can be edited
    try:
        return writes.cancel(api, run_id)
    except Rejected:  # then the run ends by itself
        return False
