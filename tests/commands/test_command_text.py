"""What counts as a `/bot` command in a comment, and what it says."""

from datetime import timedelta

import pytest

from bot.commands.parse import Command, parse_command
from bot.core.errors import BadInput
from bot.issues.command_line import command_line


@pytest.mark.parametrize(
    "comment",
    [
        "/bot rerun",
        "  /bot rerun  \r\nthanks",
        "Looks flaky.\n/bot rerun",
        "The `test` job lost its ``node`3``.\n/bot rerun",
        "A stray \\` is no code\n/bot rerun",
        "A stray ` ends with its paragraph\n\n/bot rerun",
        "Write `<pre>` for that\n/bot rerun",
        '<img width="400" src="shot.png">\n\n/bot rerun',
        "<details><summary>log</summary>\n\n/bot dispatch\n\n</details>\n\n/bot rerun",
        "> /bot dispatch\n\n/bot rerun",
        "```\n/bot dispatch\n```\n/bot rerun",
        "<!-- <pre> -->\n/bot rerun",
        "/bot rerun\n--\nSent from my phone",
        "/bot rerun\n/bot dispatch",
    ],
)
def test_a_line_of_its_own_is_a_command(comment):
    assert command_line(comment) == "/bot rerun"


@pytest.mark.parametrize(
    "comment",
    [
        "Try /bot rerun",
        "/bots rerun",
        "> /bot rerun",
        "> she wrote\n/bot rerun",
        "- /bot rerun",
        "# /bot rerun",
        "`/bot rerun`",
        "`one\n/bot rerun\ntwo`",
        "``one ` two\n/bot rerun\n``",
        "    /bot rerun",
        "```\n/bot rerun\n```",
        "~~~\n/bot rerun",
        "<!--\n\n/bot rerun\n\n-->",
        "see <!--\n/bot rerun\n-->",
        "<pre>\n/bot rerun\n</pre>",
        "<blockquote>\n\n/bot rerun\n\n</blockquote>",
        "She wrote <blockquote>\n\n/bot rerun\n\n</blockquote>",
        "<details><details></details>\n\n/bot rerun\n\n</details>",
        "<blockquote></code>\n\n/bot rerun",
        "</code> <CODE>\n/bot rerun\n</CODE>",
    ],
)
def test_a_command_that_is_only_shown_is_none(comment):
    assert command_line(comment) == ""


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("/bot", Command("help")),
        ("/Bot Rerun all --force", Command("rerun", all_jobs=True, force=True)),
        ("/bot rerun \u2014yes", Command("rerun", yes=True)),
        ("/bot dispatch note=\u201ca b\u201d", Command("dispatch", inputs={"note": "a b"})),
        ("/bot dispatch quick a=b=c", Command("dispatch", preset="quick", inputs={"a": "b=c"})),
        ("/bot snooze 2 days", Command("snooze", snooze=timedelta(days=2))),
        ("/bot snooze Off", Command("snooze")),
    ],
)
def test_a_command_is_read_as_a_phone_would_type_it(line, command):
    assert parse_command(line) == command


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("/bot rerrun", "did you mean 'rerun'"),
        ("/bot rerun --please", "takes only"),
        ("/bot dispatch a='b", "not closed"),
        ("/bot dispatch a=1 b", "write name=value"),
        ("/bot dispatch a=1 a=2", "given twice"),
        ("/bot snooze 3", "with a unit"),
    ],
)
def test_a_mistake_is_named(line, said):
    with pytest.raises(BadInput, match=said):
        parse_command(line)
