"""Finds the `/bot` line in a comment, outside quotes and code."""

import re
from collections import Counter
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

_COMMAND = re.compile(r"/bot(?:\s|$)", re.IGNORECASE)
_QUOTING = re.compile(
    r"<!(?=--)|-->"  # `<!-->` is a whole comment, whose two ends share their dashes
    r"|\\?`+|</?(?:blockquote|code|del|details|kbd|pre|q|s|samp|tt)(?![\w-])",
    re.IGNORECASE,
)
_MARKDOWN = MarkdownIt("commonmark").disable("inline")


def command_line(comment: str) -> str:
    """The first line that starts with `/bot` outside quotes, lists and code; or nothing."""
    if "/bot" not in comment.lower():
        return ""
    quoting = _Quoting()
    # To GitHub's parser an indented `>` is text. This one would take it for more of a quote.
    tokens = _MARKDOWN.parse(re.sub(r"(?m)^( {4,})>", r"\1&gt;", comment))
    for position, token in enumerate(tokens):
        if token.type == "html_block":
            quoting.read(token.content.replace("`", " "))
        elif token.type == "inline":
            plain = token.level == 1 and not tokens[position - 1].markup.startswith("#")
            for line in token.content.split("\n"):
                if plain and not quoting.is_open and _COMMAND.match(line.strip()):
                    return line.strip()
                quoting.read(line)
            quoting.end_paragraph()
        if quoting.closer:  # a comment outlasts its block, so there is no telling what it hides
            break
    return ""


@dataclass
class _Quoting:
    """Code spans, comments and tags that are open. Markdown's blocks know nothing of these."""

    closer: str = ""
    tags: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)  # marks that wait for `closer`

    @property
    def is_open(self) -> bool:
        return bool(self.closer or self.tags)

    def read(self, text: str) -> None:
        for mark in _QUOTING.findall(text):
            if mark.lstrip("\\") == self.closer:
                self.closer, self.passed_over = "", []
            elif (self.closer, mark) == ("-->", "<!"):  # parsers differ on where this one ends
                self.tags["nested comment"] += 1
            elif self.closer:
                self.passed_over.append(mark)
            elif mark.endswith("`"):
                self.closer = mark.removeprefix("\\`")
            elif mark == "<!":
                self.closer = "-->"
            elif mark.startswith("</"):
                self.tags -= Counter([mark[2:].lower()])
            elif mark != "-->":
                self.tags[mark[1:].lower()] += 1

    def end_paragraph(self) -> None:
        """A backtick that found no partner opened no span, so the tags after it are real."""
        if self.closer.endswith("`"):
            self.tags.update(mark[1:].lower() for mark in self.passed_over if mark[1:].isalpha())
            self.closer, self.passed_over = "", []
