"""A failure: a test or, where a failed job names no test, that job's cause.

It has one leg for each job in which it fails. A leg's history is made of spells, each a stretch
of failing with one error.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from bot.changes.records import Change, Suspect
from bot.core.privacy import Public, wholly_public
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.health.records import Ending

FailureStatus = Literal["new", "known", "flaky", "fixed"]
STATUSES: tuple[FailureStatus, ...] = ("new", "known", "flaky", "fixed")  # in the order shown
FIXED_LISTED_FOR = timedelta(days=7)
REPORTS_LISTED_WITHIN = timedelta(hours=2)  # of a run's end; GitHub may list an artifact late
UNEXPLAINED = "cause:"  # the key of a failed job whose log has not told why
WHOLE_RUN = ""  # in place of a job's name, for a run that could not start


def key_in_step(key: str, step: str) -> str:
    """The key of a cause in this step, where another step of its job has that cause too."""
    return f"{key}+{digest(step)[:6]}"


def without_step(key: str) -> str:
    return key.partition("+")[0] if key.startswith(UNEXPLAINED) else key


class Mark(StrEnum):
    """What one attempt of a run shows of one leg."""

    FAILED = "F"
    RETRIED = "R"  # it failed, and then passed in the same run
    PASSED = "P"
    NOT_RUN = "-"  # something kept it from running
    ABSENT = "_"  # the run lacks its job, or the job's list of tests lacks it
    UNREAD = "?"  # the bot has yet to read what would tell
    UNKNOWN = "!"  # what would tell cannot be read


FAILING = frozenset({Mark.FAILED, Mark.RETRIED})
PASSING = frozenset({Mark.PASSED, Mark.RETRIED})


@dataclass(frozen=True, slots=True)
class Symptom:
    """How a leg showed itself the last time."""

    test: str | None = None
    cause: str = ""  # the test's own error, or the job's cause line
    kind: Public[str] = "unknown"
    ending: Ending = Ending.FAILED  # how its job ended; a test's is always this one
    transient: bool = False
    files: tuple[str, ...] = ()  # in its traceback
    step: Public[str] = ""  # the one that failed
    job_url: Public[str] = ""
    sessions: int = 0  # how often the job started a test runner
    counts: Public[tuple[int, int] | None] = None  # of the job's passed and its skipped tests
    tests_lost: int = 0  # how many tests it took with it, by failing the machine or the GPU
    statements: tuple[str, ...] = ()  # at which a test failed, as code or as a line's number
    hosts: tuple[str, ...] = ()  # the words of `cause` that name its job's machine
    within: str = ""  # as in FailedTest
    is_guessed: bool = False  # as in FailedTest
    in_report: bool = False  # a JUnit report named it
    whole_file: bool = False  # no test of its file was skipped
    is_clear: bool = False  # as in Diagnosis
    shows_no_test: bool = False  # it is a cause, and its log has no sign that a test began


@dataclass(frozen=True, slots=True)
class Spell:
    """A past stretch in which a leg failed with one error."""

    cause: str
    first: RunRef
    latest: RunRef
    fixed_in: RunRef | None = None  # None if another error took its place
    hosts: tuple[str, ...] = ()  # as in Symptom


@wholly_public
@dataclass(frozen=True, slots=True)
class Quarantine:
    """A person has set a leg aside for a time."""

    until: datetime
    by: str


@wholly_public
@dataclass(frozen=True, slots=True)
class Tracking:
    """A person has linked a leg to the issue that tracks it."""

    number: int
    url: str
    by: str
    is_closed: bool = False


class _Counted:
    """Counts the marks of the recent runs."""

    __slots__ = ()
    marks: str

    @property
    def failed_runs(self) -> int:
        return self.marks.count(Mark.FAILED) + self.marks.count(Mark.RETRIED)

    @property
    def of_runs(self) -> int:
        """In how many of the recent runs it was seen to fail or to pass."""
        return self.failed_runs + self.marks.count(Mark.PASSED)

    @property
    def rate(self) -> float:
        return self.failed_runs / max(self.of_runs, 1)


@dataclass(frozen=True, slots=True)
class Leg(_Counted):
    """A failure in one job. The runs that it names are those of its latest spell."""

    job: Public[str]
    key: str  # the test's name as `same_test` spells it, or "cause:" and a signature
    symptom: Symptom
    status: Public[FailureStatus]
    first: RunRef
    latest: RunRef  # where it last failed
    last_good: RunRef | None = None  # the last run before `first` that did not have this error
    fixed_in: RunRef | None = None  # where it first passed after `latest`
    marks: Public[str] = ""  # a Mark for each recent run, oldest first
    error: Public[str] = ""  # a digest of the error's signature
    # The number and attempt of the run that made it a breakage, or showed it to be flaky, if that
    # was not `first`.
    noticed: Public[tuple[int, int] | None] = None
    began_in: Public[str | None] = None  # the job of `first`, if the leg has moved since
    spells: Public[tuple[Spell, ...]] = ()  # the last few before this one, oldest first
    error_changed: bool = False  # in `last_good` it failed as well, with another error
    job_was_red: bool = False  # it is a job's cause, and in `last_good` the job failed otherwise
    returned: bool = False  # it had this error before, and was fixed
    passed_late: bool = False  # `last_good` is a re-run that passed after `first` had failed
    was_flaky: bool = False  # and then failed too often in a row for that
    erratic: bool = False  # it is flaky in that its errors differ each time
    moves_with_commits: bool = False  # it is flaky, yet never failed and passed on one commit
    name_varies: bool = False  # its test may have another name in each run
    own_step: Public[str] = ""  # its step, if only that tells it from another failure
    is_echo: bool = False  # another leg had this error already, so that it is no news
    is_new_test: bool = False  # `last_good` did not have the test, or skipped it
    # Whether `last_good`, or `fixed_in`, may have lacked the test: it is unnamed, and no more pass.
    may_be_new_test: bool = False
    may_be_removed: bool = False
    ran: bool = True  # False if the deciding run hid it
    gave_way: bool = False  # it is a cause, and its step now fails for another
    job_missing: bool = False  # the deciding run did not have its job at all
    dated: bool = True  # False while runs that could move `first` have yet to be read
    first_is_certain: bool = True  # False if it may have begun in runs that cannot be read
    allowed: bool = False  # its job may fail, so it opens no issue
    allowed_by_guess: bool = False  # no file says so, but the job has failed in a green run
    suspects: Public[tuple[Suspect, ...]] = ()
    package: Change | None = None  # one that moved before `first`, and that the error points to
    quarantine: Quarantine | None = None
    tracking: Tracking | None = None

    @property
    def is_test(self) -> bool:
        """Whether it is a test's. That shows even where the test's name is withheld."""
        return self.symptom.sessions > 0 or bool(self.symptom.test)

    @property
    def is_open(self) -> bool:
        return self.fixed_in is None

    @property
    def is_mended(self) -> bool:
        """Whether it was broken and has passed since. It may be flaky all the same."""
        return self.status == "fixed" or (self.was_flaky and not self.is_open)

    @property
    def is_trouble(self) -> bool:
        """Whether it fails and matters: it is not fixed, flaky or allowed to fail."""
        return self.status in ("new", "known") and not self.allowed

    @property
    def calls_for_an_issue(self) -> bool:
        return self.is_trouble and not self.quarantine

    @property
    def is_tracked(self) -> bool:
        return bool(self.tracking and not self.tracking.is_closed)

    @property
    def is_decided(self) -> bool:
        """Whether somebody has looked at it, and has quarantined it or tracks it in an issue."""
        return bool(self.quarantine) or self.is_tracked

    @property
    def was_unread(self) -> bool:
        """Whether the log that would tell how it did in the latest run has not been read."""
        return self.marks.endswith((Mark.UNREAD, Mark.UNKNOWN))

    @property
    def is_flaking(self) -> bool:
        """Whether it is flaky, and failed the last time that it ran."""
        return self.status == "flaky" and self.is_open and self.ran and not self.allowed

    @property
    def failing_since(self) -> RunRef:
        """The run since which people have seen it fail. A late pass does not move that."""
        return self.spells[-1].first if self.passed_late else self.first

    @property
    def news_in(self) -> tuple[int, int]:
        """The number and attempt of the run since which it has been what it is."""
        return self.noticed or self.first.place

    @property
    def recency(self) -> tuple[bool, bool, int]:
        """A key that puts legs in order of how fresh they are as news."""
        return not self.is_decided, self.status == "new", self.first.number

    @property
    def prominence(self) -> tuple[int, ...]:
        """The same, but a cause that may have been mended comes after those that still show."""
        return not self.is_decided, not self.gave_way, *self.recency


@dataclass(frozen=True, slots=True)
class Failure(_Counted):
    """A test or a cause, with its legs. Its marks and counts take in all of them."""

    id: Public[str]  # short, fit for a URL, and unique across watches
    key: str  # what the id is made from: the key that it first had, less the parts that vary
    legs: Public[tuple[Leg, ...]]  # the first one leads
    marks: Public[str] = ""

    @property
    def lead(self) -> Leg:
        """The leg that speaks for the failure: the one in which its newest error began."""
        return self.legs[0]

    @property
    def status(self) -> FailureStatus:
        return self.lead.status

    @property
    def jobs(self) -> tuple[str, ...]:
        """The jobs in which it is not fixed, or all if it is fixed everywhere."""
        legs = [leg for leg in self.legs if leg.status != "fixed"] or self.legs
        return tuple(dict.fromkeys(leg.job for leg in legs))

    @property
    def may_be_breakages(self) -> bool:
        """Whether it counts as flaky, though commits could have brought and mended it each time."""
        flaky = [leg for leg in self.legs if leg.status == "flaky"]
        return self.status == "flaky" and all(leg.moves_with_commits for leg in flaky)

    @property
    def quarantine(self) -> Quarantine | None:
        """The quarantine that ends first, if one holds for each leg that is not fixed."""
        found = [leg.quarantine for leg in self.legs if leg.status != "fixed"]
        return min(filter(None, found), key=lambda one: one.until) if found and all(found) else None


@dataclass(frozen=True)
class Told:
    """Which failures an issue has told of. It is part of the issue's marker."""

    through: tuple[int, int] = (0, 0)  # the number and attempt of the last run told in full
    digests: str = ""  # of the legs that were trouble then
    complete: bool = False  # `digests` has them all
    rules: str = ""  # the fingerprint of the rules that gave their causes
    seen: tuple[int, int] | None = None  # the newest run then, even a live one; 0.3 has none
    excused: str = ""  # digests of the legs that were failing, and were taken for flaky
    flaky: str = ""  # digests of the failures that were told as flaky, the latest last
    reopened_by_a_flake: bool = False  # and nothing else has gone wrong since
    inherited: int = 0  # the number of the last run that 0.3 had told of

    @property
    def upgraded_after(self) -> int:
        """The same number, also while the marker is still the one that 0.3 wrote."""
        return self.inherited if self.seen else self.through[0]


def listed(failures: Iterable[Failure], now: datetime) -> list[Failure]:
    """The failures that are still shown: all but those fixed over a week ago."""
    return [
        one
        for one in failures
        if one.status != "fixed"
        or (one.lead.fixed_in and now - one.lead.fixed_in.at <= FIXED_LISTED_FOR)
    ]
