"""Reads a workflow file for the events that start it."""

import re
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

WILDCARDS = {"**": ".*", "*": "[^/]*"}


@lru_cache(maxsize=2048)
def parse(content: bytes) -> dict[str, Any]:
    """A workflow file with every scalar as text; empty if it is broken."""
    try:
        document = YAML(typ="base", pure=True).load(content)
    except (YAMLError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def mapping(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def is_skipped(message: str) -> bool:
    """Whether a commit's message turns off `push` and `pull_request`, the only ones that it can."""
    return bool(re.search(r"\[(skip ci|ci skip|no ci|skip actions|actions skip)]", message))


def opening_starts(filters: dict[str, Any], base: str) -> bool:
    """Whether a `pull_request` trigger takes in a new pull request. Its branches are bases."""
    types = filters.get("types", "opened")
    return "opened" in ([types] if isinstance(types, str) else types) and push_starts(filters, base)


def push_starts(filters: dict[str, Any], branch: str) -> bool:
    """Whether a `push` trigger takes in a branch. Filters on paths are taken to match."""
    if "branches" in filters:
        return _matches(filters["branches"], branch)
    if "branches-ignore" in filters:
        return not _matches(filters["branches-ignore"], branch)
    return not filters.keys() & {"tags", "tags-ignore"}


def _matches(patterns: str | list[str], branch: str) -> bool:
    """The last pattern that matches decides, and one that begins with "!" decides against."""
    for pattern in reversed([patterns] if isinstance(patterns, str) else patterns):
        # "?", "+" and "[...]" mean in a filter what they mean in a regular expression.
        expression = re.sub(
            r"\*\*?|[.(){}|^$]",
            lambda match: WILDCARDS.get(match[0], re.escape(match[0])),
            pattern.removeprefix("!"),
        )
        if re.fullmatch(expression, branch):
            return not pattern.startswith("!")
    return False
