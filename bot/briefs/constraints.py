"""The versions that a failure's last good run had, as the lines of a pip constraints file."""

from collections.abc import Sequence

from packaging.requirements import InvalidRequirement, Requirement

from bot.changes.packages import as_of_the_failure
from bot.changes.records import Change
from bot.logs.records import Environment


def constraints(good: Environment, bad: Environment, moved: Sequence[Change] = ()) -> list[str]:
    """A line for each package, those that moved first. What no index can give is a comment."""
    versions = as_of_the_failure(good, bad)
    commits = {good.built.get(name, name): list(seen)[-1] for name, seen in good.commits.items()}
    first = [one.name for one in moved if one.name in versions or one.name in commits]
    lines = []
    for name in dict.fromkeys((*first, *sorted({*versions, *commits}))):
        if name in commits and name not in good.own:
            lines.append(f"# {name} was at the commit {commits[name]}")
        elif name not in good.own:
            pin = f"{name}=={versions[name]}"
            lines.append(pin if _pip_accepts(pin) else f"# {name} was {versions[name]}")
    return lines


def _pip_accepts(pin: str) -> bool:
    """A version of conda's, such as 1.1.1w, would make pip refuse the whole file."""
    try:
        return bool(Requirement(pin))
    except InvalidRequirement:
        return False
