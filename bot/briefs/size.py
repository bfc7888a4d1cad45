"""Shortens a brief until both its forms are under the limit, and says what it left out."""

import json
from typing import Any

from bot.render.markdown import fit
from bot.render.templates import Data, Templates

MAX_CHARACTERS = 30_000
_ROOM = MAX_CHARACTERS - 2  # under the limit, with the closing newline

# How many items each list may keep at first. Any other list may keep `_OTHERS`.
_MOST = {
    "constraints": 600,
    "traceback": 120,
    "moved": 60,
    "commits": 30,
    "recent": 400,
    "variables": 60,
}
_OTHERS = 20
_TEXT, _SCRIPT = 1000, 6000  # characters
_SHORTEST_TEXT = 120  # so that a URL or a digest stays whole
_SHARES = (1, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0.05, 0.02, 0)
_NEVER_IN_PART = ("command", "option", "folder")  # half a command would run something else


def worded(data: Data, templates: Templates) -> tuple[Data, str]:
    """The brief as data and as Markdown, with the same facts."""
    for share in _SHARES:
        cuts: dict[str, int] = {}
        short = _shortened(data, "", share, cuts) | {"left_out": cuts}
        short["reproduce"]["script_is_cut"] |= "script" in cuts
        short["constraints_are_whole"] &= "constraints" not in cuts
        text = templates.part("brief.md", short)
        if max(len(json.dumps(short)), len(text)) <= _ROOM:
            break
    return short, fit(text, _ROOM)  # a template of the user's own may be of any length


def _shortened(value: Any, field: str, share: float, cuts: dict[str, int]) -> Any:
    """Adds to `cuts` how many items or characters each field has lost."""
    if isinstance(value, dict):
        return {
            key: held if key == "quoted" else _shortened(held, key, share, cuts)
            for key, held in value.items()
        }
    if isinstance(value, list):
        kept = _some(value, field, round(_MOST.get(field, _OTHERS) * share))
        short: Any = [_shortened(item, field, share, cuts) for item in kept]
    elif isinstance(value, str):
        room = (_SCRIPT if field in ("script", "excerpt", *_NEVER_IN_PART) else _TEXT) * share
        if len(value) <= (room := max(round(room), _SHORTEST_TEXT)):
            return value
        short = None if field in _NEVER_IN_PART else f"{value[: room - 1]}…"
    else:
        return value
    if lost := len(value) - len(short or ()):
        cuts[field] = cuts.get(field, 0) + lost
    return short


def _some(items: list[Any], field: str, most: int) -> list[Any]:
    """The first items, or the latest runs. A traceback has its error at either end."""
    if len(items) <= most:
        return items
    tail = {"traceback": most * 2 // 3, "recent": most}.get(field, 0)
    return items[: most - tail] + items[len(items) - tail :]
