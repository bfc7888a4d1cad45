"""Says whether two jobs ran on different models of CPU or GPU."""

import re
from collections.abc import Sequence

from bot.changes.records import Change
from bot.logs.records import Environment

_MAKER = re.compile(r"^(?:nvidia|amd) ")  # drivers differ in whether they print it


def changed_hardware(green: Environment, red: Environment) -> tuple[Change, ...]:
    """The GPU and the CPU, if one and the same tool names other models in the two logs.

    A log that only names fewer models is no change, since its job may have stopped early.
    """
    changes = []
    for part in ("GPU", "CPU"):
        old, new = green.hardware.get(part, {}), red.hardware.get(part, {})
        for tool in sorted(old.keys() & new.keys()):
            if not _among(old[tool], new[tool]) and not _among(new[tool], old[tool]):
                changes.append(Change(part, " and ".join(old[tool]), " and ".join(new[tool])))
                break
    return tuple(changes)


def _among(models: Sequence[str], others: Sequence[str]) -> bool:
    return all(any(_same(model, other) for other in others) for model in models)


def _same(model: str, other: str) -> bool:
    """A table cuts a long name short with three dots, at a width that depends on its version."""
    short, long = sorted(
        (_MAKER.sub("", one.lower()).strip(". ") for one in (model, other)), key=len
    )
    return short == long or ("..." in model + other and short in long)
