"""Renders and checks the config's values that may be templates, such as dispatch inputs."""

from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateError, UndefinedError
from jinja2.sandbox import SandboxedEnvironment

from bot.config.watch import WatchOptions
from bot.core.errors import BadInput
from bot.render.dates import format_date

_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
_ENVIRONMENT.filters["date"] = format_date


def is_template(value: str) -> bool:
    return "{{" in value or "{%" in value


def render_input(name: str, value: str, runs: Mapping[str, Any]) -> str:
    """Renders a dispatch input. Raises BadInput.

    An undefined name is an error, because an empty input could send a run the wrong way.
    """
    if not is_template(value):
        return value
    try:
        return _ENVIRONMENT.from_string(value).render({k: v for k, v in runs.items() if v})
    except UndefinedError as error:
        advice = f"there may be no such run yet; pass {name}=VALUE"
        raise BadInput(f"the input {name} is {value}, but {error}: {advice}") from None
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise BadInput(f"the input {name} is not a sound template: {error}") from None


def unsound_values(watch: WatchOptions) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields the keys and the problem of each value that does not compile as a template."""
    blocks: dict[tuple[str, ...], dict[str, str]] = {
        ("issue", "env"): watch.issue.env,
        ("dispatch", "inputs"): watch.dispatch.inputs,
        ("bisect", "inputs"): watch.bisect.inputs if watch.bisect else {},
        **{("dispatch", "presets", name): v for name, v in watch.dispatch.presets.items()},
    }
    for keys, values in blocks.items():
        for name, value in values.items():
            if problem := syntax_problem(value):
                yield (*keys, name), problem


def syntax_problem(value: str) -> str:
    try:
        if is_template(value):
            _ENVIRONMENT.from_string(value)
    except TemplateError as error:
        return str(error)
    return ""
