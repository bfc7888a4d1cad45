"""Sorts a watch's failures into the entries of an issue's lists.

An entry is the legs of one failure of which the same can be said: one error, since one run.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from bot.failures.records import Failure, Leg

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Entry:
    failure: Failure
    lead: Leg
    jobs: tuple[str, ...]
    story: Hashable = field(init=False)  # equal for tests of which an issue would say the same

    def __post_init__(self) -> None:
        lead, failure = self.lead, self.failure
        past = (
            (failure.failed_runs, failure.of_runs) if lead.status == "flaky" else lead.first.number
        )
        turns: tuple[object, ...] = (
            lead.ran,
            lead.returned,
            lead.was_flaky,
            lead.error_changed,
            lead.fixed_in,
        )
        turns += (lead.quarantine, lead.tracking)
        self.story = (lead.symptom.cause, self.jobs, past, *turns) if lead.is_test else id(self)

    @property
    def kind(self) -> str:
        """The list that it belongs in: open, quarantined, allowed, flaky or fixed."""
        if self.lead.status in ("flaky", "fixed"):
            return self.lead.status
        return "allowed" if self.lead.allowed else "quarantined" if self.lead.quarantine else "open"

    @property
    def is_withheld(self) -> bool:
        return self.lead.is_test and not self.lead.symptom.test

    @property
    def older_legs(self) -> list[Leg]:
        """The legs that had this entry's error before it spread here."""
        lead, legs = self.lead, self.failure.legs
        sharing = (leg for leg in legs if leg.is_trouble and leg.error == lead.error)
        return [leg for leg in sharing if leg.first.number < lead.first.number]


def entries_of(failure: Failure) -> Iterator[Entry]:
    """One entry for each onset of a failure that is trouble, and otherwise one for all of it."""
    if len(legs := failure.legs) == 1:
        yield Entry(failure, legs[0], (legs[0].job,))
        return
    if not failure.lead.is_trouble:
        yield Entry(failure, failure.lead, failure.jobs)
        return
    onsets: dict[Hashable, list[Leg]] = defaultdict(list)
    troubles = sorted((leg for leg in failure.legs if leg.is_trouble), key=lambda leg: leg.is_echo)
    for leg in troubles:
        oldest = next(other for other in troubles if _standing(other) == _standing(leg))
        onsets[_standing(leg), (oldest if leg.is_echo else leg).recency].append(leg)
    for together in onsets.values():
        lead = max(together, key=lambda leg: (not leg.is_echo, leg.ran, bool(leg.suspects)))
        yield Entry(failure, lead, tuple(leg.job for leg in together))


def _standing(leg: Leg) -> Hashable:
    return leg.error, leg.quarantine, leg.tracking


def alike(entries: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    by_key = defaultdict(list)
    for entry in entries:
        by_key[key(entry)].append(entry)
    return list(by_key.values())


def by_onset(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The entries by the run in which they began, the freshest first."""
    onsets = alike(entries, lambda entry: entry.lead.recency)
    return sorted(onsets, key=lambda onset: max(e.lead.prominence for e in onset), reverse=True)


def same_past(entry: Entry) -> Hashable:
    """Equal for entries with the same last good run, package and likeliest commit."""
    lead = entry.lead
    likeliest = (lead.suspects[0].sha, lead.suspects[0].is_culprit) if lead.suspects else None
    good = lead.last_good.place if lead.last_good else None
    return good, lead.is_new_test, lead.error_changed, lead.package, likeliest


def same_story(entry: Entry) -> Hashable:
    return entry.story
