"""The bot's own drafts: which a branch has, and which are no longer needed."""

from collections.abc import Iterator
from dataclasses import replace

from bot.core.errors import BadInput
from bot.core.repos import PullRequest, is_bot
from bot.experiments.kinds import KINDS, fix_branch
from bot.experiments.records import Experiment, OwnDraft
from bot.experiments.targets import find_target, is_unread
from bot.github import drafts, objects, pulls, refs
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound
from bot.issues import listing
from bot.issues.assessment import Assessment
from bot.render.reasons import Refusal


def open_pull_request(api: Api, branch: str) -> PullRequest | None:
    return next((one for one in _from_branch(api, branch) if one.state == "open"), None)


def pull_request_of(api: Api, branch: str, commit: str) -> PullRequest | None:
    """The branch's open pull request, or else one that has ended at that commit."""
    try:
        return drafts.find(api, branch, commit)
    except (Forbidden, NotFound):
        return None


def refuse_a_second_draft(api: Api, branch: str) -> None:
    """Raises Refused if the branch has an open pull request, whose commit must not change."""
    if pull := open_pull_request(api, branch):
        raise Refusal("has_a_draft", url=pull.url)


def left_behind(api: Api, branch: str, identity: str) -> tuple[str, ...]:
    """The branch's tip, if that is just as a merged or closed draft of the bot's left it."""
    if not (tip := refs.branch_tip(api, branch)):
        return ()
    authors = [one.author for one in _from_branch(api, branch) if one.head_sha == tip]
    return (tip,) if authors and _is_the_bots(api, tip, authors[0], identity) else ()


def follow_drafts(
    experiment: Experiment, assessment: Assessment, api: Api
) -> tuple[Experiment, tuple[OwnDraft, ...]]:
    """The record with its drafts as GitHub has them now, and those that the bot should close."""
    followed = [found for one in experiment.drafts for found in _follow(one, assessment, api)]
    now = tuple(draft for draft, _ in followed)
    if now != experiment.drafts:
        experiment = replace(experiment, drafts=now).revised()
    return experiment, tuple(draft for draft, is_needless in followed if is_needless)


def _follow(draft: OwnDraft, assessment: Assessment, api: Api) -> Iterator[tuple[OwnDraft, bool]]:
    """The draft in its present state, and whether it is needless. Nothing, if it is none at all."""
    if draft.state != "open":
        yield draft, False
        return
    is_fixed = _is_fixed(draft, assessment)
    if not draft.number:  # its branch stays, as a person may have made a pull request of it
        is_over = is_fixed or not refs.branch_tip(api, draft.branch)
        yield replace(draft, state="closed" if is_over else "open"), False
        return
    try:
        pull = pulls.pull_request(api, draft.number)
    except (BadInput, Forbidden):
        return
    if pull.branch != draft.branch or pull.from_fork:  # a marker can name any number
        return
    # It counts as open until its branch is gone too, in case the bot is cut off between the two.
    is_there = pull.state == "open" or refs.branch_tip(api, draft.branch) == draft.commit
    if (
        is_fixed
        and is_there
        and pull.state != "merged"
        and _is_untouched(pull, draft, assessment, api)
    ):
        yield draft, True
    else:
        yield replace(draft, state=pull.state), False


def _is_untouched(pull: PullRequest, draft: OwnDraft, assessment: Assessment, api: Api) -> bool:
    """Whether it is still the bot's draft of the bot's commit, and no person has had a say."""
    is_ours = draft.branch == fix_branch(assessment.watch, draft.sought)
    if not (is_ours and pull.draft and pull.head_sha == draft.commit):
        return False
    comments = listing.comments(api, pull.number, None) if pull.comments else []
    if pull.comments > sum(not one.is_by_a_person for one in comments):
        return False
    if not all(map(is_bot, drafts.reviewed_by(api, pull.number))):
        return False
    return _is_the_bots(api, pull.head_sha, pull.author, assessment.snapshot.identity)


def _is_fixed(draft: OwnDraft, assessment: Assessment) -> bool:
    if draft.kind not in KINDS or not KINDS[draft.kind].seeks or not assessment.snapshot.workflow:
        return False
    return not find_target(assessment, draft.sought) and not is_unread(assessment, draft.sought)


def _is_the_bots(api: Api, commit: str, opened_by: str, identity: str) -> bool:
    logins = (opened_by, objects.author(api, commit) or "")
    return all(login.casefold() == identity.casefold() for login in logins)


def _from_branch(api: Api, branch: str) -> list[PullRequest]:
    try:
        return pulls.from_branch(api, branch)
    except (Forbidden, NotFound):  # it may not read pull requests, and so has opened none
        return []
