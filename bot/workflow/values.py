"""The values of GitHub's expression language, and its operators and functions on them.

What cannot be known is a string with holes. Each operation returns every result it could have.
"""

import json
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from bot.workflow.holes import ANY, SOME, can_equal, has_holes

Outcomes = tuple[Any, ...]

UNKNOWN: Outcomes = (ANY,)
MAYBE: Outcomes = (True, False)
NUMERAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class PartlyKnown(dict[str, Any]):
    """An object of which only some properties are known. A tuple lists possible values."""


def truth(value: Any) -> Outcomes:
    if value == ANY:
        return MAYBE
    return (isinstance(value, dict | list) or (bool(value) and value == value),)  # NaN is false


def to_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{value:.15g}"
        case list():
            return "Array"
        case dict():
            return "Object"
    return str(value)


def to_number(value: Any) -> float:
    if isinstance(value, dict | list):
        return math.nan
    if not isinstance(value, str):
        return float(value or 0)
    text = value.strip() or "0"
    if re.fullmatch(r"0x[0-9a-fA-F]{1,16}", text):
        return float(int(text, 16))
    return float(text) if NUMERAL.fullmatch(text) else math.nan


def member(value: Any, key: Any) -> Outcomes:
    if value in (ANY, SOME) or key == "*" or _vague(key):
        return UNKNOWN
    if isinstance(value, list):
        index = to_number(key)
        return (value[int(index)] if 0 <= index < len(value) else None,)
    if not isinstance(value, dict):
        return (None,)
    for name, found in value.items():
        if name.lower() == to_text(key).lower():
            return found if isinstance(found, tuple) else (found,)
    return UNKNOWN if isinstance(value, PartlyKnown) else (None,)


def compare(sign: str, left: Any, right: Any) -> Outcomes:
    if sign in ("==", "!="):
        return tuple(equal == (sign == "==") for equal in _equal(left, right))
    if _vague(left) or _vague(right):
        return MAYBE
    return (_ORDERINGS[sign](*_comparable(left, right)),)


def _vague(value: Any) -> bool:
    return isinstance(value, str) and has_holes(value)


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    if isinstance(left, str) and isinstance(right, str):
        return left.lower(), right.lower()
    return to_number(left), to_number(right)


def _equal(left: Any, right: Any) -> Outcomes:
    if _vague(left) or _vague(right):
        return MAYBE if can_equal(to_text(left).lower(), to_text(right).lower()) else (False,)
    if isinstance(left, dict | list):
        return (left is right,)
    return (operator.eq(*_comparable(left, right)),)


def _search(test: Callable[[str, str], bool], shape: str, whole: Any, part: Any) -> Outcomes:
    whole, part = to_text(whole).lower(), to_text(part).lower()
    if not has_holes(part) and test(whole, part):
        return (True,)
    return MAYBE if can_equal(whole, shape.format(part)) else (False,)


def _contains(whole: Any, part: Any) -> Outcomes:
    if not isinstance(whole, list):
        return _search(operator.contains, ANY + "{}" + ANY, whole, part)
    matches = {_equal(item, part) for item in whole}
    return (True,) if (True,) in matches else MAYBE if MAYBE in matches else (False,)


def _format(template: Any, *values: Any) -> Outcomes:
    def fill(match: re.Match[str]) -> str:
        return to_text(values[int(match[1])]) if match[1] else match[0][0]

    return (re.sub(r"\{\{|\}\}|\{(\d+)\}", fill, to_text(template)),)


def _join(items: Any, separator: Any = ",") -> Outcomes:
    return (to_text(separator).join(map(to_text, items if isinstance(items, list) else [items])),)


def _to_json(value: Any) -> Outcomes:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return UNKNOWN if isinstance(value, dict) or has_holes(text) else (text,)


FUNCTIONS: dict[str, Callable[..., Outcomes]] = {
    "contains": _contains,
    "startswith": lambda whole, part: _search(str.startswith, "{}" + ANY, whole, part),
    "endswith": lambda whole, part: _search(str.endswith, ANY + "{}", whole, part),
    "format": _format,
    "join": _join,
    "tojson": _to_json,
    "fromjson": lambda text: UNKNOWN if _vague(text) else (json.loads(to_text(text)),),
}
