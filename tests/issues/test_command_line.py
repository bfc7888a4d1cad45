"""Finding the `/bot` line in a comment, as GitHub would show that comment."""

from hypothesis import example, given

from bot.issues.command_line import command_line
from tests.render.hostile import Page, examples, hostile, joined

markup = joined(
    *("\n", "\n\n", "\r\n", "> ", "- ", "    ", "```", "~~~", "`", "``", "text", "<!--", "-->"),
    *("<pre>", "</pre>", "<code>", "<blockquote>", "<div>", "<!-->"),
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
