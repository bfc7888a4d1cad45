"""A `/bot` comment that waits for its reply, and a reply that waits for its run's result."""

from dataclasses import dataclass

from bot.core.runs import Run
from bot.core.writes import Write
from bot.issues.records import Comment


@dataclass(frozen=True)
class Request:
    """A comment with a command that has yet to be answered."""

    comment: Comment
    permitted: bool  # GitHub confirms that its author may write to the watched repository
    replied: bool = False  # a reply was sent before, and is not there


@dataclass(frozen=True)
class RunResult:
    """How a run that a command asked for has ended, for the reply to show."""

    reply_id: int
    write: Write
    run: Run
    counts: bool  # toward the watch's verdict


def reply_key(comment_id: int) -> str:
    """The journal's key for the one reply to a command."""
    return f"reply:{comment_id}"
