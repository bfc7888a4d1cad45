"""Finds the causes that a watch shares with others, and what else those have in common."""

from collections.abc import Iterator, Mapping, Sequence

from bot.changes.records import Change
from bot.failures.evidence import Evidence
from bot.failures.records import Leg
from bot.fleet.causes.records import OpenCause, OtherIssue, SharedCause
from bot.logs.diagnosis.signature import signature
from bot.logs.diagnosis.specific import has_specific_words, is_specific
from bot.logs.lines import without_labels

MOST_CAUSES = 20  # of one watch, the newest
MOST_EXAMINED = 200  # legs with different errors or jobs, the newest
MOST_SHARED = 3  # causes in one issue
MOST_LINKED = 5  # other issues for one cause
MOST_PACKAGES = 3


def open_causes(evidence: Evidence) -> list[OpenCause]:
    """The specific causes of a failing watch, the newest first."""
    runners = {job.name: job.runner for one in evidence.findings for job in one.jobs}
    found: dict[str, OpenCause] = {}
    for text, jobs, moved in _specific_errors(evidence):
        key = signature("", _bare(text), (), ())
        if key not in found and len(found) >= MOST_CAUSES:
            continue
        packages = tuple((one.name, one.after) for one in moved if one.after)
        known = found.get(key, OpenCause(key, text, packages))
        seen_on = {*known.runners, *(runners.get(job, "") for job in jobs)}
        found[key] = OpenCause(key, known.text, known.packages, tuple(sorted(seen_on)))
    return list(found.values())


def shared_causes(
    ours: Sequence[OpenCause], theirs: Mapping[str, Mapping[OtherIssue, OpenCause]]
) -> tuple[SharedCause, ...]:
    """Those of our causes that other issues have too. `theirs` holds those by cause key."""
    found = []
    for cause in [one for one in ours if theirs.get(one.key)][:MOST_SHARED]:
        others = theirs[cause.key]
        moved = [{name for name, _ in other.packages} for other in others.values()]
        packages = [name for name, _ in cause.packages if all(name in names for names in moved)]
        runners = {runner for one in (cause, *others.values()) for runner in one.runners}
        linked = sorted(others, key=lambda issue: issue.watch)[:MOST_LINKED]
        runner = runners.pop() if len(runners) == 1 else ""
        found.append(
            SharedCause(
                cause.key, tuple(linked), len(others), tuple(packages[:MOST_PACKAGES]), runner
            )
        )
    return tuple(found)


def _specific_errors(evidence: Evidence) -> Iterator[tuple[str, list[str], Sequence[Change]]]:
    """Each error with its jobs and the packages that moved before it began."""
    ranges = {(one.good, one.bad): one.packages for one in evidence.ranges}
    legs = (leg for failure in evidence.failures for leg in failure.legs)
    failing = [leg for leg in legs if leg.is_trouble and leg.ran]
    # Thousands of tests may have one error, each with its own figures in it.
    examples: dict[tuple[str, str], Leg] = {}
    for leg in failing:
        examples.setdefault((leg.error or leg.symptom.cause, leg.job), leg)
    for one in sorted(examples.values(), key=lambda one: -one.first.number)[:MOST_EXAMINED]:
        symptom = one.symptom
        if (symptom.test or symptom.kind != "unknown") and has_specific_words(_bare(symptom.cause)):
            moved = ranges.get((one.last_good, one.first), ()) if one.last_good else ()
            yield symptom.cause, [one.job], moved
    leading = evidence.leading_range
    for finding in evidence.findings:
        if (
            finding.diagnosis.cause
            and finding.diagnosis.cause.text
            and is_specific(finding.diagnosis)
        ):
            jobs = [job.name for job in finding.jobs]
            yield finding.diagnosis.cause.text, jobs, leading.packages if leading else ()


def _bare(text: str) -> str:
    """The error without what a test runner or a launcher prints before it."""
    bare = without_labels(text.encode()).decode(errors="replace").strip()
    if bare.startswith(("FAILED ", "ERROR ")):
        return bare.partition(" - ")[2] or bare
    return bare.removeprefix("E ").strip()
