"""Checks a user's file of rules, and reports the first fault in it with its line."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import re2
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from bot.core.errors import did_you_mean
from bot.core.yaml import Location, parse_yaml
from bot.logs.patterns import regex
from bot.logs.records import KINDS, MAX_WEIGHT, Kind

Pick = Literal["first", "last"]
MAX_WITHIN = 200

_FLAG = ("true", "false")
_CHOICES = {"kind": KINDS, "pick": get_args(Pick), "transient": _FLAG, "wrapper": _FLAG}
_MAXIMUMS = {"weight": MAX_WEIGHT, "at_most": MAX_WEIGHT, "within": MAX_WITHIN}


def _usable_pattern(text: str) -> str:
    try:
        regex(b"(?:%b)" % text.encode())
        matches_nothing = regex(text.encode()).search(b"")
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(f"is not a valid RE2 pattern ({reason}): {text[:80]}") from None
    if matches_nothing:
        raise ValueError("matches an empty line")
    return text


Patterns = Annotated[
    tuple[Annotated[str, AfterValidator(_usable_pattern)], ...],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]
Weight = Annotated[int, Field(ge=0, le=MAX_WEIGHT)]
_AnyCase = BeforeValidator(lambda value: str(value).strip().lower())


class RuleEntry(BaseModel):
    """One rule as it is written. docs/reference/rules.md explains the keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Any = None
    match: Annotated[Patterns, Field(min_length=1)]
    unless: Patterns = ()
    kind: Annotated[Kind, _AnyCase] | None = None
    transient: Annotated[bool, _AnyCase] = False
    weight: Weight | None = None
    at_most: Weight | None = None
    wrapper: Annotated[bool, _AnyCase] = False
    pick: Annotated[Pick, _AnyCase] = "first"
    before: Patterns = ()
    after: Patterns = ()
    context: Patterns = ()
    within: Annotated[int, Field(ge=0, le=MAX_WITHIN)] = 3

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, fields: Any) -> Any:
        """A known key with nothing after it counts as left out."""
        if not isinstance(fields, dict):
            return fields
        return {k: v for k, v in fields.items() if v is not None or k not in cls.model_fields}


def parse_rules(text: str, path: Path) -> list[dict[str, Any]]:
    """The keys that each rule sets. The text is a list, alone or under `rules`. Raises BadFile."""
    document = parse_yaml(text, path)
    data = document.data
    at: Location = ()
    if isinstance(data, dict) and list(data) == ["rules"]:
        data, at = data["rules"], ("rules",)
    if not isinstance(data or [], list):
        raise document.error(at, "expected a list of rules, each like `- match: PATTERN`")
    entries = []
    for index, fields in enumerate(data or []):
        try:
            entries.append(RuleEntry.model_validate(fields).model_dump(exclude_unset=True))
        except ValidationError as invalid:
            # A misspelt key comes first, since it explains why another is missing.
            error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
            raise document.error((*at, index, *error["loc"]), _problem(error)) from None
    return entries


def _problem(error: ErrorDetails) -> str:
    """Words what pydantic found wrong with a rule."""
    if not error["loc"]:
        return "a rule looks like `- match: PATTERN`"
    key = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        keys = RuleEntry.model_fields
        hint = did_you_mean(key, keys) or f"; the keys are {', '.join(keys)}"
        return f"unknown key {key!r}{hint}"
    if error["type"] in ("missing", "too_short"):
        return f"a rule needs `{key}`"
    if choices := _CHOICES.get(key):
        hint = did_you_mean(error["input"], choices) or f"; use one of {', '.join(choices)}"
        return f"unknown {key} {error['input']!r}{hint}"
    if key in _MAXIMUMS:
        return f"`{key}` takes a whole number from 0 to {_MAXIMUMS[key]}"
    if error["type"] == "value_error":
        return f"`{key}` {error['ctx']['error']}"
    return f"`{key}` takes a pattern or a list of them; put a pattern in single quotes"
