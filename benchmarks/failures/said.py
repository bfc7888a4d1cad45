"""What the bot wrote and listed on one night."""

import re
from dataclasses import dataclass, field
from typing import Any

TEST = re.compile(r"test_case_\d+")


@dataclass(frozen=True)
class Post:
    """A comment or a new issue. Both notify people."""

    body: str
    opens_issue: bool = False

    @property
    def text(self) -> str:
        """What stands above the first fold, without hidden comments."""
        return re.sub(r"(?s)<!--.*?-->", "", self.body).partition("<details")[0].strip()

    @property
    def tests(self) -> set[str]:
        return set(TEST.findall(" ".join(re.findall(r"`[^`\n]+`", self.text))))

    @property
    def count(self) -> int:
        """How many failures its headings count."""
        return sum(map(int, re.findall(r"\((\d+) failures\)", self.text)))

    def has_word(self, word: str) -> bool:
        return bool(re.search(rf"(?i)\b{word}\b", self.text))

    def __str__(self) -> str:
        """Its beginning on one line, without the links' addresses."""
        return " ".join(re.sub(r"\(http[^)]*\)", "", self.text).split())[:300]


@dataclass
class Said:
    posts: list[Post] = field(default_factory=list)
    closed: bool = False  # The bot closed an issue.
    is_open: bool = False  # An issue is open when the night is over.
    entries: list[dict[str, Any]] = field(default_factory=list)  # From `bot failures --json`.
