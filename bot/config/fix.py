"""The `fix` block of a watch: how the bot may try reverts and pins, and propose them.

The docstrings here become the descriptions in the config's JSON Schema.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from bot.config.fields import AnyCase, Branch, OneOrMore, Section, Text, Words
from bot.core.globs import path_parts
from bot.core.names import is_workflow_path

REQUIREMENT = "{{ name }}=={{ version }}"
_PLACEHOLDER = re.compile(r"\{\{\s*(name|version)\s*\}\}")


def _check_prefix(prefix: str) -> str:
    prefix = prefix.rstrip("/")
    plain = all(re.fullmatch(r"\w[\w.-]*", part, re.ASCII) for part in prefix.split("/"))
    if not plain or re.search(r"\.\.|\.lock(/|$)", prefix) or len(prefix) > 100:
        raise ValueError(f"{prefix!r} cannot begin a branch's name; write one like bot/fix")
    return prefix


def _check_file(text: str) -> str:
    parts = path_parts(text.strip())
    if re.match(r"[/\\~$]|[A-Za-z]+:", text.strip()) or ".." in parts:
        raise ValueError(f"{text!r} should be a path from the repository's root, with no `..`")
    path = "/".join(parts)
    if is_workflow_path(path):
        raise ValueError(
            "the bot never edits a workflow; name a file that it reads, like constraints.txt"
        )
    is_folder = not parts or text.strip().endswith(("/", "\\"))
    if is_folder or ".git" in map(str.lower, parts) or re.search(r"[*?\x00-\x1f]", path):
        raise ValueError(f"{text!r} should name one file of the repository, like constraints.txt")
    return path


def _check_line(text: str) -> str:
    """The line, with each placeholder in its usual spelling."""
    line = _PLACEHOLDER.sub(r"{{ \1 }}", text.strip())
    if not line.isprintable():
        raise ValueError("should be one line")
    if re.search(r"\{\{|\{%", _PLACEHOLDER.sub("", line)):
        raise ValueError("may use {{ name }} and {{ version }}, and nothing else in braces")
    if "{{ version }}" not in line:
        raise ValueError("should say where the version goes, with {{ version }}")
    if line.startswith(("#", "{{ version }}")):
        raise ValueError(f"should begin with what is pinned, like {REQUIREMENT}")
    return line


class PinFile(Section):
    file: Annotated[str, AfterValidator(_check_file)]
    """The file that takes the pin, from the repository's root. The workflow must use it. It is
    created if it is missing, and cannot be a workflow file."""
    packages: Words[str] = ()
    """Globs over the packages that are pinned here. Default: all."""
    line: Annotated[str, AfterValidator(_check_line)] = REQUIREMENT
    """The line to write, such as `TORCH_REF={{ version }}`. For a cloned dependency the version is
    its commit. A line without `{{ name }}` is for one package."""

    @model_validator(mode="after")
    def _tells_packages_apart(self) -> Self:
        is_for_one = len(self.packages) == 1 and not re.search(r"[*?\[]", self.packages[0])
        if "{{ name }}" not in self.line and not is_for_one:
            raise ValueError(
                "a `line` without {{ name }} is for one package; name it in `packages`"
            )
        return self


class FixOptions(Section):
    branch: Annotated[Branch, AfterValidator(_check_prefix)] = "bot/fix"
    """The prefix of the branches that the bot creates."""
    pins: OneOrMore[PinFile] = ()
    """Where pins are written: one entry, or a list. The first that fits a package is used."""
    inputs: dict[str, Text] = {}
    """Laid over `dispatch.inputs`. Templates may use `failure.test` and `failure.job`."""
    max_runs: Annotated[int, Field(ge=1, le=100)] = 12
    """The most runs that one experiment may start."""
    auto: Words[AnyCase[Literal["pin", "revert"]]] = ()
    """What the bot may try unasked, at most once a day."""

    @model_validator(mode="after")
    def _has_a_file_to_pin_in(self) -> Self:
        if "pin" in self.auto and not self.pins:
            raise ValueError("`auto: pin` needs a file to write to; set `pins` too")
        return self

    def owns(self, branch: str) -> bool:
        """Whether a branch has a name that the bot gives to its own."""
        return branch.startswith(f"{self.branch}/")
