"""Reads parsed JSON: the results of known tools, and plain records."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.numbers.readers.json_text import Record, objects_in
from bot.numbers.readers.keys import is_measurement, stated_in
from bot.numbers.readers.limits import MAX_DEPTH, MAX_FOUND, PastLimit, TooMany
from bot.numbers.readers.records import read_records
from bot.numbers.readers.tools import read_known_tool
from bot.numbers.readings import Value

_LISTS = ("benchmarks", "benches", "results", "metrics", "measurements", "data")


def read_documents(documents: Sequence[Any], *, in_log: bool = False) -> Iterator[list[Value]]:
    """A table for each tool's result, and one for all plain records. A log's must be clear."""
    records: list[Record] = []
    items = [item for one in documents for item in (one if isinstance(one, list) else [one])]
    # A record with `doc_id` is lm-eval's note on one sample.
    objects = [item for item in objects_in(items) if "doc_id" not in item]
    if max(map(len, [objects, *objects])) > MAX_FOUND:
        raise TooMany
    for item in objects:
        if (table := read_known_tool(item)) is not None:
            yield table
        else:
            records += (one for one in _unwrapped(item) if not in_log or is_measurement(one))
    try:
        yield read_records(records)
    except RecursionError:
        raise PastLimit(f"is nested deeper than the limit of {MAX_DEPTH}") from None


def _unwrapped(document: Record) -> list[Record]:
    """The records in a document's list of results, with the unit or direction stated for all."""
    lists = (objects_in(document.get(key)) for key in _LISTS if key in document)
    inner = next((items for items in lists if items and is_measurement(items[0])), None)
    if inner is None:
        return [document]
    if len(inner) > MAX_FOUND:
        raise TooMany
    stated = stated_in(document)
    return [{**stated, **one} for one in inner] if stated else inner
