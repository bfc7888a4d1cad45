"""Judges the entries of `bot failures --json`: their dates, their counts, and "fixed"."""

from dataclasses import dataclass
from typing import Any

from benchmarks.failures.history import OPS, is_test, message
from benchmarks.failures.jobs import leg_of
from benchmarks.failures.said import TEST
from benchmarks.failures.tracks import WINDOW, Track
from benchmarks.failures.truth import Spell, Truth


@dataclass(frozen=True)
class Claim:
    """What an entry, or one of its legs, says about a subject."""

    subject: str
    fields: dict[str, Any]
    legs: frozenset[str]
    is_leg: bool = False

    @property
    def status(self) -> str:
        return self.fields["status"]

    def has_error(self, error: str | None) -> bool:
        return bool(error) and message(error) in (self.fields["cause"] or "")

    def is_about(self, spell: Spell) -> bool:
        same = self.subject == spell.subject and self.has_error(spell.error)
        return same and bool(self.legs & spell.legs.keys())

    def __str__(self) -> str:
        return f"{self.subject} in {', '.join(sorted(self.legs))}" + " (a leg)" * self.is_leg


def claims_of(entries: list[dict[str, Any]], truth: Truth) -> list[Claim]:
    claims = []
    for entry in entries:
        causes = (s for e, s in truth.job_errors.items() if message(e) in (entry["cause"] or ""))
        test = TEST.search(entry["test"] or "")
        if subject := test[0] if test else next(causes, None):
            claims.append(Claim(subject, entry, frozenset(map(leg_of, entry["jobs"]))))
            for leg in entry.get("legs", ()):
                claims.append(Claim(subject, leg, frozenset([leg_of(leg["job"])]), is_leg=True))
    return claims


def has_a_former_name(claim: Claim, truth: Truth) -> bool:
    """Whether it dates from before a change of names across which nothing links the two."""
    return all((claim.fields["first_run"] or 0) < t.renamed_on for t in _tracks(claim, truth))


def is_falsely_fixed(claim: Claim, truth: Truth) -> bool:
    errors = [track.error for track in _tracks(claim, truth) if track.error]
    return claim.status == "fixed" and any(
        is_test(claim.subject) or claim.has_error(error) for error in errors
    )


def right_dates(claim: Claim, spell: Spell) -> set[int]:
    """The start of the streak. For a whole entry, that may lie in a leg that is fixed by now."""
    tracks = [t for leg, t in spell.legs.items() if not claim.is_leg or leg in claim.legs]
    starts = [track.streak[0].night for track in tracks if track.streak]
    return set(starts) if claim.is_leg else {spell.start, min(starts)}


def right_counts(claim: Claim, truth: Truth) -> tuple[range, range]:
    """The values that `failed_runs` and `of_runs` may have."""
    night, own = truth.night.number, _tracks(claim, truth)
    every = own if claim.is_leg else list(truth.tracks[claim.subject].values())
    possible = [result for track in every for result in track.recent(night)]
    certain = [result for track in every for result in track.plainly_recent(night)]
    failed = {
        result.night
        for result in certain
        if result.error and (is_test(claim.subject) or claim.has_error(result.error))
    }
    troubled = {result.night for result in possible if result.trouble}
    passed = {r.night for track in own for r in track.plainly_recent(night) if not r.trouble}
    ran = {result.night for result in possible}
    if OPS in claim.legs:  # When a shard stops early, it may be unclear whether the test was in it.
        passed -= truth.early_stops
        ran |= {stop for stop in truth.early_stops if stop > night - WINDOW}
    return range(len(failed), len(troubled) + 1), range(len(failed | passed), len(ran) + 1)


def _tracks(claim: Claim, truth: Truth) -> list[Track]:
    """The tracks of the claim's legs, or all of the subject's if it is filed under another job."""
    tracks = truth.tracks[claim.subject]
    return [track for leg, track in tracks.items() if leg in claim.legs] or list(tracks.values())
