"""The template variables for a watch's failures: what is new, and the rest by when it began."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import Any

from markupsafe import Markup

from bot.model.evidence import Evidence, Range
from bot.model.failures import WHOLE_RUN, Failure, FailureGroup, Sighting, grouped, listed
from bot.model.suspects import Suspect
from bot.render.markdown import quiet_link

Data = dict[str, Any]
Groups = Sequence[FailureGroup]

MOST_LEADING = 10  # failures that an issue or a comment leads with; more are folded
MOST_FOLDED = 100  # failures in each fold
MOST_ONSETS = 10  # in the fold of known failures
MOST_GUESSES = 3  # different lists of suspects, for the failures that began in one run
MANY_ALIKE = 3  # from this many tests with one error on, the error is told once
LONGEST_TEXT = 200  # of a test's name or error


class FailureData:
    """Makes the variables. Without `quoting`, they hold nothing that comes from a log.

    A `share` below 1 shortens every list, for a text that would otherwise be too long.
    """

    def __init__(
        self, evidence: Evidence, repo_url: str, *, quoting: bool, share: float = 1
    ) -> None:
        self._evidence, self._repo_url, self._quoting = evidence, repo_url, quoting
        self._ranges = {(one.good, one.bad): one for one in evidence.ranges}
        self._leading, self._folded, self._onsets = (
            max(1, round(most * share)) for most in (MOST_LEADING, MOST_FOLDED, MOST_ONSETS)
        )

    def of_the_issue(self, now: datetime) -> Data:
        """The variable `failures`."""
        by_kind: dict[str, list[FailureGroup]] = defaultdict(list)
        for group in self._grouped(listed(self._evidence.failures, now)):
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
        groups = self._grouped(news)
        return self._onset(groups, self._leading) if groups else None

    def origin(self, found: Range, suspects: Sequence[Suspect]) -> Data:
        """What lies between a last good run and a first bad one."""
        commits = found.comparison
        known = commits and commits.status != "unknown"
        moved = (*found.packages, *found.platform) if self._quoting else ()
        return {
            "last_good": sighting_data(found.good),
            "commits": commits.total if commits and known else None,
            "url": Markup(commits.url if commits else ""),
            "rewritten": bool(commits and not commits.tip_contains_base),
            "files_read": found.files_read,
            "suspects": [self._suspect(one) for one in suspects],
            "packages": [asdict(one) for one in moved if one.suspected],
            "moved": [asdict(one) for one in moved if not one.suspected],
        }

    def _grouped(self, failures: Iterable[Failure]) -> list[FailureGroup]:
        if not self._quoting:
            failures = (replace(one, symptom=replace(one.symptom, cause="")) for one in failures)
        return grouped(failures)

    def _named(self, groups: Groups, most: int) -> set[int]:
        """The ids of that many. Each error takes its turn, so a common one hides no rare one."""
        stories = _alike(groups, _story)
        if not self._quoting:  # tests are only counted then, which takes no room
            return set(map(id, chain(*stories[:most])))
        return set(map(id, islice(filter(None, chain(*zip_longest(*stories))), most)))

    def _causes_tell_it_all(self, groups: Groups, flaky: Groups) -> bool:
        """Whether the failed jobs' causes are just these failures, with one list of suspects."""
        names_tests = self._quoting and any(group.lead.symptom.test for group in groups)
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
            if shown and len(alike) >= (MANY_ALIKE if self._quoting else 2):
                tests = [one["test"] for one in shown if one["test"]]
                shown = [shown[0] | {"alike": len(alike), "tests": tests}]
            entries += shown
        return entries

    def _failure(self, group: FailureGroup) -> Data:
        lead, symptom = group.lead, group.lead.symptom
        return {
            "test": _cut(symptom.test) if self._quoting and symptom.test else None,
            "cause": _cut(symptom.cause) or None,
            "kind": symptom.kind,
            "ending": symptom.ending.value,
            "jobs": [job for job in group.jobs if job != WHOLE_RUN],
            "url": Markup(symptom.job_url),
            "status": lead.status,
            "first": sighting_data(lead.first),
            "first_is_certain": lead.first_is_certain,
            "fixed_in": sighting_data(lead.fixed_in),
            "returned": lead.returned,
            "ran": lead.ran,
            "failed_runs": lead.failed_runs,
            "of_runs": lead.of_runs,
        }

    def _origin(self, failure: Failure) -> Data | None:
        if not failure.last_good:
            return None
        found = self._ranges.get((failure.last_good, failure.first))
        origin = self.origin(found or Range(failure.last_good, failure.first), failure.suspects)
        return origin | {"is_new_test": failure.is_new_test}

    def _suspect(self, suspect: Suspect) -> Data:
        pull = f"{self._repo_url}/pull/{suspect.pull_request}"
        return asdict(suspect) | {
            "subject": _cut(suspect.subject.removesuffix(f" (#{suspect.pull_request})")),
            "url": Markup(suspect.url),
            "pull_request_url": Markup(quiet_link(pull) if suspect.pull_request else ""),
            "link": suspect.link.value,
            "words": suspect.words if self._quoting else (),
            "why": suspect.why if self._quoting else "",
        }


def sighting_data(at: Sighting | None) -> Data | None:
    if not at:
        return None
    return {"number": at.number, "url": Markup(at.url), "sha": at.sha, "at": at.at}


def _cut(text: str) -> str:
    return f"{text[:LONGEST_TEXT]}…" if len(text) > LONGEST_TEXT else text


def _began(group: FailureGroup) -> int:
    return group.lead.first.number


def _past(group: FailureGroup) -> Hashable:
    """Equal for failures with the same last good run and likeliest commit."""
    lead = group.lead
    return lead.last_good, lead.is_new_test, tuple(one.sha for one in lead.suspects[:1])


def _story(group: FailureGroup) -> Hashable:
    """Equal for tests of which an issue would say the same."""
    lead = group.lead
    if not lead.symptom.test:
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
