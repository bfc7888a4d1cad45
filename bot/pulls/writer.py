"""Finds, posts and edits the bot's one comment on a pull request."""

from dataclasses import dataclass, replace

from bot.core.writes import SETTLING_TIME, Write
from bot.github import comments, writes
from bot.github.api import Api
from bot.github.comments import Comment
from bot.github.posting import Poster, Unsettled
from bot.health.snapshot import Snapshot
from bot.issues import section
from bot.pulls.comment import KEY


@dataclass(frozen=True)
class CommentWriter:
    api: Api
    snapshot: Snapshot
    poster: Poster

    def find(self, number: int) -> Comment | None:
        """The bot's comment. Anybody can copy its marker, so the author decides.

        Raises Unsettled while one that was sent may yet appear.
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
        return next((one for one in marked if one.author.casefold() in authors), None)

    def _key(self, number: int) -> str:
        return f"pull-request:{self.snapshot.repository.id}:{number}"
