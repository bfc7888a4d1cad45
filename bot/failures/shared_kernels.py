"""Keeps a broken kernel from being news whenever another of its tests is the first to reach it."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

from bot.failures.records import Leg
from bot.logs.tests.spoiled_gpu import spoils_a_gpu


def with_late_spoilers_known(legs: Mapping[str, list[Leg]]) -> dict[str, list[Leg]]:
    """The legs of each failure, less the news of those that an older one had only hidden.

    Such a test spoils the GPU just as the older one does, and has not passed since that began.
    """
    began: dict[Hashable, int] = {}
    for leg in (leg for each in legs.values() for leg in each):
        if story := _story(leg):
            began[story] = min(leg.first.number, began.get(story, leg.first.number))

    def known(leg: Leg) -> Leg:
        is_late = began.get(_story(leg), leg.first.number) < leg.first.number
        return replace(leg, status="known", is_echo=True) if is_late else leg

    return {name: [*map(known, each)] if began else each for name, each in legs.items()}


def _story(leg: Leg) -> Hashable:
    if leg.is_trouble and not leg.is_new_test and spoils_a_gpu(leg.symptom.cause):
        return leg.job, leg.error, leg.last_good and leg.last_good.place
    return None
