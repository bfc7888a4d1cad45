"""Finds the failure that a person means by an id, or by a part of a name."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from bot.core.globs import matches
from bot.failures.evidence import Evidence
from bot.failures.records import Failure
from bot.logs.tests.names import last_title
from bot.logs.tests.records import same_test
from bot.render.markdown import shortened
from bot.render.reasons import Mistake, Refusal

MOST_OFFERED = 8  # names in a message


def find_failure(evidence: Evidence, typed: str | None = None) -> Failure:
    """The one failure that is meant, by default the newest. Raises Refused or BadInput."""
    if not (failures := evidence.failures):
        raise Refusal("no_failure_known")
    if not typed:
        leading = (one for one in failures if any(leg is evidence.lead for leg in one.legs))
        return next(leading, failures[0])
    found = failures_that_fit(typed, failures)
    found = [one for one in found if one.status != "fixed"] or found
    if len(found) == 1:
        return found[0]
    if found:
        offered = [f"{one.id} {shortened(name_of(one))}" for one in found[:MOST_OFFERED]]
        raise Mistake("several_failures", typed=typed, count=len(found), quoted=offered)
    names = nearest_names(typed, map(name_of, failures))
    raise Mistake("no_such_failure", typed=typed, quoted=map(shortened, names))


def failures_that_fit(typed: str, failures: Sequence[Failure]) -> list[Failure]:
    """Those with that id, or else with such a test, or else the causes of such a job."""
    if by_id := [one for one in failures if one.id == typed.strip().casefold()]:
        return by_id
    names = {one.id: [name_of(one)] if one.lead.is_test else one.jobs for one in failures}
    fitting = set(names_that_fit(typed, (name for own in names.values() for name in own)))
    found = [one for one in failures if fitting.intersection(names[one.id])]
    causes = (one for one in failures if not one.lead.is_test)
    return found or [one for one in causes if matches(name_of(one), [f"*{typed}*"])]


def names_that_fit(typed: str, names: Iterable[str]) -> list[str]:
    """The names that are what was typed, or else end in it, or else contain it."""
    names, key = list(dict.fromkeys(names)), same_test(typed)
    return (
        [name for name in names if same_test(name) == key]
        # The end of a name is tried before any part, so that `test_a` is not `test_all`.
        or [name for name in names if matches(name, [f"*{typed}", f"*{typed}[*"])]
        or [name for name in names if matches(name, [f"*{typed}*"])]
    )


def nearest_names(typed: str, names: Iterable[str]) -> list[str]:
    """The few names that are most like a mistyped name, part or glob. Failing that, the first."""
    names = list(dict.fromkeys(names))
    forms = {form.casefold(): name for name in names[::-1] for form in (name, last_title(name))}
    close = get_close_matches(typed.strip("*").casefold(), forms, n=MOST_OFFERED)
    return list(dict.fromkeys(forms[form] for form in close)) or names[:MOST_OFFERED]


def name_of(failure: Failure) -> str:
    """Its test, or else its job and cause."""
    symptom = failure.lead.symptom
    return symptom.test or ": ".join(filter(None, (failure.lead.job, symptom.cause)))
