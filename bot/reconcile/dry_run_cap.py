"""Applies the daily cap to a dry run, whose passes cannot see each other's new issues."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.issues.lifecycle import CAPPED, DAILY_CAP
from bot.reconcile.summing_up import PassResult
from bot.render.templates import Templates


def within_the_cap(results: Iterable[PassResult], templates: Templates) -> Iterator[PassResult]:
    """The same results, but those that would open one issue too many are held instead."""
    opening: Counter[int] = Counter()  # by issue repository
    for result in results:
        status = result.status
        others = tuple(action for action in status.actions if action.kind != "open")
        if result.collected and others != status.actions:
            tracker = result.collected.tracker
            opening[tracker.repository.id] += 1
            if len(tracker.opened_today) + opening[tracker.repository.id] > DAILY_CAP:
                held = (*status.held, CAPPED.words(templates))
                status = replace(status, actions=others, held=held)
        yield replace(result, status=status)
