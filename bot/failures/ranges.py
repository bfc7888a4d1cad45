"""Works out what changed before each open leg began: its commits, suspects and packages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.changes.collect import MOST_WITH_FILES, CommitReader, with_commits
from bot.changes.drift import JobPair, with_drift
from bot.changes.likely import likely_causes
from bot.changes.records import Range, Suspect, Symptoms
from bot.changes.suspects import CommitIndex
from bot.core.runs import RunRef
from bot.failures.evidence import Evidence
from bot.failures.legs import CommitsUnread
from bot.failures.reader import ResultReader
from bot.failures.records import Failure, Leg, Symptom
from bot.github.budget import Detail
from bot.health.endings import WITH_A_LOG

MOST_RANGES = 10  # the newest; older legs keep the suspects that they were given
MOST_JOBS_COMPARED = 3  # in one range, for their packages
MOST_ERRORS_COMPARED = 30  # in one job, for the package that they point to
MOST_PULL_REQUESTS = 20  # legs of one range whose suspects' pull requests are looked up

Ends = tuple[RunRef, RunRef]  # a range's good run and its bad one


def legs_by_range(failures: Sequence[Failure]) -> list[tuple[Ends, list[Leg], Detail]]:
    """The open legs that began between the same two runs, the freshest trouble first."""
    by_range = defaultdict(list)
    for leg in (leg for failure in failures for leg in failure.legs):
        if leg.is_open and leg.last_good and leg.dated and not leg.is_echo:
            by_range[leg.last_good, leg.first].append(leg)

    def urgency(ends: Ends) -> tuple[object, ...]:
        return max((leg.is_trouble, leg.recency) for leg in by_range[ends]), ends[0].number

    newest = sorted(by_range, key=urgency, reverse=True)[:MOST_RANGES]
    return [(e, by_range[e], Detail.PAST if n else Detail.PRESENT) for n, e in enumerate(newest)]


def jobs_compared(legs: Sequence[Leg]) -> list[str]:
    """The jobs whose logs are read in both runs of a range."""
    return list(dict.fromkeys(map(_first_job, legs)))[:MOST_JOBS_COMPARED]


@dataclass(frozen=True)
class SuspectFinder:
    """Looks for suspects in the ranges of a failure's earlier bouts, for one look at one watch."""

    commits: CommitReader
    workflow: str  # the path of its file
    deciding: int  # the deciding run's number
    _indexes: dict[Ends, CommitIndex | None] = field(default_factory=dict)
    _answers: dict[tuple[Ends, Symptoms], bool] = field(default_factory=dict)

    @property
    def lacks_commits(self) -> bool:
        return None in self._indexes.values()

    def has_a_strong_one(self, good: RunRef, bad: RunRef, job: str, symptom: Symptom) -> bool:
        """Raises CommitsUnread."""
        ends, tests = (good, bad), (symptom.test,) if symptom.test else ()
        if ends not in self._indexes:
            self._indexes[ends] = self._index(good, bad)
        if not (index := self._indexes[ends]):
            raise CommitsUnread
        symptoms = Symptoms(tests, (job,), symptom.cause, symptom.files, self.workflow)
        if (ends, symptoms) not in self._answers:
            self._answers[ends, symptoms] = any(one.strong for one in index.suspects(symptoms))
        return self._answers[ends, symptoms]

    def _index(self, good: RunRef, bad: RunRef) -> CommitIndex | None:
        detail = Detail.PRESENT if bad.number >= self.deciding else Detail.PAST
        if not (found := self.commits.compare(good.sha, bad.sha, detail)):
            return None
        line = self.commits.with_files(found, bad.sha, detail)
        is_whole = all(one.files is not None for one in line[:MOST_WITH_FILES])
        return CommitIndex(line, self.commits.api.repo) if is_whole else None


@dataclass(frozen=True)
class RangeReader:
    """Serves one look at one watch."""

    results: ResultReader
    commits: CommitReader
    workflow: str  # the path of its file
    before: Evidence  # from the last look; its suspects stand while their ranges do

    def read(self, failures: Sequence[Failure], rules: str) -> tuple[list[Range], list[Failure]]:
        """The open legs' ranges, and the failures with each leg's suspects and package."""
        known = {
            (leg.last_good, leg.first, failure.key, _first_job(leg)): leg
            for failure in self.before.failures
            for leg in failure.legs
            if leg.is_open and leg.dated
        }
        old = {
            id(leg): was
            for failure in failures
            for leg in failure.legs
            if (was := known.get((leg.last_good, leg.first, failure.key, _first_job(leg))))
        }
        whole = {
            (one.good, one.bad)
            for one in self.before.ranges
            if one.comparison and self.before.rules == rules and not self.before.unfinished
        }
        blamed = {leg: (was.package, was.suspects) for leg, was in old.items()}
        ranges = []
        for ends, legs, detail in legs_by_range(failures):
            pairs = self._job_pairs(*ends, legs)
            found = with_drift(Range(*ends), pairs.values())
            own = {name: with_drift(Range(*ends), [pair]) for name, pair in pairs.items()}
            kept = {
                id(leg): old[id(leg)].suspects for leg in legs if ends in whole and id(leg) in old
            }
            found, suspects = self._with_commits(found, legs, kept, detail)
            for leg in legs:
                drift = own.get(leg.error or leg.key)
                blamed[id(leg)] = likely_causes(drift, suspects.get(id(leg), ()))
            ranges.append(found)

        def with_blame(leg: Leg) -> Leg:
            package, suspects = blamed.get(id(leg), (None, ()))
            return replace(leg, package=package, suspects=suspects) if package or suspects else leg

        return ranges, [replace(one, legs=tuple(map(with_blame, one.legs))) for one in failures]

    def of_ended_legs(self, failures: Sequence[Failure]) -> tuple[Range, ...]:
        """The ranges that were worked out while these legs were still open."""
        ended = {(leg.last_good, leg.first) for f in failures for leg in f.legs if not leg.is_open}
        known = {(one.good, one.bad): one for one in reversed(self.before.all_ranges)}
        kept = sorted(known.keys() & ended, key=lambda ends: (ends[1].place, ends[0].place))
        return tuple(known[ends] for ends in kept[-MOST_RANGES:])

    def _with_commits(
        self,
        found: Range,
        legs: Sequence[Leg],
        kept: dict[int, tuple[Suspect, ...]],
        detail: Detail,
    ) -> tuple[Range, dict[int, tuple[Suspect, ...]]]:
        """The range with its commits, and the suspects by the `id` of each leg."""
        commits, suspects = self.commits, dict(kept)
        if not (comparison := commits.compare(found.good.sha, found.bad.sha, detail)):
            return found, suspects
        line = commits.with_files(comparison, found.bad.sha, detail)
        # No commit loses a runner or stops the billing.
        wanted = [leg for leg in legs if id(leg) not in kept and leg.symptom.ending in WITH_A_LOG]
        index = CommitIndex(line if wanted else (), commits.api.repo)
        for count, leg in enumerate(wanted):
            ranked = index.suspects(self._symptoms(leg))
            shown = count < MOST_PULL_REQUESTS
            suspects[id(leg)] = commits.with_pull_requests(ranked, detail) if shown else ranked
        named = {file for leg in legs for file in leg.symptom.files}
        return with_commits(found, comparison, line, {self.workflow, *named}), suspects

    def _symptoms(self, leg: Leg) -> Symptoms:
        symptom, error = leg.symptom, leg.symptom.cause
        if not symptom.test and (job := self.results.job(leg.first, _first_job(leg))):
            error = f"{error}\n{job.diagnosis_of(symptom).excerpt}"
        tests = (symptom.test,) if symptom.test else ()
        return Symptoms(tests, (_first_job(leg),), error, symptom.files, self.workflow)

    def _job_pairs(self, good: RunRef, bad: RunRef, legs: Sequence[Leg]) -> dict[str, JobPair]:
        """For each error, a job that has it, as that ran at both ends of the range."""
        pairs: dict[str, JobPair] = {}
        for name in jobs_compared(legs):
            red, green = self.results.job(bad, name), self.results.job(good, name)
            if not (red and red.report and green) or red.report.log.unread:
                continue
            errors = {leg.error or leg.key: leg.symptom for leg in legs if _first_job(leg) == name}
            reuses = green.job.runner != red.job.runner and self.results.reuses_runners(name)
            old = green.report.log.environment if green.report else None
            pair = JobPair(green.job, red.job, old, red.report.log.environment, (), reuses)
            for error, symptom in list(errors.items())[:MOST_ERRORS_COMPARED]:
                pairs.setdefault(error, replace(pair, errors=[red.diagnosis_of(symptom)]))
        return pairs


def _first_job(leg: Leg) -> str:
    return leg.job if leg.began_in is None else leg.began_in
