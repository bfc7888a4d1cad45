"""Brings one watch's parts of the comments on pull requests up to date."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.core.errors import BotError
from bot.core.repos import PullRequest
from bot.core.runs import Run
from bot.core.writes import SETTLING_TIME
from bot.database.cache import Cache
from bot.database.locks import Busy
from bot.github import pulls
from bot.github.errors import Forbidden, Rejected, Unanswered
from bot.github.posting import Unsettled
from bot.github.spare_reads import NoSpareQuota
from bot.health.status import Action
from bot.pulls import comment
from bot.pulls.collect import PartMaker, listed_runs
from bot.pulls.comment import Part
from bot.pulls.following import FOLLOWED_FOR, Followed, Following, waiting, with_runs
from bot.pulls.writer import CommentWriter, ToldByAnotherBot

LOCK_WAIT = 30  # seconds, for another watch that is editing a comment in the repository
KEEP = FOLLOWED_FOR + timedelta(days=1)


@dataclass
class Commenter:
    """Serves one pass. `since` is when the bot first saw `pull_requests.comment`."""

    maker: PartMaker
    writer: CommentWriter
    since: datetime
    dry_run: bool = False
    setback: BotError | None = None  # the first error that held one pull request back

    def run(self) -> Iterator[Action]:
        """Yields each write once it is done, for as long as there is quota to spare."""
        reader = self.maker.reader
        before = Cache(reader.database).get(self._key, Following, KEEP) or Following()
        with suppress(NoSpareQuota):
            listed, listed_at = listed_runs(reader, before)
            heads = with_runs(before, listed, self.since, reader.snapshot.now)
            # A crash after a write must not leave a pull request noted as clear.
            self._keep(taken_in := Following(dict(heads), listed_at), before)
            try:
                yield from self._work_through(heads)
            finally:
                self._keep(Following(heads, listed_at), taken_in)

    def _work_through(self, heads: dict[str, Followed]) -> Iterator[Action]:
        basis = self.maker.basis() if any(one.run for one in heads.values()) else ""
        for name in waiting(heads, basis):
            try:
                heads[name], action = self._look_at(heads[name], basis)
            except (Unsettled, Busy):
                continue
            except ToldByAnotherBot:
                heads[name] = replace(heads[name], run=None, pull=None)
                continue
            except Forbidden:  # the others would fare no better
                raise
            except (Rejected, Unanswered) as error:
                self.setback = self.setback or error
                continue
            if action:
                yield action

    def _look_at(self, one: Followed, basis: str) -> tuple[Followed, Action | None]:
        """Judges a run, and writes if that changes what the comment says."""
        assert one.run
        run, done, passed = (
            one.run,
            replace(one, run=None, pull=None),
            one.run.conclusion == "success",
        )
        if one.pull:  # judging it again needs no request, as a rule
            if not (part := self.maker.part(run, one.pull, again=True)):
                return done, None
            if part.gist == one.said:
                return replace(one, basis=basis), None
        if not (pull := self._pull_request(run)):  # a new one may not be listed yet
            is_young = self.maker.reader.snapshot.now - run.created_at < SETTLING_TIME
            return one if is_young else done, None
        if pull.state == "closed" and one.pull:  # its comment is revised if it is reopened
            return replace(one, basis=basis), None
        if pull.state != "open" and not passed:  # it can be merged the moment that it passes
            return done, None
        if (passed or not one.is_news) and not self._has_part(pull):
            return replace(done, is_clear=passed), None
        if self.maker.awaits_logs(run):
            return one, None
        if not (part := self.maker.part(run, one.pull or pull)):
            return done, None
        try:
            action = self._write(pull, part, may_post=one.is_news and bool(part.tally))
        except Rejected as error:
            if not any(words in error.said.lower() for words in ("locked", "is disabled")):
                raise
            return done, None
        told = replace(one, is_news=False, pull=one.pull or pull, basis=basis, said=part.gist)
        return told if part.tally else done, action

    def _pull_request(self, run: Run) -> PullRequest | None:
        """The pull request into the watched branch whose newest commit the run tested."""
        reader = self.maker.reader
        reader.reads.spend()
        found = pulls.of_run(reader.api, run)
        branch = reader.snapshot.branch
        return next((p for p in found if p.head_sha == run.sha and p.base_branch == branch), None)

    def _has_part(self, pull: PullRequest) -> bool:
        found = self.writer.find(pull.number)
        return any(
            p.watch == self.maker.name for p in comment.parts_of(found.body if found else "")
        )

    def _write(self, pull: PullRequest, part: Part, *, may_post: bool) -> Action | None:
        """Puts the part into the comment. The lock keeps two watches from undoing each other."""
        reader = self.maker.reader
        with reader.database.lock(f"pull requests of {reader.snapshot.repository.id}", LOCK_WAIT):
            found = self.writer.find(pull.number)
            parts = list(comment.parts_of(found.body)) if found else []
            if not may_post and all(one.watch != part.watch for one in parts):
                return None
            if (revised := comment.with_part(parts, part)) == parts:
                return None
            body = comment.body(self.maker.lead(revised, pull), revised)
            kind = "edit_pull_request_comment" if found else "comment_on_pull_request"
            action = Action(kind, f"pull request {pull.number}")
            if self.dry_run:
                return replace(action, title=f"on pull request {pull.number}", body=body)
            if found:
                self.writer.edit(found, body)
            else:
                self.writer.post(pull.number, body)
            return action

    @property
    def _key(self) -> str:
        return f"pulls:{self.maker.name}:{self.since.isoformat()}"

    def _keep(self, following: Following, before: Following) -> None:
        if following != before and not self.dry_run:
            Cache(self.maker.reader.database).put(self._key, Following, following, KEEP)
