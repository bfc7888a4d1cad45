"""Checks a watch's inputs and presets against the workflow file that they are sent to."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.config.file import ConfigReading
from bot.config.watch import DispatchOptions, Watch
from bot.core.errors import BadInput
from bot.github.catalog import Catalog
from bot.health.context import run_data
from bot.onboarding.results import CheckResult, fault
from bot.reconcile.collected import Collected
from bot.render.inputs import is_template, render_input, syntax_problem
from bot.workflow import BadInputs, Input, WorkflowFile, check_inputs, missing_inputs, with_defaults


def check_dispatch(
    catalog: Catalog, reading: ConfigReading, collected: Collected
) -> Iterator[CheckResult]:
    watch, options = collected.watch, collected.watch.dispatch
    if options == DispatchOptions() and not watch.retry.dispatch:
        return
    try:
        file = dispatched_file(catalog, collected)
    except BadInput as error:
        keys = ("retry", "dispatch") if options == DispatchOptions() else ("dispatch",)
        yield fault(reading.fault(watch, keys, str(error)))
        return
    known = some_runs(collected)
    blocks = {("dispatch", "inputs"): options.inputs}
    presets = {("dispatch", "presets", name): v for name, v in options.presets.items()}
    for at, values in (*blocks.items(), *presets.items()):
        for name, value in values.items():
            for problem in value_problems(file, name, value, known):
                yield fault(reading.fault(watch, (*at, name), problem))
        if not known["run"] and any(map(is_template, values.values())):
            yield CheckResult(
                "note", "inputs that are templates cannot be tried until there is a run"
            )
    yield from _check_required(reading, watch, file)
    values = with_defaults(file, options.inputs)
    if file.switches and all(values.get(name, "false") == "false" for name in file.switches):
        problem = f"a dispatch may do no work, since these are off: {', '.join(file.switches)}"
        yield CheckResult("warning", str(reading.fault(watch, ("dispatch", "inputs"), problem)))


def some_runs(collected: Collected) -> dict[str, Any]:
    """Sample values for an input's template. Any run will show whether its names are right."""
    some = run_data(collected.verdict.run or next(iter(collected.snapshot.recent), None))
    return {"run": some, "last_green": run_data(collected.verdict.last_green) or some}


def input_problems(file: WorkflowFile, given: Mapping[str, str]) -> list[str]:
    """What is wrong with these inputs, leaving aside required ones that are missing."""
    optional = {name: replace(spec, required=False) for name, spec in file.inputs.items()}
    try:
        check_inputs(replace(file, inputs=optional), given)
    except BadInputs as error:
        return error.problems
    return []


def dispatched_file(catalog: Catalog, collected: Collected) -> WorkflowFile:
    watch = collected.watch
    name = watch.dispatch.workflow or watch.workflow
    ref = (watch.dispatch.ref or collected.snapshot.branch).removeprefix("refs/tags/")
    if not (workflow := catalog.workflow(collected.api, name)):
        raise catalog.no_such_workflow(collected.api, name)
    if not (parsed := catalog.file(collected.api, workflow.path, ref)):
        raise BadInput(f"there is no {workflow.path} on a branch or tag {ref!r}")
    if not parsed.file:
        raise BadInput(f"the workflow file is broken: {parsed.problem}")
    if not parsed.file.dispatchable:
        raise BadInput(
            f"{workflow.file_name} has no workflow_dispatch trigger; add one, or remove this"
        )
    return parsed.file


def value_problems(file: WorkflowFile, name: str, value: str, known: dict[str, Any]) -> list[str]:
    if syntax_problem(value) or (is_template(value) and not known["run"]):
        untyped = dict.fromkeys(file.inputs, Input())  # only its name can be judged
        return input_problems(replace(file, inputs=untyped), {name: ""})
    try:
        problems = input_problems(file, {name: render_input(name, value, known)})
    except BadInput as error:
        return [str(error).partition(": there may be no such run")[0]]
    spec = file.inputs.get(name)
    takes = ", ".join(spec.options if spec else file.inputs)
    return [p if "did you mean" in p or not takes else f"{p}; it takes {takes}" for p in problems]


def _check_required(
    reading: ConfigReading, watch: Watch, file: WorkflowFile
) -> Iterator[CheckResult]:
    options = watch.dispatch
    if missing := ", ".join(missing_inputs(file, options.inputs)):
        error = reading.fault(watch, ("dispatch", "inputs"), f"the workflow requires {missing}")
        if watch.retry.dispatch:
            yield fault(BadInput(f"{error}; set a value here, since a retry has nobody to ask"))
        else:
            yield CheckResult(
                "warning", f"{error}; set a value here, or give one with each dispatch"
            )
