"""Takes all that came from a log out of a record, for a watch with `issue.logs: false`.

This is an allow-list. Counts, flags, times and enums always pass. Text, figures and collections
pass only where their field is declared `Public[...]`, so a new field is withheld until someone
decides otherwise. A record inside another is filtered by its own fields.
"""

from dataclasses import MISSING, Field, fields, is_dataclass, replace
from datetime import datetime, timedelta
from enum import Enum
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

Public = Annotated[T, "public"]
"""The type of a field that holds nothing from a log, or only records that are filtered in turn."""

_ALWAYS_PUBLIC = (int, datetime, timedelta, Enum, type(None))
_wholly_public: set[type] = set()


def wholly_public(record: type[T]) -> type[T]:
    """Declares that no field of this kind of record comes from a log."""
    _wholly_public.add(record)
    return record


def without_log_text(value: T) -> T:
    """A copy of a record, or of a collection of records, with only what is allowed."""
    if isinstance(value, list | tuple):
        return cast(T, type(value)(map(without_log_text, value)))
    if isinstance(value, dict):
        return cast(T, {key: without_log_text(held) for key, held in value.items()})
    if not is_dataclass(value) or isinstance(value, type) or type(value) in _wholly_public:
        return value
    allowed, kept = _allowed_fields(cast(Any, type(value))), {}
    for one in fields(value):
        held = getattr(value, one.name)
        passes = one.name in allowed or held is None
        kept[one.name] = without_log_text(held) if passes else _blank(one, held)
    return replace(value, **kept)


@cache
def _allowed_fields(record: type) -> frozenset[str]:
    """The fields that pass by their declared types, as a figure may be held as a whole number."""
    hints = get_type_hints(record, include_extras=True)
    return frozenset(name for name, hint in hints.items() if _is_allowed(hint))


def _is_allowed(hint: Any) -> bool:
    if _is_public(hint):
        return True
    if get_origin(hint) in (Union, UnionType):
        return all(_is_allowed(one) and not _is_a_quote(one) for one in get_args(hint))
    return isinstance(hint, type) and (is_dataclass(hint) or issubclass(hint, _ALWAYS_PUBLIC))


def _is_a_quote(record: Any) -> bool:
    """Whether a record has text and none of it is public. An optional one is left out whole."""
    if not is_dataclass(record) or record in _wholly_public:
        return False
    hints = get_type_hints(record, include_extras=True).values()
    return str in hints and not any(map(_is_public, hints))


def _is_public(hint: Any) -> bool:
    return "public" in getattr(hint, "__metadata__", ())


def _blank(field: Field[Any], held: object) -> object:
    """The field's default, or else the empty value of its type."""
    if field.default is not MISSING:
        return field.default
    return None if is_dataclass(held) else type(held)()
