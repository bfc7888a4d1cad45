"""The template variables for a watch's failures: what is new, and the rest by when it began."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import chain, islice, zip_longest

from markupsafe import Markup

from bot.changes.context import leading_changes, origin_data
from bot.changes.records import Range
from bot.core.runs import FAILED, Run
from bot.failures.evidence import Evidence, Finding
from bot.failures.records import WHOLE_RUN, Failure, FailureGroup, grouped, listed
from bot.health.context import job_data, run_ref_data
from bot.health.jobs import is_fault
from bot.health.records import Ending, State, Verdict
from bot.health.runs_to_read import shown_runs
from bot.render.markdown import shortened
from bot.render.templates import Data

Groups = Sequence[FailureGroup]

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
        by_kind: dict[str, list[FailureGroup]] = defaultdict(list)
        for group in grouped(listed(self._evidence.failures, now)):
            lead = group.lead
            is_allowed = lead.status in ("new", "known") and lead.allowed
            by_kind["open" if lead.is_trouble else "allowed" if is_allowed else lead.status] += [
                group
            ]
        by_kind["flaky"].sort(key=lambda group: -group.lead.rate)
        first, *earlier = _by_onset(by_kind["open"]) or [[]]
        known = [group for onset in earlier for group in onset]
        each = max(1, self._folded // min(len(earlier) or 1, self._onsets))
        named = self._named(first, self._leading)
        return {
            "lead": self._onset(first, self._leading) if first else None,
            "rest_of_lead": self._fold([group for group in first if id(group) not in named]),
            "plain": not known and self._causes_tell_it_all(first, by_kind["flaky"]),
            "known": {
                "count": len(known),
                "oldest": self._failure(min(known, key=_began)) if known else None,
                "onsets": [self._onset(onset, each) for onset in earlier[: self._onsets]],
            },
            **{kind: self._fold(by_kind[kind]) for kind in ("flaky", "fixed", "allowed")},
        }

    def of_the_news(self, news: Sequence[Failure]) -> Data | None:
        """The variable `new_failures`, for a comment."""
        groups = grouped(news)
        return self._onset(groups, self._leading) if groups else None

    def _named(self, groups: Groups, most: int) -> set[int]:
        """The ids of that many. Each error takes its turn, so a common one hides no rare one."""
        stories = _alike(groups, _story)
        if any(map(_is_withheld, groups)):  # tests are only counted then, which takes no room
            return set(map(id, chain(*stories[:most])))
        return set(map(id, islice(filter(None, chain(*zip_longest(*stories))), most)))

    def _causes_tell_it_all(self, groups: Groups, flaky: Groups) -> bool:
        """Whether the failed jobs' causes are just these failures, with one list of suspects."""
        names_tests = any(group.lead.symptom.test for group in groups)
        flaked = any(group.lead.is_open and group.lead.ran for group in flaky)
        guesses = {_past(group) for group in groups if group.lead.suspects}
        return not (names_tests or flaked) and (not guesses or len(_alike(groups, _past)) == 1)

    def _onset(self, groups: Groups, most: int) -> Data:
        """The failures that began in one run. Those with the same likeliest commit form a part."""
        named = self._named(groups, most)
        shown = (part for part in _alike(groups, _past) if any(id(one) in named for one in part))
        parts = sorted(shown, key=lambda part: (not part[0].lead.suspects, -len(part)))
        rest = [*chain(*parts[MOST_GUESSES:])]
        return {
            **self._failure(groups[0]),
            "count": len(groups),
            "more": len(groups) - len(named),
            "oldest": self._failure(min(groups, key=_began)),
            "parts": [
                {"failures": self._entries(part, named), "origin": self._origin(part[0].lead)}
                for part in parts[:MOST_GUESSES]
            ]
            + [{"failures": self._entries(rest, named), "origin": None}] * bool(rest),
        }

    def _fold(self, groups: Groups) -> Data:
        named = self._named(groups, self._folded)
        return {
            "count": len(groups),
            "failures": self._entries(groups, named),
            "more": len(groups) - len(named),
        }

    def _entries(self, groups: Groups, named: set[int]) -> list[Data]:
        """An entry for each failure that is named, or one for many tests that fail alike."""
        entries = []
        for alike in _alike(groups, _story):
            shown = [self._failure(group) for group in alike if id(group) in named]
            if shown and len(alike) >= (2 if _is_withheld(alike[0]) else MANY_ALIKE):
                tests = [one["test"] for one in shown if one["test"]]
                shown = [shown[0] | {"alike": len(alike), "tests": tests}]
            entries += shown
        return entries

    def _failure(self, group: FailureGroup) -> Data:
        lead, symptom = group.lead, group.lead.symptom
        return {
            "test": shortened(symptom.test) if symptom.test else None,
            "cause": shortened(symptom.cause) or None,
            "kind": symptom.kind,
            "ending": symptom.ending.value,
            "jobs": [job for job in group.jobs if job != WHOLE_RUN],
            "url": Markup(symptom.job_url),
            "status": lead.status,
            "first": run_ref_data(lead.first),
            "first_is_certain": lead.first_is_certain,
            "fixed_in": run_ref_data(lead.fixed_in),
            "returned": lead.returned,
            "ran": lead.ran,
            "failed_runs": lead.failed_runs,
            "of_runs": lead.of_runs,
        }

    def _origin(self, failure: Failure) -> Data | None:
        if not failure.last_good:
            return None
        found = self._ranges.get((failure.last_good, failure.first))
        origin = origin_data(
            found or Range(failure.last_good, failure.first), failure.suspects, self._repo_url
        )
        return origin | {"is_new_test": failure.is_new_test}


def _is_withheld(group: FailureGroup) -> bool:
    return group.lead.is_test and not group.lead.symptom.test


def _began(group: FailureGroup) -> int:
    return group.lead.first.number


def _past(group: FailureGroup) -> Hashable:
    """Equal for failures with the same last good run and likeliest commit."""
    lead = group.lead
    return lead.last_good, lead.is_new_test, tuple(one.sha for one in lead.suspects[:1])


def _story(group: FailureGroup) -> Hashable:
    """Equal for tests of which an issue would say the same."""
    lead = group.lead
    if not lead.is_test:
        return id(group)
    rate = (lead.failed_runs, lead.of_runs) if lead.status == "flaky" else lead.first.number
    return lead.symptom.cause, group.jobs, lead.ran, lead.returned, lead.fixed_in, rate


def _alike(
    groups: Iterable[FailureGroup], key: Callable[[FailureGroup], Hashable]
) -> list[list[FailureGroup]]:
    by_key = defaultdict(list)
    for group in groups:
        by_key[key(group)].append(group)
    return list(by_key.values())


def _by_onset(groups: Groups) -> list[list[FailureGroup]]:
    """The groups by the run in which they began, the latest first."""

    def onset(group: FailureGroup) -> tuple[bool, int]:
        return group.lead.status == "new", _began(group)

    return _alike(sorted(groups, key=onset, reverse=True), onset)


def failed_run_data(verdict: Verdict, evidence: Evidence) -> Data:
    """The variables for the deciding run's failed jobs and their causes."""
    failing = verdict.state is State.FAILING
    endings = verdict.deciding.endings if failing and verdict.deciding else ()
    runs = shown_runs(verdict)
    return {
        "jobs": [
            job_data(ended.job) | {"history": [_result(run, ended.job.name) for run in runs]}
            for ended in endings
            if is_fault(ended)
        ],
        "failed_fast": sum(ended.ending is Ending.FAIL_FAST for ended in endings),
        "findings": [_finding(finding) for finding in evidence.findings],
        "pattern": asdict(evidence.pattern),
        **leading_changes(evidence.leading_range if failing else None),
    }


def _result(run: Run, name: str) -> str:
    conclusions = {job.conclusion for job in run.jobs or () if job.name == name}
    if not conclusions.isdisjoint(FAILED):
        return "failed"
    return next((c for c in ("cancelled", "success") if c in conclusions), "absent")


def _finding(finding: Finding) -> Data:
    diagnosis = finding.diagnosis
    return {
        "jobs": [job_data(job) for job in finding.jobs],
        "ending": finding.ending.value,
        "guessed": finding.guessed,
        "kind": diagnosis.kind,
        "transient": diagnosis.transient,
        "unread": finding.unread,
        "cause": diagnosis.cause.text or None if diagnosis.cause else None,
        "context": diagnosis.context,
        "blocked_host": finding.blocked_host,
        "excerpt": diagnosis.excerpt,
        "failed_tests": diagnosis.failed_tests,
    }
