"""How a watch's decisions change: by a person's command, and as its failures change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.decisions.records import LONGEST_QUARANTINE, MOST_BOUND, MOST_DECISIONS, Decision
from bot.decisions.subjects import NAME_WIDTH, Subject, subjects_of
from bot.failures.evidence import Evidence
from bot.failures.records import FIXED_LISTED_FOR
from bot.render.reasons import Refusal

Decisions = tuple[Decision, ...]
_CLOCK_SKEW = timedelta(hours=1)


def credible(decisions: Sequence[Decision], now: datetime) -> Decisions:
    """The decisions that a command could have made, as anybody with access can edit a marker."""

    def is_credible(one: Decision) -> bool:
        if not all(time.tzinfo for time in (one.at, one.until, one.closed_at) if time):
            return False
        lasts = one.until - one.at if one.until else timedelta()
        is_of_one_kind = bool(one.until) != bool(one.issue)
        return is_of_one_kind and one.at <= now + _CLOCK_SKEW and lasts <= LONGEST_QUARANTINE

    return tuple(filter(is_credible, decisions))[:MOST_DECISIONS]


def with_decision(decisions: Decisions, new: Decision, subjects: Iterable[Subject]) -> Decisions:
    """Binds the new decision to these subjects, in place of any of its kind. Raises Refused."""
    subjects = list(subjects)
    bound = "".join(sorted({binding for one in subjects for binding in one.bindings}))
    kept = (*lifted(decisions, subjects, quarantine=bool(new.until)), replace(new, bound=bound))
    if len(kept) > MOST_DECISIONS or sum(len(one.bindings) for one in kept) > MOST_BOUND:
        raise Refusal("too_many_decisions", decisions=MOST_DECISIONS, legs=MOST_BOUND)
    return kept


def lifted(decisions: Decisions, subjects: Iterable[Subject], *, quarantine: bool) -> Decisions:
    """Takes these subjects out of the quarantines, or else out of the links to issues."""
    bindings = {binding for one in subjects for binding in one.bindings}
    changed = (_less(one, bindings) if bool(one.until) == quarantine else one for one in decisions)
    return tuple(one for one in changed if one.bound)


def standing(decisions: Decisions, evidence: Evidence, now: datetime) -> Decisions:
    """The decisions that still stand. A leg leaves one for good when its error changes.

    It leaves a link a week after it was fixed, too. A quarantine lasts through passes, since its
    test may be flaky. A leg that was renamed is bound under its new name as well.
    """
    if not decisions or evidence.unfinished:
        return decisions
    failing, long_fixed, renamed = set(), set(), []
    for one in subjects_of(evidence.failures):
        leg, bindings = one.leg, set(one.bindings)
        if len(bindings) > 1:
            renamed.append(bindings)
        if leg and leg.is_open:
            failing |= bindings
        elif leg and leg.status == "fixed" and now - leg.latest.at > FIXED_LISTED_FOR:
            long_fixed |= bindings
    names = {binding[:NAME_WIDTH] for binding in failing}

    def left_of(one: Decision) -> Decision:
        changed = {b for b in one.bindings if b[:NAME_WIDTH] in names and b not in failing}
        bound = set(one.bindings)
        bound = bound.union(*(aliases for aliases in renamed if aliases & bound))
        ended = changed if one.until else changed | long_fixed
        return replace(one, bound="".join(sorted(bound - ended)))

    return tuple(left for one in decisions if (left := left_of(one)).bound)


def _less(decision: Decision, bindings: Collection[str]) -> Decision:
    return replace(decision, bound="".join(b for b in decision.bindings if b not in bindings))
