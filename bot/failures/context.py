"""The template variables for a watch's failures: what is new, and the rest by when it began."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from itertools import chain, islice, zip_longest

from markupsafe import Markup

from bot.changes.context import origin_data
from bot.changes.records import Range
from bot.failures.entries import Entry, alike, by_onset, entries_of, same_past, same_story
from bot.failures.evidence import Evidence
from bot.failures.news import Part
from bot.failures.records import WHOLE_RUN, Leg, Quarantine, Tracking, listed
from bot.health.context import run_ref_data
from bot.render.markdown import shortened
from bot.render.templates import Data

Entries = Sequence[Entry]

_FOLDS = ("quarantined", "flaky", "fixed", "allowed")
MOST_LEADING = 10  # failures that an issue or a comment leads with; more are folded
MOST_FOLDED = 100  # failures in each fold
MOST_ONSETS = 10  # in the fold of known failures
MOST_GUESSES = 3  # different lists of suspects, for the failures that began in one run
MANY_ALIKE = 3  # from this many tests with one error on, the error is told once


class FailureData:
    """Makes the variables.

    A `share` below 1 shortens every list, for a text that would otherwise be too long.
    """

    def __init__(self, evidence: Evidence, repo_url: str, share: float = 1) -> None:
        self._evidence, self._repo_url = evidence, repo_url
        self._ranges = {(one.good, one.bad): one for one in evidence.ranges}
        self._leading, self._folded, self._onsets = (
            max(1, round(most * share)) for most in (MOST_LEADING, MOST_FOLDED, MOST_ONSETS)
        )

    def of_the_issue(self, now: datetime) -> Data:
        """The variable `failures`."""
        by_kind: dict[str, list[Entry]] = defaultdict(list)
        for failure in listed(self._evidence.failures, now):
            for entry in entries_of(failure):
                by_kind[entry.kind].append(entry)
        by_kind["flaky"].sort(key=lambda entry: (entry.lead.is_decided, -entry.failure.rate))
        flaking = [entry for entry in by_kind["flaky"] if entry.lead.is_flaking]
        first, *earlier = by_onset(by_kind["open"]) or [[]]
        known = [entry for onset in earlier for entry in onset]
        each = max(1, self._folded // min(len(earlier) or 1, self._onsets))
        named = _named(first, self._leading)
        decided = by_kind["quarantined"] or any(entry.lead.tracking for entry in first)
        return {
            "lead": self._onset(first, self._leading) if first else None,
            "rest_of_lead": _fold([entry for entry in first if entry not in named], self._folded),
            "plain": not (known or flaking or decided) and self._causes_tell_it_all(first),
            "known": {
                "count": len(known),
                **_decided(known),
                "oldest": _failure(min(known, key=_began)) if known else None,
                "onsets": [self._onset(onset, each) for onset in earlier[: self._onsets]],
            },
            "flaking": _fold(flaking, self._leading),
            **{kind: _fold(by_kind[kind], self._folded) for kind in _FOLDS},
        }

    def of_the_news(self, broken: Sequence[Part], flaky: Sequence[Part]) -> Data:
        """The variables `new_failures` and `new_flaky`, for a comment."""
        jobs, flakes = defaultdict(set), {failure.id: leg.job for failure, leg in flaky}
        for failure, leg in broken:
            jobs[failure.id].add(leg.job)
        failures = self._evidence.failures  # the parts themselves have not been through `public`
        entries = [
            entry
            for failure in failures
            if failure.id in jobs
            for entry in entries_of(failure)
            if not jobs[failure.id].isdisjoint(entry.jobs)
        ]
        flaking = [
            Entry(failure, leg, tuple(one.job for one in failure.legs if one.is_flaking))
            for failure in failures
            for leg in failure.legs
            if flakes.get(failure.id) == leg.job and leg.is_flaking
        ]
        entries = [*chain(*by_onset(entries))]
        return {
            "new_failures": self._onset(entries, self._leading) if entries else None,
            "new_flaky": _fold(flaking, self._leading) if flaking else None,
        }

    def _causes_tell_it_all(self, entries: Entries) -> bool:
        """Whether the failed jobs' causes are just these failures, with one list of suspects."""
        leads = [entry.lead for entry in entries]
        has_more = (one.symptom.test or one.symptom.tests_lost or one.was_flaky for one in leads)
        evidence = self._evidence
        if any(has_more) or evidence.later_findings or (leads and not evidence.findings):
            return False
        return not any(one.suspects for one in leads) or len(alike(entries, same_past)) == 1

    def _onset(self, entries: Entries, most: int) -> Data:
        """The failures that began in one run. Those with the same likeliest commit form a part."""
        named, lead = _named(entries, most), self._evidence.lead

        def prominence(part: Entries) -> tuple[bool, bool, int]:
            has_the_lead = any(entry.lead is lead for entry in part)
            return has_the_lead, bool(part[0].lead.suspects), len(part)

        shown = (part for part in alike(entries, same_past) if not named.isdisjoint(part))
        parts = sorted(shown, key=prominence, reverse=True)
        rest = [*chain(*parts[MOST_GUESSES:])]
        return {
            **_failure(entries[0]),
            "count": len(entries),
            "more": len(entries) - len(named),
            "oldest": _failure(min(entries, key=_began)),
            "parts": [
                {"failures": _lines(part, named), "origin": self._origin(part[0].lead)}
                for part in parts[:MOST_GUESSES]
            ]
            + [{"failures": _lines(rest, named), "origin": None}] * bool(rest),
        }

    def _origin(self, leg: Leg) -> Data | None:
        if not leg.last_good:
            return None
        found = self._ranges.get((leg.last_good, leg.first)) or Range(leg.last_good, leg.first)
        # The range marks each package that the error of any of its failures points to.
        own = leg.package.name if leg.package else None
        packages = tuple(replace(one, suspected=one.name == own) for one in found.packages)
        origin = origin_data(replace(found, packages=packages), leg.suspects, self._repo_url)
        flags: tuple[str, ...] = ("is_new_test", "error_changed", "job_was_red", "first_is_certain")
        flags += ("may_be_new_test",)
        return origin | {flag: getattr(leg, flag) for flag in flags}


def _named(entries: Entries, most: int) -> set[Entry]:
    """That many. Each error takes its turn, so that a common one hides no rare one."""
    stories = alike(entries, same_story)
    if any(story[0].is_withheld for story in stories):  # tests are only counted, in no more room
        return set(chain(*stories[:most]))
    return set(islice(filter(None, chain.from_iterable(zip_longest(*stories))), most))


def _fold(entries: Entries, most: int) -> Data:
    named = _named(entries, most)
    lines = _lines(entries, named)
    counts = {"count": len(entries), "more": len(entries) - len(named)}
    return counts | _decided(entries) | {"failures": lines}


def _decided(entries: Entries) -> Data:
    """How many of these are tracked and quarantined, for the heading of their fold."""
    tracked = [one.lead.tracking for one in entries if one.lead.tracking and one.lead.is_tracked]
    ends = [one.lead.quarantine.until for one in entries if one.lead.quarantine]
    return {
        "tracked": len(tracked),
        "tracked_in": sorted({one.number for one in tracked}),
        "quarantined": len(ends),
        "quarantined_until": sorted({end.date() for end in ends}),
    }


def decision_data(*notes: Quarantine | Tracking | None) -> Data:
    """The variables `quarantine` and `tracking`, of a failure or of a reply."""
    quarantine = next((asdict(one) for one in notes if isinstance(one, Quarantine)), None)
    tracking = (
        asdict(one) | {"url": Markup(one.url)} for one in notes if isinstance(one, Tracking)
    )
    return {"quarantine": quarantine, "tracking": next(tracking, None)}


def _lines(entries: Entries, named: set[Entry]) -> list[Data]:
    """A line for each failure that is named, or one for many tests that fail alike."""
    lines = []
    stories = {entry.story for entry in named}
    for story in alike((entry for entry in entries if entry.story in stories), same_story):
        shown = [entry for entry in story if entry in named]
        if shown and len(story) >= (2 if story[0].is_withheld else MANY_ALIKE):
            tests = [shortened(test) for entry in shown if (test := entry.lead.symptom.test)]
            ids = [entry.failure.id for entry in shown if entry.lead.symptom.test]
            lost = sum(entry.lead.symptom.tests_lost for entry in story)
            together = {"alike": len(story), "tests": tests, "test_ids": ids, "tests_lost": lost}
            lines.append(_failure(shown[0]) | together)
        else:
            lines += map(_failure, shown)
    return lines


def _failure(entry: Entry) -> Data:
    failure, lead, symptom, older = entry.failure, entry.lead, entry.lead.symptom, entry.older_legs
    replaced = [one.cause for one in lead.spells if lead.error_changed and not one.fixed_in]
    return {
        "id": failure.id,
        "test": shortened(symptom.test) if symptom.test else None,
        "cause": shortened(symptom.cause) or None,
        "kind": symptom.kind,
        "ending": symptom.ending.value,
        "jobs": [job for job in entry.jobs if job != WHOLE_RUN],
        "own_step": lead.own_step or None,
        "url": Markup(symptom.job_url),
        "status": lead.status,
        "first": run_ref_data(lead.first),
        "first_is_certain": lead.first_is_certain,
        "age": lead.latest.at - lead.first.at,
        "fixed_in": run_ref_data(lead.fixed_in),
        "may_be_removed": lead.may_be_removed,
        "returned": lead.returned,
        "was_flaky": lead.was_flaky,
        "erratic": lead.erratic,
        "may_be_breakages": failure.may_be_breakages,
        "allowed_by_guess": lead.allowed_by_guess,
        "earlier_cause": shortened(replaced[-1]) or None if replaced else None,
        "spread_from": [leg.job for leg in older],
        "tests_lost": symptom.tests_lost,
        "ran": lead.ran,
        "unread": lead.was_unread,
        **decision_data(lead.quarantine, lead.tracking),
        "failed_runs": failure.failed_runs,
        "of_runs": failure.of_runs,
    }


def _began(entry: Entry) -> int:
    return entry.lead.first.number
