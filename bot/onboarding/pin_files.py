"""Tells from a workflow's text whether it uses a file of pins, and how to make it so."""

import re
from collections.abc import Iterator
from typing import Any

from bot.config.fix import PinFile
from bot.onboarding.results import CheckResult

# The pip that only installs uv does not count.
_PIP = re.compile(r"(?<!uv )\bpip[\d.]* install\b(?!(?: -\S+)* uv\s*(?:$|[;&]))", re.MULTILINE)
_UV_PIP = re.compile(r"\buv pip (?:install|sync|compile)\b")
_UV_LOCKED = re.compile(r"\buv (?:sync|run)\b")
_VARIABLE = re.compile(r"\b(?:PIP|UV)(?:_BUILD)?_CONSTRAINT\b")
# NVIDIA's images hold their own packages back by this file, through the same variable.
_NVIDIA_IMAGE, _NVIDIA_PINS = "nvcr.io/", "/etc/pip/constraint.txt"


def lines_of(node: Any, key: str = "") -> Iterator[str]:
    """The lines of a YAML document's values, each after its key, without comments."""
    if isinstance(node, dict):
        for name, value in node.items():
            if name not in ("on", "name", "key", "restore-keys", "cache-dependency-path"):
                yield from lines_of(value, name)  # those name files without reading them
    elif isinstance(node, list):
        for value in node:
            yield from lines_of(value, key)
    elif isinstance(node, str):
        lines = node.replace("\\\n", " ").splitlines()
        yield from (f"{key}: {line}" for line in lines if not line.lstrip().startswith("#"))


def check_use(entry: PinFile, workflow: str, lines: list[str], *, exists: bool) -> CheckResult:
    """Whether a pin in this file would take effect in a workflow that has these lines."""
    path, text = entry.file, "\n".join(lines)
    is_for_installers = re.match(r"\{\{ name }}\s*(==|@)", entry.line)
    uses = [line for line in lines if _names(line, path)]
    if not is_for_installers:
        advice = "" if uses else f"read it before the dependency is fetched, as with `. ./{path}`"
    elif _UV_LOCKED.search(text) and not (_PIP.search(text) or _UV_PIP.search(text)):
        why = "`uv sync` and `uv run` read no constraints file"
        return CheckResult("warning", f"a pin in {path} may do nothing in {workflow}: {why}")
    else:
        unset = (name for name in _variables(text) if not _reaches(name, uses))
        env = " and ".join(f"`{name}: {_value(name, path, text)}`" for name in unset)
        advice = env and f"add {env} to its `env`, with the checkout before the first install"
    if advice:
        problem = f"{workflow} does not use {path}, unless a script does, so a pin would do nothing"
        create = "" if exists else f"commit an empty {path}, and "
        return CheckResult("warning", f"{problem}; {create}{advice}")
    if not exists:
        return CheckResult(
            "warning", f"{workflow} uses {path}, which is missing; commit an empty one"
        )
    return CheckResult("ok", f"{workflow} uses {path}")


def _names(line: str, path: str) -> bool:
    """Whether a line has the path: alone, after `./` or a variable, or joined to `-c` or `-r`."""
    start = r"(?:(?<![\w./-])|[.}A-Z]/| -[cr])"
    return bool(re.search(rf"{start}{re.escape(path)}(?![\w.-])", line.replace("\\", "/")))


def _variables(text: str) -> list[str]:
    """The variables that the workflow's installers read. Where a script installs, it is pip's."""
    uses_uv = bool(_UV_PIP.search(text))
    return ["PIP_CONSTRAINT"] * bool(_PIP.search(text) or not uses_uv) + ["UV_CONSTRAINT"] * uses_uv


def _reaches(variable: str, uses: list[str]) -> bool:
    """Whether one of the lines that name the file sets that variable, or is a command."""
    return any(variable in line or not _VARIABLE.search(line) for line in uses)


def _value(variable: str, path: str, text: str) -> str:
    keeps = f"{_NVIDIA_PINS} " if variable == "PIP_CONSTRAINT" and _NVIDIA_IMAGE in text else ""
    return f"{keeps}${{{{ github.workspace }}}}/{path}"
