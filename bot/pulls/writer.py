"""Finds, posts and edits the bot's one comment on a pull request."""

from dataclasses import dataclass, replace

from bot.core.writes import SETTLING_TIME, Write
from bot.github import comments, writes
from bot.github.api import Api
from bot.github.comments import Comment
from bot.github.posting import Poster, Unsettled
from bot.health.snapshot import Snapshot
from bot.issues import section
from bot.issues.other_bots import is_an_insider
from bot.pulls.comment import KEY, parts_of


class ToldByAnotherBot(Exception):
    """Another bot's comment on the pull request already speaks for this watch."""


@dataclass(frozen=True)
class CommentWriter:
    api: Api
    snapshot: Snapshot
    poster: Poster
    watch: str  # as a comment's hidden lines know it

    def find(self, number: int) -> Comment | None:
        """The bot's comment. Anybody can copy its marker, so the author decides.

        Raises ToldByAnotherBot, or Unsettled while one that was sent may yet appear.
        """
        sent = self.poster.journal.get(self._key(number))
        if sent and sent.made:  # a listing lags, and a read by id does not
            return comments.by_id(self.api, sent.made) or self._listed(number)
        found = self._listed(number)
        if sent and not found and self.poster.clock.now() - sent.at < SETTLING_TIME:
            raise Unsettled(sent)
        return found

    def post(self, number: int, body: str) -> None:
        """Posts the comment, after `find` has found none."""
        poster = self.poster
        if earlier := poster.journal.get(self._key(number)):  # it was lost, or has been deleted
            poster.journal.forget(earlier)
        write = Write(self._key(number), "comment", poster.clock.now())
        poster.send_once(
            "comments",
            write,
            lambda: replace(write, outcome="done", made=comments.post(self.api, number, body)),
        )

    def edit(self, comment: Comment, body: str) -> None:
        self.poster.lease.check()
        writes.edit_comment(self.api, comment.id, body)

    def _listed(self, number: int) -> Comment | None:
        logins = (self.snapshot.identity, *self.snapshot.watch.issue.previous_authors)
        authors = {login.casefold() for login in logins}
        marked = comments.listed(self.api, number, lambda body: section.key_of(body) == KEY)
        own = next((one for one in marked if one.author.casefold() in authors), None)
        telling = [one for one in marked if any(p.watch == self.watch for p in parts_of(one.body))]
        if own not in telling and any(is_an_insider(self.api, one.author) for one in telling):
            raise ToldByAnotherBot
        return own

    def _key(self, number: int) -> str:
        return f"pull-request:{self.snapshot.repository.id}:{number}"
