"""The last step of a pass: the comments on pull requests, once the watch's own issue is written."""

from collections.abc import Iterator

from bot.core.errors import Refused
from bot.core.repos import is_bot
from bot.github.budget import Budget, Detail
from bot.github.posting import Poster
from bot.health.status import Action
from bot.pulls.branch import BranchReader
from bot.pulls.collect import PartMaker
from bot.pulls.commenter import Commenter
from bot.pulls.reader import RunReader
from bot.pulls.writer import CommentWriter
from bot.reconcile.collect import Collector
from bot.reconcile.collected import Collected
from bot.render.templates import Templates

SECONDS = 20.0  # of a pass, however long the look has taken


def comment_on_pull_requests(
    collected: Collected,
    collector: Collector,
    templates: Templates,
    poster: Poster,
    budget: Budget,
    *,
    dry_run: bool,
) -> Iterator[Action]:
    """Yields each write. An error that held one pull request back is raised after the others."""
    snapshot, since = collected.snapshot, collected.notes.comments_since
    if not snapshot.workflow or not since or collected.tracker.kept_elsewhere:
        return
    if not is_bot(snapshot.identity) and not snapshot.repository.can_triage:
        raise Refused(
            f"{snapshot.identity} has no role in {snapshot.repository.name}, so the bot does not"
            " comment on its pull requests; remove `pull_requests`"
        )
    # An issue in another repository may be private, so only one in the same is linked.
    is_here = collected.tracker.repository.id == snapshot.repository.id
    issue = collected.notes.issue if is_here else None
    reader = RunReader(collected.api, collector.store, collector.rules, snapshot, budget)
    # An account whose past is still being read may lack what is flaky, but it alone has decisions.
    account = None if budget.refusals and not collected.decisions else collected.evidence.failures
    budget.grant(Detail.PAST, SECONDS)
    branch = BranchReader(reader, snapshot.workflow.id, account)
    maker = PartMaker(branch, templates, issue.url if issue and issue.is_open else "")
    writer = CommentWriter(collected.api, snapshot, poster, maker.name)
    commenter = Commenter(maker, writer, since, dry_run)
    yield from commenter.run()
    if commenter.setback:
        raise commenter.setback
