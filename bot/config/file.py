"""Reads the config file, and turns every fault in it into a file, a line and a cause."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config.faults import fault_at, located
from bot.config.model import Config, read_entry
from bot.config.patterns import Pattern
from bot.config.watch import Watch
from bot.core.errors import BadFile
from bot.core.files import read_text
from bot.core.yaml import Document, parse_yaml

# What a paste from a web page or a chat brings along. YAML would take either as part of the text.
_PASTED = {
    r"^[ -]*(?:\w+:)?[\xa0\u2000-\u200b\u202f\u3000]": "an unusual space; type a plain one",
    r"^[ -]*(?:\w+: +)?\[?[\u201c\u201e\u2018][^\n]*[\u201c\u201d\u2019]\]? *(?:#.*)?$": (
        'curly quotes; type straight ones, like "this"'
    ),
}


@dataclass(frozen=True)
class ConfigReading:
    """The result of reading a config: its faults, and the part of it that is valid."""

    config: Config
    faults: tuple[BadFile, ...]
    document: Document
    entries: dict[int, Watch | Pattern]  # the sound ones, by their place in the file's list

    def fault(self, source: Watch | Pattern, keys: tuple[str | int, ...], problem: str) -> BadFile:
        """A fault on the line of that key, be it in the watch, its pattern or `defaults`."""
        entry = self.config.entry_of(source) if isinstance(source, Watch) else source
        position = next(index for index, other in self.entries.items() if other == entry)
        return fault_at(self.document, ("watches", position, *keys), problem)


def load_config(path: Path) -> Config:
    """Reads the config. Raises BadFile for its first fault."""
    reading = read_config(path)
    if reading.faults:
        raise reading.faults[0]
    return reading.config


def read_config(path: Path) -> ConfigReading:
    """Reads as much of the file as is sound. Raises BadFile if nothing can be made of it."""
    document = _document(path)
    data, context = _with_defaults(document.data), {"folder": path.parent}
    faults: list[BadFile] = []
    broken = set()
    try:
        Config.model_validate(data, context=context)
    except ValidationError as error:
        faults += located(document, error.errors(), Config)
        broken = {tuple(details["loc"][:2]) for details in error.errors()}
    listed = enumerate(data.get("watches") or ())
    entries = {
        index: read_entry(typed) for index, typed in listed if ("watches", index) not in broken
    }
    for index, fault in list(_repeated_names(document, entries)):
        faults.append(fault)
        del entries[index]
    # The other keys are validated again, around a watch that only fills the place.
    sound = {key: value for key, value in data.items() if (key,) not in broken}
    filler = {"watches": {"repo": "owner/repo", "workflow": "nightly.yml"}}
    config = Config.model_validate(sound | filler, context=context)
    config.hold_entries(list(entries.values()))
    return ConfigReading(config, tuple(faults), document, entries)


def _document(path: Path) -> Document:
    if not os.path.lexists(path):
        advice = "no such file; write one with `bot init OWNER/REPO`, or set BOT_CONFIG"
        raise BadFile(path, None, advice)
    text = read_text(path)
    for pattern, problem in _PASTED.items():
        if match := re.search(pattern, text, re.MULTILINE):
            raise BadFile(path, text.count("\n", 0, match.start()) + 1, problem)
    document = parse_yaml(text, path)
    if not isinstance(document.data, dict):
        raise BadFile(path, 1, "expected `watches:`, and under it each `repo` and `workflow`")
    return document


def _with_defaults(data: dict[str, Any]) -> dict[str, Any]:
    defaults, watches = data.get("defaults"), data.get("watches")
    if watches is None:
        return data
    listed = watches if isinstance(watches, list) else [watches]
    return data | {"watches": [watch and _merge(defaults, watch) for watch in listed]}


def _merge(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merge(under.get(key), value) for key, value in over.items()}
    # An `issue:` whose lines are all commented out must not undo `defaults.issue.repo`.
    return under if isinstance(under, dict) and over is None else over


def _repeated_names(
    document: Document, entries: dict[int, Watch | Pattern]
) -> Iterator[tuple[int, BadFile]]:
    first: dict[str, int] = {}
    for index, entry in entries.items():
        if entry.name and (other := first.setdefault(entry.name.casefold(), index)) != index:
            line = document.lines.get(("watches", other))
            problem = (
                f"the watch on line {line} is called {entry.name!r} too; give each its own `name`"
            )
            yield index, document.error(("watches", index, "name"), problem)
