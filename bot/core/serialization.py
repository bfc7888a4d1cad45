"""Frozen records to JSON and back. Defaults are left out, so a record can gain fields later."""

import hashlib
import zlib
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def to_json(shape: type[T], record: T) -> bytes:
    return _adapter(cast(Any, shape)).dump_json(record, exclude_defaults=True)


def to_text(shape: type[T], record: T) -> str:
    return to_json(shape, record).decode()


def from_json(shape: type[T], data: bytes | str) -> T:
    """Raises ValueError."""
    return cast(T, _adapter(cast(Any, shape)).validate_json(data))


def digest(*values: object) -> str:
    """A short name for these values, to notice later that one of them has changed."""
    return hashlib.sha256(repr(values).encode(errors="replace")).hexdigest()[:12]


def pack(shape: type[T], record: T) -> bytes:
    return zlib.compress(to_json(shape, record))


def unpack(shape: type[T], data: bytes) -> T:
    """Raises ValueError."""
    try:
        return from_json(shape, zlib.decompress(data))
    except zlib.error as error:
        raise ValueError(error) from None


def unless_damaged(shape: type[T], data: bytes | str | None) -> T | None:
    """The record from packed bytes or from text, or None if it is absent or cannot be read."""
    try:
        return unpack(shape, data) if isinstance(data, bytes) else from_json(shape, data or "")
    except ValueError:
        return None
