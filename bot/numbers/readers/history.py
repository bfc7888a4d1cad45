"""Reads `data.js`, in which github-action-benchmark keeps a project's past results."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import BinaryIO

import webencodings

from bot.config.metrics import Better, MetricSource
from bot.core.errors import BadFile
from bot.numbers.readers.digits import measured
from bot.numbers.readers.directions import is_setting
from bot.numbers.readers.json_text import Record, objects_in, parse_json
from bot.numbers.readers.limits import (
    MAX_HISTORY_BYTES,
    MAX_JSON_ITEMS,
    MAX_VALUES,
    TooMany,
    Unreadable,
)
from bot.numbers.readers.names import numbered, series_key
from bot.numbers.readers.selection import is_chosen, presentable
from bot.numbers.readers.sources import whole_text
from bot.numbers.readers.units import in_unit
from bot.numbers.readings import Value

_HIGHER_TOOLS = ("customBiggerIsBetter", "benchmarkjs", "pytest")


@dataclass(frozen=True)
class PastSeries:
    """One name in a dashboard's history."""

    latest: Value
    """The last value, in the unit of the points."""
    points: tuple[tuple[int, float], ...]
    """Each value with its position, which counts the entries that name the series, from 0."""


def is_history(file: BinaryIO) -> bool:
    """Whether a file begins as `data.js` does, or as the bare JSON in it."""
    file.seek(0)
    head = webencodings.decode(file.read(2000), "utf-8")[0]
    file.seek(0)
    return "window.BENCHMARK_DATA" in head[:100] or ('"entries"' in head and '"lastUpdate"' in head)


def read_history(file: BinaryIO, name: str, options: MetricSource) -> list[PastSeries]:
    """Every series that has a value. Raises BadFile."""
    try:
        suites = _suites(file)
        found = {title: _values_by_series(entries, options) for title, entries in suites.items()}
    except (Unreadable, TooMany) as error:
        raise BadFile(name, None, str(error)) from None
    suites_with = Counter(key for suite in found.values() for key in suite)
    return [
        series
        for title, suite in found.items()
        for key, values in suite.items()
        if (series := _series(values, f"{title}: " if suites_with[key] > 1 else "", options))
    ]


def _suites(file: BinaryIO) -> dict[str, list[Record]]:
    text = whole_text(file, MAX_HISTORY_BYTES)
    text = text[max(text.find("{"), 0) :]
    documents, fault = parse_json(text, MAX_JSON_ITEMS)
    if not documents:
        raise fault or Unreadable("is empty")
    entries = documents[0].get("entries") if isinstance(documents[0], dict) else None
    if not isinstance(entries, dict):
        raise Unreadable("has no `entries`, so it is not github-action-benchmark's history")
    return {title: objects_in(suite) for title, suite in entries.items()}


def _values_by_series(
    entries: list[Record], options: MetricSource
) -> dict[str, list[Value | None]]:
    found: dict[str, list[Value | None]] = defaultdict(list)
    for entry in entries:
        tool = entry.get("tool")
        by_tool: Better = "higher" if tool in _HIGHER_TOOLS else "lower"
        uses = Counter[str]()
        listed = objects_in(entry.get("benches"))
        benches = {numbered(str(bench.get("name")), uses): bench for bench in listed}
        for name, bench in benches.items():
            if is_chosen([name], options.only):
                fallback = by_tool if tool and not is_setting(name) else None
                value = measured(name, bench.get("value"), bench.get("unit"), fallback)
                found[series_key(name)].append(value[0] if value else None)
        if len(found) > MAX_VALUES:
            raise TooMany
    return found


def _series(values: list[Value | None], prefix: str, options: MetricSource) -> PastSeries | None:
    first: Value | None = None
    points: list[tuple[int, float]] = []
    for position, value in enumerate(values):
        if not value:
            continue
        converted = first and in_unit(value, first.unit)
        if not converted:  # the series begins, or now measures something else
            first, converted, points = value, value, []
        points.append((position, converted.value))
    if not first:
        return None
    name, unit = presentable(prefix + first.name), first.unit and presentable(first.unit)
    return PastSeries(
        Value(name, points[-1][1], unit, options.better or first.better), tuple(points)
    )
