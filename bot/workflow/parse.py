"""Reads a workflow file. Keys that the bot does not use are not checked: GitHub keeps adding."""

from dataclasses import replace

from bot.core.errors import did_you_mean
from bot.core.yaml import parse_yaml
from bot.workflow.conditions import runs_on_demand, schedules_of, skips_runs_after
from bot.workflow.dispatches import find_dispatch_callers, find_dispatch_starts, find_dispatches
from bot.workflow.file import WorkflowFile
from bot.workflow.jobs import read_call_inputs, read_concurrency, read_jobs
from bot.workflow.nodes import Node
from bot.workflow.skips import find_conditions
from bot.workflow.slots import cron_problem, is_timezone
from bot.workflow.specs import Input, PullTrigger, RunTrigger, Schedule
from bot.workflow.steps import find_issue_step, find_publishers, runs_only_the_bot
from bot.workflow.switches import find_switches

_INPUT_TYPES = ("string", "boolean", "number", "choice", "environment")
_PULL_EVENTS = ("pull_request", "pull_request_target")


def parse_workflow(text: str, path: str) -> WorkflowFile:
    """Parses the text of a workflow file. Raises BadFile."""
    document = parse_yaml(text, path)
    root = Node(document, document.data)
    if root.value is None:
        raise root.error("is empty, or holds only comments")
    on = _triggers(root["on"])
    filters = {name.removesuffix("-ignore") for name in on["push"].entries()}
    file = WorkflowFile(
        path=path,
        name=root["name"].text() or path,
        events=tuple(sorted(on.entries())),
        schedules=tuple(map(_schedule, on["schedule"].items())),
        inputs={k: _input(v) for k, v in on["workflow_dispatch"]["inputs"].entries().items()},
        concurrency=read_concurrency(root["concurrency"]),
        jobs=read_jobs(root["jobs"]),
        push_branches=on["push"]["branches"].texts(),
        push_branches_ignored=on["push"]["branches-ignore"].texts(),
        pushes_of_tags_only="tags" in filters and "branches" not in filters,
        pull_triggers={k: _pull_trigger(v) for k, v in on.entries().items() if k in _PULL_EVENTS},
        issue_step=find_issue_step(root["jobs"]),
        runs_only_the_bot=runs_only_the_bot(root["jobs"]),
        publishes=find_publishers(root["jobs"]),
        call_inputs=read_call_inputs(on["workflow_call"]["inputs"]),
    )
    return replace(
        file,
        jobs={
            key: replace(
                spec,
                only_on=schedules_of(root["jobs"][key], file),
                on_demand=runs_on_demand(root["jobs"][key], file),
            )
            for key, spec in file.jobs.items()
        },
        dispatches=find_dispatches(file, root["jobs"]),
        switches=find_switches(file, root["jobs"]),
        follows=_run_trigger(file, on["workflow_run"], root["jobs"]),
        dispatch_starts=find_dispatch_starts(file, root["jobs"]),
        dispatch_callers=find_dispatch_callers(file, root["jobs"]),
        conditions=find_conditions(root["jobs"]),
    )


def _run_trigger(file: WorkflowFile, trigger: Node, jobs: Node) -> RunTrigger | None:
    if "workflow_run" not in file.events:
        return None
    filters = (trigger[key].texts() for key in ("workflows", "branches", "branches-ignore"))
    workflows, branches, ignored = filters
    return RunTrigger(
        workflows, branches, ignored, skips_runs_after("workflow_dispatch", file, jobs)
    )


def _pull_trigger(trigger: Node) -> PullTrigger:
    return PullTrigger(*(trigger[key].texts() for key in ("types", "branches", "branches-ignore")))


def _triggers(on: Node) -> Node:
    """`on:` as a mapping, in whichever of its three forms it was written."""
    if not on.value:
        raise on.error("no event starts this workflow; it needs 'on:'")
    if isinstance(on.value, dict):
        return on
    return Node(on.document, dict.fromkeys(on.texts()), on.at)


def _schedule(entry: Node) -> Schedule:
    cron, zone = entry["cron"].text(), entry["timezone"].text() or "UTC"
    if problem := cron_problem(cron):
        raise entry["cron"].error(f"bad cron {cron!r}: {problem}")
    if not is_timezone(zone):
        raise entry["timezone"].error(f"unknown time zone {zone!r}; use a name like Europe/London")
    return Schedule(cron, zone)


def _input(spec: Node) -> Input:
    kind = spec["type"].text() or "string"
    if kind not in _INPUT_TYPES:
        hint = did_you_mean(kind, _INPUT_TYPES) or f"; use one of {', '.join(_INPUT_TYPES)}"
        raise spec["type"].error(f"unknown input type {kind!r}{hint}")
    default = None if spec["default"].value is None else spec["default"].text()
    return Input(
        type=kind,
        required=spec["required"].text().lower() == "true",
        default=default.lower() if default and kind == "boolean" else default,
        options=spec["options"].texts(),
        description=spec["description"].text(),
    )
