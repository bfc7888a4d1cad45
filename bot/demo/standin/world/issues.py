"""Issues and comments, what people do to them, and the part of a repository that holds them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bot.demo.standin.world.codebase import Codebase
from bot.demo.standin.world.core import PERSON, World, atomic


@dataclass(eq=False)
class Comment:
    world: World = field(repr=False)
    issue: "Issue" = field(repr=False)
    id: int
    author: str
    body: str
    created_at: datetime
    updated_at: datetime

    @atomic
    def edit(self, body: str) -> None:
        self.body, self.updated_at = body, self.world.now()
        self.issue.edit()

    @atomic
    def delete(self) -> None:
        self.issue.edit(comments=[other for other in self.issue.comments if other is not self])


@dataclass(eq=False)
class Issue:
    world: World = field(repr=False)
    repo: "Tracker" = field(repr=False)
    id: int
    number: int
    author: str
    title: str
    body: str = field(repr=False)
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)
    labels: list[str]
    assignees: list[str]
    milestone: int | None = None
    is_pull_request: bool = False
    state: str = "open"
    state_reason: str | None = None
    closed_at: datetime | None = None
    closed_by: str | None = None
    locked: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = None
    comments: list[Comment] = field(default_factory=list, repr=False)
    versions: list["Issue"] = field(default_factory=list, repr=False)

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/{'pull' if self.is_pull_request else 'issues'}/{self.number}"

    @property
    def gone(self) -> bool:
        return self.deleted or self.moved_to is not None

    def as_of(self, moment: datetime) -> "Issue | None":
        """What a lagging list shows."""
        return next((old for old in reversed(self.versions) if old.updated_at <= moment), None)

    @atomic
    def edit(self, /, **changes: Any) -> None:
        """Set fields such as `title`, `body`, `labels` or `assignees`."""
        for name, value in changes.items():
            getattr(self, name)  # A misspelt field must not pass silently.
            setattr(self, name, value)
        self.updated_at = self.world.now()
        self.versions.append(copy(self))

    def close(self, reason: str = "completed", *, by: str = PERSON) -> None:
        self.edit(state="closed", state_reason=reason, closed_at=self.world.now(), closed_by=by)

    def reopen(self) -> None:
        self.edit(state="open", state_reason="reopened", closed_at=None, closed_by=None)

    @atomic
    def comment(self, by: str, text: str) -> Comment:
        self.world.user(by)
        now = self.world.now()
        comment = Comment(self.world, self, self.world.next_id(), by, text, now, now)
        self.edit(comments=[*self.comments, comment])
        return comment

    def lock(self) -> None:
        self.edit(locked=True)

    def unlock(self) -> None:
        self.edit(locked=False)

    def delete(self) -> None:
        self.edit(deleted=True)

    @atomic
    def transfer(self, to: "Tracker") -> "Issue":
        moved = to.open_issue(self.title, self.body, by=self.author)
        for comment in self.comments:
            moved.comment(comment.author, comment.body)
        moved.edit(state=self.state, state_reason=self.state_reason, closed_at=self.closed_at)
        self.edit(moved_to=moved)
        return moved


def distinct(names: Sequence[str]) -> list[str]:
    """Labels and logins ignore case."""
    return list({name.lower(): name for name in names}.values())


@dataclass(eq=False, repr=False)
class Tracker(Codebase):
    """The part of a repository that holds its issues."""

    has_issues: bool = True
    milestones: dict[int, str] = field(default_factory=dict)
    numbered: dict[int, Issue] = field(default_factory=dict)

    @property
    def issues(self) -> list[Issue]:
        """Open and closed, oldest first, without pull requests."""
        with self.world.lock:
            return [i for i in self.numbered.values() if not (i.is_pull_request or i.gone)]

    @property
    def open_issues(self) -> list[Issue]:
        return [issue for issue in self.issues if issue.state == "open"]

    @atomic
    def open_issue(
        self,
        title: str = "Something else",
        body: str = "",
        *,
        by: str = PERSON,
        labels: Sequence[str] = (),
        assignees: Sequence[str] = (),
        milestone: int | None = None,
        pull_request: bool = False,
    ) -> Issue:
        issue = self._new_issue(title, body, by)
        issue.edit(
            labels=distinct(labels),
            assignees=distinct(assignees),
            milestone=milestone,
            is_pull_request=pull_request,
        )
        return issue

    def _new_issue(self, title: str, body: str, by: str) -> Issue:
        self.world.user(by)
        issue_id, number, now = self.world.next_id(), len(self.numbered) + 1, self.world.now()
        issue = Issue(self.world, self, issue_id, number, by, title, body, now, now, [], [])
        self.numbered[number] = issue
        return issue
