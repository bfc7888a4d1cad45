"""What a failing watch has in common with others: a cause, or a suspect runner."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OpenCause:
    """A specific cause of a watch's open failures, as other watches can look it up."""

    key: str  # the same wherever the same error is printed
    text: str
    packages: tuple[tuple[str, str], ...] = ()  # each that moved before it, with its new version
    runners: tuple[str, ...] = ()  # on which it is seen now


@dataclass(frozen=True)
class OtherIssue:
    """The open issue of another watch."""

    watch: str
    repo: str  # where the issue is
    number: int


@dataclass(frozen=True)
class SharedCause:
    """A cause that other watches' issues have too."""

    key: str
    others: tuple[OtherIssue, ...]  # the first few, by name
    count: int  # of all the others
    packages: tuple[str, ...] = ()  # that moved in all of them, the suspected ones first
    runner: str = ""  # if all of them fail on this one


@dataclass(frozen=True)
class Common:
    """The causes that a watch shares with others, and the suspect runners of its failed jobs.

    It is kept in the issue's marker, so that a lost database does not make links come and go.
    """

    causes: tuple[SharedCause, ...] = ()
    suspect_runners: tuple[str, ...] = ()  # of the jobs that failed in the deciding run
