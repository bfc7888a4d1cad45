"""What to do about a `/bot` command: carry it out, or say why not."""

from dataclasses import dataclass

from bot.commands.parse import Command, parse_command
from bot.core.errors import BadInput
from bot.core.runs import Run
from bot.core.writes import Write
from bot.experiments.records import Bisect, latest
from bot.issues.assessment import Assessment
from bot.issues.records import Comment


@dataclass(frozen=True)
class Request:
    """A comment with a command that has yet to be answered."""

    comment: Comment
    permitted: bool  # GitHub confirms that its author may write to the watched repository
    replied: bool = False  # a reply was sent before, and is not there


@dataclass(frozen=True)
class Order:
    """A request with the command to carry out, or else the reason to refuse it."""

    request: Request
    command: Command | None = None
    refusal: str = ""


@dataclass(frozen=True)
class RunResult:
    """How a run that a command asked for has ended, for the reply to show."""

    reply_id: int
    write: Write
    run: Run
    counts: bool  # toward the watch's verdict


def plan_order(request: Request, assessment: Assessment) -> Order:
    if not request.permitted:
        return Order(
            request,
            refusal="GitHub does not confirm that you may write to"
            f" {assessment.snapshot.repository.name}."
            " It answers 403 to a token that has only the read or triage role there;"
            " install the App there, or give the bot's token write access",
        )
    try:
        command = parse_command(request.comment.command)
    except BadInput as error:
        return Order(request, refusal=str(error))
    if (
        command.verb == "snooze"
        and assessment.snapshot.snooze
        and assessment.snapshot.snooze.set_at > request.comment.created_at
    ):
        return Order(request, refusal="the snooze has been changed since this was written")
    if (
        command.verb == "bisect"
        and (bisect := latest(assessment))
        and _began_after(bisect, request.comment)
    ):
        return Order(request, refusal="a search has been started since this was written")
    return Order(request, command)


def _began_after(bisect: Bisect, comment: Comment) -> bool:
    """A search that a comment asked for began with that comment, whenever the bot read it."""
    kind, _, number = bisect.key.partition(":")
    if kind == "command" and number.isdecimal():
        return int(number) > comment.id
    return bisect.started_at.replace(microsecond=0) > comment.created_at


def reply_key(comment_id: int) -> str:
    """The journal's key for the one reply to a command."""
    return f"reply:{comment_id}"
