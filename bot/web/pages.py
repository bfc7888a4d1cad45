"""Renders the HTML pages, and holds the few files that they load."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.core.bundled import bundled
from bot.core.durations import format_duration
from bot.core.redact import clean
from bot.core.serialization import digest
from bot.core.sparkline import figure, percent
from bot.render.dates import format_date
from bot.web.access import Visitor
from bot.web.strip import SHAPES, failure_strip, marked_runs

LONGEST_QUERY = 500  # characters in one parameter

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str


ASSETS = {
    path.name: Asset(path.read_bytes(), _MEDIA_TYPES[path.suffix])
    for path in sorted((_HERE / "static").iterdir())
    if path.suffix in _MEDIA_TYPES
}
_VERSION = hashlib.sha256(b"".join(asset.content for asset in ASSETS.values())).hexdigest()[:10]


def compile_templates() -> None:
    """Spares the first visitor of each page that wait."""
    for path in (_HERE / "templates").glob("*.html"):
        _environment.get_template(path.name)


def asked(request: Request, *keys: str) -> dict[str, str]:
    """Reads these query parameters, cleaned and cut short. A missing one is empty."""
    return {key: clean(request.query_params.get(key, "")[:LONGEST_QUERY]).strip() for key in keys}


def render(
    template: str, visitor: Visitor, request: Request, code: int = 200, **values: object
) -> HTMLResponse:
    path = request.scope["raw_path"].decode("latin-1")
    page = _environment.get_template(template).render(
        # It leads from the page to the front page, wherever a proxy has put the two.
        root="../" * (path.count("/") - 1) or "./",
        section=path.split("/")[1],
        version=_VERSION,
        now=visitor.site.clock.now(),
        health=visitor.health(),
        trusted=visitor.trusted,
        **values,
    )
    return HTMLResponse(page, code)


_clean = lru_cache(maxsize=16_384)(clean)


def _as_text(value: object) -> object:
    """Removes what escaping leaves in: secrets, terminal controls and reversed text."""
    return _clean(value) if type(value) is str else value


def _relative(moment: datetime, now: datetime) -> str:
    if not (minutes := abs(now - moment) // timedelta(minutes=1)):
        return "now"
    words = format_duration(timedelta(minutes=minutes))
    return f"{words} ago" if moment <= now else f"in {words}"


def _percent(part: int, whole: int) -> str:
    return f"{percent(part, whole)}%" if whole else "\N{EN DASH}"


def _link(query: dict[str, str], **changes: object) -> str:
    """The address of the same page with other parameters."""
    return "?" + urlencode({key: value for key, value in (query | changes).items() if value})


def _day(moment: datetime, now: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment:%b} {moment.day}" + (f", {moment.year}" if moment.year != now.year else "")


def _web_address(url: str | None) -> str:
    return url if url and url.startswith(("https://", "http://")) else ""


_environment = Environment(
    # words.md is shared with the issues, so that both call a cause by the same name.
    loader=FileSystemLoader([_HERE / "templates", bundled("issue_templates")]),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["shapes"] = SHAPES
_environment.filters |= {
    "date": format_date,  # for words.md
    "day": _day,
    "digest": digest,
    "duration": format_duration,
    "seconds": lambda seconds: format_duration(timedelta(seconds=seconds)),
    "failure_strip": failure_strip,
    "figure": figure,
    "href": _web_address,
    "marked_runs": marked_runs,
    "link": _link,
    "thousands": "{:,}".format,
    "percent": _percent,
    "relative": _relative,
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
}
