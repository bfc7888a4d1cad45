"""The template variables for decisions."""

import shlex
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from bot.config.watch import Watch
from bot.decisions.in_force import InForce
from bot.decisions.news import Ended
from bot.decisions.records import Offer
from bot.decisions.subjects import Subject
from bot.failures.context import decision_data
from bot.failures.entries import alike
from bot.failures.records import Failure
from bot.render.markdown import quiet_link, shortened
from bot.render.templates import Data

MOST_NAMED = 20
MOST_OFFERS = 5
MOST_IN_A_COMMAND = 30


def subject_data(subjects: Sequence[Subject], watch: Watch) -> Data:
    """A list of what a decision is about, with one line for the legs that fail alike."""

    def line(legs: Sequence[Subject]) -> Data:
        leg = watch.public(legs[0].leg)
        return {
            "jobs": [one.job for one in legs if one.job],
            "is_a_wait": not leg,
            "is_test": bool(leg and leg.is_test),
            "test": shortened(leg.symptom.test or "") if leg else "",
            "cause": shortened(leg.symptom.cause) if leg else "",
        }

    groups = alike(
        subjects, lambda one: one.failure and one.leg and (one.failure.id, one.leg.error)
    )
    return {
        "count": len(groups),
        "lines": [line(legs) for legs in groups[:MOST_NAMED]],
        "more": len(groups[MOST_NAMED:]),
    }


def ending_data(endings: Iterable[Ended], in_force: InForce, watch: Watch) -> list[Data]:
    """The variable `ended_decisions`, for a comment."""
    return [
        decision_data(in_force.note_of(one.decision))
        | {"failing": subject_data(one.still_failing, watch)}
        for one in endings
    ]


def offer_data(offers: Iterable[Offer], failures: Sequence[Failure], home: str) -> list[Data]:
    """The variable `tracking_offers`. A test whose name is withheld gets none."""
    tests = {
        one.id: one.lead.symptom.test
        for one in failures
        if one.lead.symptom.test and one.status != "fixed" and not one.lead.is_tracked
    }

    def data(number: int, ids: Sequence[str]) -> Data:
        name = tests[ids[0]]
        is_plain = len(ids) == 1 and len(name) < 100 and not set(name) & set("*?'`")
        return {
            "number": number,
            "url": Markup(quiet_link(f"{home}/issues/{number}")),
            "tests": [shortened(tests[one]) for one in ids],
            "glob": shlex.quote(name) if is_plain else ",".join(ids[:MOST_IN_A_COMMAND]),
        }

    left = ((one.number, [id_ for id_ in one.failures if id_ in tests]) for one in offers)
    return [data(number, ids) for number, ids in left if ids][:MOST_OFFERS]
