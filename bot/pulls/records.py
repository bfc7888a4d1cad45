"""The verdict on each failure of a pull request, and the branch that it is judged against."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bot.core.privacy import Public
from bot.core.runs import RunRef
from bot.failures.records import Failure, Leg, Quarantine, Symptom, Tracking, without_step
from bot.failures.results import AttemptResults
from bot.logs.tests.names import steady_form

EVENTS = ("pull_request", "pull_request_target")

Verdict = Literal["new", "unknown", "fixed", "flaky", "on_branch"]
VERDICTS: tuple[Verdict, ...] = ("new", "unknown", "fixed", "flaky", "on_branch")  # as shown
NOT_ITS_OWN: tuple[Verdict, ...] = ("fixed", "flaky", "on_branch")


@dataclass(frozen=True)
class Branch:
    """A workflow's runs on a branch, oldest first, split at a pull request's base."""

    name: str
    base: str = ""  # the newest of the branch's commits that the pull request was tested with
    before: Sequence[AttemptResults] = ()  # of that commit, and of older ones
    after: Sequence[AttemptResults] = ()  # of the commits that the pull request lacks
    reaches_base: bool = True  # False if the runs in hand do not go back that far
    failures: Sequence[Failure] = ()  # the branch's account, which says what is flaky
    # These two are read only if the base itself has no finished run.
    like_the_base: str = ""  # the last commit that has one, if only documents have changed since
    own_files: Sequence[str] = ()  # those that the pull request changes

    @cached_property
    def attempts(self) -> list[AttemptResults]:
        return [*self.before, *self.after]

    @cached_property
    def legs(self) -> dict[str, list[Leg]]:
        """The account's legs, by the steady form of their keys."""
        found = defaultdict(list)
        for failure in self.failures:
            for leg in failure.legs:
                found[steady_form(without_step(leg.key))].append(leg)
        return found


@dataclass(frozen=True)
class Judgement:
    """The verdict on one failure in one job."""

    job: Public[str]
    job_id: int  # 0 for a run that could not start
    symptom: Symptom
    verdict: Public[Verdict]
    why: Public[str]  # a code, which pull_request_why.md words
    run: RunRef | None = None  # the run of the branch that shows it
    # What people have decided about the branch's failure, if this is the same one.
    quarantine: Quarantine | None = None
    tracking: Tracking | None = None
    stopped: Public[bool] = False  # some of its job's tests may not have run, as with `pytest -x`


def tally(judgements: Sequence[Judgement]) -> dict[Verdict, int]:
    """How many failures have each verdict. A test counts once for each job in which it fails."""
    return dict(Counter(one.verdict for one in judgements))
