"""A fix's writes to the repository: its commits, and its draft pull request."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

from bot.core.errors import BadInput, Refused
from bot.core.repos import ACTIONS_BOT, PullRequest, is_bot
from bot.experiments import scratch
from bot.experiments.drafts import draft_of, pull_request_of
from bot.experiments.fix_context import fix_data
from bot.experiments.packages import packages_of
from bot.experiments.pins.commits import commit_pins, commit_unpin
from bot.experiments.pins.files import Pin
from bot.experiments.plan import ExperimentPlan
from bot.experiments.records import Experiment, ExperimentState, OwnDraft, Parts, Stop
from bot.experiments.reverts import records as reverts
from bot.experiments.reverts.commit import make_revert
from bot.experiments.reverts.merging import Merger
from bot.experiments.writer import RecordWriter
from bot.github import commits, drafts, objects, refs, writes
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.errors import Rejected
from bot.github.posting import Poster
from bot.health.status import Action
from bot.issues.assessment import Assessment
from bot.issues.section import MAX_COMMENT
from bot.render.markdown import fit, unescape
from bot.render.reasons import Reason, Refusal, public_words
from bot.render.templates import MAX_TITLE, Templates


@dataclass(frozen=True)
class Fixer:
    """Writes for one watch's experiment, for as long as the poster's lock is held.

    Each step is safe to repeat, so the record is stored only once it is done.
    """

    assessment: Assessment
    api: Api
    catalog: Catalog
    templates: Templates
    poster: Poster
    record_writer: RecordWriter

    def make_commit(self, experiment: Experiment, parts: Parts) -> Iterator[Action]:
        """Makes the commit for the next trial, on no branch yet, or ends the experiment."""
        self.poster.lease.check()
        try:
            made = _MAKERS[experiment.kind](self, experiment, parts)
        except (BadInput, Refused, Rejected) as error:
            made = self._given_up(experiment, error)
        self.record_writer.save(made.revised())
        if made.ready and made.is_running:
            yield Action("commit", f"made {made.ready[1][:7]} for the {experiment.kind} to test")

    def propose(self, experiment: Experiment) -> Iterator[Action]:
        """Puts the branch at the proven commit, and opens its draft if GitHub allows that."""
        branch, commit, note, behind = experiment.ref, experiment.placed[-1], "", 0
        self.poster.lease.check()
        try:
            if not (pull := pull_request_of(self.api, branch, commit)):
                behind = self._check_the_tip(experiment)
                scratch.place(self.api, experiment.ref, experiment.placed, commit)
            elif pull.head_sha != commit:
                raise Refusal("has_a_draft", url=pull.url)
        except (BadInput, Refused, Rejected) as error:
            self.record_writer.save(self._given_up(experiment, error).revised())
            return
        try:
            pull = pull or self._open(experiment, commit, behind)
        except Rejected as error:
            note = why_no_draft(error)
        if pull and pull.state == "open":
            self._ask_for_a_review(experiment, pull)
        proven = replace(experiment, state=ExperimentState.PROVEN, placed=(), note=note)
        self.record_writer.save(proven.with_draft(draft_of(experiment, pull)).revised())
        if pull:
            yield Action("pull_request", f"the {experiment.kind} is proven: {pull.url}")

    def close(self, experiment: Experiment, draft: OwnDraft) -> Iterator[Action]:
        """Closes a needless draft, unless a person has, and deletes its branch."""
        assert draft.number
        self.poster.lease.check()
        if refs.branch_tip(self.api, draft.branch) != draft.commit:
            return  # someone has only just pushed to it
        try:
            if draft.state == "open":
                drafts.close(self.api, draft.number)
                yield _closing(draft)
            writes.delete_branch(self.api, draft.branch)
            if draft.state != "open":
                yield _closing(draft)
        except Rejected:  # it is told once, and then left to a person
            left = replace(draft, state="closed", has_a_branch=False)
            self.record_writer.save(experiment.with_draft(left).revised())
            raise

    def words(self, template: str, experiment: Experiment, behind: int = 0) -> str:
        data = fix_data(experiment, self.assessment.public) | {"behind": behind}
        return self.templates.part(template, {"fix": data})

    def _check_the_tip(self, experiment: Experiment) -> int:
        """How many commits have landed since the base.

        Raises BadInput or Refused unless the proven change can still be made on top of them.
        """
        fix, branch = experiment.fix, self.assessment.snapshot.branch
        assert fix
        if (tip := refs.branch_tip(self.api, branch)) == fix.base:
            return 0
        since = commits.compare(self.api, fix.base, tip, limit=1) if tip else None
        if not (tip and since and since.tip_contains_base):
            raise Refusal("foreign_commit", bad=fix.base, branch=branch)
        parts = next(one.parts for one in experiment.trials if one.commit == experiment.placed[-1])
        on_the_tip = replace(experiment, fix=replace(fix, base=tip))
        try:
            made = _MAKERS[experiment.kind](self, on_the_tip, parts)
        except Refusal as error:
            if error.reason.code in ("pinned_already", "not_pinned"):
                raise Refusal("landed_meanwhile", branch=branch) from None
            raise
        if made.state is ExperimentState.CONFLICT:
            raise Refusal("cannot_revert", why="conflict", branch=branch)
        return since.total

    def _open(self, experiment: Experiment, commit: str, behind: int) -> PullRequest:
        title = objects.known_commit(self.api, commit).message.partition("\n")[0][:MAX_TITLE]
        body = fit(self.words("fix_pull_request.md", experiment, behind), MAX_COMMENT)
        draft = drafts.Draft(experiment.ref, commit, self.assessment.snapshot.branch, title, body)
        return drafts.open_once(self.api, self.poster, draft)

    def _ask_for_a_review(self, experiment: Experiment, pull: PullRequest) -> None:
        """Asks the author of a reverted commit. No other write of the bot's notifies an author."""
        reverted = experiment.fix.commit if experiment.fix else None
        author = objects.author(self.api, reverted.sha) if reverted else None
        if author and not is_bot(author) and author.casefold() != pull.author.casefold():
            drafts.request_review(self.api, pull.number, author)

    def _given_up(self, experiment: Experiment, error: Exception) -> Experiment:
        if isinstance(error, Rejected) and (error.lacks_a_permission or error.status == 404):
            error = Refusal("may_not_commit", repo=self.api.repo)
        return experiment.stopped(Stop.TROUBLE, public_words(error, self.assessment.watch))


def rehearse_a_fix(plan: ExperimentPlan) -> Iterator[Action]:
    """The actions that a `Fixer` would take."""
    if (record := plan.record) and plan.makes:
        yield Action("commit", f"for the {record.kind} to test", body=f"On the branch {record.ref}")
    if record and plan.proposes:
        yield Action("pull_request", f"the {record.kind} is proven", body=f"From {record.ref}")
    for draft in plan.closes:
        yield replace(_closing(draft), body=f"Its branch {draft.branch} goes")


def _closing(draft: OwnDraft) -> Action:
    kind: Final = "close_pull_request" if draft.state == "open" else "delete_branch"
    return Action(kind, f"pull request {draft.number} is no longer needed")


def _revert(fixer: Fixer, experiment: Experiment, parts: Parts) -> Experiment:
    snapshot, fix = fixer.assessment.snapshot, experiment.fix
    assert fix
    assert fix.commit
    starts_freely = experiment.forced or snapshot.identity == ACTIONS_BOT
    merger = Merger(fixer.api, fixer.catalog, experiment.ref, starts_freely)
    why = _message(fixer, experiment)
    made = make_revert(merger, fix.commit.sha, base=snapshot.branch, tip=fix.base, why=why)
    if made is reverts.Obstacle.CONFLICT:
        return replace(experiment, state=ExperimentState.CONFLICT)
    if isinstance(made, reverts.Obstacle):
        raise Refusal("cannot_revert", why=made.value, branch=snapshot.branch)
    return replace(experiment, ready=(parts, made.commit), reverted=made.scope)


def _pin(fixer: Fixer, experiment: Experiment, parts: Parts) -> Experiment:
    watch, today = fixer.assessment.watch, fixer.assessment.snapshot.now.date()
    packages, message = packages_of(experiment, fixer.assessment), _message(fixer, experiment)
    assert packages
    assert watch.fix
    assert experiment.fix
    why = message.rpartition("\n\n")[2]
    pins = [Pin(packages[part].name, packages[part].version, today, why) for part in parts]
    made = commit_pins(fixer.api, watch.fix.pins, pins, tip=experiment.fix.base, message=message)
    if not made:
        raise Refusal("pinned_already", quoted=[one.name for one in pins])
    return replace(experiment, ready=(parts, made))


def _unpin(fixer: Fixer, experiment: Experiment, parts: Parts) -> Experiment:
    options, fix, message = fixer.assessment.watch.fix, experiment.fix, _message(fixer, experiment)
    assert options
    assert fix
    if made := commit_unpin(fixer.api, options.pins, fix.asked[0], tip=fix.base, message=message):
        return replace(experiment, ready=(parts, made))
    raise Refusal("not_pinned", name=fix.asked[0], branch=fixer.assessment.snapshot.branch)


def _message(fixer: Fixer, experiment: Experiment) -> str:
    return unescape(fixer.words("fix_commit.md", experiment))


_MAKERS = {"revert": _revert, "pin": _pin, "unpin": _unpin}


def why_no_draft(error: Rejected) -> str:
    """Names the permission only if that is what is lacking, and else keeps GitHub's words."""
    is_lacking = error.lacks_a_permission or error.status == 404
    return Reason("may_not_propose", {"is_lacking": is_lacking, "said": error.said}).words()
