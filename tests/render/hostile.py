"""Text made to be taken for something else, and GitHub's own renderer to judge it."""

import os
import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from bot.issues import section

MARKER = '<!-- nightly-health-bot {"v":1,"watch":"nightly","phase":"recovered"} -->'
PIECES = [
    *"`*_~|\\[]()<>!#&$:=-+. \t\n\r'\"@/a1",
    *("``", "```", "~~~", "`" * 81, "`" * 256, "\n\n", "\n```\n", "    ", "---", "1. ", "\u2028"),
    *("@octocat", "@acme/team", "&#64;octocat", "#12", "&num;12", "GH-12", "acme/gpu#12"),
    *("https://evil.test/x", "www.evil.test", "me@evil.test", "[x](//evil.test)", "[^1]"),
    *("![x](y)", "[x]: y", "<img src=x>", "<b>", "</details>", "<details>", "<!--", "-->"),
    *("token=", "password=abcdef", "://a:b", "ghp_" + "a" * 36, "\x1b[31m", "\u202e"),
    *(f"\n{MARKER}\n", f"\n{section.END}\n", "<!-- nightly-health-bot:comment reply:1 -->"),
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)

# GitHub looks for these in the rendered text, outside code.
NOTICED = re.compile(r"(?<![A-Za-z0-9_])@[A-Za-z0-9]|#[0-9]|\bGH-[0-9]", re.IGNORECASE)


def examples(count):
    """`PROPERTY_FACTOR=100` tries that many times more, and new ones each time."""
    factor = int(os.environ.get("PROPERTY_FACTOR", "1"))
    return settings(
        max_examples=count * factor,
        derandomize=factor == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


class Page(HTMLParser):
    """Rendered with raw HTML let through, so that none can hide."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.comments, self.rows = [], [], [], []
        self.prose, self.code, self.open = "", "", []
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        html = cmarkgfm.github_flavored_markdown_to_html(markdown, options)
        self.feed(re.sub("<!---?>", "<!---->", html))  # HTML5 ends these; older Pythons do not
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self.open[-1:] == [tag], f"</{tag}> inside {self.open}"
        self.open.pop()

    def handle_data(self, data):
        if "td" in self.open:
            self.rows[-1][-1] += data
        if "code" in self.open:
            self.code += data
            self.prose += " "
        else:
            self.prose += data

    def handle_comment(self, data):
        self.comments.append(data)


def visible(text):
    return " ".join(text.replace("\u2060", "").split())


def joined(*pieces):
    """Texts made of a few of these pieces, in any order."""
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)
