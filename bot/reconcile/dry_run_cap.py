"""Applies the daily cap to a dry run, whose passes cannot see each other's new issues."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.issues.lifecycle import CAPPED, DAILY_CAP, is_old
from bot.reconcile.summing_up import PassResult
from bot.render.templates import Templates


def within_the_cap(results: Iterable[PassResult], templates: Templates) -> Iterator[PassResult]:
    """The same results, but those that would open one issue too many are held instead."""
    opening: Counter[tuple[int, bool]] = Counter()  # by issue repository, and whether old
    for result in results:
        status = result.status
        others = tuple(action for action in status.actions if action.kind != "open")
        if result.collected and others != status.actions:
            tracker, repo = result.collected.tracker, result.collected.tracker.repository.id
            old = is_old(result.collected.verdict.since, result.collected.snapshot.now)
            opening[repo, old] += 1
            planned = opening[repo, False] + (opening[repo, True] if old else 0)
            if len(tracker.counted(old=old)) + planned > DAILY_CAP:
                held = (*status.held, CAPPED.words(templates))
                status = replace(status, actions=others, held=held)
        yield replace(result, status=status)
