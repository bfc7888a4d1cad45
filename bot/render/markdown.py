"""Puts other people's text into GitHub's Markdown so that it stays text."""

import re

from markupsafe import Markup

from bot.core.redact import redact

LONGEST_TEXT = 200  # of a test's name, an error or a commit's subject
_JOINER = "\u2060"  # invisible, and enough to keep GitHub from seeing a mention or a link
_SYNTAX = re.compile(
    r"""
      [\\`*\[\]<>|~&$]
    | (?<![^\W_])_ | _(?![^\W_])       # inside a word, an underscore is plain
    | ^[-+=\#:] | !$ | \#$
    """,
    re.VERBOSE,
)
_NOTICED = re.compile(
    r"@(?=[\w.-])|\#(?=\d)|:(?=//)|(?<![a-z0-9])(?:GH-(?=\d)|www(?=\.))", re.IGNORECASE
)
# GitHub's parser knows no code span of over 80 backticks, and no fence of over 255.
_MANY_TICKS = re.compile(r"`{20}(?=`)")
_SPAN_OR_TEXT = re.compile(
    r"(?P<ticks>`{1,80}+)(?!`).*?(?<!`)(?P=ticks)(?!`)|`+|(?:\\.|[^`])++", re.DOTALL
)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")


def defuse(text: str) -> str:
    """Puts the text on one line, and keeps GitHub from seeing mentions or links in it."""
    return _NOTICED.sub(rf"\g<0>{_JOINER}", _line(text))


def escape(text: str) -> Markup:
    """Defuses the text, and escapes all that Markdown would take for syntax."""
    escaped = _SYNTAX.sub(r"\\\g<0>", defuse(text))
    return Markup(re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped))  # a numbered list


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text).replace(_JOINER, "")


def code(text: object) -> Markup:
    """An inline code span. Not for a table cell, which a `|` would end."""
    line = _quotable(_line(str(text)))
    ticks = "`" * (_longest_ticks(line) + 1)
    pad = " " if "`" in line else ""
    return Markup(f"{ticks}{pad}{line}{pad}{ticks}" if line else "")


def block(text: object) -> Markup:
    """A fenced block that the text cannot close."""
    lines = _quotable(redact(str(text))).rstrip()
    fence = "`" * max(3, _longest_ticks(lines) + 1)
    return Markup(f"{fence}text\n{lines}\n{fence}")


def without_backlinks(text: str, web_url: str) -> str:
    """Rewrites links and references to issues so that they do not show up on those issues.

    Code spans and blocks link nothing, and stay as they are.
    """
    from markdown_it import MarkdownIt  # here, so that other commands start sooner

    def outside_spans(found: re.Match[str]) -> str:
        return found[0] if found["ticks"] else _unlinked(found[0], web_url)

    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    parts, done = [], 0
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        if token.map and token.type in ("inline", "fence", "code_block"):
            start, end = token.map
            own = "".join(lines[start:end])
            parts.append(_unlinked("".join(lines[done:start]), web_url))
            parts.append(_SPAN_OR_TEXT.sub(outside_spans, own) if token.type == "inline" else own)
            done = end
    return "".join(parts) + _unlinked("".join(lines[done:]), web_url)


def _unlinked(text: str, web_url: str) -> str:
    host = re.escape(web_url.partition("://")[2])
    text = re.sub(
        rf"https?://(?:www\.)?({host})(?=/[\w.-]+/[\w.-]+/(?:issues|pull|discussions)/\d)",
        lambda url: "https://redirect.github.com" if url[1] == "github.com" else defuse(url[0]),
        text,
    )
    return re.sub(r"(?<![/\w.-])([\w.-]+/[\w.-]+#)(?=\d)", rf"\1{_JOINER}", text)


def quiet_link(url: str) -> str:
    """A link to an issue or pull request that does not show up there; empty if there is none."""
    path = url.removeprefix("https://github.com/")
    return f"https://redirect.github.com/{path}" if path != url else ""


def fit(text: str, room: int) -> str:
    """Cuts Markdown to `room` characters, and closes whatever the cut would leave open."""
    if len(text) <= room:
        return text
    kept: list[str] = []
    fence, folds, closing, size = "", 0, "\n\n…", 0
    for line in text.split("\n"):
        if "`" not in line and not line.startswith("<"):  # half a code span or tag is neither
            line = line[: room // 2]
        if mark := _FENCE.fullmatch(line):
            if not fence and "`" not in mark[2]:
                fence = mark[1]
            elif fence and mark[1].startswith(fence) and not mark[2].strip():
                fence = ""
        elif not fence:
            folds += line.startswith("<details") - line.startswith("</details")
        needed = (f"\n{fence}" if fence else "") + "\n\n</details>" * folds + "\n\n…"
        if (size := size + len(line) + 1) + len(needed) > room:
            break
        kept.append(line)
        closing = needed
    return ("\n".join(kept) + closing)[: max(room, 0)]


def _line(text: str) -> str:
    """Puts the text on one line and masks its secrets.

    This comes before escaping, since afterwards a mask could swallow Markdown's own syntax.
    """
    return redact(" ".join(text.split()))


def _quotable(text: str) -> str:
    return _MANY_TICKS.sub(rf"\g<0>{_JOINER}", text)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


def shortened(text: str) -> str:
    return f"{text[:LONGEST_TEXT]}…" if len(text) > LONGEST_TEXT else text
