"""What counts as a `/bot` command in a comment, and what it says."""

from datetime import timedelta

import pytest

from bot.commands.dispatch import preset_and_inputs
from bot.commands.parse import parse_command
from bot.commands.snooze import parse_span
from bot.commands.verbs import verb_called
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


def read(line):
    """The verb, and what its module makes of the words."""
    command = parse_command(line)
    verb_called(command.verb)
    readers = {
        "dispatch": lambda: preset_and_inputs(command),
        "snooze": lambda: parse_span(command.words),
        "rerun": lambda: command.says_just("all") or command.name("--job"),
        "bisect": lambda: command.says_just("stop") or command.name("--test"),
    }
    flags = [flag for flag in ("yes", "force") if getattr(command, flag)]
    return (command.verb, readers.get(command.verb, lambda: None)(), *flags)


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("/bot", ("help", None)),
        ("/Bot Rerun all --force", ("rerun", True, "force")),
        ("/bot rerun \u2014yes", ("rerun", None, "yes")),
        ("/bot rerun test (a, b) / linux", ("rerun", "test (a, b) / linux")),
        ("/bot dispatch note=\u201ca b\u201d", ("dispatch", (None, {"note": "a b"}))),
        ("/bot dispatch quick a=b=c", ("dispatch", ("quick", {"a": "b=c"}))),
        ("/bot snooze 2 days", ("snooze", timedelta(days=2))),
        ("/bot snooze Off", ("snooze", timedelta())),
        ("/bot bisect", ("bisect", None)),
        ("/bot Bisect STOP", ("bisect", True)),
        ("/bot bisect `a.py::b[x y]` --yes", ("bisect", "a.py::b[x y]", "yes")),
        ("/bot bisect --test b", ("bisect", "b")),
    ],
)
def test_a_command_is_read_as_people_type_and_paste_it(line, meaning):
    assert read(line) == meaning


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("/bot rerrun", "did you mean 'rerun'"),
        ("/bot rerun --please", "takes only a job or `all`"),
        ("/bot bisect --good x", "takes only a test or `stop`"),
        ("/bot dispatch a='b", "not closed"),
        ("/bot dispatch a=1 b", "write name=value"),
        ("/bot dispatch a=1 a=2", "given twice"),
        ("/bot snooze 3", "with a unit"),
    ],
)
def test_a_mistake_is_named(line, said):
    with pytest.raises(BadInput, match=said):
        read(line)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("because it's intended", ("because", "it's", "intended")),
        ("because we don\u2019t care", ("because", "we", "don't", "care")),
        ("'a b' because \"it's so\"", ("a b", "because", "it's so")),
    ],
)
def test_an_apostrophe_opens_no_quote(typed, words):
    assert parse_command(f"/bot accept {typed}").words == words
