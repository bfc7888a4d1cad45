"""A failure: one test in one job or, where a failed job names no test, that job with its cause."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal

from bot.changes.records import Suspect
from bot.core.privacy import Public
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.health.records import Ending

FailureStatus = Literal["new", "known", "flaky", "fixed"]
STATUSES: tuple[FailureStatus, ...] = ("new", "known", "flaky", "fixed")  # in the order shown

FIXED_LISTED_FOR = timedelta(days=7)
UNEXPLAINED = "cause:"  # the key of a failed job whose log has not told why
WHOLE_RUN = ""  # in place of a job's name, for a run that could not start


class Mark(StrEnum):
    """What one attempt of a run shows of one failure."""

    FAILED = "F"
    RETRIED = "R"  # it failed, and then passed inside the job
    PASSED = "P"
    NOT_RUN = "-"  # something kept it from running
    ABSENT = "_"  # its job, or the job's list of tests, does not have it
    UNREAD = "?"  # the bot has yet to read what would tell
    UNKNOWN = "!"  # what would tell cannot be read


@dataclass(frozen=True)
class Symptom:
    """How a failure showed itself the last time."""

    test: str | None = None
    cause: str = ""  # the test's own error, or the job's cause line
    kind: Public[str] = "unknown"
    ending: Ending = Ending.FAILED  # how its job ended; a test's is always this one
    transient: bool = False
    files: tuple[str, ...] = ()  # in its traceback
    step: Public[str] = ""  # the one that failed
    job_url: Public[str] = ""
    sessions: int = 0  # how often the job started a test runner


@dataclass(frozen=True)
class Failure:
    job: Public[str]
    key: str  # the test's name as `same_test` spells it, or "cause:" and a signature
    symptom: Symptom
    status: Public[FailureStatus]
    first: RunRef  # where its latest spell of failing began
    latest: RunRef  # where it last failed
    last_good: RunRef | None = None  # where it last passed before `first`
    fixed_in: RunRef | None = None  # where it first passed after `latest`
    marks: Public[str] = ""  # a Mark for each recent run, oldest first
    returned: bool = False  # it had been fixed before this spell
    is_new_test: bool = False  # `last_good` did not have the test, or skipped it
    ran: bool = True  # False if the deciding run hid it
    dated: bool = True  # False while runs that could move `first` have yet to be read
    first_is_certain: bool = True  # False if it may have begun in runs that cannot be read
    allowed: bool = False  # its job may fail, so it opens no issue
    suspects: Public[tuple[Suspect, ...]] = ()
    is_test: bool = False
    id: Public[str] = ""  # a digest of `key`

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "id", self.id or digest(self.key, self.job * (self.key == UNEXPLAINED))
        )
        object.__setattr__(self, "is_test", self.is_test or bool(self.symptom.test))

    @property
    def is_open(self) -> bool:
        return self.fixed_in is None

    @property
    def is_trouble(self) -> bool:
        """Whether it fails and matters: it is not fixed, flaky or allowed to fail."""
        return self.status in ("new", "known") and not self.allowed

    @property
    def rate(self) -> float:
        """The share of the recent runs in which it failed."""
        return self.failed_runs / max(self.of_runs, 1)

    @property
    def failed_runs(self) -> int:
        return self.marks.count(Mark.FAILED) + self.marks.count(Mark.RETRIED)

    @property
    def of_runs(self) -> int:
        """In how many of the recent runs it was seen to fail or to pass."""
        return self.failed_runs + self.marks.count(Mark.PASSED)


@dataclass(frozen=True)
class FailureGroup:
    """The legs that share a test or a cause, which are shown as one."""

    lead: Failure  # the one that speaks for them: the first by status, and then the oldest
    jobs: Public[tuple[str, ...]]

    def as_json(self, watch: str) -> dict[str, Any]:
        """An entry of `bot failures --json` and `/api/failures`."""
        lead = self.lead
        return {
            "watch": watch,
            "jobs": [job for job in self.jobs if job != WHOLE_RUN],
            "test": lead.symptom.test,
            "cause": lead.symptom.cause or None,
            "kind": lead.symptom.kind,
            "status": lead.status,
            "first_run": lead.first.number,
            "last_good_run": lead.last_good.number if lead.last_good else None,
            "failed_runs": lead.failed_runs,
            "of_runs": lead.of_runs,
            "ran": lead.ran,
            "allowed": lead.allowed,
            "suspects": [
                {"sha": one.sha, "subject": one.subject, "url": one.url, "why": one.why}
                for one in lead.suspects
            ],
        }


def listed(failures: Iterable[Failure], now: datetime) -> list[Failure]:
    """The failures that are still shown: all but those fixed over a week ago."""
    return [
        one
        for one in failures
        if one.status != "fixed" or (one.fixed_in and now - one.fixed_in.at <= FIXED_LISTED_FOR)
    ]


def grouped(failures: Iterable[Failure]) -> list[FailureGroup]:
    """One group for each test or cause, by status, and the most recent first within a status."""
    by_key = defaultdict(list)
    for one in failures:
        by_key[one.id].append(one)
    groups = []
    for legs in by_key.values():
        lead = min(legs, key=lambda leg: (STATUSES.index(leg.status), leg.allowed, leg.first.place))
        alike = (leg.job for leg in legs if leg.status != "fixed" or lead.status == "fixed")
        groups.append(FailureGroup(lead, tuple(alike)))
    return sorted(groups, key=lambda g: (STATUSES.index(g.lead.status), -g.lead.first.number))


@dataclass(frozen=True)
class Told:
    """Which failures an issue has told of."""

    through: tuple[int, int] = (0, 0)  # the number and attempt of the last run told in full
    digests: str = ""  # of the failures that were open or flaky then
    complete: bool = False  # `digests` has them all
    rules: str = ""  # the fingerprint of the rules that gave their causes
