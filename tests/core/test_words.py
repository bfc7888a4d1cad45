"""The small parsers: `/bot` commands, durations and redaction."""

import shlex
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

from hypothesis import example, given
from hypothesis import strategies as st

from bot.commands.parse import VERBS, parse_command
from bot.core.durations import LONGEST, format_duration, parse_duration
from bot.core.errors import BadInput
from bot.core.redact import clean, redact
from bot.issues.command_line import command_line
from tests.render.hostile import Page, examples, hostile


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


markup = joined(
    *("\n", "\n\n", "\r\n", "> ", "- ", "    ", "```", "~~~", "`", "``", "text", "<!--", "-->"),
    *("<pre>", "</pre>", "<code>", "<blockquote>", "<div>", "<!-->"),
)
secrets = joined(
    *("token", "password", "=", ": ", '"', " ", "\n", "&", "@", "://", ":", "?sig=", "--token "),
    *("Authorization: ", "Bearer ", "abcdef123456", "a", "*", "ghp_", "a" * 20, "\x1b[0m", "\x00"),
    *("AKIA", "A" * 16, "eyJ", ".", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
    *("?", "'", " = ", "curl -u ", "login -p ", "--password', '"),
)


class Quoted(Page):
    """Whether the command shows as the writer's own words."""

    said = False

    def handle_endtag(self, tag):
        if tag in self.open:
            del self.open[len(self.open) - 1 - self.open[::-1].index(tag) :]

    def handle_data(self, data):
        if "/bot rerun" in data and {"code", "pre", "blockquote"}.isdisjoint(self.open):
            self.said = True


@examples(200)
@given(markup, markup)
@example("> <!--\n<!---->", "")
@example("<div><!--\n\n-->", "")
@example("<div><!--\n\n`<!--><pre>\n<!-->", "")
@example("<!--><!--`>", "<!-->")
@example("- `</pre>\n<code>\n", "")
@example("> text\n    > ", "")
@example("text<!--<pre><!---->", "")
@example("text<!--> -->", "<!---->")
@example("text<!--> <code> -->", "")
@example("text<!---> <code> -->", "")
def test_a_command_that_github_shows_as_quoted_or_as_code_or_not_at_all_is_none(before, after):
    comment = f"{before}\n/bot rerun\n{after}"
    assert not command_line(comment) or Quoted(comment).said


@examples(40)
@given(hostile)
def test_a_command_on_the_first_line_counts_whatever_follows(rest):
    assert command_line(f"/bot rerun\n\n{rest}") == "/bot rerun"


@examples(80)
@given(st.sampled_from([*VERBS, ""]), hostile)
def test_any_words_are_a_command_or_a_clear_refusal(verb, rest):
    with suppress(BadInput):
        command = parse_command(f"/bot {verb} {rest}")
        assert command.verb in VERBS
        assert not command.yes
        assert not command.force


@examples(50)
@given(st.dictionaries(st.sampled_from(["a", "gpu-arch", "B_2"]), st.text("a =\"'\\#$-é")))
def test_inputs_quoted_as_for_a_shell_arrive_whole(inputs):
    line = shlex.join(f"{name}={value}" for name, value in inputs.items())
    assert parse_command(f"/bot dispatch {line}").inputs == inputs


@examples(50)
@given(st.integers(1, 400), st.integers(0, 23), st.integers(0, 59), st.sampled_from(["", " "]))
def test_a_durations_parts_add_up(days, hours, minutes, gap):
    text = gap.join([f"{days}{gap}days", f"{hours}H", f"{minutes}{gap}min"])
    assert parse_duration(text) == timedelta(days=days, hours=hours, minutes=minutes)


@examples(50)
@given(st.timedeltas(timedelta(seconds=1), LONGEST))
def test_a_printed_duration_reads_back_as_nearly_the_same(span):
    assert span / 2 < parse_duration(format_duration(span)) <= span


@examples(100)
@given(
    joined(
        *["0", "1", "9999999999", ".", "-", "e", "d", "m", "s", "w", "and", ",", "²", "٣", "inf"],
        " ",
    )
)
def test_any_text_is_a_duration_in_range_or_an_error_that_quotes_it(text):
    try:
        assert timedelta() < parse_duration(text) <= LONGEST
    except ValueError as error:
        assert repr(text) in str(error)


@examples(300)
@given(secrets)
def test_cleaning_twice_changes_nothing_more(text):
    assert clean(clean(text)) == clean(text)


@examples(80)
@given(hostile, hostile, st.integers(0, 40))
def test_a_token_is_masked_in_any_company_even_with_colour_inside(before, after, cut):
    token = "ghp_" + "Z9y8" * 9
    assert "Z9y8Z9y8" not in clean(f"{before} {token[:cut]}\x1b[1m{token[cut:]} {after}")


@examples(40)
@given(st.text("abc XYZ\n.,:=()/_-019"))
def test_plain_text_is_left_alone(text):
    assert redact(text.replace("://", "")) == text.replace("://", "")


def test_no_repeated_opening_makes_a_parser_hang():
    """Each takes a blink if the time is linear, and minutes if it is quadratic."""
    program = r"""
from contextlib import suppress
from bot.core.durations import parse_duration
from bot.render.markdown import escape, without_backlinks
from bot.core.redact import clean
from bot.issues.section import split
for piece in ("eyJ-", "ghp_", "://a:", "token=", "token: ", "bearer ", "-----BEGIN ", "\x1b]", "a.",
              "\x1b[", "sk-", "-----BEGIN PRIVATE KEY-----", "1", "<!-- nightly-health-bot {",
              "curl ", "login ", "://", "?a", "password: ", "_", "%3A", "_AKIA"):
    print(repr(piece), flush=True)
    text = piece * (200_000 // len(piece))
    split(text), without_backlinks(escape(clean(text)), "https://github.com")
    with suppress(ValueError):
        parse_duration(text)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
