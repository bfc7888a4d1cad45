"""Decides which series a value belongs to.

A series is normally known by its place and its name, both without dates and ids. That lets it
outlast an edit of the config, and an artifact that is named after its run. Where two things in
one run would get the same series, the one that has it keeps it, and each other gets its own.
"""

import base64
import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache

from bot.config.metrics import MetricSource
from bot.core.serialization import digest
from bot.numbers.readers.names import series_key
from bot.numbers.readers.units import in_unit
from bot.numbers.readings import Naming, PlacedReading, Reading, Value
from bot.numbers.records import Series, SeriesOrigin, method_of, source_key

SOURCES_REMEMBERED = 10  # for one series, so that undoing an edit of the config shows it again

_PATTERN_SYNTAX = re.compile(r"\(\?P?<\w+>|\(\?\w*[:)]|\\.|\[[^\]]*\]")


@lru_cache(maxsize=2**16)
def series_id(place: str, key: str) -> str:
    whole = hashlib.sha256(f"{place}\n{key}".encode(errors="replace")).digest()
    return base64.b32encode(whole[:5]).decode().lower()


def candidate_ids(placed: PlacedReading) -> set[str] | None:
    """The ids of the series that a reading's values may belong to. None if it may be any."""
    place, method = placed.naming, method_of(placed.source)
    values = (*placed.reading.values, *placed.reading.totals)
    has_other_names = any(one.naming or one.former_name for one in values)
    if place.is_shared or place.exact != place.stable or has_other_names:
        return None
    ids = {series_id(place.stable, series_key(one.name)) for one in values}
    return ids | {series_id(id_, method) for id_ in ids}


def values_by_series(placed: PlacedReading, known: Mapping[str, Series]) -> dict[Series, float]:
    """Each value with its series, in the unit that the series has had so far.

    A value whose unit measures something else is left out.
    """
    finder, values = _SeriesFinder(placed, known), {}
    for value in placed.reading.values:
        series = finder.series_of(value)
        if converted := in_unit(value, series.unit):
            values[series] = converted.value
    return values


def totals_by_series(
    placed: PlacedReading, known: Mapping[str, Series], regressed: Collection[str]
) -> dict[Series, float]:
    """The same for those of a reading's totals that have a series to go on with.

    A row that once did not sum up the others is a measurement, also on a night when it seems to.
    0.3 followed every total. Such a series goes on while it is `regressed`, so that this can end.
    """
    as_values = replace(placed, reading=Reading(placed.reading.totals))
    return {
        series if stored.origin else replace(series, origin=None): value
        for series, value in values_by_series(as_values, known).items()
        if (stored := known.get(series.id)) and (stored.origin or series.id in regressed)
    }


def source_of(series: Series, sources: Mapping[str, MetricSource]) -> MetricSource | None:
    """The entry of the config that names a series, if any does. `sources` go by `source_key`.

    Of several that read the same thing, one with a `limit` comes first, and then the last.
    """
    naming = [source for key, source in sources.items() if key in series.source_keys]
    return max(reversed(naming), key=lambda source: source.limit is not None, default=None)


class _SeriesFinder:
    """Finds the series of one reading's values: first by their names, and then by their source."""

    def __init__(self, placed: PlacedReading, known: Mapping[str, Series]) -> None:
        self._place, self._source, self._known = placed.naming, placed.source, known
        self._key, self._method = source_key(placed.source), method_of(placed.source)
        self._other_methods = {method_of(one) for one in placed.sources} - {self._method}
        name = _fixed_name(placed.source)
        namesakes = [method_of(one) for one in placed.sources if name and _fixed_name(one) == name]
        self._has_namesake = bool(set(namesakes) - {self._method})
        self._is_last_namesake = namesakes[-1:] == [self._method]
        self._by_exact_names = {
            one.origin.exact: id_
            for id_, one in known.items()
            if one.origin and one.origin.exact and one.origin.method == self._method
        }
        self._renamed = {one.origin.stands_for: id_ for id_, one in known.items() if one.origin}
        others = {source_key(one) for one in placed.sources} - {self._key}
        self._by_unnamed = {
            (origin.unnamed or id_, origin.method): id_
            for id_, one in known.items()
            for origin in [one.origin or SeriesOrigin(one.place)]
            if one.source not in others
        }

    def series_of(self, value: Value) -> Series:
        """The value's series, as it is to be stored from now on."""
        naming = value.naming or Naming(value.name, value.name)
        id_, origin = self._by_names(naming)
        is_apart = self._needs_its_own(id_)
        id_ = series_id(id_, self._method) if is_apart else id_
        if former_id := self._renamed.get(id_) or self._by_former_name(value):
            id_, origin = former_id, replace(origin, stands_for=id_)
        id_ = self._by_exact_names.get(origin.exact, id_)
        stable_unnamed, exact_unnamed = self._unnamed_ids(naming)
        if id_ not in self._known:  # `name` may have been edited
            if not origin.is_shared:
                id_ = self._by_unnamed.get((stable_unnamed, self._method), id_)
            id_ = self._by_unnamed.get((exact_unnamed, self._method), id_)
        stored = self._known.get(id_)
        if stored and stored.origin and stored.origin.is_shared:
            origin = replace(origin, is_shared=True)
        unnamed = exact_unnamed if origin.is_shared else stable_unnamed
        origin = origin if unnamed == id_ else replace(origin, unnamed=unnamed)
        place = self._place.exact if origin.is_shared else self._place.stable
        name = naming.exact if origin.is_shared else value.name
        if is_apart or self._has_namesake:
            name = f"{name} ({_words_of(self._source)})"
        unit = _unit_of(stored, value)
        earlier = [one for one in stored.source_keys if one != self._key] if stored else []
        sources = tuple(earlier[:SOURCES_REMEMBERED])
        return Series(id_, self._key, place, name, unit, value.better, sources, origin)

    def _unnamed_ids(self, value: Naming) -> tuple[str, str]:
        """The ids by the stable names and by the exact ones, if the source had no `name`."""
        stable, exact = (_unnamed(name, self._source) for name in (value.stable, value.exact))
        return series_id(self._place.stable, series_key(stable)), _exact_id(self._place, exact)

    def _by_names(self, value: Naming) -> tuple[str, SeriesOrigin]:
        """The id by the stable names, or by the exact ones if that series is another thing's."""
        place = self._place
        is_plain = (place.exact, value.exact) == (place.stable, value.stable)
        exact = "" if is_plain else digest(place.exact, series_key(value.exact))
        origin = SeriesOrigin(place.stable, exact, self._method, place.is_shared or value.is_shared)
        stable_id = series_id(place.stable, series_key(value.stable))
        holder = self._known.get(stable_id) or self._known.get(series_id(stable_id, self._method))
        if not holder:
            is_free = is_plain or not origin.is_shared
        elif not holder.origin:
            is_free = place.inherits and value.inherits
        else:
            is_contested = origin.is_shared or holder.origin.is_shared
            is_same = holder.origin.exact == exact or not is_contested
            is_free = is_same and not holder.origin.stands_for
        if is_free:
            return stable_id, origin
        return _exact_id(place, value.exact), replace(origin, is_shared=True)

    def _by_former_name(self, value: Value) -> str | None:
        """The id of the series that 0.3 stored for this value under another name, if any."""
        if not (value.former_name and self._place.inherits):
            return None
        stored = self._known.get(series_id(self._place.stable, series_key(value.former_name)))
        return stored.id if stored and not stored.origin else None

    def _needs_its_own(self, id_: str) -> bool:
        """Whether this source needs a series of its own, since another has or may have this one."""
        holder = self._known.get(id_)
        if series_id(id_, self._method) in self._known:
            return True
        if holder and holder.origin:
            return holder.origin.method in self._other_methods
        # Where 0.3 gave two sources one series, the points in it are the last source's.
        return self._has_namesake and not (holder and self._is_last_namesake)


def _exact_id(place: Naming, name: str) -> str:
    return series_id(f"={place.exact}", series_key(name))


def _unit_of(stored: Series | None, value: Value) -> str | None:
    """The unit that a series has had, unless 0.3 misread it, as `sec` in `tokens_per_sec`."""
    if not stored or not stored.unit:
        return value.unit
    is_misread = not stored.origin and not (value.unit and in_unit(value, stored.unit))
    return value.unit if is_misread else stored.unit


def _unnamed(name: str, source: MetricSource) -> str:
    """What a value would be called if its source had no `name`."""
    if source.duration:
        return "duration"
    if not source.name:
        return name
    prefix = re.escape(" ".join(source.name.split()))
    rest = re.sub(rf"(^|: ){prefix}(?: |$)", r"\1", name, count=1)
    return f"{rest}value" if not rest or rest.endswith(": ") else rest


def _fixed_name(source: MetricSource) -> str | None:
    """The name of a source's one number. None if it reads the names from its input."""
    if source.duration:
        return source.name or "duration"
    return source.name or "value" if source.match and "<name>" not in source.match else None


def _words_of(source: MetricSource) -> str:
    """A few words that tell a source from another, such as `top-1 accuracy` from its pattern."""
    if not source.match:
        return "of the job" if source.duration else "in a known format"
    words = re.findall(r"\w[\w@-]*", _PATTERN_SYNTAX.sub(" ", source.match))
    return " ".join(words)[:60] or source.match[:60]
