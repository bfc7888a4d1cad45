"""The bot's fenced section of an issue's body, and the markers in its issues and comments."""

import hashlib
import json
import re
from dataclasses import dataclass

from bot.core.serialization import from_json, to_json
from bot.issues.records import MARKER_VERSION, Marker

MAX_BODY = 65_536
MAX_COMMENT = 10_000
END = "<!-- /nightly-health-bot: the text above is rewritten; write below this line -->"

_START = re.compile(r"^<!-- nightly-health-bot (\{[^\r\n]*?\}) -->", re.MULTILINE)
_END = re.compile(r"^<!-- /nightly-health-bot[^>\r\n]*-->", re.MULTILINE)
_FINAL = "<!-- nightly-health-bot:final -->"
_KEY = re.compile(r"<!-- nightly-health-bot:comment (\S+) -->")


@dataclass(frozen=True)
class Body:
    before: str
    section: str
    after: str
    marker: Marker | None

    @property
    def others_length(self) -> int:
        """With the blank line that would set a new section off from them."""
        return len(self.before) + len(self.after) + (2 if self.before and not self.section else 0)

    @property
    def text(self) -> str:
        """What shows of the section."""
        return _END.sub("", _START.sub("", self.section))

    def with_section(self, section: str) -> str:
        gap = "\n\n" if self.before and not self.section else ""
        return self.before + gap + section + self.after


def split(body: str) -> Body:
    for start in _START.finditer(body):
        if marker := _parse_marker(start[1]):
            following = _START.search(body, start.end())
            end = _END.search(body, start.end(), following.start() if following else len(body))
            # Without its end nobody can tell where a person's text begins, so all of it stays.
            stop = (end or start).end()
            return Body(body[: start.start()], body[start.start() : stop], body[stop:], marker)
    return Body(body, "", "", None)


def fence(marker: Marker, text: str) -> str:
    data = to_json(Marker, marker).decode()
    data = data.replace("<", r"\u003c").replace(">", r"\u003e").replace("--", r"-\u002d")
    return f"<!-- nightly-health-bot {data} -->\n{without_markers(text).strip()}\n\n{END}"


def digest(section: str) -> str:
    """Blind to line ends, which a browser changes when someone edits another part."""
    text = section.replace("\r\n", "\n")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def keyed(key: str, comment: str, *, final: bool = False) -> str:
    text = f"<!-- nightly-health-bot:comment {key} -->\n{without_markers(comment).strip()}\n"
    return f"{text}\n{_FINAL}\n" if final else text


def is_final(comment: str) -> bool:
    """Whether the bot has made its one edit of this comment."""
    return _FINAL in comment


def key_of(comment: str) -> str:
    match = _KEY.match(comment)
    return match[1] if match else ""


def without_markers(text: str) -> str:
    """Code blocks quote text as it is, so a marker in a log must be broken here."""
    return re.sub(r"(<!-- /?)(nightly-health-bot)", "\\1\u2060\\2", text)


def _parse_marker(text: str) -> Marker | None:
    try:
        data = json.loads(text)
        if data["v"] > MARKER_VERSION:  # enough to recognise the issue and leave it alone
            return Marker(v=int(data["v"]), watch=str(data["watch"]), phase="failing")
        if "occasion" in data:  # where 0.3 wrote two of the kinds of news
            data["news"] = data["occasion"]
        marker = from_json(Marker, json.dumps(data))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return None
    times = [marker.since, marker.retry.at if marker.retry else None]
    times += [marker.snooze.set_at, marker.snooze.until] if marker.snooze else []
    times += [marker.reminders.at] if marker.reminders else []
    return marker if all(time.tzinfo for time in times if time) else None  # edited by hand


def room_for(marker: Marker, others_length: int) -> int:
    return MAX_BODY - others_length - len(fence(marker, "")) - len("\n\n")
