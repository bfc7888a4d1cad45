"""Tells a failure that commits bring back again and again from one that comes back by chance.

A bout is a stretch in which a failure came anew. It has a spell for each leg that failed in it.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from bot.core.runs import RunRef
from bot.failures.records import Mark, Symptom
from bot.failures.spells import TrailSpell
from bot.failures.trail import Trail

TOO_LONG_FOR_CHANCE = 0.1  # for bouts that all lasted; few flakes have only such bouts
QUIET_RANGES = 3  # before a bout, which show whether a strong suspect is anything special

Bout = list[tuple[Trail, TrailSpell]]  # the spell that began it comes first
# Whether the commits between two runs have a strong suspect for that symptom in that job.
HasSuspect = Callable[[RunRef, RunRef, str, Symptom], bool]


def bouts_of(spells: Sequence[tuple[Trail, TrailSpell]]) -> list[Bout]:
    """The spells as bouts, oldest first."""
    bouts: list[Bout] = []
    reach = 0
    for trail, spell in sorted(spells, key=lambda one: one[1].first.number):
        if spell.first.number > reach:
            bouts.append([])
        bouts[-1].append((trail, spell))
        reach = max(reach, spell.runs[-1].number)
    return bouts


def came_and_went_with_commits(trail: Trail, spell: TrailSpell) -> bool:
    before = trail.seen[spell.good].at if spell.good >= 0 else None
    after = next((one.at for one in trail.seen[spell.end + 1 :] if one.mark in "FRP"), None)
    last = trail.seen[spell.end].at
    return not ((before and before.sha == spell.first.sha) or (after and after.sha == last.sha))


def outlasted_chance_in(bouts: Sequence[Bout], trail: Trail, spell: TrailSpell) -> RunRef | None:
    """The run of the last bout's spell from which the bouts are too long for a flake of their rate.

    A flake fails again on the next run only as often as it fails at all. A spell that outlasts
    the earlier bouts is left to the rule on streaks.
    """
    lengths = [len({run.id for _, one in bout for run in one.runs}) for bout in bouts[:-1]]
    if min(lengths) == 1:
        return None
    began, told = bouts[0][0][1].first.number, {o.at.number for o in trail.seen if o.mark in "FRP"}
    for failed, run in enumerate(spell.runs[: max(lengths)], sum(lengths) + 1):
        rate = failed / max(sum(began <= number <= run.number for number in told), failed)
        if rate ** (failed - len(bouts)) < TOO_LONG_FOR_CHANCE:
            return run
    return None


def most_have_a_suspect(bouts: Sequence[Bout], has_suspect: HasSuspect) -> bool:
    """Whether commits stand out before most of the bouts. Asking may cost requests."""
    without = 0
    for bout in reversed(bouts):
        without += not _stands_out(*bout[0], has_suspect)
        if without * 2 >= len(bouts):
            return False
    return True


def _stands_out(trail: Trail, spell: TrailSpell, has_suspect: HasSuspect) -> bool:
    """Whether it began with a strong suspect, in files that do not change all the time."""
    if spell.good < 0:
        return False
    before, about = trail.seen[: spell.good + 1], (trail.job, spell.found.symptom)
    quiet = [(a.at, b.at) for a, b in pairwise(before) if a.mark is b.mark is Mark.PASSED]
    return has_suspect(before[-1].at, spell.first, *about) and not any(
        has_suspect(*ends, *about) for ends in quiet[-QUIET_RANGES:]
    )
