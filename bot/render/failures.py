"""The template variables for a watch's failures: what is new, and the rest by when it began."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from markupsafe import Markup

from bot.model.evidence import Evidence, Range
from bot.model.failures import WHOLE_RUN, Failure, FailureGroup, Sighting, grouped, listed
from bot.model.suspects import Suspect
from bot.render.markdown import quiet_link

Data = dict[str, Any]

MOST_LEADING = 10  # failures that an issue or a comment leads with; more are folded
MOST_FOLDED = 50  # failures in each fold
MOST_ONSETS = 10  # in the fold of known failures
MOST_GUESSES = 3  # different lists of suspects, for the failures that began in one run
LONGEST_ERROR = 200


class FailureData:
    """Makes the variables. Without `quoting`, they hold nothing that comes from a log."""

    def __init__(self, evidence: Evidence, repo_url: str, *, quoting: bool) -> None:
        self._evidence, self._repo_url, self._quoting = evidence, repo_url, quoting
        self._ranges = {(one.good, one.bad): one for one in evidence.ranges}

    def of_the_issue(self, now: datetime) -> Data:
        """The variable `failures`."""
        by_kind = defaultdict(list)
        for group in grouped(listed(self._evidence.failures, now)):
            lead = group.lead
            is_trouble = lead.status in ("new", "known")
            by_kind[("allowed" if lead.allowed else "open") if is_trouble else lead.status].append(
                group
            )
        onsets = _by_onset(by_kind["open"])
        first, known = (onsets[0] if onsets else []), [g for one in onsets[1:] for g in one]
        plain = not known and not any(self._quoting and g.lead.symptom.test for g in first)
        return {
            "lead": self._onset(first, MOST_LEADING) if first else None,
            "rest_of_lead": self._fold(first[MOST_LEADING:]),
            "plain": plain,
            "known": {
                "count": len(known),
                "oldest": self._failure(min(known, key=_began)) if known else None,
                "onsets": self._within_the_limit(onsets[1:]),
            },
            **{kind: self._fold(by_kind[kind]) for kind in ("flaky", "fixed", "allowed")},
        }

    def of_the_news(self, news: Sequence[Failure]) -> Data | None:
        """The variable `new_failures`, for a comment."""
        groups = grouped(news)
        return self._onset(groups, MOST_LEADING) if groups else None

    def _within_the_limit(self, onsets: Sequence[list[FailureGroup]]) -> list[Data]:
        each = max(MOST_FOLDED // max(len(onsets), 1), MOST_FOLDED // MOST_ONSETS)
        return [self._onset(groups, each) for groups in onsets[:MOST_ONSETS]]

    def _onset(self, groups: Sequence[FailureGroup], most: int) -> Data:
        """The failures that began in one run. Those with the same suspects stand together."""
        parts = defaultdict(list)
        for group in groups[:most]:
            lead = group.lead
            parts[lead.last_good, tuple(one.sha for one in lead.suspects)].append(group)
        return {
            **self._failure(groups[0]),
            "count": len(groups),
            "more": len(groups[most:]),
            "parts": [
                {
                    "failures": [self._failure(group) for group in alike],
                    "origin": self._origin(alike[0].lead) if position < MOST_GUESSES else None,
                }
                for position, alike in enumerate(sorted(parts.values(), key=len, reverse=True))
            ],
        }

    def _fold(self, groups: Sequence[FailureGroup]) -> Data:
        shown = [self._failure(group) for group in groups[:MOST_FOLDED]]
        return {"count": len(groups), "failures": shown, "more": len(groups) - len(shown)}

    def _failure(self, group: FailureGroup) -> Data:
        lead, symptom = group.lead, group.lead.symptom
        cut = "…" if len(symptom.cause) > LONGEST_ERROR else ""
        return {
            "test": symptom.test if self._quoting else None,
            "cause": symptom.cause[:LONGEST_ERROR] + cut if self._quoting else None,
            "kind": symptom.kind,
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
        return self.origin(found or Range(failure.last_good, failure.first), failure.suspects)

    def origin(self, found: Range, suspects: Sequence[Suspect]) -> Data:
        """What lies between a last good run and a first bad one."""
        commits = found.comparison
        known = commits and commits.status != "unknown"
        suspected = (one for one in found.packages if one.suspected and self._quoting)
        return {
            "last_good": sighting_data(found.good),
            "commits": commits.total if commits and known else None,
            "url": Markup(commits.url if commits else ""),
            "rewritten": bool(commits and known and not commits.tip_contains_base),
            "files_read": found.files_read,
            "suspects": [self._suspect(one) for one in suspects],
            "packages": [asdict(one) for one in suspected],
        }

    def _suspect(self, suspect: Suspect) -> Data:
        pull = f"{self._repo_url}/pull/{suspect.pull_request}"
        return asdict(suspect) | {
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


def _began(group: FailureGroup) -> int:
    return group.lead.first.number


def _by_onset(groups: Sequence[FailureGroup]) -> list[list[FailureGroup]]:
    """The groups by the run in which they began, the latest first."""
    by_run = defaultdict(list)
    for group in groups:
        by_run[group.lead.status == "new", _began(group)].append(group)
    return [by_run[key] for key in sorted(by_run, reverse=True)]
