"""Decides whether a spell is a flake. That is a claim, which streaks and commits can refute."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.core.runs import RECENT_RUNS, RunRef
from bot.failures.bouts import (
    HasSuspect,
    bouts_of,
    came_and_went_with_commits,
    most_have_a_suspect,
    outlasted_chance_in,
)
from bot.failures.errors import OF_THE_CODE, machine_fault, same_error
from bot.failures.records import Mark
from bot.failures.spells import TrailSpell
from bot.failures.trail import Trail

ALWAYS_BROKEN = 7  # failures in a row
UNLIKELY = 0.01  # for a streak, divided by the watch's number of flaky tests
RETURNS = 2  # how often a failure has to come back to be flaky
PASSING_ERRORS = 3  # different ones, each gone by the next run, make a leg erratic
_OF_THE_MACHINE = ("gpu", "runner", "network", "timeout", "disk", "memory")


@dataclass(frozen=True)
class Claim:
    """That a spell is a flake."""

    since: RunRef  # the run that first showed the test to be flaky
    refuted_in: RunRef | None = None  # the run with which its streak grew too long for that
    erratic: bool = False  # it rests on errors that differ each time


@dataclass(frozen=True)
class FlakeJudge:
    """Judges the spells of one watch."""

    since: int  # the number of the oldest run that counts as recent
    flaky_tests: int  # how many the watch has
    on_pushes: bool  # each run has commits of its own
    has_suspect: HasSuspect

    def claims(self, legs: Mapping[Trail, Sequence[TrailSpell]]) -> dict[TrailSpell, Claim]:
        """The claims on one failure's spells. What one leg shows of an error holds for all."""
        recent = [(t, s) for t, spells in legs.items() for s in spells if self._is_recent(s)]
        claims: dict[TrailSpell, Claim] = {}
        flakes: list[tuple[Trail, TrailSpell]] = []  # the spells so far that may have been flakes
        for trail, spell in sorted(recent, key=lambda one: one[1].first.place):
            alike = [
                (leg, other)
                for leg, other in flakes
                if same_error(other.error, spell.error) and other.first.number < spell.first.number
            ]
            # A retry often prints no error, and then says nothing of this one.
            if spell.error and not any(other.error for _, other in alike):
                alike = []
            claim = self._claim(trail, spell, alike)
            # Once it has been called flaky, only a long streak can refute that.
            if claim and alike and not any(other in claims for _, other in alike):
                claim = self._held_against_commits(claim, trail, spell, alike)
            claim = claim or self._erratic(trail, spell, legs[trail])
            if claim:
                claims[spell] = claim
            was_broken = claim.refuted_in if claim else len(spell.streak.runs) >= ALWAYS_BROKEN
            if spell.streak.fixed_in and not was_broken and not is_a_commits_doing(trail, spell):
                flakes.append((trail, spell))
        for trail, spell in flakes:  # with hindsight, the first ones were flakes too
            later = (c for s, c in claims.items() if same_error(s.error, spell.error))
            if spell not in claims and (claim := next(later, None)):
                claims[spell] = Claim(claim.since)
            elif spell not in claims and self._errors_gone(trail, spell, legs[trail], spell):
                claims[spell] = Claim(spell.streak.fixed_in or spell.first, erratic=True)
        return claims

    def erratic_claims(self, trail: Trail, spells: Sequence[TrailSpell]) -> dict[TrailSpell, Claim]:
        """The claims that rest on errors which differ, however often each of them returns."""
        claims = {}
        for spell in filter(self._is_recent, spells):
            if claim := self._erratic(trail, spell, spells):
                claims[spell] = claim
            elif spell.streak.fixed_in and self._errors_gone(trail, spell, spells, spell):
                claims[spell] = Claim(spell.streak.fixed_in, erratic=True)
        return claims

    def _claim(
        self, trail: Trail, spell: TrailSpell, alike: Sequence[tuple[Trail, TrailSpell]]
    ) -> Claim | None:
        """It failed and passed in one run, or has come back twice."""
        shown_in = [other.runs[-1] for _, other in alike if other.retried]
        starts = [bout[0][1].first for bout in bouts_of([*alike, (trail, spell)])]
        shown_in += starts[RETURNS : RETURNS + 1] + ([spell.runs[-1]] if spell.retried else [])
        if not shown_in:
            return None
        runs, limit = spell.streak.runs, ALWAYS_BROKEN
        began_in_a_rerun = spell.good >= 0 and trail.seen[spell.good].at.id == spell.first.id
        if (alike or began_in_a_rerun) and len(spell.runs) > 1:
            rate = self._earlier_rate(spell, alike or [(trail, spell)])
            bar = UNLIKELY / max(self.flaky_tests, 1)
            # The first failure is no surprise, as a flake is bound to fail some time.
            length = next((n for n in range(2, limit) if rate ** (n - 1) < bar), limit)
            runs, limit = (spell.runs, length) if len(spell.runs) >= length else (runs, limit)
        refuted_in = runs[limit - 1] if len(runs) >= limit else None
        if refuted_in and refuted_in.number < spell.first.number:  # the streak was long already
            return None
        return Claim(min(shown_in, key=lambda run: run.place), refuted_in)

    def _held_against_commits(
        self,
        claim: Claim,
        trail: Trail,
        spell: TrailSpell,
        alike: Sequence[tuple[Trail, TrailSpell]],
    ) -> Claim | None:
        """The claim, unless its bouts came and went with commits, and look like breakages."""
        spells = [*alike, (trail, spell)]
        if not all(may_be_commits(*one) for one in spells):
            return claim
        bouts = bouts_of(spells)
        shown_in = outlasted_chance_in(bouts, trail, spell)
        if shown_in == spell.first or (shown_in and spell.streak.fixed_in):
            return None
        if most_have_a_suspect(bouts, self.has_suspect):
            return None
        refuted = filter(None, (claim.refuted_in, shown_in))
        return Claim(claim.since, min(refuted, key=lambda run: run.place, default=None))

    def _earlier_rate(self, spell: TrailSpell, alike: Sequence[tuple[Trail, TrailSpell]]) -> float:
        """How often it failed on every try before this spell, in its worst leg.

        One failure and one pass are added (Laplace's rule), as a few runs say little of a rate.
        """
        failed: Counter[Trail] = Counter()
        for leg, other in alike:
            seen = leg.seen[other.start : other.end + 1]
            retried = {one.at for one in seen if one.mark is Mark.RETRIED}
            outright = (run for run in other.runs if run not in retried)
            failed[leg] += sum(self.since <= run.number < spell.first.number for run in outright)

        def rate(leg: Trail) -> float:
            told = {one.at.number for one in leg.seen if one.mark in "FRP"}
            runs = sum(self.since <= number < spell.first.number for number in told)
            # The runs that this spell has pushed out of sight must not raise the rate.
            is_full = len({o.at.id for o in leg.seen if o.at.number >= self.since}) >= RECENT_RUNS
            return (failed[leg] + 1) / (runs + len(spell.runs) * is_full + 2)

        return max(map(rate, failed))

    def _erratic(
        self, trail: Trail, spell: TrailSpell, spells: Sequence[TrailSpell]
    ) -> Claim | None:
        """Its errors differ each time, so only the same one twice running is a breakage."""
        if len(spells) <= PASSING_ERRORS or not self._errors_gone(trail, spell, spells):
            return None
        if is_a_commits_doing(trail, spell):
            return None
        twice, too_long = spell.runs[1:2], spell.streak.runs[ALWAYS_BROKEN - 1 : ALWAYS_BROKEN]
        return Claim(spell.first, next(iter(twice + too_long), None), erratic=True)

    def _errors_gone(
        self, trail: Trail, spell: TrailSpell, spells: Sequence[TrailSpell], *also: TrailSpell
    ) -> bool:
        """Whether enough errors have come and gone in the streaks before this spell's."""
        before = [s for s in spells if s.streak.fixed_in and s.start < spell.start]
        brief = [s for s in (*before, *also) if len(s.runs) == 1 and self._is_recent(s)]
        errors = {s.error for s in brief if s.error and not self._is_explained(trail, s)}
        return len(errors) >= PASSING_ERRORS and all(s in brief for s in also)

    def _is_explained(self, trail: Trail, spell: TrailSpell) -> bool:
        """Whether the commits before and after a spell are explanation enough for it."""
        if self.on_pushes and not _is_of_the_machine(spell):
            return came_and_went_with_commits(trail, spell)
        return is_a_commits_doing(trail, spell)

    def _is_recent(self, spell: TrailSpell) -> bool:
        return spell.runs[-1].number >= self.since


def may_be_flaky(legs: Mapping[Trail, Sequence[TrailSpell]]) -> bool:
    """A quick test, which spares most failures the judgement."""
    spells = [(trail, spell) for trail, its in legs.items() for spell in its]
    ended = [one for one in spells if one[1].streak.fixed_in]
    return any(spell.retried for _, spell in spells) or len(bouts_of(ended)) >= RETURNS


def is_a_commits_doing(trail: Trail, spell: TrailSpell) -> bool:
    """Whether it is an error that only a commit brings, and came and went with commits."""
    return spell.found.symptom.kind in OF_THE_CODE and came_and_went_with_commits(trail, spell)


def _is_of_the_machine(spell: TrailSpell) -> bool:
    symptom = spell.found.symptom
    return bool(
        symptom.transient or symptom.kind in _OF_THE_MACHINE or machine_fault(symptom.cause)
    )


def may_be_commits(trail: Trail, spell: TrailSpell) -> bool:
    """Whether commits may have brought and mended it."""
    by_itself = spell.retried or _is_of_the_machine(spell)
    return not by_itself and came_and_went_with_commits(trail, spell)
