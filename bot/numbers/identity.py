"""Decides which series a value belongs to.

A series is normally known by its place and its name, both without dates and ids. That lets it
outlast an edit of the config, and an artifact that is named after its run. Where two things in
one run would get the same series, the one that has it keeps it, and each other gets its own.
"""

import base64
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from bot.config.metrics import MetricSource
from bot.core.serialization import digest
from bot.numbers.readers.names import series_key
from bot.numbers.readers.units import in_unit
from bot.numbers.records import (
    Naming,
    PlacedReading,
    Series,
    SeriesOrigin,
    method_of,
    source_key,
)

SOURCES_REMEMBERED = 10  # for one series, so that undoing an edit of the config shows it again

_PATTERN_SYNTAX = re.compile(r"\(\?P?<\w+>|\(\?\w*[:)]|\\.|\[[^\]]*\]")


@lru_cache(maxsize=2**16)
def series_id(place: str, key: str) -> str:
    whole = hashlib.sha256(f"{place}\n{key}".encode(errors="replace")).digest()
    return base64.b32encode(whole[:5]).decode().lower()


def candidate_ids(placed: PlacedReading) -> set[str] | None:
    """The ids of the series that a reading's values may belong to. None if it may be any."""
    place, values = placed.naming, placed.reading.values
    if place.is_shared or place.exact != place.stable or any(one.naming for one in values):
        return None
    ids, method = (
        {series_id(place.stable, series_key(one.name)) for one in values},
        method_of(placed.source),
    )
    return ids | {series_id(id_, method) for id_ in ids}


def values_by_series(placed: PlacedReading, known: Mapping[str, Series]) -> dict[Series, float]:
    """Each value with its series, in the unit that the series has had so far.

    A value whose unit measures something else is left out.
    """
    key, method, values = source_key(placed.source), method_of(placed.source), {}
    other_methods = {method_of(other) for other in placed.sources} - {method}
    inherits = _inherits_among_namesakes(placed)
    by_origin = {
        (one.origin.exact, one.origin.method): id_ for id_, one in known.items() if one.origin
    }
    for value in placed.reading.values:
        naming = value.naming or Naming(value.name, value.name)
        id_, origin = _by_name(placed.naming, naming, method, known)
        own_id = series_id(id_, method)
        is_apart = own_id in known or _is_taken(known.get(id_), other_methods, inherits)
        id_ = (origin.exact and by_origin.get((origin.exact, method))) or (
            own_id if is_apart else id_
        )
        stored = known.get(id_)
        if stored and stored.origin and stored.origin.is_shared:
            origin = replace(origin, is_shared=True)
        place, name = placed.naming.stable, value.name
        if origin.is_shared:
            place, name = placed.naming.exact, naming.exact
        if is_apart or inherits is not None:
            name = f"{name} ({_words_of(placed.source)})"
        if converted := in_unit(value, (stored and stored.unit) or value.unit):
            earlier = [one for one in stored.source_keys if one != key] if stored else []
            sources = tuple(earlier[:SOURCES_REMEMBERED])
            series = Series(id_, key, place, name, converted.unit, value.better, sources, origin)
            values[series] = converted.value
    return values


def source_of(series: Series, sources: Mapping[str, MetricSource]) -> MetricSource | None:
    """The entry of the config that names a series, if any does. `sources` go by `source_key`.

    Of several that read the same thing, one with a `limit` comes first, and then the last.
    """
    naming = [source for key, source in sources.items() if key in series.source_keys]
    return max(reversed(naming), key=lambda source: source.limit is not None, default=None)


def _by_name(
    place: Naming, value: Naming, method: str, known: Mapping[str, Series]
) -> tuple[str, SeriesOrigin]:
    """The id that the stable names give, or the exact ones if that series is another thing's."""
    is_plain = (place.exact, value.exact) == (place.stable, value.stable)
    exact = "" if is_plain else digest(place.exact, series_key(value.exact))
    origin = SeriesOrigin(place.stable, exact, method, place.is_shared or value.is_shared)
    stable_id = series_id(place.stable, series_key(value.stable))
    holder = known.get(stable_id) or known.get(series_id(stable_id, method))
    if holder and holder.origin:
        is_contested = origin.is_shared or holder.origin.is_shared
        is_its_own = holder.origin.exact == exact or not is_contested
    else:
        is_its_own = (
            place.inherits and value.inherits if holder else is_plain or not origin.is_shared
        )
    if is_its_own:
        return stable_id, origin
    return series_id(f"={place.exact}", series_key(value.exact)), replace(origin, is_shared=True)


def _inherits_among_namesakes(placed: PlacedReading) -> bool | None:
    """None unless another source of this place always gives its number the same name."""
    name, method = _fixed_name(placed.source), method_of(placed.source)
    namesakes = [one for one in placed.sources if name and _fixed_name(one) == name]
    if all(method_of(one) == method for one in namesakes):
        return None
    return method_of(namesakes[-1]) == method


def _is_taken(holder: Series | None, other_methods: set[str], inherits: bool | None) -> bool:
    """Whether a series belongs to another source of the config, or might."""
    if holder and holder.origin:
        return holder.origin.method in other_methods
    return inherits is not None and not (holder and inherits)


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
