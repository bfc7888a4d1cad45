"""The bot's own drafts: which a branch has, and which are no longer needed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.core.errors import BadInput
from bot.core.repos import PullRequest, is_bot
from bot.experiments.kinds import KINDS, fix_branch
from bot.experiments.reading import NotYet, RunReader
from bot.experiments.records import Answer, Experiment, OwnDraft
from bot.experiments.targets import Target, find_target, is_unread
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


def draft_of(experiment: Experiment, pull: PullRequest | None) -> OwnDraft:
    """The record of the commit that an experiment has proven, and of its pull request if any."""
    assert experiment.effects
    return OwnDraft(
        experiment.kind,
        experiment.sought,
        experiment.began_in,
        experiment.ref,
        experiment.placed[-1],
        number=pull.number if pull else None,
        state=pull.state if pull else "open",
        run=experiment.effects.run,
        base_run=experiment.effects.base_run,
        merged_at=pull.merged_at if pull else None,
        has_a_branch=bool(pull and pull.state == "closed"),
    )


def refuse_a_second_draft(api: Api, branch: str) -> None:
    """Raises Refused if the branch has an open pull request, whose commit must not change."""
    if pull := open_pull_request(api, branch):
        raise Refusal("has_a_draft", url=pull.url)


def refuse_what_is_mended(reader: RunReader, known: Iterable[OwnDraft], target: Target) -> None:
    """Raises Refused if the proof of a draft that is still open shows that it mends this too."""
    for draft in (one for one in known if one.state == "open"):
        pull = open_pull_request(reader.api, draft.branch)
        waits = not draft.number and refs.branch_tip(reader.api, draft.branch)
        if pull and _mends(reader, draft, target):
            raise Refusal("has_a_draft", url=pull.url)
        if not pull and waits and _mends(reader, draft, target):
            raise Refusal("has_a_branch", branch=draft.branch)


def _mends(reader: RunReader, draft: OwnDraft, target: Target) -> bool:
    def shows(run_id: int | None, *answers: Answer) -> bool:
        run = reader.run(run_id)
        return bool(run and reader.answer(run, target, retry_is_bad=True) in answers)

    try:
        return shows(draft.base_run, Answer.BAD) and shows(draft.run, Answer.GOOD)
    except NotYet:
        raise Refusal("draft_unread", branch=draft.branch) from None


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
    is_fixed = draft.is_followed and _is_fixed(draft, assessment)
    if draft.state != "open" and not is_fixed:
        yield draft, False
        return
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
    if is_fixed and is_there and _may_go(pull, draft, assessment, api):
        yield draft, True
    else:
        has_a_branch = pull.state == "closed" and is_there and not is_fixed
        now = replace(draft, state=pull.state, merged_at=pull.merged_at, has_a_branch=has_a_branch)
        yield now, False


def _may_go(pull: PullRequest, draft: OwnDraft, assessment: Assessment, api: Api) -> bool:
    """Whether it is still the bot's commit, and is closed, or no person has had a say in it."""
    is_ours = draft.branch == fix_branch(assessment.watch, draft.sought)
    if not is_ours or pull.head_sha != draft.commit or pull.state == "merged":
        return False
    if pull.state == "open":
        is_free = draft.state == "open" and _is_untouched(pull, api)
    else:
        is_free = not open_pull_request(api, pull.branch)
    return is_free and _is_the_bots(api, pull.head_sha, pull.author, assessment.snapshot.identity)


def _is_untouched(pull: PullRequest, api: Api) -> bool:
    if not pull.draft:
        return False
    comments = listing.comments(api, pull.number, None) if pull.comments else []
    if pull.comments > sum(not one.is_by_a_person for one in comments):
        return False
    return all(map(is_bot, drafts.reviewed_by(api, pull.number)))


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
