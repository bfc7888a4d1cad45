"""Types for the config's values, each as lenient as it can be without guessing."""

from datetime import timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    WithJsonSchema,
    model_validator,
)

from bot.core.durations import parse_duration
from bot.core.names import repo_name, workflow_name

T = TypeVar("T")


def _duration(value: Any) -> timedelta:
    return value if isinstance(value, timedelta) else parse_duration(str(value))


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _words(value: Any) -> Any:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return _listed(value)


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Duration = Annotated[
    timedelta,
    BeforeValidator(_duration),
    WithJsonSchema(
        {
            "type": "string",
            "pattern": r"^\s*[0-9].*[A-Za-z]",
            "examples": ["90m", "1h30m", "2 days"],
        }
    ),
]
RepoName = Annotated[str, AfterValidator(repo_name)]
WorkflowName = Annotated[str, AfterValidator(workflow_name)]
Branch = Annotated[str, AfterValidator(lambda name: name.strip().removeprefix("refs/heads/"))]
Login = Annotated[str, AfterValidator(lambda login: login.strip().removeprefix("@"))]
Text = Annotated[
    str,
    BeforeValidator(lambda value: "" if value is None else value),
    WithJsonSchema({"type": ["string", "number", "boolean", "null"]}),
]
AnyCase = Annotated[T, BeforeValidator(_lower)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Words = Annotated[tuple[T, ...], BeforeValidator(_words)]  # also `a, b`


class Section(BaseModel):
    """A block of the config. A key left empty keeps its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}
