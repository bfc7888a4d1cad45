"""Keeps the name of a series the same from night to night."""

import re
from collections.abc import Iterable

from bot.numbers.readers.units import measure, split_unit

_MONTH_DAY = r"(?:0[1-9]|1[0-2]) [-_./]? (?:0[1-9]|[12]\d|3[01])"
_CLOCK = r"[-T_\ ] [0-2]\d [-:_.]? [0-5]\d (?:[-:_.]? [0-5]\d (?:\.\d{1,9})?)? Z?"
_VARYING = re.compile(
    rf"""
    [-_.\ ]? (?:
      (?<!\d) 20[2-9]\d [-_./]? {_MONTH_DAY} (?: {_CLOCK} | \d{{4}} | \d{{6}} )? (?!\d)
    | (?<![a-z\d]) (?:
        [0-3]\d [-_.] [0-3]\d [-_.] 20[2-9]\d
      | [\da-f]{{8}} (?:-[\da-f]{{4}}){{3}} - [\da-f]{{12}}
      | (?:run|build|attempt) [-_\ ]? (?:id|number)? [-_\ \#]? \d{{1,20}}
      | (?P<number> \d{{9,20}} )
      | g? (?=[a-f]{{0,39}}\d) (?=\d{{0,39}}[a-f]) [\da-f]{{7,40}}
      ) (?![a-z\d])
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def stable_name(name: str, marks: Iterable[str] = ()) -> str:
    """The name of an artifact, a file or a value, without dates, run ids and commit hashes.

    `marks` are words known to belong to this one run, such as its id, its number and its short
    hash. They are needed for those that look like any other number.
    """
    name = _VARYING.sub(_unless_a_size, name)
    for mark in marks:
        if mark in name:
            name = re.sub(
                rf"(.*)(?:^|[-_ ]|(?<!\d)\.|(?<=/)){re.escape(mark)}(?![^\W_]|\.\d)",
                r"\1",
                name,
                count=1,
            )
    parts = (part.strip("-. ") for part in name.split("/"))
    return "/".join(part for part in parts if part)


def _unless_a_size(found: re.Match[str]) -> str:
    number = found["number"]
    return found[0] if number and (int(number) % 2**20 == 0 or number.endswith("0" * 6)) else ""


def series_key(name: str) -> str:
    """What identifies a series within its job or artifact: `TTFT (ms)` and `TTFT (us)` are one."""
    stem, unit = split_unit(name)
    return f"{stem} [{measure(unit)[0]}]" if unit else name
