"""Takes all that came from a log out of a record, for a watch with `issue.logs: false`.

This is an allow-list. Counts, flags, times and enums always pass. Text, figures and collections
pass only where their field is declared `Public[...]`, so a new field is withheld until someone
decides otherwise. A record inside another is filtered by its own fields.
"""

from dataclasses import MISSING, Field, fields, is_dataclass, replace
from datetime import datetime, timedelta
from enum import Enum
from functools import cache
from typing import Annotated, Any, TypeVar, cast, get_type_hints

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
    """A copy of a record, or of a list or tuple of records, with only what is allowed."""
    if isinstance(value, list | tuple):
        return cast(T, type(value)(map(without_log_text, value)))
    if not is_dataclass(value) or isinstance(value, type) or type(value) in _wholly_public:
        return value
    public, kept = _public_fields(cast(Any, type(value))), {}
    for one in fields(value):
        held = getattr(value, one.name)
        passes = one.name in public or isinstance(held, _ALWAYS_PUBLIC) or is_dataclass(held)
        kept[one.name] = without_log_text(held) if passes else _blank(one, held)
    return replace(value, **kept)


@cache
def _public_fields(record: type) -> frozenset[str]:
    hints = get_type_hints(record, include_extras=True)
    return frozenset(
        n for n, hint in hints.items() if "public" in getattr(hint, "__metadata__", ())
    )


def _blank(field: Field[Any], held: object) -> object:
    """The field's default, or else the empty value of its type."""
    return type(held)() if field.default is MISSING else field.default
