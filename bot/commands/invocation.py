"""What a verb is given to answer a `/bot` comment with, and what it gives back."""

from dataclasses import dataclass, field

from bot.commands.parse import Command
from bot.core.writes import Write
from bot.database.connection import Database
from bot.github.api import Api
from bot.issues.assessment import Assessment
from bot.issues.records import Comment
from bot.issues.writer import IssueWriter
from bot.launches.launch import Sender
from bot.launches.prepare import Preparer
from bot.logs.diagnosis.rules import Rules
from bot.render.templates import Data


@dataclass(frozen=True)
class Invocation:
    """One command from someone who may give it, and the means to carry it out."""

    command: Command
    comment: Comment
    assessment: Assessment
    api: Api  # of the watched repository
    database: Database
    preparer: Preparer
    sender: Sender
    writer: IssueWriter
    rules: Rules

    @property
    def key(self) -> str:
        """The key of what the comment starts, by which it is started only once."""
        return f"command:{self.comment.id}"


@dataclass(frozen=True)
class CommandReply:
    """What came of a command."""

    variables: Data = field(default_factory=dict)  # for reply.md; take them from `Watch.public`
    started: Write | None = None  # the dispatch or re-run that it asked for
