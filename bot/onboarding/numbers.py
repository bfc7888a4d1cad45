"""Reads each of a watch's sources of numbers from its latest run, as a pass would."""

from collections.abc import Iterator

from bot.core.sparkline import figure
from bot.github import runs
from bot.logs.diagnosis.rules import Rules
from bot.numbers.records import source_name
from bot.numbers.values import read_run
from bot.onboarding.results import CheckResult
from bot.reconcile.collected import Collected


def check_numbers(collected: Collected, rules: Rules) -> Iterator[CheckResult]:
    """What each source gives in the deciding run. Raises GitHubError."""
    sources, run = collected.watch.metrics, collected.verdict.run
    if not sources:
        return
    if not run:
        yield CheckResult("note", "no run has a result yet, so `metrics` is untested")
        return
    whole = runs.with_jobs_as_they_ran(collected.api, run)
    found = list(read_run(collected.api, whole, sources, rules, collected.snapshot.now))
    for source in sources:
        readings = [one.reading for one in found if one.source == source]
        values = [value for reading in readings for value in reading.values]
        problems = list(dict.fromkeys(p for reading in readings for p in reading.problems))
        where = f"{source_name(source)} in run {run.number}"
        if not values:
            why = "; ".join(problems[:3]) or "no name in that run fits the glob"
            yield CheckResult("warning", f"no numbers from {where}: {why}")
            continue
        example = f"{values[0].name} = {figure(values[0].value)} {values[0].unit or ''}".strip()
        yield CheckResult("ok", f"{where} gives {len(values)}, such as {example}")
        yield from (CheckResult("warning", problem) for problem in problems[:3])
        if aimless := [value.name for value in values if not value.better]:
            yield CheckResult(
                "note",
                f"{len(aimless)} of them, such as {aimless[0]}, cannot get worse, since it is not"
                " known which way is good; set `better`",
            )
