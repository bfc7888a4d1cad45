"""Works out what changed before each open failure: its commits, suspects and packages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.changes.collect import CommitReader, with_commits
from bot.changes.drift import JobPair, with_drift
from bot.changes.records import Range, Suspect, Symptoms
from bot.changes.suspects import CommitIndex
from bot.core.runs import RunRef
from bot.failures.reader import ResultReader
from bot.failures.records import Failure, Symptom
from bot.github.budget import Detail
from bot.health.endings import WITH_A_LOG

MOST_RANGES = 10  # the newest; older failures keep the suspects that they were given
MOST_JOBS_COMPARED = 3  # in one range, for their packages
MOST_ERRORS_COMPARED = 10  # in one job, for the package that they point to


def read_ranges(
    failures: Sequence[Failure], showings: ResultReader, commits: CommitReader, workflow: str
) -> tuple[list[Range], list[Failure]]:
    """The open failures' ranges, the newest first, and the failures with their suspects."""
    by_range = defaultdict(list)
    for one in failures:
        if one.is_open and one.last_good and one.dated:
            by_range[one.last_good, one.first].append(one)

    def urgency(ends: tuple[RunRef, RunRef]) -> tuple[bool, int, int]:
        troubling = any(one.status != "flaky" and not one.allowed for one in by_range[ends])
        return not troubling, -ends[1].number, -ends[0].number

    ranges, suspects = [], {}
    for position, (good, bad) in enumerate(sorted(by_range, key=urgency)[:MOST_RANGES]):
        sharing, detail = by_range[good, bad], Detail.PAST if position else Detail.PRESENT
        found = with_drift(Range(good, bad), _job_pairs(good, bad, sharing, showings, detail))
        if comparison := commits.compare(good.sha, bad.sha, detail):
            line = commits.with_files(comparison, bad.sha, detail)
            index = CommitIndex(line, commits.api.repo)
            by_code = (one for one in sharing if one.symptom.ending in WITH_A_LOG)
            for count, one in enumerate(by_code):  # no commit loses a runner or stops the billing
                ranked = index.suspects(_symptoms(one, showings, workflow))
                # Only the first few are shown, and each pull request may cost a request.
                suspects[id(one)] = (
                    commits.with_pull_requests(ranked, detail) if count < 20 else ranked
                )
            named = {file for one in sharing for file in one.symptom.files}
            found = with_commits(found, comparison, line, {workflow, *named})
        ranges.append(found)
    return ranges, [_with_suspects(one, suspects.get(id(one))) for one in failures]


def _with_suspects(failure: Failure, suspects: tuple[Suspect, ...] | None) -> Failure:
    return failure if suspects is None else replace(failure, suspects=suspects)


def _symptoms(failure: Failure, showings: ResultReader, workflow: str) -> Symptoms:
    symptom, error = failure.symptom, failure.symptom.cause
    if not symptom.test and (job := showings.job(failure.first, failure.job)):
        error = f"{error}\n{job.diagnosis.excerpt}"
    tests = (symptom.test,) if symptom.test else ()
    return Symptoms(tests, (failure.job,), error, symptom.files, workflow)


def _job_pairs(
    good: RunRef, bad: RunRef, sharing: Sequence[Failure], showings: ResultReader, detail: Detail
) -> Iterator[JobPair]:
    """The first few of the failures' jobs in both runs. Their logs are read for this."""
    by_job: dict[str, dict[str, Symptom]] = defaultdict(dict)
    for one in sharing:
        by_job[one.job].setdefault(one.symptom.cause, one.symptom)
    for name, by_error in list(by_job.items())[:MOST_JOBS_COMPARED]:
        red = showings.job_with_log(bad, name, detail)
        if not (red and red.report) or red.report.log.unread:
            continue
        if green := showings.job_with_log(good, name, detail):
            yield JobPair(
                green.job,
                red.job,
                green.report.log.environment if green.report else None,
                red.report.log.environment,
                [red.diagnosis_of(one) for one in list(by_error.values())[:MOST_ERRORS_COMPARED]],
                green.job.runner != red.job.runner and showings.reuses_runners(name),
            )
