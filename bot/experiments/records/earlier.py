"""What a watch's experiment takes over from those before it."""

from dataclasses import dataclass
from datetime import datetime

from bot.experiments.records.trials import CandidateCommit, Sought
from bot.health.status import ExperimentStatus, FixStatus

EARLIER_RUNS_REMEMBERED = 100  # the journal has the rest
RESULTS_REMEMBERED = 10


@dataclass(frozen=True)
class Result:
    """What a bisect has shown of a failure or a number."""

    sought: Sought
    began_in: int  # the number of the first bad run
    good: str
    culprit: CandidateCommit | None  # None if the good commit is bad today too
    hearsay: bool = False  # it rests on a marker's word, so it is shown but starts nothing
    on_one_pass: bool = False  # the culprit's parent passed once, and was taken at its word


@dataclass(frozen=True)
class TriedRevert:
    """A revert that has been tested to its end."""

    commit: str
    digest: str  # of what it was to mend
    began_in: int
    was_vain: bool  # that has still shown without the commit


@dataclass(frozen=True)
class EarlierExperiments:
    """What must outlast the watch's earlier experiments."""

    runs: tuple[int, ...] = ()  # the ids of their trials' runs, which never count
    through: int = 0  # the number of the last run whose new failure had a bisect
    automatic_at: datetime | None = None  # when `bisect.auto` last started one
    results: tuple[Result, ...] = ()  # the last few, oldest first
    tried: tuple[tuple[str, int], ...] = ()  # the last few fixes' kinds and first bad runs
    reverts: tuple[TriedRevert, ...] = ()  # the last few
    automatic_fix_at: datetime | None = None  # when `fix.auto` last started one
    bisect: ExperimentStatus | None = None  # how the last bisect ended
    fix: FixStatus | None = None  # and the last experiment of another kind

    def joined(self, other: "EarlierExperiments") -> "EarlierExperiments":
        """All that either of the two remembers."""
        return EarlierExperiments(
            tuple(dict.fromkeys((*other.runs, *self.runs)))[-EARLIER_RUNS_REMEMBERED:],
            max(self.through, other.through),
            max(filter(None, (self.automatic_at, other.automatic_at)), default=None),
            tuple(dict.fromkeys((*other.results, *self.results)))[-RESULTS_REMEMBERED:],
            tuple(dict.fromkeys((*other.tried, *self.tried)))[-RESULTS_REMEMBERED:],
            tuple(dict.fromkeys((*other.reverts, *self.reverts)))[-RESULTS_REMEMBERED:],
            max(filter(None, (self.automatic_fix_at, other.automatic_fix_at)), default=None),
            self.bisect or other.bisect,
            self.fix or other.fix,
        )
