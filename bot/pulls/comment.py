"""The bot's one comment on a pull request: a leading line, and a part for each watch.

Each part carries its own counts in a hidden line. So any watch can word the leading line for them
all, and the comment needs no database.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.core.serialization import from_json, to_text
from bot.issues import section
from bot.pulls.records import Verdict
from bot.render import markdown
from bot.render.templates import Data

KEY = "pull-request"
LONGEST_PART = 8_000
_ROOM = section.MAX_BODY - 5_000
_PART = re.compile(r"^<!-- nightly-health-bot:part (\{[^\r\n]*\}) -->", re.MULTILINE)


@dataclass(frozen=True)
class Part:
    """What one watch says of its workflow's latest run on the pull request."""

    watch: str  # a digest of its name
    sha: str
    run: tuple[int, int]  # its id and its attempt
    tally: dict[Verdict, int]  # empty if it passed
    judged: tuple[int, ...] = ()  # the ids of the failed jobs that have verdicts
    unjudged: tuple[int, ...] = ()  # and of those that the watch does not follow
    stopped: bool = False  # in some job, not all the tests may have run
    gist: str = ""  # a digest of its verdicts; it is not rewritten while they stand
    text: str = ""


def parts_of(body: str) -> Iterator[Part]:
    """The parts of a comment. One whose hidden line somebody has damaged is left out."""
    pieces = _PART.split(body.replace("\r\n", "\n"))
    for data, text in zip(pieces[1::2], pieces[2::2], strict=True):
        with suppress(ValueError):
            yield replace(from_json(Part, data), text=text.strip())


def with_part(parts: Sequence[Part], part: Part) -> list[Part]:
    """The parts with this one in its watch's place, unless that says the same or is newer."""
    by_watch = {one.watch: one for one in parts}
    old = by_watch.get(part.watch)
    if not old or part.run > old.run or (part.run == old.run and part.gist != old.gist):
        by_watch[part.watch] = part
    return list(by_watch.values())


def totals(parts: Sequence[Part], head: str) -> Data:
    """What pull_request_lead.md sees. Only runs of the newest commit have a say."""
    current = [part for part in parts if part.sha == head]
    judged = {job for part in current for job in part.judged}
    return {
        "count": sum((Counter(part.tally) for part in current), Counter[Verdict]()),
        "unjudged": len({job for part in current for job in part.unjudged} - judged),
        "stopped": any(part.stopped for part in current),
        "workflows": len(current),
        "outdated": sum(bool(part.tally) for part in parts if part.sha != head),
    }


def body(lead: str, parts: Sequence[Part]) -> str:
    """The whole comment."""
    # A value in a hidden line is a number or a digest, so none can end it.
    hidden = [
        f"<!-- nightly-health-bot:part {to_text(Part, replace(p, text=''))} -->" for p in parts
    ]
    room = min(LONGEST_PART, (_ROOM - sum(map(len, hidden))) // len(parts))
    texts = (section.without_markers(markdown.fit(part.text, room)) for part in parts)
    below = "".join(f"\n{line}\n{text}\n" for line, text in zip(hidden, texts, strict=True))
    return section.keyed(KEY, f"**{lead}**") + below
