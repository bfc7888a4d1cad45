"""Keeps a broken kernel from being news whenever another of its tests is the first to reach it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from bot.failures.records import Leg
from bot.failures.results import AttemptResults
from bot.logs.tests.spoiled_gpu import spoils_a_gpu


def with_late_spoilers_known(
    legs: Mapping[str, list[Leg]], attempts: Sequence[AttemptResults]
) -> dict[str, list[Leg]]:
    """The legs of each failure, less the news of those that an older one had only hidden.

    Such a test spoils the GPU just as the older one does, has been a victim, and has not
    passed since that one began.
    """
    began: dict[Hashable, int] = {}
    for leg in (leg for each in legs.values() for leg in each):
        if story := _story(leg):
            began[story] = min(leg.first.number, began.get(story, leg.first.number))

    def known(leg: Leg) -> Leg:
        start = began.get(_story(leg), leg.first.number)
        before = (one.job(leg.job) for one in attempts if start <= one.at.number < leg.first.number)
        is_late = start < leg.first.number and any(job and leg.key in job.victims for job in before)
        return replace(leg, status="known", is_echo=True) if is_late else leg

    return {name: [*map(known, each)] if began else each for name, each in legs.items()}


def _story(leg: Leg) -> Hashable:
    if leg.is_trouble and spoils_a_gpu(leg.symptom.cause):
        return leg.job, leg.error, leg.last_good and leg.last_good.place
    return None
