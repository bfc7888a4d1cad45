"""What expressions can see in each leg of a job's matrix, and in the workflow that a job calls."""

import json
from collections.abc import Iterable
from typing import Any

from bot.workflow.expressions import render
from bot.workflow.file import WorkflowFile
from bot.workflow.holes import ANY, has_holes
from bot.workflow.specs import Input, JobSpec
from bot.workflow.values import PartlyKnown, to_number


def legs_of(job: JobSpec) -> list[dict[str, Any]]:
    """The values of `matrix` in each leg, if the file tells them."""
    return [json.loads(leg) for leg in job.legs]


def in_legs(context: PartlyKnown, legs: Iterable[dict[str, Any]]) -> list[PartlyKnown]:
    """The context in each of these legs. With none, the matrix is unknown."""
    return [PartlyKnown(context, matrix=leg) for leg in list(legs) or [PartlyKnown()]]


def within(job: JobSpec, inner: WorkflowFile, legs: list[PartlyKnown]) -> PartlyKnown:
    """What the workflow that these legs call can see: their `github`, and inputs of its own."""
    inputs = PartlyKnown()
    for name, spec in inner.call_inputs.items():
        given = job.passes.get(name, spec.default or "")
        texts = dict.fromkeys(text for leg in legs for text in render(given, leg))
        inputs[name] = tuple(_input(text, spec) for text in texts)
    return PartlyKnown(github=legs[0]["github"], inputs=inputs)


def _input(text: str, spec: Input) -> Any:
    if spec.type == "string":
        return text
    if has_holes(text):
        return ANY
    return text.lower() == "true" if spec.type == "boolean" else to_number(text)
