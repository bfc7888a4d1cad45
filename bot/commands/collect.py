"""Finds the `/bot` commands in a watch's issue that have yet to be answered."""

from collections.abc import Iterator
from datetime import timedelta

from bot.commands.records import Request, reply_key
from bot.core.repos import is_bot
from bot.core.writes import SETTLING_TIME
from bot.database.journal import Journal
from bot.github import repos
from bot.github.api import Api
from bot.github.errors import Forbidden
from bot.issues import listing
from bot.issues.assessment import Assessment
from bot.issues.collect import own_comments
from bot.issues.lifecycle import why_not_writable
from bot.issues.records import Issue

MAX_AGE = timedelta(days=1)
AFTER_CLOSING = timedelta(days=1)
# Where GitHub tells nobody's role, anybody could make the bot reply, so only so many get one a day.
MOST_UNCONFIRMED = 5


def waiting_requests(
    assessment: Assessment, api: Api, issue_api: Api, journal: Journal
) -> tuple[Request, ...]:
    """The commands to answer, oldest first. A stranger's gets no answer."""
    issue, now = assessment.tracker.issue, assessment.snapshot.now
    if not issue or not issue.comments or now - issue.updated_at > MAX_AGE:
        return ()
    if why_not_writable(assessment.snapshot.repository, assessment.tracker):
        return ()
    if (
        not issue.is_open
        and now - issue.ended_at > AFTER_CLOSING
        and not issue.keeps_a_quarantine(now)
    ):
        return ()
    # The first read is cached and holds no command's text. Most passes stop after it.
    if not any(_unanswered(assessment, issue, api, issue_api, journal, text=False)):
        return ()
    return tuple(_unanswered(assessment, issue, api, issue_api, journal, text=True))


def _unanswered(
    assessment: Assessment, issue: Issue, api: Api, issue_api: Api, journal: Journal, *, text: bool
) -> Iterator[Request]:
    comments = listing.comments(issue_api, issue.number, issue.updated_at - MAX_AGE, text=text)
    answered = own_comments(assessment.snapshot.identity, issue, comments)
    roles: dict[str, tuple[bool | None, bool | None]] = {}
    commands = (
        comment
        for comment in comments
        if comment.command and comment.author and not comment.edited and not is_bot(comment.author)
        if assessment.snapshot.now - comment.created_at <= MAX_AGE
    )
    for position, comment in enumerate(commands):
        reply = journal.get(reply_key(comment.id))
        if reply_key(comment.id) in answered or (reply and reply.outcome != "unknown"):
            continue
        # Once a reply may be out, a refusal must not turn into a run.
        if reply and assessment.snapshot.now - reply.at < SETTLING_TIME:
            continue
        if comment.author not in roles:
            here = may_write(api, comment.author)
            roles[comment.author] = (
                here,
                may_write(issue_api, comment.author) if here is None else here,
            )
        permitted, heard = roles[comment.author]
        if heard or (heard is None and position < MOST_UNCONFIRMED):
            yield Request(comment, bool(permitted), replied=reply is not None)


def may_write(api: Api, login: str) -> bool | None:
    """Whether the person may write to the repository, or None if GitHub will not say."""
    try:
        return repos.may_write(api, login)
    except Forbidden:  # GitHub tells only a token that may write there itself
        return None
