"""What the bot keeps of a job's log and of a run's test reports."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.logs.records import LogReport
from bot.logs.tests.records import TestResults, same_test

PATIENT_TRIES = 2  # after this many failed downloads, nothing waits for the next


@dataclass(frozen=True)
class KeptTests:
    """A job's test results. The many tests that did not fail are kept as checksums."""

    results: TestResults  # without the names of those tests
    passed: str = ""
    skipped: str = ""

    @classmethod
    def of(cls, results: TestResults) -> "KeptTests":
        bare = replace(results, passed=frozenset(), skipped=frozenset())
        return cls(bare, _checksums(results.passed), _checksums(results.skipped))

    def names_as_passed(self, key: str) -> bool:
        return _holds(self.passed, key)

    def names_as_skipped(self, key: str) -> bool:
        return _holds(self.skipped, key)

    @property
    def names_every_pass(self) -> bool:
        return bool(self.passed) and len(self.passed) // _WIDTH >= self.results.passed_count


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


@dataclass(frozen=True)
class RunReports:
    """The JUnit reports among the artifacts of one attempt of a run."""

    by_job: dict[int, KeptTests] = field(default_factory=dict)  # by the job's id
    problems: tuple[str, ...] = ()  # a sentence for each report that could not be used
    download: Download = field(default_factory=Download)
    expired: bool = False  # some were gone before they could be read


_WIDTH = 8  # hexadecimal digits in a checksum


def _checksum(key: str) -> str:
    return f"{zlib.crc32(key.encode(errors='replace')):08x}"


def _checksums(names: Iterable[str]) -> str:
    return "".join(sorted(_checksum(same_test(name)) for name in names))


def _holds(checksums: str, key: str) -> bool:
    wanted, starts = _checksum(key), range(0, len(checksums), _WIDTH)
    place = bisect_left(starts, wanted, key=lambda start: checksums[start : start + _WIDTH])
    return checksums.startswith(wanted, place * _WIDTH)
