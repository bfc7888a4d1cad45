"""Why the deciding run failed, and what is different from the last green one."""

from dataclasses import dataclass, field

from bot.model.diagnosis import Diagnosis
from bot.model.environment import Change
from bot.model.repos import Comparison
from bot.model.runs import Job
from bot.model.verdict import Ending


@dataclass(frozen=True)
class Finding:
    """One cause, and the jobs that share it."""

    jobs: tuple[Job, ...]
    ending: Ending
    guessed: bool = False
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: str = ""  # as in LogReport


@dataclass(frozen=True)
class Pattern:
    matrix: tuple[str, ...] = ()  # values that every failed leg has and no passing leg has
    runner: str = ""  # the runner that the failures follow
    skipped: tuple[str, ...] = ()  # jobs skipped as a result
    flipping_jobs: tuple[str, ...] = ()
    flipping_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    findings: tuple[Finding, ...] = ()
    pattern: Pattern = field(default_factory=Pattern)
    comparison: Comparison | None = None
    packages: tuple[Change, ...] = ()
    platform: tuple[Change, ...] = ()  # images and the runner

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(f.diagnosis.signature for f in self.findings if f.diagnosis.signature)

    @property
    def transient(self) -> bool:
        """Only if every cause is, since one lasting fault fails the re-run too."""
        return bool(self.findings) and all(f.diagnosis.transient for f in self.findings)
