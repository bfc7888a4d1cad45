"""Lists the failures of several watches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.config.watch import Watch
from bot.database.connection import Database
from bot.failures.records import FIXED_LISTED_FOR, WHOLE_RUN, Failure, Leg
from bot.failures.store import FailureQuery, FailureSearch
from bot.health.own_history import with_own_history
from bot.health.status import Status
from bot.health.status_store import StatusStore

_OF_A_PACKAGE = ("name", "before", "after")
_OF_A_SUSPECT = ("sha", "subject", "url", "why", "strong")


@dataclass(frozen=True)
class WatchFailure:
    """One failure of one watch."""

    watch: str
    group: Failure  # report.md knows it by this name
    issue_url: str | None = None  # of the watch's open issue

    @property
    def lead(self) -> Leg:
        return self.group.lead

    def as_json(self) -> dict[str, Any]:
        """An entry of `bot failures --json` and `/api/failures`."""
        failure, lead = self.group, self.group.lead
        whole, package = _history(lead, failure), lead.package
        legs = [
            {"job": leg.job or None, **(_history(leg, leg) if failure.legs[1:] else whole)}
            for leg in failure.legs
        ]
        return {
            "id": failure.id,
            "watch": self.watch,
            "jobs": [job for job in failure.jobs if job != WHOLE_RUN],
            "test": lead.symptom.test,
            "kind": lead.symptom.kind,
            **whole,
            "first_at": lead.first.at.isoformat(),
            "url": lead.symptom.job_url or lead.latest.url,
            "issue_url": self.issue_url,
            "ran": lead.ran,
            "allowed": lead.allowed,
            "allowed_by_guess": lead.allowed_by_guess,
            "legs": legs,
            "package": {name: getattr(package, name) for name in _OF_A_PACKAGE}
            if package
            else None,
            "culprit": next((one.sha for one in lead.suspects if one.is_culprit), None),
            "suspects": [
                {name: getattr(one, name) for name in _OF_A_SUSPECT} for one in lead.suspects
            ],
        }


def _history(leg: Leg, counted: Leg | Failure) -> dict[str, Any]:
    quarantine = counted.quarantine
    return {
        "status": leg.status,
        "cause": leg.symptom.cause or None,
        "first_run": leg.first.number,
        "last_good_run": leg.last_good.number if leg.last_good else None,
        "failed_runs": counted.failed_runs,
        "of_runs": counted.of_runs,
        "tracked_in": leg.tracking.url if leg.tracking else None,
        "quarantined_until": quarantine.until.isoformat() if quarantine else None,
    }


def list_failures(
    database: Database,
    watches: Sequence[Watch],
    now: datetime,
    *,
    fixed_within: timedelta = FIXED_LISTED_FOR,
    quote_all: bool = False,
    statuses: Sequence[Status] = (),
) -> list[WatchFailure]:
    """The new, known, flaky and lately fixed failures, in that order; the latest or flakiest first.

    A watch whose issue may not quote logs names no test or error here either, unless `quote_all`.
    Giving the watches' `statuses` spares reading them again.
    """
    by_name = {watch.name: watch for watch in with_own_history(database, watches)}
    found = FailureSearch(database).find(FailureQuery(by_name, now, fixed_within=fixed_within))
    concerned = [by_name[name] for name in {watch for watch, _ in found}]
    statuses = statuses or StatusStore(database).statuses(concerned)
    issues = {status.name: status.issue_url for status in statuses}
    return [
        WatchFailure(watch, group if quote_all else by_name[watch].public(group), issues[watch])
        for watch, group in found
    ]
