"""What can go wrong with a request, named for the cause."""

from datetime import datetime

from bot.core.errors import BotError

_NO_PERMISSION = (
    "resource not accessible by",
    "must have admin rights",
    "must have push access",
    "refusing to allow",
)


class GitHubError(BotError):
    def __init__(self, text: str, *, status: int = 0, said: str = "") -> None:
        super().__init__(text)
        self.status = status
        self.said = said  # GitHub's own words

    @property
    def lacks_a_permission(self) -> bool:
        """Whether GitHub says so. A 403 has other causes too, such as SAML or an IP allow list."""
        return self.status == 403 and any(words in self.said.lower() for words in _NO_PERMISSION)


class Unanswered(GitHubError):
    """A 5xx, a timeout or a broken reply. A write may have happened all the same."""


class Overloaded(Unanswered):
    """GitHub is too busy for this one kind of read. Other requests may go on."""


class StorageBlocked(Unanswered):
    """The host that holds logs and artifacts cannot be reached from this network."""

    def __init__(self, host: str, reason: str) -> None:
        super().__init__(
            f"cannot reach {host}, where GitHub keeps logs and artifacts; allow that host in the"
            f" firewall or proxy. The cause: {reason}"
        )
        self.host = host


class NotSent(GitHubError):
    """GitHub did not take the request up, so it is safe to send later."""


class BadCredentials(NotSent):
    pass


class RateLimited(NotSent):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"GitHub's rate limit holds requests back until {until:%H:%M:%S} UTC")
        self.until = until


class Rejected(GitHubError):
    """GitHub understood the request and said no."""


class Forbidden(Rejected):
    pass


class NotFound(Rejected):
    """It does not exist, or the token may not see it. With status 410 it is gone for good."""
