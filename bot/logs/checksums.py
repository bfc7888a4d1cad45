"""Keeps many names in little room, for the one question of whether a name is among them."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable

WIDTH = 8  # hexadecimal digits in a checksum


def checksums(names: Iterable[str]) -> str:
    return "".join(sorted(map(_checksum, names)))


def each_checksum(kept: str) -> set[str]:
    return {kept[start : start + WIDTH] for start in range(0, len(kept), WIDTH)}


def holds(kept: str, name: str) -> bool:
    """Whether these checksums have that of the name."""
    if not kept:
        return False
    wanted, starts = _checksum(name), range(0, len(kept), WIDTH)
    place = bisect_left(starts, wanted, key=lambda start: kept[start : start + WIDTH])
    return kept.startswith(wanted, place * WIDTH)


def _checksum(name: str) -> str:
    return f"{zlib.crc32(name.encode(errors='replace')):08x}"
