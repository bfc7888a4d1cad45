"""Applies a source's options to the values that were found, and gives each a name of its own."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from bot.config.metrics import MetricSource
from bot.core.globs import matches
from bot.core.redact import clean
from bot.numbers.readers.kept_files import is_counted, label_of, outdated_files
from bot.numbers.readers.limits import MAX_FOUND, MAX_VALUES, TooMany
from bot.numbers.readers.names import (
    NO_MARKS,
    RunMarks,
    exact_name,
    numbered,
    series_key,
    stable_name,
)
from bot.numbers.readers.totals import names_a_total
from bot.numbers.readings import Naming, Reading, Value

MAX_NAME = 300
MAX_PROBLEMS = 5


def is_chosen(names: Sequence[str], only: Sequence[str]) -> bool:
    """Whether any of a value's names fits a glob. Only `*` and `?` are special."""
    return not only or any(matches(name, only) for name in names)


def presentable(text: str) -> str:
    """One line without secrets, short enough for a table. A long name keeps both its ends."""
    text = " ".join(clean(text[: 20 * MAX_NAME]).split())
    half = MAX_NAME // 2
    return text if len(text) <= MAX_NAME else f"{text[: half - 1]}…{text[-half:]}"


class FoundValues:
    """The values of one log or artifact so far."""

    def __init__(self, options: MetricSource, marks: RunMarks = NO_MARKS) -> None:
        self.options, self._marks = options, marks
        self.problems: list[str] = []
        self.is_whole = True  # as in Reading
        self.count = 0
        self._by_file: dict[str, list[Value]] = defaultdict(list)
        self._seen: dict[str, set[Value]] = defaultdict(set)

    def add(self, table: Sequence[Value], file: str = "") -> None:
        """Takes one table or document. One that only repeats earlier values is passed over.

        Within a table the last value of a name counts. A name from an earlier table gets a number.
        """
        if all(value in self._seen[file] for value in table):
            return
        self._seen[file].update(table)
        self._by_file[file] += {value.name: value for value in table}.values()
        self.count += len(table)
        if self.count > MAX_FOUND:
            self._drop_outdated_files()
        if self.count > MAX_FOUND:
            raise TooMany

    def reading(self, source: str) -> Reading:
        """The result. `source` names what was read, in the sentence that says it gave nothing."""
        self._drop_outdated_files()
        if not self.options.only and self.count > MAX_VALUES:
            raise TooMany
        values, totals, problems = [], [], list(self.problems)
        for value in self._chosen():
            if value.is_total:
                totals += [] if math.isnan(value.value) else [value]
            elif math.isnan(value.value):
                problems.append(f"the value of {value.name!r} is not a measured number")
            else:
                values.append(value)
            if len(values) > MAX_VALUES:
                raise TooMany
        if not values and not problems:
            problems.append(f"{source} {self._why_nothing()}")
        aimless = next((value for value in values if not value.better), None)
        if aimless and self.options.limit is not None:
            problems.append(f"`limit` cannot apply to {aimless.name} until `better` is given")
        return Reading(tuple(values), shortened(problems), self.is_whole, tuple(totals))

    def _drop_outdated_files(self) -> None:
        for file in outdated_files(self._by_file, self._marks):
            del self._by_file[file], self._seen[file]
        later: dict[str, set[str]] = defaultdict(set)  # the names in the later saves of one run
        for file in sorted(filter(is_counted, self._by_file), reverse=True):
            names = later[stable_name(label_of(file))]
            self._by_file[file] = [one for one in self._by_file[file] if one.name not in names]
            names.update(one.name for one in self._by_file[file])
        self.count = sum(map(len, self._by_file.values()))

    def _chosen(self) -> Iterator[Value]:
        """The values that `only` keeps, under their final names."""
        named, options = list(self._named()), self.options
        exact_names = defaultdict(set)
        for _, _, stable, exact, _ in named:
            exact_names[series_key(stable)].add(series_key(exact))
        stable_uses, exact_uses = Counter[str](), Counter[str]()
        for value, own, stable, exact, former in named:
            is_shared = len(exact_names[series_key(stable)]) > 1
            naming = Naming(numbered(stable, stable_uses), numbered(exact, exact_uses), is_shared)
            names = [naming.shown, self._with_prefix(own), own]
            if former := former and numbered(former, stable_uses):
                names += former, value.former_name
            if is_chosen(names, options.only):
                yield Value(
                    naming.shown,
                    value.value,
                    value.unit and _unit(value.unit),
                    options.better or value.better,
                    naming if is_shared or naming.stable != naming.exact else None,
                    former,
                    value.is_total and not _asks_for_total(names, options.only),
                )

    def _named(self) -> Iterator[tuple[Value, str, str, str, str]]:
        """Each value with its own name, and with its stable, exact and former names in full."""
        marks = RunMarks((), self._marks.sha, self._marks.at)  # a value's size is no run's number
        labels = [*map(label_of, self._by_file)]
        for label, (file, values) in zip(labels, self._by_file.items(), strict=True):
            own_marks = self._marks.for_name(label, labels)
            stable_file = stable_name(label, own_marks.words)
            exact_file = stable_file if is_counted(file) else exact_name(label, own_marks)
            for value in values:
                cleaned = value.name[: 20 * MAX_NAME]
                if (own := stable_name(cleaned)) != cleaned:
                    # A secret is hidden first, since one with a part taken out would go unnoticed.
                    cleaned = clean(cleaned)
                    own = stable_name(cleaned) or cleaned
                stable = exact = self._in_full(stable_file, own)
                if own != cleaned or stable_file != exact_file:
                    exact = self._in_full(exact_file, exact_name(cleaned, marks) or cleaned)
                if former := value.former_name[: 20 * MAX_NAME]:
                    former = self._in_full(stable_file, stable_name(clean(former)))
                yield value, own, stable, exact, former

    def _with_prefix(self, name: str) -> str:
        return " ".join(filter(None, (self.options.name, name))) or "value"

    def _in_full(self, file: str, name: str) -> str:
        name = self._with_prefix(name)
        return presentable(f"{file}: {name}" if file else name)

    def _why_nothing(self) -> str:
        if self.count:
            example = min(value.name for values in self._by_file.values() for value in values)
            return f"has values, such as {example!r}, but none fits `only`"
        if self.options.match:
            return "has no line in which `match` finds a number"
        return "has no numbers in a known format; a `match` pattern can read other text"


def _asks_for_total(names: Sequence[str], only: Sequence[str]) -> bool:
    return any(names_a_total(glob) and is_chosen(names, [glob]) for glob in only)


@lru_cache(maxsize=256)
def _unit(unit: str) -> str:
    return presentable(unit)[:40]


def shortened(problems: Iterable[str]) -> tuple[str, ...]:
    """The first few problems, safe to show, and a count of the rest."""
    distinct = list(dict.fromkeys(problems))
    shown = [presentable(problem) for problem in distinct[:MAX_PROBLEMS]]
    if rest := len(distinct) - len(shown):
        shown.append(f"and {rest} more like these")
    return tuple(shown)
