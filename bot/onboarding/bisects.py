"""Holds a watch's `bisect` against its workflow file, the rulesets and the permissions."""

from collections.abc import Iterator

from bot.collect.collector import View
from bot.config.file import Reading
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.launches import scratch
from bot.launches.permissions import check_may_probe
from bot.model.errors import BadInput, Refused
from bot.model.repos import ACTIONS_BOT
from bot.model.watch import BisectOptions
from bot.onboarding.inputs import dispatched_file, input_problems, some_runs, value_problems
from bot.onboarding.results import Result, fault
from bot.workflow import missing_inputs

_SOME_COMMIT = "0123456789abcdef" * 2 + "01234567"
_SOME_FAILURE = {"test": "tests/test_ring.py::test_allreduce", "job": "test"}


def check_bisect(
    github: GitHub, catalog: Catalog, reading: Reading, view: View
) -> Iterator[Result]:
    if not (options := view.facts.watch.bisect):
        return
    yield from _check_inputs(catalog, reading, view, options)
    try:
        check_may_probe(github, view.api, options)
    except Refused as error:
        yield fault(error)
    if options.branch:
        yield from _check_branch(catalog, reading, view, options.branch)
        unknown = "" if github.is_app else "Contents: write, and "
        yield Result(
            "note",
            f"`bisect.branch` needs {unknown}Workflows: write for commits whose workflow files"
            " are not today's; without that, a search steps around them",
        )


def _check_inputs(
    catalog: Catalog, reading: Reading, view: View, options: BisectOptions
) -> Iterator[Result]:
    watch = view.facts.watch
    try:
        file = dispatched_file(catalog, view)
    except BadInput as error:
        yield fault(reading.fault(watch, ("bisect",), str(error)))
        return
    commit = {options.commit_input: _SOME_COMMIT} if options.commit_input else {}
    for problem in input_problems(file, commit):
        yield fault(reading.fault(watch, ("bisect", "commit_input"), problem))
    for name, value in options.inputs.items():
        for problem in value_problems(
            file, name, value, some_runs(view) | {"failure": _SOME_FAILURE}
        ):
            yield fault(reading.fault(watch, ("bisect", "inputs", name), problem))
    if missing := missing_inputs(file, watch.dispatch.inputs | options.inputs | commit):
        problem = f"the workflow requires {', '.join(missing)}; set a value in `bisect.inputs`"
        yield fault(reading.fault(watch, ("bisect",), problem))
    if file.publishes and not watch.confirm:
        publishers = ", ".join(file.publishes)
        yield Result("warning", f"a probe may publish an old commit ({publishers}); set `confirm`")


def _check_branch(catalog: Catalog, reading: Reading, view: View, branch: str) -> Iterator[Result]:
    facts, api = view.facts, view.api
    placed = facts.bisect.placed if facts.bisect else ()
    try:
        scratch.check_branch(api, branch, placed)
    except Refused as error:
        yield fault(reading.fault(facts.watch, ("bisect", "branch"), str(error)))
    started = scratch.workflows_started(catalog, api, branch, facts.branch)
    if started and facts.tracker.identity != ACTIONS_BOT:
        yield Result(
            "warning",
            f"pushing {branch} starts {', '.join(started)}, so a bisect needs --force;"
            " choose a `bisect.branch` that their triggers leave out",
        )
