"""Reads the `jobs:` of a workflow file."""

import json
import math
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice, product
from typing import Any

from bot.core.errors import did_you_mean
from bot.core.yaml import QuotedBoolean
from bot.workflow.holes import ANY
from bot.workflow.nodes import Node
from bot.workflow.specs import DEFAULT_TIMEOUT_MINUTES, Concurrency, Input, JobSpec
from bot.workflow.steps import hint
from bot.workflow.values import to_number

_WORD = re.compile(r"[\w./-]{0,30}")
_EXPRESSION = re.compile(r"(?s)\$\{\{.*?\}\}")
_MOST_LEGS = 1024  # before `exclude`; GitHub runs at most 256
_RETRIES_TESTS = re.compile(
    r"--reruns|--(?:retries|lf|last-failed)\b|--force-flaky|until-pass|rerunFailingTestsCount"
)
_CANCELS_ITS_RUN = re.compile(
    r"(?i)(?:gh run cancel|cancelWorkflowRun).{0,200}?(?:github.run_id|context\.runId)"
    r"|github.run_id[ }]*/(?:force-)?cancel|/cancel-action@"
)


def read_jobs(node: Node) -> dict[str, JobSpec]:
    entries = node.entries()
    if not entries:
        raise node.error("there is nothing to run; a workflow needs 'jobs:'")
    keys = {key.lower(): key for key in entries}
    jobs = {key: _job(key, job, keys) for key, job in entries.items()}
    try:
        TopologicalSorter({key: job.needs for key, job in jobs.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise node[cycle[0]]["needs"].error(f"a cycle: {' needs '.join(cycle)}") from None
    return jobs


def read_concurrency(node: Node) -> Concurrency | None:
    if not node.value:
        return None
    if isinstance(node.value, str):
        return Concurrency(node.value)
    if node["group"].value is None:
        raise node.error("concurrency needs a 'group'")
    cancel, queue = node["cancel-in-progress"].text(), node["queue"].text()
    return Concurrency(node["group"].text(), cancel or "false", queue or "single")


def read_call_inputs(node: Node) -> dict[str, Input]:
    return {
        name.lower(): Input(spec["type"].text() or "string", default=_kept(spec["default"].value))
        for name, spec in node.entries().items()
    }


def _kept(value: Any) -> str:
    """An input's value, or a hole for more than a word and expressions: it may be a script."""
    text = "" if value is None else value
    return text if isinstance(text, str) and _WORD.fullmatch(_EXPRESSION.sub("", text)) else ANY


def _job(key: str, job: Node, keys: dict[str, str]) -> JobSpec:
    calls = job["uses"].text()
    if not calls and job["runs-on"].value is None:
        raise job.error(f"job {key!r} needs 'runs-on' or 'uses'")
    needs = job["needs"].texts()
    for need in needs:
        if need.lower() not in keys:
            like = did_you_mean(need, keys.values())
            raise job["needs"].error(f"job {key!r} needs an unknown job, {need!r}{like}")
    strategy = job["strategy"]
    literal = not strategy.is_expression()
    may_fail = job["continue-on-error"].text()
    given = job["with"].value if isinstance(job["with"].value, dict) else {}
    passes = {name.lower(): _kept(value) for name, value in given.items()}
    by_leg = literal and bool(may_fail or "matrix" in str(passes))
    return JobSpec(
        key=key,
        name=job["name"].text().strip() or key,
        needs=tuple(keys[need.lower()] for need in needs),
        concurrency=read_concurrency(job["concurrency"]),
        timeout_minutes=None if calls else _timeout(job["timeout-minutes"].text()),
        throttled=literal and strategy["max-parallel"].value is not None,
        gated=any(job[key].value is not None for key in ("environment", "concurrency")),
        calls=calls,
        may_fail=may_fail,
        passes=passes,
        legs=tuple(json.dumps(_cell(leg)) for leg in _legs(strategy["matrix"])) if by_leg else (),
        retries_tests=bool(_RETRIES_TESTS.search(repr(job["steps"].value))),
        cancelling_steps=tuple(
            hint(step, "name")
            for step in job["steps"].items()
            if _CANCELS_ITS_RUN.search(repr(step.value))
        ),
        matrix=_matrix(strategy["matrix"]) if literal else {},
    )


def _timeout(text: str) -> int | None:
    minutes = to_number(text or DEFAULT_TIMEOUT_MINUTES)
    return math.ceil(minutes) if math.isfinite(minutes) else None


def _is_computed(matrix: Node) -> bool:
    if matrix.is_expression() or matrix["include"].is_expression():
        return True
    return any(leg.is_expression() for leg in matrix["include"].items())


def _legs(matrix: Node) -> list[dict[str, Any]]:
    """Expands a matrix, unless it is computed."""
    if _is_computed(matrix):
        return []
    axes = {k: v.value for k, v in matrix.entries().items() if k not in ("include", "exclude")}
    if not all(isinstance(values, list) for values in axes.values()):
        return []
    combinations = islice(product(*axes.values()), _MOST_LEGS if axes else 0)
    legs, added = [dict(zip(axes, values, strict=True)) for values in combinations], []
    for entry in [] if matrix["exclude"].is_expression() else matrix["exclude"].items():
        if isinstance(entry.value, dict):
            legs = [leg for leg in legs if not entry.value.items() <= leg.items()]
    for entry in matrix["include"].items():
        cells = {key: cell.value for key, cell in entry.entries().items()}
        # An entry extends each leg whose own values it leaves alone, or else is a new leg.
        extended = [leg for leg in legs if all(leg[k] == cells[k] for k in cells if k in axes)]
        for leg in extended:
            leg.update(cells)
        if not extended:
            added.append(cells)
    return legs + added


def _cell(value: Any) -> Any:
    """A leg or one of its values, as an expression sees it."""
    if isinstance(value, dict):
        return {key: _cell(one) for key, one in value.items()}
    if not isinstance(value, str) or isinstance(value, QuotedBoolean):
        return value
    return ANY if "${{" in value else {"true": True, "false": False}.get(value.lower(), value)


def _matrix(matrix: Node) -> dict[str, tuple[str, ...]]:
    if _is_computed(matrix):
        return {}
    found: dict[str, list[Any]] = {}
    for key, value in _matrix_cells(matrix):
        found.setdefault(key, []).append("" if value is None else value)
    return {
        key: tuple(dict.fromkeys(values))
        for key, values in found.items()
        if all(isinstance(value, str) and "${{" not in value for value in values)
    }


def _matrix_cells(matrix: Node) -> Iterator[tuple[str, Any]]:
    for key, axis in matrix.entries().items():
        if key not in ("include", "exclude"):
            for value in axis.value if isinstance(axis.value, list) else [axis.value]:
                yield key, value
    for leg in matrix["include"].items():
        for key, cell in leg.entries().items():
            yield key, cell.value
