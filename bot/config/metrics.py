"""The numbers that a run measures: where a watch finds them, and the shifts in their level.

The docstrings of `MetricSource` become the descriptions in the config's JSON Schema.
"""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from bot.config.fields import AnyCase, OneOrMore, Section
from bot.core.errors import did_you_mean

Better = Literal["higher", "lower"]

DEFAULT_TOLERANCE = 0.02
MAX_PATTERN_LENGTH = 2000
_GROUPS = ("value", "name", "unit")


def compile_match(pattern: str) -> Any:
    """Compiles a user's pattern with RE2, whose time is linear whatever the pattern.

    Raises ValueError with the reason.
    """
    import re2  # here, so that commands which read no numbers start sooner

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_PATTERN_LENGTH} characters")
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    try:
        compiled = re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise ValueError(
            f"is not a valid pattern: {reason} (the syntax is RE2's, "
            "which has no lookaround and no backreferences)"
        ) from None
    groups = [name.decode() for name in compiled.groupindex]
    for group in groups:
        if group not in _GROUPS:
            hint = did_you_mean(group, _GROUPS) or "; it may capture value, name and unit"
            raise ValueError(f"captures the unknown group {group!r}{hint}")
    if "value" not in groups and (groups or compiled.groups != 1):
        raise ValueError(r"must capture the number, as in 'score: (?P<value>[\d.]+)'")
    return compiled


def _check_match(pattern: str) -> str:
    pattern = pattern.strip("\n")  # a YAML block ends in a newline
    compile_match(pattern)
    return pattern


def _fraction(value: Any) -> float:
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{text!r} is not a tolerance; write a percentage, like 5%")
    if text.endswith("%"):
        return number / 100
    if number >= 1 and not isinstance(value, float):
        raise ValueError(f"{text!r} has no percent sign; write {text}%")
    return number


Tolerance = Annotated[
    float,
    BeforeValidator(_fraction),
    WithJsonSchema({"type": ["string", "number"], "examples": ["5%"]}),
]


class MetricSource(Section):
    job: str | None = None
    """A glob over the jobs whose logs have the numbers. Set either this or `artifact`."""
    artifact: str | None = None
    """A glob over the artifacts whose files have the numbers."""
    files: OneOrMore[str] = ()
    """Globs over the paths inside an artifact. Only `**` crosses folders. Default: every file that
    may hold numbers."""
    match: Annotated[str, AfterValidator(_check_match)] | None = None
    """An RE2 pattern that captures `value`, and perhaps `name` and `unit`, within one line."""
    name: Annotated[str, Field(max_length=200)] | None = None
    """Names what `match` or `duration` measures. It is put before names that are read."""
    better: AnyCase[Better] | None = None
    """Which way is good. Default: what the unit, the name or the format says."""
    limit: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """A value on the bad side of this is a regression at once."""
    only: OneOrMore[str] = ()
    """Globs over the names of the values to keep, in any letter case. Default: all."""
    tolerance: Tolerance = DEFAULT_TOLERANCE
    """A change smaller than this is no shift, however quiet the series. Default: `2%`."""
    duration: bool = False
    """Measure how long the jobs that succeeded ran, without their time in the queue."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if not self.job and not self.artifact:
            raise ValueError("say where the numbers are, with `job` or `artifact`")
        if self.job and self.artifact:
            raise ValueError("`job` and `artifact` are two sources; give each an entry of its own")
        if self.files and not self.artifact:
            raise ValueError("`files` are looked for in an artifact; a job has only its log")
        if self.duration and not self.job:
            raise ValueError("`duration` measures a job; name one with `job`")
        if self.duration and (self.match or self.only):
            raise ValueError("`duration` reads no log, so it cannot go with `match` or `only`")
        return self
