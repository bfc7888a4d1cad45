"""Parses JSON within the limits, and picks from it without trusting its shape."""

import json
import re
from collections.abc import Mapping
from typing import Any

from bot.numbers.readers.limits import (
    MAX_DEPTH,
    MAX_JSON_CONTAINERS,
    MAX_JSON_ITEMS,
    MAX_JSON_KEYS,
    PastLimit,
    Unreadable,
)

Record = Mapping[str, Any]

_NOT_BLANK = re.compile(r"\S")


def parse_json(text: str, max_keys: int = MAX_JSON_KEYS) -> tuple[list[Any], Unreadable | None]:
    """The objects and lists in a text, be it one or many, and what is wrong with the rest of it."""
    for count, limit, what in (
        (text.count("{") + text.count("["), MAX_JSON_CONTAINERS, "objects and lists"),
        (text.count('":'), max_keys, "keys"),
        (text.count(","), MAX_JSON_ITEMS, "items"),
    ):
        if count > limit:
            return [], PastLimit(f"has more than the limit of {limit:,} {what}")
    documents: list[Any] = []
    decoder, position = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            return documents, Unreadable(f"is not valid JSON at line {error.lineno}: {error.msg}")
        except RecursionError:
            return documents, PastLimit(f"is nested deeper than the limit of {MAX_DEPTH}")
        except ValueError:
            return documents, Unreadable("has a number with thousands of digits")
        if not isinstance(document, dict | list):
            return documents, Unreadable("has a value with no name, outside any object or list")
        documents.append(document)
    return documents, None


def as_object(item: object) -> Record:
    return item if isinstance(item, dict) else {}


def as_list(item: object) -> list[Any]:
    return item if isinstance(item, list) else []


def objects_in(items: object) -> list[Record]:
    """The objects of a JSON list. Anything else has none."""
    return [item for item in as_list(items) if isinstance(item, dict)]
