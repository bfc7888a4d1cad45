"""Reads each of a watch's sources of numbers from its latest run, as a pass would."""

from collections.abc import Iterator

from bot.collect.collector import View
from bot.collect.values import read_run
from bot.diagnosis import Rules
from bot.github import runs
from bot.model.numbers import source_name
from bot.onboarding.results import Result
from bot.text.sparkline import figure


def check_numbers(view: View, rules: Rules) -> Iterator[Result]:
    """What each source gives in the deciding run. Raises GitHubError."""
    sources, run = view.facts.watch.metrics, view.verdict.run
    if not sources:
        return
    if not run:
        yield Result("note", "no run has a result yet, so `metrics` is untested")
        return
    whole = runs.with_jobs(view.api, run)
    found = list(read_run(view.api, whole, sources, rules, view.facts.now))
    for source in sources:
        readings = [one.reading for one in found if one.source == source]
        values = [value for reading in readings for value in reading.values]
        problems = list(dict.fromkeys(p for reading in readings for p in reading.problems))
        where = f"{source_name(source)} in run {run.number}"
        if not values:
            why = "; ".join(problems[:3]) or "no name in that run fits the glob"
            yield Result("warning", f"no numbers from {where}: {why}")
            continue
        example = f"{values[0].name} = {figure(values[0].value)} {values[0].unit or ''}".strip()
        yield Result("ok", f"{where} gives {len(values)}, such as {example}")
        yield from (Result("warning", problem) for problem in problems[:3])
        if aimless := [value.name for value in values if not value.better]:
            yield Result(
                "note",
                f"{len(aimless)} of them, such as {aimless[0]}, never alarm, since it is not"
                " known which way is good; set `better`",
            )
