"""The two things about a decision that an issue tells in a comment, each once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.decisions.records import Decision
from bot.decisions.subjects import Subject


@dataclass(frozen=True)
class Ended:
    """A quarantine that has lapsed, or a link whose issue was closed, and what still fails."""

    decision: Decision
    still_failing: Sequence[Subject]


def untold_endings(
    decisions: Sequence[Decision], subjects: Sequence[Subject], now: datetime
) -> Iterator[Ended]:
    for one in decisions:
        if one.has_lapsed(now) or (one.closed_at and not one.closing_told):
            bound = set(one.bindings)
            covered = (subject for subject in subjects if bound.intersection(subject.bindings))
            if still_failing := [subject for subject in covered if _outlasts(subject, one)]:
                yield Ended(one, still_failing)


def after_telling(
    decisions: Sequence[Decision], endings: Sequence[Ended], now: datetime
) -> tuple[Decision, ...]:
    """The decisions to keep once those endings have been told."""
    told = [one.decision for one in endings]
    kept = (one for one in decisions if not one.has_lapsed(now))
    return tuple(replace(one, closing_told=True) if one in told else one for one in kept)


def _outlasts(subject: Subject, decision: Decision) -> bool:
    if not (leg := subject.leg):
        return True  # its job is waiting now
    if not decision.closed_at:
        return leg.calls_for_an_issue
    # A merged fix closes its issue hours before the next run can show whether it works.
    has_failed_since = not decision.closed_as_fixed or leg.latest.at > decision.closed_at
    return has_failed_since and (leg.is_trouble or leg.is_flaking) and not leg.quarantine
