"""Works out what changed before each open failure: its commits, suspects and packages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.collect.budget import Detail
from bot.collect.commits import CommitReader
from bot.collect.showings import Showings
from bot.decide.showing import WITH_A_LOG, JobShowing
from bot.decide.suspects import CommitIndex
from bot.diagnosis import changed, changed_platform
from bot.model.environment import Change
from bot.model.evidence import Range
from bot.model.failures import Failure, Sighting, Symptom
from bot.model.repos import Commit, Comparison
from bot.model.suspects import Suspect, Symptoms

MOST_RANGES = 10  # the newest; older failures keep the suspects that they were given
MOST_JOBS_COMPARED = 3  # in one range, for their packages
MOST_ERRORS_COMPARED = 10  # in one job, for the package that they point to
COMMITS_SHOWN = 20  # of one range, besides those that touch a file in the error


def read_ranges(
    failures: Sequence[Failure], showings: Showings, commits: CommitReader, workflow: str
) -> tuple[list[Range], list[Failure]]:
    """The open failures' ranges, the newest first, and the failures with their suspects."""
    by_range = defaultdict(list)
    for one in failures:
        if one.is_open and one.last_good and one.dated:
            by_range[one.last_good, one.first].append(one)

    def urgency(ends: tuple[Sighting, Sighting]) -> tuple[bool, int, int]:
        troubling = any(one.status != "flaky" and not one.allowed for one in by_range[ends])
        return not troubling, -ends[1].number, -ends[0].number

    ranges, suspects = [], {}
    for position, (good, bad) in enumerate(sorted(by_range, key=urgency)[:MOST_RANGES]):
        sharing, detail = by_range[good, bad], Detail.PAST if position else Detail.PRESENT
        found = _with_drift(Range(good, bad), sharing, showings, detail)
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


def with_commits(
    found: Range, comparison: Comparison, line: Sequence[Commit], named: set[str]
) -> Range:
    """Adds the commits that are worth showing, and marks those that touch a named file."""
    by_base_name = defaultdict(list)
    for name in named:
        by_base_name[name.rpartition("/")[2]].append(name)

    def is_named(path: str) -> bool:
        # A log names a file by some other root, so the two are compared by their tails.
        names = by_base_name.get(path.rpartition("/")[2], ())
        return any(f"/{path}".endswith(f"/{n}") or f"/{n}".endswith(f"/{path}") for n in names)

    touches = {one.sha: tuple(filter(is_named, one.files or ()))[:6] for one in line}
    marked = (replace(c, touches=touches.get(c.sha, ()), files=None) for c in comparison.commits)
    shown = tuple(c for position, c in enumerate(marked) if position < COMMITS_SHOWN or c.touches)
    partly = comparison.commits_cut or any(one.files is None for one in line)
    return replace(
        found,
        comparison=replace(comparison, commits=shown),
        files_read=sum(one.files is not None for one in line) if partly else None,
    )


def _with_suspects(failure: Failure, suspects: tuple[Suspect, ...] | None) -> Failure:
    return failure if suspects is None else replace(failure, suspects=suspects)


def _symptoms(failure: Failure, showings: Showings, workflow: str) -> Symptoms:
    symptom, error = failure.symptom, failure.symptom.cause
    if not symptom.test and (job := showings.job(failure.first, failure.job)):
        error = f"{error}\n{job.diagnosis.excerpt}"
    tests = (symptom.test,) if symptom.test else ()
    return Symptoms(tests, (failure.job,), error, symptom.files, workflow)


def _with_drift(
    found: Range, sharing: Sequence[Failure], showings: Showings, detail: Detail
) -> Range:
    """Adds the packages, images and runners that differ between the range's two runs."""
    packages: dict[tuple[str, str | None, str | None], Change] = {}
    platform: list[Change] = []
    by_job: dict[str, dict[str, Symptom]] = defaultdict(dict)
    for one in sharing:
        by_job[one.job].setdefault(one.symptom.cause, one.symptom)
    for name, by_error in list(by_job.items())[:MOST_JOBS_COMPARED]:
        red = showings.job_with_log(found.bad, name, detail)
        if not (red and _is_read(red)):
            continue
        green = showings.job_with_log(found.good, name, detail)
        if green and green.report and red.report:
            old, new = green.report.log.environment, red.report.log.environment
            errors = map(red.diagnosis_of, list(by_error.values())[:MOST_ERRORS_COMPARED])
            for change in (change for error in errors for change in changed(old, new, error)):
                key = change.name, change.before, change.after
                packages[key] = change if change.suspected else packages.get(key, change)
            platform += changed_platform(old, new)
        if green and green.job.runner != red.job.runner and showings.reuses_runners(name):
            platform.append(Change("runner", green.job.runner, red.job.runner))
    ordered = sorted(packages.values(), key=lambda change: not change.suspected)
    return replace(found, packages=tuple(ordered), platform=tuple(dict.fromkeys(platform)))


def _is_read(job: JobShowing) -> bool:
    return bool(job.report and not job.report.log.unread)
