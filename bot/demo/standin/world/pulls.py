"""Pull requests, and the part of a repository that holds them."""

from dataclasses import dataclass, field

from bot.demo.standin.world.codebase import Files, changes
from bot.demo.standin.world.core import BOT, PERSON, World, atomic
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.issues import Issue, Tracker


@dataclass(eq=False)
class PullRequest:
    world: World = field(repr=False)
    issue: Issue  # It holds the title, the state and the comments.
    branch: str
    base: str
    fork: bool
    commits: list[Commit]  # Oldest first.
    landed: list[Commit] = field(default_factory=list)  # What merging it added to the base.
    draft: bool = False
    reviewers: list[str] = field(default_factory=list)
    approvers: list[str] = field(default_factory=list)

    @property
    def number(self) -> int:
        return self.issue.number

    @property
    def html_url(self) -> str:
        return self.issue.html_url

    @property
    def head(self) -> Commit:
        return self.commits[-1]

    @property
    def merged_as(self) -> Commit | None:
        """The merge commit, the squashed commit, or the last of the rebased ones."""
        return self.landed[-1] if self.landed else None

    @atomic
    def push(self, message: str = "Change something", files: Files = ("src/main.py",)) -> Commit:
        """Add a commit to the pull request."""
        repo = self.issue.repo
        parent = self.head if self.commits else repo.head(self.base)
        self.commits.append(repo.write_commit([parent], message, files, by=self.issue.author))
        if not self.fork:
            repo.force_push(self.head, self.branch)
        return self.head

    @atomic
    def merge(self, *, squash: bool = True) -> Commit:
        """Merge it with GitHub's usual message, and return the commit that the base gains."""
        repo, title = self.issue.repo, self.issue.title
        source = f"{'stranger' if self.fork else repo.owner}/{self.branch}"
        message = f"Merge pull request #{self.number} from {source}\n\n{title}"
        if squash:
            message = f"{title} (#{self.number})"
        by = self.issue.author if squash else PERSON
        self.landed = [repo.merge(self.head, message, into=self.base, squash=squash, by=by)]
        self.issue.close()
        return self.landed[0]

    @atomic
    def rebase(self) -> list[Commit]:
        """Merge it by copying each commit onto the base, and return the copies."""
        for commit in self.commits:
            files = changes(commit.parents[0].tree, commit.tree)
            copy = self.issue.repo.commit(commit.message, files, branch=self.base, by=commit.author)
            self.landed.append(copy)
        self.issue.close()
        return self.landed


@dataclass(eq=False, repr=False)
class PullRequestHost(Tracker):
    """The part of a repository that holds its pull requests."""

    pulls: dict[int, PullRequest] = field(default_factory=dict)
    has_drafts: bool = True
    actions_may_open_pulls: bool = False  # A setting, which binds a workflow's own token.

    def open_pulls_from(self, branch: str) -> list[PullRequest]:
        from_here = (pull for pull in self.pulls.values() if pull.branch == branch)
        return [pull for pull in from_here if not pull.fork and pull.issue.state == "open"]

    @atomic
    def delete_branch(self, name: str) -> None:
        """Deleting a branch closes its pull requests."""
        super().delete_branch(name)
        for pull in self.open_pulls_from(name):
            pull.issue.close()

    def _point(self, branch: str, commit: Commit) -> None:
        super()._point(branch, commit)
        for pull in self.open_pulls_from(branch):
            if commit is not pull.head:
                pull.commits = commit.since(self.head(pull.base)) or pull.commits

    @atomic
    def pull_request(
        self,
        title: str = "Change something",
        files: Files = ("src/main.py",),
        *,
        branch: str | None = None,
        base: str | None = None,
        fork: bool = False,
        by: str = PERSON,
    ) -> PullRequest:
        """Open a pull request with one commit."""
        issue = self.open_issue(title, by=by, pull_request=True)
        branch, base = branch or f"change-{issue.number}", base or self.default_branch
        pull = self.pulls[issue.number] = PullRequest(self.world, issue, branch, base, fork, [])
        pull.push(title, files)
        return pull

    @atomic
    def closed_pull_requests(self, count: int, *, by: str = BOT) -> None:
        """Fill the issue list with closed pull requests. They have no commits, so are cheap."""
        now = self.world.now()
        for _ in range(count):
            issue = self._new_issue("An old change", "", by)
            issue.is_pull_request, issue.state, issue.closed_at = True, "closed", now
            issue.versions.append(issue)
