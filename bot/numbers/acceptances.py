"""Which regressions a person accepts, and what an issue keeps and says of that."""

from collections.abc import Sequence

from bot.core.globs import matches
from bot.numbers.records import Acceptance, Numbers, Regression, RegressionsTold
from bot.render.reasons import Mistake

ACCEPTANCES_REMEMBERED = 20  # in a marker
NAMES_REMEMBERED = 900  # in all those acceptances together
MOST_NAMED = 300  # series in one acceptance, which has to fit in a marker


def acceptance_of(numbers: Numbers, names: Sequence[str]) -> tuple[Acceptance, list[Regression]]:
    """Accepts the regressions that the names or globs match, or all. Raises Mistake."""
    if numbers.unjudged:
        raise Mistake("numbers_unread")
    if not numbers.regressions:
        raise Mistake("nothing_regressed")
    if any(_is_named(one, " ".join(names)) for one in numbers.regressions):
        names = [" ".join(names)]  # one name, typed without quotation marks
    for name in names:
        if not any(_is_named(one, name) for one in numbers.regressions):
            known = (one.series.name for one in numbers.regressions)
            raise Mistake("no_such_regression", typed=name, quoted=known)
    chosen = [r for r in numbers.regressions if not names or any(_is_named(r, n) for n in names)]
    if names and len(chosen) > MOST_NAMED:
        raise Mistake("too_many_named", most=MOST_NAMED)
    ids = [one.series.id for one in chosen if names or one.shift.kind == "limit"]
    began_by = max(fall.shift.since for one in chosen for fall in one.falls)
    named = tuple(ids[:MOST_NAMED])
    return Acceptance(numbers.latest, named, not names, began_by, numbers.subject), chosen


def acceptances_to_keep(numbers: Numbers) -> tuple[Acceptance, ...]:
    """As many of the latest acceptances as a marker has room for."""
    accepted = numbers.accepted[-ACCEPTANCES_REMEMBERED:]
    while sum(len(one.series) for one in accepted) > NAMES_REMEMBERED:
        accepted = accepted[1:]
    return accepted


def acceptances_of_issue(numbers: Numbers, told: RegressionsTold | None) -> list[Acceptance]:
    """The acceptances that were given since the regressions in an issue began."""
    return [one for one in numbers.accepted if told and one.run >= min(told.since, default=0)]


def closing_acceptance(numbers: Numbers, noted: Sequence[Acceptance]) -> Acceptance | None:
    """The acceptance that has just ended the last regression. `noted` has the marker's."""
    new = [one for one in acceptances_to_keep(numbers) if one not in noted]
    latest = [one for one in numbers.accepted if one.run >= numbers.latest]
    return None if numbers.regressions else next(reversed(new or latest), None)


def _is_named(one: Regression, name: str) -> bool:
    return any(matches(it, [name]) for it in (*one.series.spellings, one.series.label))
