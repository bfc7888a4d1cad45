"""Applies a source's options to the values that were found, and gives each a name of its own."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from bot.config.metrics import MetricSource
from bot.core.globs import matches
from bot.core.redact import clean
from bot.numbers.readers.names import series_key, stable_name
from bot.numbers.records import Reading, Value

MAX_VALUES = 20_000  # kept from one log or artifact
MAX_FOUND = 10 * MAX_VALUES  # looked at, before `only` chooses among them
MAX_NAME = 300
MAX_PROBLEMS = 5


class Unreadable(Exception):
    """A file cannot be read. The message says why, and is put after the file's name."""


class TooMany(Exception):
    """A source has more values than the limit, so none of them is taken."""

    def __str__(self) -> str:
        return f"has more than the limit of {MAX_VALUES:,} values; choose with `only` or `files`"


def is_chosen(names: Sequence[str], only: Sequence[str]) -> bool:
    """Whether any of a value's names fits a glob. Only `*` and `?` are special."""
    return not only or any(matches(name, only) for name in names)


def presentable(text: str) -> str:
    """One line without secrets, short enough for a table. A long name keeps both its ends."""
    text = " ".join(clean(text[: 20 * MAX_NAME]).split())
    half = MAX_NAME // 2
    return text if len(text) <= MAX_NAME else f"{text[: half - 1]}…{text[-half:]}"


class Collected:
    """The values of one log or artifact so far."""

    def __init__(self, options: MetricSource) -> None:
        self.options = options
        self.problems: list[str] = []
        self._values: list[Value] = []
        self._uses: Counter[str] = Counter()
        self._seen: set[tuple[str, Value]] = set()
        self.found = 0

    def add(self, table: Sequence[Value], file: str = "") -> None:
        """Takes one table or document. One that only repeats earlier values is passed over.

        Within a table the last value of a name counts. A name from an earlier table gets a number.
        """
        for value in table:
            if math.isnan(value.value) and is_chosen([value.name], self.options.only):
                where = f" in {file}" if file else ""
                self.problems.append(f"the value of {value.name!r}{where} is not a number")
        table = [value for value in table if not math.isnan(value.value)]
        self.found += len(table)
        if self.found > MAX_FOUND:
            raise TooMany
        if all((file, value) in self._seen for value in table):
            return
        self._seen.update((file, value) for value in table)
        for value in {value.name: value for value in table}.values():
            self._keep(value, file)

    def _keep(self, value: Value, file: str) -> None:
        options = self.options
        cleaned = clean(value.name)  # first, since a secret with a part taken out goes unnoticed
        own = stable_name(cleaned) or cleaned
        named = " ".join(filter(None, (options.name, own))) or "value"
        name = presentable(f"{file}: {named}" if file else named)
        key = series_key(name)
        self._uses[key] += 1
        if self._uses[key] > 1:
            name += f" #{self._uses[key]}"
        if not is_chosen((name, named, own), options.only):
            return
        if len(self._values) == MAX_VALUES:
            raise TooMany
        unit = value.unit and presentable(value.unit)[:40]
        self._values.append(Value(name, value.value, unit, options.better or value.better))

    def reading(self, source: str) -> Reading:
        """The result. `source` names what was read, in the sentence that says it gave nothing."""
        problems = list(self.problems)
        if not self._values and (self.found or not problems):
            problems.append(f"{source} {self._why_nothing()}")
        aimless = next((value for value in self._values if not value.better), None)
        if aimless and self.options.limit is not None:
            problems.append(f"`limit` cannot apply to {aimless.name} until `better` is given")
        return Reading(tuple(self._values), shortened(problems))

    def _why_nothing(self) -> str:
        if self.found:
            example = min(value.name for _, value in self._seen)
            return f"has values, such as {example!r}, but none fits `only`"
        if self.options.match:
            return "has no line in which `match` finds a number"
        return "has no numbers in a known format; a `match` pattern can read other text"


def shortened(problems: Iterable[str]) -> tuple[str, ...]:
    """The first few problems, safe to show, and a count of the rest."""
    distinct = list(dict.fromkeys(problems))
    shown = [presentable(problem) for problem in distinct[:MAX_PROBLEMS]]
    if rest := len(distinct) - len(shown):
        shown.append(f"and {rest} more like these")
    return tuple(shown)
