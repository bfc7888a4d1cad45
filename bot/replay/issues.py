"""The issues that a replay writes. They are kept in memory, and begin as none at all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bot.core.repos import Repository
from bot.github.errors import NotFound
from bot.issues import section
from bot.replay.records import Action, Event
from bot.replay.rewind import Json, stamp

# An App needs no role in a repository, so a token that can only read holds nothing back.
IDENTITY = "nightly-health-bot[bot]"


@dataclass
class _Issue:
    repository: int
    json: Json
    comments: list[Json] = field(default_factory=list)


class IssueBoard:
    """Takes the bot's writes as GitHub would, and notes each that notifies people as an event."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._issues: dict[int, _Issue] = {}

    def listed(self, repository: Repository, query: Mapping[str, str]) -> list[Json]:
        state, since = query.get("state", "open"), query.get("since", "")
        return [
            issue.json
            for issue in reversed(self._issues.values())
            if issue.repository == repository.id
            and state in ("all", issue.json["state"])
            and issue.json["updated_at"] >= since
            and query.get("creator", IDENTITY) == IDENTITY
        ]

    def issue(self, number: int) -> Json:
        return self._find(number).json

    def comments(self, number: int, query: Mapping[str, str]) -> list[Json]:
        since = query.get("since", "")
        return [one for one in self._find(number).comments if one["updated_at"] >= since]

    def create(self, repository: Repository, given: Json, now: datetime) -> Json:
        number = len(self._issues) + 1
        url = f"{repository.url}/issues/{number}"
        issue = _written(given, now) | {"number": number, "html_url": url, "state": "open"}
        labels = [{"name": name} for name in given.get("labels", ())]
        self._issues[number] = _Issue(repository.id, issue | {"labels": labels, "comments": 0})
        self._note("open", number, now)
        return self.issue(number)

    def edit(self, number: int, given: Json, now: datetime) -> Json:
        issue = self.issue(number)
        was = issue["state"]
        issue |= given | {"updated_at": stamp(now)}
        if issue["state"] != was:
            issue["closed_at"] = stamp(now) if was == "open" else None
            issue["state_reason"] = given.get("state_reason")
            self._note("close" if was == "open" else "reopen", number, now)
        return issue

    def comment(self, number: int, given: Json, now: datetime) -> Json:
        issue = self._find(number)
        issue.comments.append(_written(given, now) | {"id": len(self.events)})
        issue.json |= {"comments": len(issue.comments), "updated_at": stamp(now)}
        self._note("comment", number, now, _without_its_key(given["body"]))
        return issue.comments[-1]

    def assign(self, number: int, given: Json) -> Json:
        return self.issue(number) | {"assignees": [{"login": one} for one in given["assignees"]]}

    def _find(self, number: int) -> _Issue:
        if number not in self._issues:
            raise NotFound(f"the replay has no issue {number}", status=404)
        return self._issues[number]

    def _note(self, action: Action, number: int, now: datetime, text: str = "") -> None:
        issue = self.issue(number)
        body = section.split(issue["body"])
        watch = body.marker.watch if body.marker else ""
        text = text or body.text.strip()
        self.events.append(Event(now, watch, action, issue["title"], text, number))


def _written(given: Json, now: datetime) -> Json:
    return given | {"user": {"login": IDENTITY}, "created_at": stamp(now), "updated_at": stamp(now)}


def _without_its_key(comment: str) -> str:
    return (comment.partition("\n")[2] if section.key_of(comment) else comment).strip()
