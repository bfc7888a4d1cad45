"""What the bot keeps of a job's log and of a run's test reports."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.logs.checksums import WIDTH, checksums, holds
from bot.logs.records import LogReport
from bot.logs.tests.names import groups_of, steady_form, without_hook
from bot.logs.tests.records import TestResults, same_test

PATIENT_TRIES = 2  # after this many failed downloads, nothing waits for the next


@dataclass(frozen=True)
class KeptTests:
    """A job's test results. The many tests that did not fail are kept as checksums."""

    results: TestResults  # without the names of those tests
    passed: str = ""
    skipped: str = ""
    forms: str | None = None  # the steady forms of the passed tests whose names may vary
    groups: str = ""  # the files and classes in which tests ran
    whole_files: str = ""

    @classmethod
    def of(cls, results: TestResults) -> "KeptTests":
        bare = replace(results, passed=frozenset(), skipped=frozenset(), whole_files=frozenset())
        passed = [same_test(name) for name in results.passed]
        forms = (form for key in passed if (form := steady_form(key)) != key)
        skipped = map(same_test, results.skipped)
        failed = (test.name for test in results.failed if passed)
        groups = groups_of((*results.passed, *failed))
        return cls(bare, *map(checksums, (passed, skipped, forms, groups, results.whole_files)))

    def names_as_passed(self, key: str, *, varies: bool = False) -> bool:
        """Whether the test passed. If its name `varies`, any name of the same form will do."""
        return holds(self.passed, key) or (varies and holds(self.forms or "", steady_form(key)))

    def names_as_skipped(self, key: str) -> bool:
        return holds(self.skipped, key)

    def ran_all_beside(self, test: str) -> bool:
        """Whether every test of its file ran."""
        return holds(self.whole_files, test.partition("::")[0])

    def may_leave_out(self, key: str) -> bool:
        """Whether it is a file, class or hook whose tests ran. Only a failure names those."""
        group = without_hook(key)  # nothing is left of a hook around the whole session
        return holds(self.groups, group) or not group or key.startswith("unittest.loader.")

    @property
    def names_every_pass(self) -> bool:
        return bool(self.passed) and len(self.passed) // WIDTH >= self.results.passed_count


@dataclass(frozen=True)
class Download:
    """How far the bot has got with fetching something."""

    failed_tries: int = 0
    again_at: datetime | None = None  # None once the result is final
    blocked_host: str = ""  # the storage host, if the network does not let the bot reach it

    def is_due(self, now: datetime) -> bool:
        return self.again_at is not None and self.again_at <= now

    @property
    def awaited(self) -> bool:
        """Whether it is worth waiting for the next try."""
        return self.again_at is not None and self.failed_tries < PATIENT_TRIES


@dataclass(frozen=True)
class JobReport:
    """What one job's log says."""

    log: LogReport = field(default_factory=LogReport)
    tests: KeptTests | None = None
    rules: str = ""  # the fingerprint of the rules that made the diagnosis
    last_read: bool = False  # the log is gone, so newer rules cannot be applied to it
    download: Download = field(default_factory=Download)
    uploads: tuple[int, ...] = ()  # the ids of the artifacts that the log says it uploaded
    retries: bool = False  # its test runner tried a test again


@dataclass(frozen=True)
class RunReports:
    """The JUnit reports among the artifacts of one attempt of a run."""

    by_job: dict[int, KeptTests] = field(default_factory=dict)  # by the job's id
    problems: tuple[str, ...] = ()  # a sentence for each report that could not be used
    download: Download = field(default_factory=Download)
    expired: bool = False  # some were gone before they could be read
    listed_at: datetime | None = None
    basis: tuple[int, ...] = ()  # the ids of the artifacts and the ended jobs at that time
    lacking: tuple[int, ...] = ()  # the jobs whose reports are likely to be listed soon
    version: int = 0  # of the reader that made it

    def awaits(self, job: int) -> bool:
        """Whether it is worth waiting for that job's report."""
        return self.download.awaited or job in self.lacking
