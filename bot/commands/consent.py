"""Finds the comment that asked for an experiment again, when only a marker names it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from bot.commands.collect import may_write
from bot.commands.experiments import choices_of
from bot.commands.parse import Command, parse_command
from bot.core.errors import BadInput
from bot.core.repos import is_bot
from bot.experiments.authority import Consent
from bot.experiments.kinds import KINDS
from bot.experiments.records import Experiment
from bot.experiments.stopping import LONGEST_EXPERIMENT
from bot.github import runs
from bot.github.api import Api
from bot.issues import listing
from bot.issues.assessment import Assessment
from bot.issues.collect import own_comments
from bot.issues.records import Comment


def find_consent(
    assessment: Assessment, api: Api, issue_api: Api, experiment: Experiment
) -> Consent | None:
    """What its comment allows, if that still stands and its author may write today."""
    issue, snapshot = assessment.tracker.issue, assessment.snapshot
    if not issue or experiment.asked_by != "command":
        return None
    comments = listing.comments(issue_api, issue.number, None, text=True)
    keys = own_comments(snapshot.identity, issue, comments)
    if any(key.startswith(f"{experiment.kind}:") and key.endswith(experiment.key) for key in keys):
        return None  # its result has been told
    if not (commands := _from_its_comment(experiment, comments)):
        return None
    comment, command = commands[0]
    if command.verb != experiment.kind or experiment.key != f"command:{comment.id}":
        return None
    if snapshot.now - comment.created_at > LONGEST_EXPERIMENT or not may_write(api, comment.author):
        return None
    if any(may_write(api, one.author) for one, said in commands if said.says_just("stop")):
        return None
    sent = _dispatches_since(api, experiment, snapshot.identity, comment.created_at)
    try:
        return Consent(command.yes, command.force, choices_of(command).names, sent)
    except BadInput:
        return None


def _from_its_comment(
    experiment: Experiment, comments: Iterable[Comment]
) -> list[tuple[Comment, Command]]:
    """The commands for experiments, from the one that asked for this on."""
    found: list[tuple[Comment, Command]] = []
    for one in comments:
        counts = one.command and one.author and not one.edited and not is_bot(one.author)
        if counts and (found or experiment.key == f"command:{one.id}"):
            with suppress(BadInput):
                if (command := parse_command(one.command)).verb in KINDS:
                    found.append((one, command))
    return found


def _dispatches_since(api: Api, experiment: Experiment, identity: str, since: datetime) -> int:
    count = 0
    for page in runs.past(api, experiment.workflow):
        newer = [run for run in page.value if run.created_at >= since]
        count += sum(experiment.may_have_started(run, identity) for run in newer)
        if len(newer) < len(page.value):
            break
    return count
