"""What changed between a good run and a bad one, and the commits that may be to blame."""

from dataclasses import dataclass
from enum import StrEnum

from bot.core.privacy import Public
from bot.core.repos import Comparison
from bot.core.runs import RunRef


@dataclass(frozen=True)
class Symptoms:
    """What a failure or a regression shows. Any part may be empty."""

    tests: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    error: str = ""  # the cause line or the test's message, then the excerpt or traceback
    files: tuple[str, ...] = ()  # source files that the error names
    workflow: str = ""  # the path of the workflow file
    series: str = ""  # the name of the number that regressed


class Link(StrEnum):
    """What ties a commit to a failure."""

    ERROR_FILE = "error_file"  # it changes a file that the error names
    TEST_FILE = "test_file"  # it changes the failed test's own file
    RELATED_FILE = "related_file"  # it changes a file that is named like the test or such a file
    DEPENDENCY = "dependency"  # only in stored records: it updates what the error comes from
    WORKFLOW = "workflow"  # it changes the workflow file
    WORDS = "words"  # its subject or its paths share words with the failure
    ONLY_COMMIT = "only_commit"  # nothing else landed
    BISECT = "bisect"  # no guess: a bisect has shown it to be the culprit
    DOUBTED = "doubted"  # a bisect has named it, but later runs say that it may have been misled
    SAME_RUN = "same_run"  # it is the culprit of something else that began in the same run


@dataclass(frozen=True)
class Suspect:
    """A guess at the commit behind a failure.

    `why` holds text from the repository, unescaped. Markdown and HTML are made from `link`,
    `path` and `words`, which say the same.
    """

    sha: Public[str]
    subject: Public[str]
    url: Public[str]
    why: str
    score: Public[float]  # higher is likelier; comparable only among the suspects of one failure
    pull_request: int | None = None
    link: Link = Link.WORDS
    path: str = ""  # the changed file that ties it to the failure, if one does
    words: tuple[str, ...] = ()  # the shared words, for `Link.WORDS`
    strong: bool = False  # it stands out by changing a file that the failure names

    @property
    def is_culprit(self) -> bool:
        return self.link is Link.BISECT


@dataclass(frozen=True)
class Change:
    """A package, image or runner that differs from the last green run's."""

    name: str
    before: str | None
    after: str | None
    suspected: bool = False  # the error points to this package


@dataclass(frozen=True)
class Range:
    """What changed between a failure's last good run and its first bad one."""

    good: RunRef
    bad: RunRef
    comparison: Comparison | None = None  # None if it has not been read
    packages: tuple[Change, ...] = ()
    platform: tuple[Change, ...] = ()  # images, the runner and its hardware
    files_read: int | None = None  # of how many commits, if that is not all of them
    hardware: tuple[Change, ...] = ()  # those of `platform` that mean another kind of machine
