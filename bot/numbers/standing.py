"""Decides which of a watch's series are regressed now.

A regression that was open ends only when a measured value is back, or a person accepts it.
An edit of `tolerance`, `limit` or `better` may also make it no regression.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from bot.numbers.chance import worth_telling
from bot.numbers.detector import Criteria, SeriesSummary
from bot.numbers.following import NO_POINTS, can_be_followed, is_accepted
from bot.numbers.records import Acceptance, Numbers, RegressionsTold, Shift


@dataclass(frozen=True)
class Worsening:
    """A regressed series, before its runs and commits are looked up."""

    series: str  # the id
    shift: Shift
    again: Shift | None = None


def open_before(stored: Numbers, told: RegressionsTold | None, subject: str) -> dict[str, Shift]:
    """The regressions that were open before this look, by series: as stored, or else as told."""
    if not stored.unjudged and stored.subject == subject:
        return {one.series.id: one.shift for one in stored.regressions}
    if not told or (told.subject or stored.subject or subject) != subject:
        return {}
    runs, began = told.since or (told.through,), dict(zip(told.series, told.began, strict=False))

    def unread(id_: str) -> Shift:
        run = began.get(id_, runs[0] if len(runs) == 1 else 0)  # 0.3 did not keep `began`
        return Shift(run or min(runs), run or max(runs), None, 0, 0, True, "unread", not run)

    remembered = {one.series: one.known_shift for one in told.worst}
    return {id_: unread(id_) for id_ in told.series} | remembered


def worsenings(
    summaries: Mapping[str, SeriesSummary],
    criteria: Mapping[str, Criteria],
    missing: Mapping[str, Shift],
    before: Mapping[str, Shift],
    accepted: Sequence[Acceptance],
) -> list[Worsening]:
    """Every regression to tell, the worst first. All mappings go by the series' id.

    `criteria` has the series that the config names, and `before` the regressions that were open.
    """
    states = {id_: summaries[id_].state for id_ in criteria if id_ in summaries}
    found = {
        id_: Worsening(id_, shift, states[id_].again)
        for id_ in {*worth_telling(states), *(before.keys() & states.keys())}
        if (shift := states[id_].regression)
    }
    for id_, shift in before.items():
        # Where it can be followed, `with_open_regression` has kept it until a value was back.
        is_followed = id_ in states and can_be_followed(shift, summaries[id_])
        if is_followed or is_accepted(id_, shift, accepted):
            continue
        if not (now := found.get(id_)):
            found[id_] = Worsening(id_, shift)
        elif shift.kind == "unread":  # undoing a later fall does not bring the old level back
            later = now.shift if now.shift.last_before is not None else None
            found[id_] = Worsening(id_, shift, now.again or later)
    for id_, shift in missing.items():
        # The first run that is known to lack it moves as evidence expires. Its last point stays.
        if is_accepted(id_, replace(shift, since=(shift.last_before or 0) + 1), accepted):
            continue
        if (
            id_ in found
            and found[id_].shift.kind != "missing"
            and found[id_].shift.since < shift.since
        ):
            found[id_] = replace(found[id_], again=shift)
        else:
            found.setdefault(id_, Worsening(id_, shift))
    return sorted(found.values(), key=lambda one: (-_size(one.shift), one.series))


def is_any_allowed(
    ended: Mapping[str, Shift],
    summaries: Mapping[str, SeriesSummary],
    accepted: Sequence[Acceptance],
) -> bool:
    """Whether any of these regressions ended with its number not back, and not accepted either."""
    return any(
        shift.measured_after is None or abs(last - shift.after) < abs(last - shift.before)
        for id_, shift in ended.items()
        if not is_accepted(id_, shift, accepted)
        for last in summaries.get(id_, NO_POINTS).state.values[-1:]
    )


def last_back_in(ended: Mapping[str, Shift], summaries: Mapping[str, SeriesSummary]) -> int:
    """The run whose values ended the last of these regressions. 0 if a person ended any."""

    def back_in(shift: Shift, summary: SeriesSummary) -> int:
        runs = summary.state.runs if shift.kind == "missing" else (summary.back_in,)
        return next((run for run in runs if run > shift.since), 0)

    runs = [back_in(shift, summaries.get(id_, NO_POINTS)) for id_, shift in ended.items()]
    return max(runs, default=0) if all(runs) else 0


def _size(shift: Shift) -> float:
    """How bad a shift is, for sorting. One with no percentage comes first, unless it is unread."""
    return 0 if shift.kind == "unread" else abs(shift.percent or inf)
