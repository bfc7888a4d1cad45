"""Pull requests, and the part of a repository that holds them."""

from dataclasses import dataclass, field

from bot.demo.standin.world.codebase import Files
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
    merged_as: Commit | None = None

    @property
    def number(self) -> int:
        return self.issue.number

    @property
    def html_url(self) -> str:
        return self.issue.html_url

    @property
    def head(self) -> Commit:
        return self.commits[-1]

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
        self.merged_as = repo.merge(self.head, message, into=self.base, squash=squash)
        self.issue.close()
        return self.merged_as


@dataclass(eq=False, repr=False)
class PullRequestHost(Tracker):
    """The part of a repository that holds its pull requests."""

    pulls: dict[int, PullRequest] = field(default_factory=dict)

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
