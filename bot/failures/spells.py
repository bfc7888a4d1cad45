"""Cuts a leg's trail into streaks of failing, and those into spells with one error each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.core.runs import RECENT_RUNS, RunRef
from bot.failures.errors import same_error
from bot.failures.occurrences import Occurrence
from bot.failures.records import Mark
from bot.failures.trail import Observation


@dataclass(eq=False)
class Streak:
    """Failures of one leg with no pass between them."""

    start: int  # positions in the trail
    good: int  # of the last pass before it, or -1
    runs: list[RunRef] = field(default_factory=list)  # the first failed attempt of each
    fixed_in: RunRef | None = None
    spells: list["TrailSpell"] = field(default_factory=list)


@dataclass(eq=False)
class TrailSpell:
    """The failures of a streak that have one error. Errors that take turns make two spells."""

    streak: Streak
    error: str
    found: Occurrence  # the latest
    start: int  # positions in the trail
    end: int
    good: int  # of the last observation before it that passed or had another error, or -1
    runs: list[RunRef] = field(default_factory=list)  # the first failed attempt of each
    retried: bool = False  # it both failed and passed in one run

    @property
    def first(self) -> RunRef:
        return self.runs[0]


def spells_of(seen: Sequence[Observation], remembered: int = 0) -> list[TrailSpell]:
    """The spells of a trail, by when they last failed. Its first `remembered` are from long ago."""
    spells: list[TrailSpell] = []
    streak, good, previous = None, -1, -1
    for position, (at, mark, _, found) in enumerate(seen):
        if found:
            if not streak:
                streak, previous = Streak(position, good), good
            spell = _resumed(streak, found, seen, position, remembered)
            if not spell:
                spell = TrailSpell(streak, found.error, found, position, position, previous)
                spell.retried = previous >= 0 and previous == good and seen[good].at.id == at.id
                streak.spells.append(spell)
                spells.append(spell)
            _extend(spell, at, found, position)
            previous = position
        if mark is Mark.PASSED or mark is Mark.RETRIED:
            if streak:
                last = max(streak.spells, key=lambda one: one.end)
                last.retried |= seen[last.end].at.id == at.id
                streak.fixed_in = at
            streak, good = None, position
    return sorted(spells, key=lambda one: one.end)


def _resumed(
    streak: Streak, found: Occurrence, seen: Sequence[Observation], position: int, remembered: int
) -> TrailSpell | None:
    """The streak's spell with this error, unless that was last seen over 30 runs ago."""
    spells = streak.spells
    if len(spells) == 1 and spells[0].error == found.error:  # the usual night
        return spells[0]
    # Earlier rules did not read a machine's name, but the latest error shows where it stands.
    latest = next(one.found for one in reversed(seen) if one.found)
    for index, spell in enumerate(sorted(spells, key=lambda one: -one.end)):
        is_alike = same_error(spell.error, found.error) or found.explains(spell.error)
        if is_alike or found.repeats(spell.found) or all(map(latest.repeats, (found, spell.found))):
            since = seen[max(spell.end + 1, remembered) : position + 1]
            beside = (other for one in since if one.found for other in one.found.others)
            is_recent = index == 0 or len({one.at.id for one in since}) < RECENT_RUNS
            return spell if is_recent or any(one.error == spell.error for one in beside) else None
    return None


def _extend(spell: TrailSpell, at: RunRef, found: Occurrence, position: int) -> None:
    spell.found, spell.end = found, position
    # The earlier errors may have been missing, cut short, or just the assertion on an exit code.
    if len(found.error) > len(spell.error) or found.explains(spell.error):
        spell.error = found.error
    for runs in (spell.runs, spell.streak.runs):
        if not runs or runs[-1].id != at.id:
            runs.append(at)
