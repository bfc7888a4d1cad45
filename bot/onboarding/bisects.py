"""Checks a watch's `bisect` against its workflow file, the rulesets and the permissions.

It also tells what else the bot's runs would start, whether they are probes or not.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from bot.config.file import ConfigReading
from bot.config.watch import BisectOptions
from bot.core.errors import BadInput, Refused
from bot.core.repos import ACTIONS_BOT
from bot.experiments import scratch
from bot.experiments.permissions import check_may_experiment
from bot.experiments.records import latest
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.launches.chains import chain_after, started_by_writing
from bot.onboarding.inputs import dispatched_file, input_problems, some_runs, value_problems
from bot.onboarding.results import CheckResult, fault
from bot.reconcile.collected import Collected
from bot.workflow import WorkflowFile, missing_inputs

_SOME_COMMIT = "0123456789abcdef" * 2 + "01234567"
_SOME_FAILURE = {"test": "tests/test_ring.py::test_allreduce", "job": "test"}


def check_bisect(
    github: GitHub, catalog: Catalog, reading: ConfigReading, collected: Collected
) -> Iterator[CheckResult]:
    yield from _check_chain(catalog, collected)
    if not (options := collected.watch.bisect):
        return
    yield from _check_inputs(catalog, reading, collected, options)
    try:
        check_may_experiment(github, collected.api, options)
    except Refused as error:
        yield fault(error)
    if options.branch:
        yield from _check_branch(catalog, reading, collected, options.branch)
        unknown = "" if github.is_app else "Contents: write, and "
        yield CheckResult(
            "note",
            f"`bisect.branch` needs {unknown}Workflows: write for commits whose workflow files"
            " are not today's; without that, a search steps around them",
        )


def _check_chain(catalog: Catalog, collected: Collected) -> Iterator[CheckResult]:
    """Tells of the workflows that the bot's runs would start in turn."""
    watch, snapshot, api = collected.watch, collected.snapshot, collected.api
    file = snapshot.file
    with suppress(BadInput):  # one that cannot be dispatched can still be re-run
        file = dispatched_file(catalog, collected)
    if not file:
        return
    ref = watch.dispatch.ref or snapshot.branch
    at = ref.removeprefix("refs/tags/")
    if not watch.confirm and (chain := chain_after(catalog, api, file, ref, at)).workflows:
        text = f"a dispatch or re-run also starts {', '.join(chain.workflows)}"
        if chain.publishes:
            yield CheckResult("warning", f"{text}, which may publish; set `confirm`")
        else:
            yield CheckResult("note", f"{text}; set `confirm` if that should be asked first")
    way = watch.bisect
    if way and (probed := chain_after(catalog, api, file, way.branch or ref, at).workflows):
        yield CheckResult(
            "warning",
            f"a probe also starts {', '.join(probed)}, so a bisect needs --force and `auto` starts"
            " none; keep it from that with a `branches` filter or an `if:` on the event",
        )


def _check_inputs(
    catalog: Catalog, reading: ConfigReading, collected: Collected, options: BisectOptions
) -> Iterator[CheckResult]:
    watch = collected.watch
    try:
        file = dispatched_file(catalog, collected)
    except BadInput as error:
        yield fault(reading.fault(watch, ("bisect",), str(error)))
        return
    commit = {options.commit_input: _SOME_COMMIT} if options.commit_input else {}
    for problem in input_problems(file, commit):
        yield fault(reading.fault(watch, ("bisect", "commit_input"), problem))
    yield from check_trial_inputs(reading, collected, file, "bisect", options.inputs, commit)
    if file.publishes and not watch.confirm:
        publishers = ", ".join(file.publishes)
        yield CheckResult(
            "warning", f"a probe may publish an old commit ({publishers}); set `confirm`"
        )


def check_trial_inputs(
    reading: ConfigReading,
    collected: Collected,
    file: WorkflowFile,
    block: str,
    inputs: dict[str, str],
    added: Collection[str] = (),
) -> Iterator[CheckResult]:
    """Checks the `inputs` of the config's block `block`. The bot itself sets those in `added`."""
    watch, known = collected.watch, some_runs(collected) | {"failure": _SOME_FAILURE}
    for name, value in inputs.items():
        for problem in value_problems(file, name, value, known):
            yield fault(reading.fault(watch, (block, "inputs", name), problem))
    given = watch.dispatch.inputs | inputs | dict.fromkeys(added, _SOME_COMMIT)
    if missing := missing_inputs(file, given):
        problem = f"the workflow requires {', '.join(missing)}; set a value in `{block}.inputs`"
        yield fault(reading.fault(watch, (block,), problem))


def _check_branch(
    catalog: Catalog, reading: ConfigReading, collected: Collected, branch: str
) -> Iterator[CheckResult]:
    snapshot, api = collected.snapshot, collected.api
    placed = last.placed if (last := latest(collected)) else ()
    try:
        scratch.check_branch(api, branch, placed)
    except Refused as error:
        yield fault(reading.fault(snapshot.watch, ("bisect", "branch"), str(error)))
    started = started_by_writing(catalog, api, branch, snapshot.branch)
    if started and snapshot.identity != ACTIONS_BOT:
        yield CheckResult(
            "warning",
            f"pushing {branch} starts {', '.join(started)}, so a bisect needs --force;"
            " choose a `bisect.branch` that their triggers leave out",
        )
