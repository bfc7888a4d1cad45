"""The config: its top-level keys, and the watches and patterns that it holds."""

import os
import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, WrapValidator

from bot.config.fields import Duration, OneOrMore, Section
from bot.config.patterns import Match, Pattern, is_pattern
from bot.config.watch import Watch
from bot.core.errors import BadInput, did_you_mean
from bot.core.files import typed_path
from bot.core.globs import matches_name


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


def _fit_for_links(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url, re.ASCII | re.IGNORECASE):
        raise ValueError("should look like https://HOST/PATH, with no password or query")
    scheme, _, rest = url.partition(":")
    return f"{scheme.lower()}:{rest.rstrip('/')}"


def read_entry(
    data: Any, as_watch: Callable[[Any], Watch] = Watch.model_validate
) -> Watch | Pattern:
    """Validates one item of `watches`. Raises ValidationError."""
    if is_pattern(data):
        return Pattern.model_validate(data)
    if isinstance(data, dict):  # `exclude` may come from `defaults`, and binds patterns alone
        data = {key: value for key, value in data.items() if key != "exclude"}
    return as_watch(data)


Entry = Annotated[Watch, WrapValidator(lambda data, as_watch: read_entry(data, as_watch), Pattern)]


class Config(Section):
    poll_interval: Annotated[Duration, AfterValidator(_not_too_brief)] = timedelta(seconds=60)
    """How often the bot looks at a watch with a live run, at least `1s`. It looks at the others
    less often."""
    history: Annotated[Duration, AfterValidator(_at_least_a_day)] = timedelta(days=180)
    """How long runs, jobs, failures and numbers are kept, at least `1d`. What an open failure or
    regression rests on is kept until that ends."""
    templates: Annotated[Path, AfterValidator(_beside_config)] | None = None
    """A folder whose files replace the bundled templates of the same name."""
    rules: Annotated[Path, AfterValidator(_beside_config)] | None = None
    """A file of diagnosis rules, which are tried before the bundled ones."""
    dashboard_url: Annotated[str, AfterValidator(_fit_for_links)] | None = None
    """Where people reach the dashboard, such as `https://ci.example.com`. If it is set, issues,
    chat notices and the report link each failure to its page."""
    defaults: dict[str, Any] = {}
    """Keys that every watch gets. Blocks are merged key by key, but a watch's own list replaces the
    default one."""
    watches: Annotated[OneOrMore[Entry], Field(min_length=1)]
    """The workflows to watch, one by one or as patterns."""

    _folder: Path | None = None
    _patterns: tuple[Pattern, ...] = ()
    _matched: dict[str, Pattern] = {}  # by the name of each watch that comes from a pattern

    def model_post_init(self, context: Any) -> None:
        self._folder = context["folder"] if context else None
        self.hold_entries(self.watches)

    @property
    def folder(self) -> Path | None:
        return self._folder

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        """The entries that stand for many watches. `watches` never holds these."""
        return self._patterns

    @property
    def explicit(self) -> tuple[Watch, ...]:
        """The watches that the file lists one by one."""
        matched = self._matched
        return tuple(watch for watch in self.watches if watch.name not in matched)

    @property
    def entries(self) -> tuple[Watch | Pattern, ...]:
        """All that the file has under `watches`."""
        return (*self.explicit, *self.patterns)

    def entry_of(self, watch: Watch) -> Watch | Pattern:
        """The pattern that matched the watch, or else the watch itself."""
        return self._matched.get(watch.name, watch)

    def matches_of(self, pattern: Pattern) -> list[Watch]:
        return [watch for watch in self.watches if self.entry_of(watch) is pattern]

    def with_matches(self, matches: Sequence[Match]) -> Self:
        """A copy whose `watches` are the explicit ones and these."""
        watches = (*self.explicit, *(match.watch for match in matches))
        config = self.model_copy(update={"watches": watches})
        config._matched = {match.watch.name: match.pattern for match in matches}
        return config

    def watch(self, name: str) -> Watch:
        for watch in self.watches:
            if watch.name.casefold() == name.casefold():
                return watch
        raise BadInput(f"no watch is called {name!r}{self._hint(name)}")

    def select(self, names: Sequence[str]) -> list[Watch]:
        """The watches with these names or globs over names, each once. None means all."""
        chosen: dict[str, Watch] = {}
        for name in names:
            fitting = [w for w in self.watches if matches_name(w.name, name)]
            chosen |= {watch.name: watch for watch in fitting or [self.watch(name)]}
        return list(chosen.values() or self.watches)

    def _hint(self, name: str) -> str:
        names = [watch.name for watch in self.watches]
        if not names and self.patterns:
            return "; the patterns have matched nothing yet, and `bot check` shows why"
        return did_you_mean(name, names) or f"; the config has {', '.join(names[:20])}"

    def hold_entries(self, entries: Sequence[Watch | Pattern]) -> None:
        """Keeps the watches among these in `watches`, and the patterns in `patterns`."""
        self._patterns = tuple(entry for entry in entries if isinstance(entry, Pattern))
        watches = tuple(entry for entry in entries if isinstance(entry, Watch))
        object.__setattr__(self, "watches", watches)


NO_CONFIG = Config.model_construct(watches=())
