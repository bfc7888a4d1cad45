"""Checks dispatch inputs against a workflow file, before anything is sent."""

import json
from collections.abc import Iterator, Mapping

from bot.core.errors import BadInput, did_you_mean
from bot.workflow.file import WorkflowFile
from bot.workflow.specs import Input
from bot.workflow.values import NUMERAL

MAX_CHARACTERS = 65_535

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), "true"),
    **dict.fromkeys(("false", "no", "off", "0"), "false"),
}


class BadInputs(BadInput):
    """Everything that is wrong with a set of inputs, then what the workflow accepts."""

    def __init__(self, problems: list[str], accepted: str) -> None:
        super().__init__("\n".join([*problems, "", accepted]))
        self.problems = problems


def check_inputs(
    file: WorkflowFile, given: Mapping[str, str], *, max_inputs: int = 25
) -> dict[str, str]:
    """Checks the inputs, and returns them as they are to be sent. Raises BadInputs."""
    inputs = _normalised(file, given)
    if problems := list(_problems(file, inputs, max_inputs)):
        raise BadInputs(problems, accepted(file))
    return inputs


def missing_inputs(file: WorkflowFile, given: Mapping[str, str]) -> list[str]:
    inputs = _normalised(file, given)
    return [name for name, spec in file.inputs.items() if _needed(spec) and not inputs.get(name)]


def with_defaults(file: WorkflowFile, given: Mapping[str, str]) -> dict[str, str]:
    defaults = {name: s.default for name, s in file.inputs.items() if s.default is not None}
    return defaults | _normalised(file, given)


def accepted(file: WorkflowFile) -> str:
    if not file.inputs:
        return f"{file.path} takes no inputs."
    width = max(map(len, file.inputs))
    lines = [f"  {name:<{width}}  {_summary(spec)}" for name, spec in file.inputs.items()]
    return "\n".join([f"{file.path} accepts:", *lines])


def _needed(spec: Input) -> bool:
    return spec.required and spec.default is None


def _normalised(file: WorkflowFile, given: Mapping[str, str]) -> dict[str, str]:
    """Spells names and booleans as the file does. Of two spellings of a name, the later wins."""
    spellings = {name.lower(): name for name in file.inputs}
    inputs = {}
    for typed, value in given.items():
        name = typed if typed in file.inputs else spellings.get(typed.lower(), typed)
        is_boolean = name in file.inputs and file.inputs[name].type == "boolean"
        inputs[name] = _BOOLEANS.get(value.strip().lower(), value) if is_boolean else value
    return inputs


def _problems(file: WorkflowFile, inputs: dict[str, str], max_inputs: int) -> Iterator[str]:
    missing = missing_inputs(file, inputs)
    for name, value in inputs.items():
        if name not in file.inputs:
            yield f"unknown input {_quoted(name)}{did_you_mean(name, file.inputs)}"
        elif name not in missing and (problem := _value_problem(file.inputs[name], value)):
            yield f"input {name!r} {problem}"
    for name in missing:
        yield f"input {name!r} is required" + (" and cannot be empty" if name in inputs else "")
    if len(inputs) > max_inputs:
        yield f"{len(inputs)} inputs were given; GitHub takes at most {max_inputs}"
    size = len(json.dumps(inputs, ensure_ascii=False, separators=(",", ":")))
    if size > MAX_CHARACTERS:
        yield f"the inputs come to {size:,} characters; GitHub takes at most {MAX_CHARACTERS:,}"


def _value_problem(spec: Input, value: str) -> str | None:
    if spec.type == "boolean" and value not in ("true", "false"):
        return f"must be true or false, not {_quoted(value)}"
    if spec.type == "number" and value and not NUMERAL.fullmatch(value):
        return f"must be a number, not {_quoted(value)}"
    if spec.type == "choice" and spec.options and value not in spec.options:
        return f"has no option {_quoted(value)}{did_you_mean(value, spec.options)}"
    return None


def _quoted(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:57] + "...")


def _summary(spec: Input) -> str:
    is_choice = spec.type == "choice" and spec.options
    kind = "one of " + ", ".join(o or "''" for o in spec.options) if is_choice else spec.type
    if _needed(spec):
        return f"{kind}; required"
    return f"{kind}; default {_quoted(spec.default)}" if spec.default else kind
