"""Words what pydantic found wrong with a config, and finds the line of each fault."""

import re
from collections.abc import Sequence

from pydantic_core import ErrorDetails

from bot.config.fields import Section
from bot.config.fix import FixOptions, PinFile
from bot.config.metrics import MetricSource
from bot.config.patterns import Pattern
from bot.config.watch import (
    BisectOptions,
    DispatchOptions,
    IssueOptions,
    MustRun,
    RetryOptions,
    TestOptions,
)
from bot.core.errors import BadFile, did_you_mean, nearest
from bot.core.yaml import Document, Location

_EXPECTED = {
    "string_type": "should be one value; put it in quotes if it starts with { or [",
    "path_type": "should be one path",
    "dict_type": "should be a block of `key: value` lines",
    "model_type": "should be a block of `key: value` lines",
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "int_parsing": "should be a whole number",
    "int_type": "should be a whole number",
    "missing": "is required",
    "too_short": "is empty",
}
_BLOCKS: dict[str, type[Section]] = {
    "watches": Pattern,
    "issue": IssueOptions,
    "dispatch": DispatchOptions,
    "retry": RetryOptions,
    "must_run": MustRun,
    "tests": TestOptions,
    "bisect": BisectOptions,
    "fix": FixOptions,
    "pins": PinFile,
    "metrics": MetricSource,
}


def located(
    document: Document, errors: Sequence[ErrorDetails], top: type[Section]
) -> list[BadFile]:
    """Turns pydantic's errors into faults with lines, in the order of the file.

    An error that only follows from another is left out.
    """
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    meant = {(*at[:-1], nearest(str(at[-1]), _block(at, top).model_fields)) for at in unknown}
    faults = {}
    for error in errors:
        at = error["loc"]
        if error["type"] == "missing" and at in meant:
            continue
        if error["type"] == "too_short" and error["input"]:  # it counts only the sound items
            continue
        problem = _EXPECTED.get(error["type"]) or error["msg"]
        if error["type"] == "extra_forbidden":
            problem = f"unknown key{_hint(str(at[-1]), _block(at, top))}"
        elif error["input"] is None:
            problem = "has an empty entry"
        fault = fault_at(document, at, re.sub(r"^(Value error,|Input|String) ", "", problem))
        faults[str(fault)] = error["type"] == "missing", fault.line or 0, fault
    # A key is mostly missing because of another fault, such as a line indented wrongly.
    return [fault for *_, fault in sorted(faults.values(), key=lambda entry: entry[:2])]


def fault_at(document: Document, at: Location, problem: str) -> BadFile:
    """A fault on the line of a key. For a key that a watch inherits, that is in `defaults`."""
    keys = [part for part in at if isinstance(part, str)]
    if at[:1] == ("watches",):
        inherited = ("defaults", *at[2:])
        if not isinstance(document.data.get("watches"), list):  # one watch, without its dash
            at, index_levels = ("watches", *at[2:]), 0
        else:
            index_levels = 1
        if _depth(document, inherited) > max(1, _depth(document, at) - index_levels):
            at = inherited
    return document.error(at, f"{'.'.join(keys[1:] or keys)}: {problem}")


def _depth(document: Document, at: Location) -> int:
    """How many levels of that location are written in the file."""
    return max(size for size in range(len(at) + 1) if at[:size] in document.lines)


def _block(at: Location, top: type[Section]) -> type[Section]:
    parents = [part for part in at[:-1] if isinstance(part, str)]
    return _BLOCKS[parents[-1]] if parents else top


def _hint(key: str, block: type[Section]) -> str:
    if re.search(r"(?i)token|secret|password|private.?key", key):
        return "; secrets go in the environment or in .env"
    homes = [name for name, other in _BLOCKS.items() if key in other.model_fields]
    if "watches" in homes and block is not MustRun:  # there, `jobs` is a slip for `job`
        return "; it belongs to a watch, so check its indentation"
    if hint := did_you_mean(key, block.model_fields):
        return hint
    if homes:
        return f"; it belongs under `{homes[0]}:`"
    return f"; the keys here are {', '.join(block.model_fields)}"
