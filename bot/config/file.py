"""Reads the config file, and turns every fault in it into a file, a line and a cause."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo

from bot.config.faults import fault_at, located
from bot.model.errors import BadFile, BadInput, did_you_mean
from bot.model.fields import Duration, OneOrMore, Section
from bot.model.watch import Watch
from bot.text.files import read_text, typed_path
from bot.text.yaml import Document, parse_yaml

# What a paste from a web page or a chat brings along. YAML would take either as part of the text.
_PASTED = {
    r"^[ -]*(?:\w+:)?[\xa0\u2000-\u200b\u202f\u3000]": "an unusual space; type a plain one",
    r"^[ -]*(?:\w+: +)?\[?[\u201c\u201e\u2018][^\n]*[\u201c\u201d\u2019]\]? *(?:#.*)?$": (
        'curly quotes; type straight ones, like "this"'
    ),
}


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    found = folder / typed_path(path)
    kind, is_one = (
        ("file", os.path.isfile) if info.field_name == "rules" else ("folder", os.path.isdir)
    )
    if not is_one(found):
        raise ValueError(f"there is no {kind} {found}; the path is relative to this file")
    return found


def _not_too_brief(interval: timedelta) -> timedelta:
    if interval < timedelta(seconds=1):
        raise ValueError("should be at least 1s")
    return interval


def _at_least_a_day(span: timedelta) -> timedelta:
    if span < timedelta(days=1):
        raise ValueError("should be at least 1d")
    return span


class Config(Section):
    poll_interval: Annotated[Duration, AfterValidator(_not_too_brief)] = timedelta(seconds=60)
    """How often a watch with a live run is looked at. The others are looked at less often."""
    history: Annotated[Duration, AfterValidator(_at_least_a_day)] = timedelta(days=180)
    """How long runs, jobs, failures and numbers are kept."""
    templates: Annotated[Path, AfterValidator(_beside_config)] | None = None
    """A folder whose files override the bundled templates."""
    rules: Annotated[Path, AfterValidator(_beside_config)] | None = None
    """Diagnosis rules, tried before the bundled ones."""
    defaults: dict[str, Any] = {}
    """Any watch key, merged key by key into every watch."""
    watches: Annotated[OneOrMore[Watch], Field(min_length=1)]
    """The workflows to watch."""

    _folder: Path | None = None

    def model_post_init(self, context: Any) -> None:
        self._folder = context["folder"] if context else None

    @property
    def folder(self) -> Path | None:
        return self._folder

    def watch(self, name: str) -> Watch:
        for watch in self.watches:
            if watch.name.casefold() == name.casefold():
                return watch
        names = [watch.name for watch in self.watches]
        hint = did_you_mean(name, names) or f"; the config has {', '.join(names[:20])}"
        raise BadInput(f"no watch is called {name!r}{hint}")


NO_CONFIG = Config.model_construct(watches=())


@dataclass(frozen=True)
class Reading:
    """Every fault in a config, and as much of it as is sound."""

    config: Config
    faults: tuple[BadFile, ...]
    document: Document
    positions: dict[str, int]  # of each sound watch in the file's list, by name

    def fault(self, watch: Watch, keys: tuple[str | int, ...], problem: str) -> BadFile:
        """On the line of that key, be it in the watch or in `defaults`."""
        return fault_at(self.document, ("watches", self.positions[watch.name], *keys), problem)


def load_config(path: Path) -> Config:
    """Raises BadFile for the first fault."""
    reading = read_config(path)
    if reading.faults:
        raise reading.faults[0]
    return reading.config


def read_config(path: Path) -> Reading:
    """Raises BadFile only if nothing can be made of the file."""
    document = _document(path)
    data, context = _with_defaults(document.data), {"folder": path.parent}
    faults: list[BadFile] = []
    try:
        config = Config.model_validate(data, context=context)
        watches = dict(enumerate(config.watches))
    except ValidationError as error:
        faults += located(document, error.errors(), Config)
        broken = {tuple(details["loc"][:2]) for details in error.errors()}
        watches = {
            index: Watch.model_validate(watch)
            for index, watch in enumerate(data.get("watches") or ())
            if ("watches", index) not in broken
        }
        # The other keys are validated again, around a watch that only fills the place.
        sound = {key: value for key, value in data.items() if (key,) not in broken}
        filler = {"watches": {"repo": "owner/repo", "workflow": "nightly.yml"}}
        config = Config.model_validate(sound | filler, context=context)
    positions: dict[str, int] = {}
    faults += _claim_names(document, watches, positions)
    named = tuple(watches[index] for index in positions.values())
    return Reading(config.model_copy(update={"watches": named}), tuple(faults), document, positions)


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


def _claim_names(
    document: Document, watches: dict[int, Watch], positions: dict[str, int]
) -> Iterator[BadFile]:
    first: dict[str, int] = {}
    for index, watch in watches.items():
        if (other := first.setdefault(watch.name.casefold(), index)) == index:
            positions[watch.name] = index
            continue
        line = document.lines.get(("watches", other))
        problem = f"the watch on line {line} is called {watch.name!r} too; give each its own `name`"
        yield document.error(("watches", index, "name"), problem)
