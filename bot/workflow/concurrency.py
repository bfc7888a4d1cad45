"""Works out whether starting a run would cancel a live one through a concurrency group."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from bot.workflow.calls import in_legs, legs_of, within
from bot.workflow.contexts import RunContext, contexts
from bot.workflow.expressions import render
from bot.workflow.file import WorkflowFile
from bot.workflow.holes import ANY, FRESH, can_equal, has_holes, known_length, show
from bot.workflow.skips import outcomes_of
from bot.workflow.specs import Concurrency, JobSpec
from bot.workflow.values import PartlyKnown

_OF_ITS_OWN = re.compile(r"github\.(workflow|run_id)", re.IGNORECASE)
_ALWAYS_LIVE = ("push", "pull_request", "merge_group")  # in a busy repository


@dataclass(frozen=True)
class Collision:
    """A concurrency group through which a new run would cancel a live one."""

    group: str  # with * for any part that is not known
    certain: bool


@dataclass(frozen=True)
class _Claim:
    """A run's place in one group. Each tuple lists what the setting could come to."""

    groups: tuple[str, ...]
    cancel_in_progress: tuple[str, ...] = (ANY,)
    queue: tuple[str, ...] = (ANY,)
    whole_run: bool = True
    written: str = ""  # the group, as its file has it
    unread: bool = False  # it stands for any group in a called workflow that cannot be read
    may_skip: bool = False  # an `if:` may keep its job from running


def can_cancel(new: RunContext) -> bool:
    """Whether the new run is in any concurrency group that a live run could share."""
    return any(claim.groups for claim in _claims(new))


def collision(new: RunContext, live: RunContext) -> Collision | None:
    """The group through which `new` would cancel `live`. If it only might, it is uncertain."""
    if new.repository.lower() != live.repository.lower():
        return None
    if new.run_id is not None and new.run_id == live.run_id:
        return None
    found = (_clash(*pair, live) for pair in product(_claims(new), _claims(live)))
    return max(filter(None, found), key=lambda clash: clash.certain, default=None)


def _clash(new: _Claim, live: _Claim, run: RunContext) -> Collision | None:
    cancels = {flag not in ("false", "", "0") for flag in new.cancel_in_progress}
    # A group holds one pending entry, which a newcomer replaces.
    replaces = {run.waiting and queue != "max" for queue in new.queue}
    if True not in cancels | replaces:
        return None
    pairs = product(new.groups, live.groups)
    shared = next((pair for pair in pairs if can_equal(pair[0].lower(), pair[1].lower())), None)
    if not shared:
        return _unseen_clash(new, live, run)
    same_group = _settled(new.groups) and _settled(live.groups)
    surely_cancels = cancels == {True} and _settled(new.cancel_in_progress)
    surely_replaces = replaces == {True} and _settled(new.queue) and live.whole_run
    group = show(max(shared, key=known_length))
    both_join = same_group and not (new.may_skip or live.may_skip)
    return Collision(group, certain=both_join and (surely_cancels or surely_replaces))


def _unseen_clash(new: _Claim, live: _Claim, run: RunContext) -> Collision | None:
    """An unread workflow may be in any group that is not named after another workflow or run.

    Runs of pushes and pull requests count only in a group with a fixed name, or a busy repository
    would never allow a launch.
    """
    unread, other = (new, live) if new.unread else (live, new)
    if not unread.unread or not other.groups or _OF_ITS_OWN.search(other.written):
        return None
    is_fixed = live.written and "${{" not in live.written
    is_routine = run.event.startswith(_ALWAYS_LIVE) and not is_fixed
    return None if is_routine else Collision(unread.groups[0], certain=False)


def _settled(outcomes: tuple[str, ...]) -> bool:
    return len(outcomes) == 1 and not has_holes(outcomes[0])


def _claims(run: RunContext) -> Iterator[_Claim]:
    if run.file is None:
        yield _Claim((ANY,))
        return
    seen = set()
    pending: list[tuple[WorkflowFile, PartlyKnown, tuple[str, ...], bool]]
    pending = [(run.file, contexts(run, run.file), (), False)]
    while pending:
        file, context, calls, may_skip = pending.pop()
        for claim in _claims_in(file, context, called=bool(calls)):
            yield replace(claim, may_skip=may_skip or claim.may_skip)
        for job in file.jobs.values():
            if job.calls in calls or job.calls not in run.called:
                continue
            if not (inner := run.called[job.calls]):
                group = f"of {job.calls.partition('@')[0]}, which cannot be read"
                yield _Claim((group,), whole_run=False, unread=True)
                continue
            inside = within(job, inner, in_legs(context, legs_of(job)))
            if (call := (job.calls, repr(inside["inputs"]))) not in seen:
                seen.add(call)
                skips = may_skip or _may_skip(file, job, context)
                pending.append((inner, inside, (*calls, job.calls), skips))


def _claims_in(file: WorkflowFile, context: PartlyKnown, *, called: bool) -> Iterator[_Claim]:
    if file.concurrency:
        yield _claim(file.concurrency, context, whole_run=not called)
    for job in file.jobs.values():
        if job.concurrency:
            with_matrix = PartlyKnown(context, matrix=PartlyKnown(job.matrix))
            claim = _claim(job.concurrency, with_matrix, whole_run=False)
            yield replace(claim, may_skip=_may_skip(file, job, context))


def _may_skip(file: WorkflowFile, job: JobSpec, context: PartlyKnown) -> bool:
    """GitHub does not document that a skipped job stays out of its group, so it still counts."""
    return False in outcomes_of(file.conditions.get(job.key, "true"), context)


def _claim(spec: Concurrency, context: PartlyKnown, *, whole_run: bool) -> _Claim:
    # An empty name is no group, and no live run can have named an id that does not exist yet.
    groups = tuple(name for name in render(spec.group, context) if name and FRESH not in name)
    cancel, queue = (
        tuple(text.strip().lower() for text in render(setting, context))
        for setting in (spec.cancel_in_progress, spec.queue)
    )
    return _Claim(groups, cancel, queue, whole_run, spec.group)
