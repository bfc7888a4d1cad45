"""Turns a number as it was written into a float."""

import re

from bot.config.metrics import Better
from bot.numbers.readers.directions import direction
from bot.numbers.readers.suffixes import unit_in
from bot.numbers.readings import Value

_LOOKALIKES = str.maketrans("\u2212\xa0\uff0e\uff0c", "- .,")
_LARGEST = 1e100  # beyond any measurement, and far from overflow in sums
_WRITTEN = re.compile(r"([-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?) ?(%|[^\W\d_][\w/]{0,19})?")
_GROUPING = re.compile(r"(?<=\d)[ '’_\xa0\u202f](?=\d{3}(?!\d))")  # noqa: RUF001
_THOUSANDS = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"
}


def _parts(text: str) -> tuple[str, str | None]:
    text = _GROUPING.sub("", text.strip()[:100]).translate(_LOOKALIKES)
    found = _WRITTEN.fullmatch(text)
    return (found[1].rstrip(".,"), found[2]) if found else ("", None)


def decimal_mark(text: str) -> str | None:
    """The decimal mark that a number's spelling proves. `1,234` proves none, and nor does `12`."""
    digits = _parts(text)[0]
    marks = [char for char in digits if char in ".,"]
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    if not marks or _THOUSANDS[marks[-1]].fullmatch(digits):
        return None
    return marks[-1]


def parse(written: object, mark: str = ".") -> tuple[float, str | None] | None:
    """A finite number and the unit after it, or None. `mark` decides what `1,234` means."""
    unit = None
    if isinstance(written, str):
        digits, unit = _parts(written)
        mark = decimal_mark(digits) or mark
        group = "," if mark == "." else "."
        whole, point, rest = digits.partition(mark)
        if group in whole and not _THOUSANDS[group].fullmatch(whole):
            return None  # a version or a date
        try:
            written = float(whole.replace(group, "") + (point and ".") + rest)
        except ValueError:
            return None
    if isinstance(written, bool) or not isinstance(written, int | float):
        return None
    return (float(written), unit) if abs(written) < _LARGEST else None


def measured(
    name: str, written: object, unit: object = None, fallback: Better | None = None
) -> list[Value]:
    """The value, with its unit and direction, as a list that is empty if there is no number.

    `fallback` is the format's direction, for when neither the unit nor the name gives one.
    """
    if not (parsed := parse(written)):
        return []
    given = unit.strip() if isinstance(unit, str) else None
    found = given or parsed[1] or unit_in(name)
    return [Value(name, parsed[0], found, direction(name, found) or fallback)]
