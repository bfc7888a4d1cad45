"""Makes a passing watch `regressed` when one of its numbers is."""

from dataclasses import replace

from bot.health.records import State, Verdict
from bot.numbers.records import Numbers, RegressionsTold

_HOW = {"limit": "past its limit", "missing": "missing", "unread": "regressed"}


def with_regressions(verdict: Verdict, numbers: Numbers, told: RegressionsTold | None) -> Verdict:
    """The verdict, made `regressed` if the runs pass and a number is worse."""
    if verdict.state is not State.PASSING:
        return verdict
    silent = f"; no numbers from {', '.join(numbers.silent)}" if numbers.silent else ""
    if not numbers.regressions:
        if not (numbers.unjudged and told):
            return replace(verdict, reason=verdict.reason + silent)
        reason = "its numbers were regressed, and are being read again"
        return replace(verdict, state=State.REGRESSED, reason=reason, detail="unread", since=None)
    worst, others = numbers.regressions[0], len(numbers.regressions) - 1
    name = worst.series.name or "a number"
    how = f"{abs(worst.percent):.0f}% worse" if worst.percent else "worse"
    how = _HOW.get(worst.shift.kind, how)
    return replace(
        verdict,
        state=State.REGRESSED,
        reason=f"{name} is {how} since run {worst.first.number}"
        + (" or later" if worst.or_later else " or earlier" if worst.or_earlier else "")
        + (f", and {others} more regressed" if others else "")
        + silent,
        detail=worst.shift.kind,
        since=min(one.first.at for one in numbers.regressions),
        streak_is_longer=any(one.or_earlier for one in numbers.regressions),
    )
