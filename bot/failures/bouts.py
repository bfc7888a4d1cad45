"""Tells a failure that commits bring back again and again from one that comes back by chance.

A bout is a stretch in which a failure came anew. It has a spell for each leg that failed in it.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import comb

from bot.core.runs import RunRef
from bot.failures.records import Mark, Symptom
from bot.failures.spells import TrailSpell
from bot.failures.trail import Trail

# The chances under which bouts are breakages.
UNLIKELY_LENGTHS = 0.01
UNLIKELY_IF_ALL_LASTED = 0.05  # few flakes have no bout of a single run
UNLIKELY_SUSPECTS = 0.03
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
    bar = UNLIKELY_LENGTHS if min(lengths) == 1 else UNLIKELY_IF_ALL_LASTED
    began, told = bouts[0][0][1].first.number, {o.at.number for o in trail.seen if o.mark in "FRP"}
    for failed, run in enumerate(spell.runs[: max(lengths)], sum(lengths) + 1):
        rate = failed / max(sum(began <= number <= run.number for number in told), failed)
        if rate ** (failed - len(bouts)) < bar:
            return run
    return None


def most_have_a_suspect(bouts: Sequence[Bout], has_suspect: HasSuspect) -> bool:
    """Whether more bouts began with a strong suspect than chance explains. Asking costs requests.

    The passing runs before them show how often such a commit lands anyway.
    """
    quiet: dict[tuple[RunRef, RunRef], tuple[str, Symptom]] = {}
    without = 0
    for trail, spell in (bout[0] for bout in reversed(bouts)):
        before, about = trail.seen[: spell.good + 1], (trail.job, spell.found.symptom)
        without += not (before and has_suspect(before[-1].at, spell.first, *about))
        if without * 2 >= len(bouts):
            return False
        passed = [(a.at, b.at) for a, b in pairwise(before) if a.mark is b.mark is Mark.PASSED]
        quiet |= dict.fromkeys(passed[-QUIET_RANGES:], about)
    rate = (sum(has_suspect(*ends, *about) for ends, about in quiet.items()) + 1) / (len(quiet) + 2)
    count = len(bouts)
    chances = (comb(count, n) * (1 - rate) ** n * rate ** (count - n) for n in range(without + 1))
    return sum(chances) < UNLIKELY_SUSPECTS
