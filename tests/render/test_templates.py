"""Templates: create-an-issue's work unchanged, and a faulty one is named by file and line."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from jinja2 import Environment, nodes

from bot.core.errors import BadFile
from bot.render.dates import format_date
from bot.render.templates import Heading, Templates

CONTEXT = {"workflow": "gpu_nightly", "env": {"TEAM": "infra"}, "date": 1709622489000}


@pytest.fixture
def render(tmp_path):
    def render(text, encoding="utf-8"):
        (tmp_path / "t.md").write_bytes(text.encode(encoding))
        templates = Templates(tmp_path)
        templates.check(["t.md"])
        return templates.heading("t.md", CONTEXT), templates.body("t.md", CONTEXT)

    return render


@pytest.mark.parametrize(
    ("front", "labels", "assignees"),
    [
        ("labels: bug, ci failure\nassignees: ''", ("bug", "ci failure"), ()),
        ("labels: [bug, 'a, b']\nassignees:\n  - '@ann'", ("bug", "a, b"), ("ann",)),
        ("labels: bug #, later\nname: x\nabout: y", ("bug",), ()),
        ("labels: 'team:{{ env.TEAM }}, {{ env.ABSENT }}'\nassignees:", ("team:infra",), ()),
    ],
)
def test_labels_and_assignees_are_lists_or_commas(render, front, labels, assignees):
    heading, _ = render(f"---\ntitle: Red\nmilestone: 3\n{front}\n---\n")
    assert heading == Heading("Red", labels, assignees, 3)


def test_undefined_names_render_empty_and_white_space_is_kept(render):
    front = "---\ntitle: '{{ workflow }} <red> & {{ a.b.c }}'\n---\n"
    heading, body = render(front + "\n{% if 1 %}\n[{{ tools.x.y }}]{% endif %}\n")
    assert (heading.title, body) == ("gpu_nightly <red> &", "\n[]\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_saved_on_windows_gives_the_same_issue(render, encoding):
    text = "---\ntitle: ⚠ Red\n---\nOne\nTwo\n"
    assert render(
        "\r\n" + text.replace("\n", " \r\n", 1).replace("o\n", "o\r\n"), encoding
    ) == render(text)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("No front matter", "t.md:1: needs front matter"),
        ("---\nlabels: x\ntitle: {{ workflow }} failed\n---\n", "t.md:3: "),
        ("---\nlabels: x\ntitle: '{{ workflow'\n---\n", "t.md:3: title: "),
        ("---\ntitle: x\nmilestone: v2\n---\n", "t.md:3: milestone: should be its number"),
        ("---\ntitle: x\n---\n\nfine\n{% if %}", "t.md:6: "),
        ("---\ntitle: x\n---\n{{ workflow | shout }}", "t.md:4: No filter named 'shout'"),
        ("---\ntitle: x\n---\nfine\n{{ date // 0 }}", "t.md:5: ZeroDivisionError"),
        ("---\ntitle: x\n---\n{{ workflow.__class__.mro() }}", "t.md:4: SecurityError"),
    ],
)
def test_a_fault_names_its_file_and_line(render, text, place):
    with pytest.raises(BadFile, match=place):
        render(text)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("YYYY-MM-DD HH:mm:ss", "2024-03-05 07:08:09"),
        ("D/M/YY h:mm a", "5/3/24 7:08 am"),
        ("dddd, MMMM Do", "Tuesday, March 5th"),
        ("[Week] W [of] GGGG, [day] DDD", "Week 10 of 2024, day 65"),
        ("ll, LT", "Mar 5, 2024, 7:08 AM"),
        ("X Z", "1709622489 +00:00"),
    ],
)
def test_dates_take_moments_tokens(pattern, text):
    assert format_date(CONTEXT["date"], pattern) == text
    assert format_date(datetime(2024, 3, 5, 7, 8, 9, tzinfo=UTC), pattern) == text


def test_env_has_the_runs_values_and_the_configs_but_never_the_bots_own(story):
    story.setenv("PRIVATE", "from the shell")
    (story.folder / "mine.md").write_text(
        "---\ntitle: '{{ env.TITLE }} {{ date | date(\"D MMM HH:mm\") }}'\n---\n"
        "{{ env.LINK }} {{ env.GITHUB_JOB }} {{ ref }} ({{ env.PRIVATE }}{{ env.GITHUB_TOKEN }})"
    )
    env = {"TITLE": "[ci] red", "LINK": "{{ run.url }}"}
    story.watch(issue={"template": "mine.md", "env": env})
    run = story.red_night()
    story.poll()
    assert story.issue.title == "[ci] red 3 Mar 03:30"
    assert f"{run.html_url} test refs/heads/main ()" in story.issue.body


def test_a_title_that_renders_empty_does_not_cost_the_issue(story):
    (story.folder / "mine.md").write_text("---\ntitle: '{{ env.TITLE }}'\n---\n")
    story.watch(issue={"template": "mine.md"})
    story.red_night()
    story.poll()
    assert story.issue.title == "Nightly is failing on main"


def test_a_bundled_template_is_overridden_file_by_file(story):
    (story.folder / "ours").mkdir()
    (story.folder / "ours/changes.md").write_text("Ask in the channel about run {{ run.number }}.")
    story.configure(json.loads((story.folder / "bot.yml").read_text()) | {"templates": "ours/"})
    story.red_night()
    story.poll()
    assert "Red for 1 run" in story.issue.body
    assert "Ask in the channel about run 1." in story.issue.body


def test_a_file_of_macros_need_only_have_those_that_it_changes(tmp_path):
    (tmp_path / "words.md").write_text("{% macro link(run) %}mine{% endmacro %}")
    page = '{% import "words.md" as say %}{{ say.link(1) }}, {{ say.count(2, "run") }}'
    (tmp_path / "page.md").write_text(page + "{{ none | figure(4) }}")
    assert Templates(tmp_path).part("page.md", {}) == "mine, 2 runs"


def ends_in_a_space(node, end):
    """Whether an expression may give a literal with a space at that end, which is 0 or -1."""
    if isinstance(node, nodes.CondExpr):
        return ends_in_a_space(node.expr1, end) or ends_in_a_space(node.expr2, end)
    if isinstance(node, nodes.Concat):
        return ends_in_a_space(node.nodes[end], end)
    return isinstance(node, nodes.Const) and str(node.value)[end:].startswith(" ")


def test_no_template_of_ours_prints_a_space_that_escaping_would_trim():
    paths = list((Path(__file__).parents[2] / "issue_templates").glob("*.md"))
    lost = [
        (path.name, node.lineno)
        for path in paths
        for output in Environment().parse(path.read_text()).find_all(nodes.Output)
        for node in output.nodes
        if ends_in_a_space(node, 0) or ends_in_a_space(node, -1)
    ]
    assert paths and lost == []
