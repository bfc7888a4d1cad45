"""The demo as the terminal shows it."""

import re
from collections.abc import Sequence
from datetime import datetime

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from bot.demo.observer import BotAction
from bot.demo.standin import Issue
from bot.health.status import Overview, Status

WIDEST, MARGIN = 100, 11
_COLOURS = {
    "passing": "green",
    "failing": "red",
    "error": "red",
    "unknown": "magenta",
    "stuck": "yellow",
    "missed": "yellow",
    "hollow": "yellow",
    "regressed": "yellow",
    "cause": "default",
    "drift": "default",
    "shared": "default",
    "runner": "default",
}
_MARKS = {"passing": ("✓", "green"), "failing": ("✗", "red"), "hollow": ("○", "yellow")}
# Rich paints code on black, whatever the terminal's background is.
_THEME = Theme({"markdown.code": "cyan", "markdown.link": "none", "markdown.link_url": "none"})


class Screen:
    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False, theme=_THEME)
        self._console.width = min(self._console.width, WIDEST)

    @property
    def is_terminal(self) -> bool:
        return self._console.file.isatty()

    def say(self, text: str = "", style: str = "") -> None:
        self._console.print(text, style=style)

    def scene(self, at: datetime, watch: str, text: str) -> None:
        self.say()
        self._console.print(Text.assemble((f"{at:%a %H:%M}  ", "dim"), (watch, "bold")))
        self._row("GitHub", Text(text))

    def actions(self, watch: str, actions: Sequence[BotAction]) -> None:
        if not actions:
            self._row("bot", Text("wrote nothing", "dim"))
        for position, action in enumerate(actions):
            colour = _COLOURS.get(action.verb)
            verb = (
                (f"{action.verb}: ", f"bold {colour}")
                if colour
                else (f"{action.verb} ", "bold cyan")
            )
            line = Text.assemble(
                "" if action.watch == watch else f"({action.watch}) ", verb, action.text
            )
            if action.quote:
                line.append(f": {_gist(action.quote)}", "dim")
            self._row("" if position else "bot", line)

    def issue(self, issue: Issue) -> None:
        title = Text(f"{issue.repo.full_name} #{issue.number}: {issue.title}", "bold")
        body = Markdown(_for_terminal(issue.body), code_theme="ansi_dark")
        self._console.print(Panel(body, title=title, title_align="left", border_style="dim"))

    def board(self, statuses: Sequence[Status], overviews: Sequence[Overview]) -> None:
        table = Table("Watch", "State", "Last 14 runs", "Issue", box=None, header_style="dim")
        for status, overview in zip(statuses, overviews, strict=True):
            marks = (_MARKS.get(run.result, ("…", "yellow")) for run in overview.runs[13::-1])
            table.add_row(
                status.name,
                Text(status.state.value, _COLOURS.get(status.state.value, "")),
                Text.assemble(*marks),
                f"#{status.issue_url.rpartition('/')[2]}" if status.issue_url else "",
            )
        self._console.print(table)

    def _row(self, who: str, what: Text) -> None:
        lines = what.wrap(self._console, max(20, self._console.width - MARGIN))
        for position, line in enumerate(lines):
            line.rstrip()
            label = f"  {'' if position else who}".ljust(MARGIN)
            self._console.print(Text.assemble((label, "dim"), line))


def _for_terminal(markdown: str) -> str:
    """Strips HTML, which Rich would drop with its text, and links, which lead nowhere."""
    innermost = re.compile(
        r"<details><summary>([^\n]*?)</summary>(?:(?!<details>).)*?</details>", re.S
    )
    while innermost.search(markdown):  # folds are closed, as GitHub first shows them
        markdown = innermost.sub(r"▸ \1", markdown)
    markdown = re.sub(r"<!--.*?-->|</?sub>", "", markdown, flags=re.DOTALL)
    return re.sub(r"\[([^][]*)\]\(https?://[^)]*\)", r"\1", markdown).strip()


def _gist(markdown: str) -> str:
    """A comment up to its first table, as plain text with a line for each paragraph."""
    lines, tokens = [], Markdown(_for_terminal(markdown)).parsed
    for token in tokens:
        if token.type == "table_open":
            lines.append("…")
            break
        parts = token.children or [token]
        lines.append("".join(" " if p.type == "softbreak" else p.content for p in parts).strip())
    return "\n".join(filter(None, lines))
