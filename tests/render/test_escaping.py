"""Other people's text stays text, as GitHub's own renderer sees it."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from jinja2 import Environment, nodes

from bot.core.redact import clean
from bot.demo.standin import Job
from bot.github.budget import Budget
from bot.issues import section
from bot.issues.records import Marker
from bot.reconcile.wording import WatchWording
from bot.render import markdown
from tests.render.hostile import NOTICED, PIECES, Page, examples, hostile, visible
from tests.story import broken, log

OWN_TAGS = {"p", "a", "strong", "code", "pre", "ul", "ol", "li", "details", "summary", "sub"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}

cleaned = hostile.map(clean)  # as everything is when it is read


@examples(80)
@given(cleaned)
@example("_www.evil.test a_www.evil.test")
def test_escaped_text_reads_as_it_was_written_wherever_it_stands(text):
    escaped, shown = markdown.escape(text), visible(clean(" ".join(text.split())))
    page = Page(f"Before\n{escaped}")
    assert (page.tags, visible(page.prose)) == (["p"], visible(f"Before {shown}"))
    assert not NOTICED.search(page.prose)
    page = Page(f"| a | b |\n|---|---|\n| [{escaped}](url) | {escaped} |")
    assert ([visible(cell) for cell in page.rows[1]], page.links) == ([shown] * 2, ["url"])


@examples(100)
@given(cleaned)
@example("`" * 81 + " @octocat")
@example("`" * 256 + "\n@octocat")
def test_nothing_breaks_out_of_code(text):
    page = Page(f"{markdown.code(text)} one\n\n{markdown.block(text)}\n\ntwo")
    assert visible(page.prose) == "one two"
    assert set(page.tags) <= {"p", "code", "pre"}


@examples(60)
@given(st.lists(cleaned, min_size=1, max_size=3), st.integers(0, 600))
@example([""], 37)
def test_text_cut_to_fit_leaves_nothing_open(texts, room):
    text = "\n\n".join(
        f"{markdown.escape(text)} {markdown.code(text)}\n\n"
        f"<details><summary>Excerpt</summary>\n\n{markdown.block(text)}\n\n</details>"
        for text in texts
    )
    cut = markdown.fit(text, room)
    page = Page(f"{cut}\n\nAfter")
    assert len(cut) <= room
    assert (page.open, page.links, page.prose.split()[-1]) == ([], [], "After")
    assert not NOTICED.search(page.prose)


def assert_harmless(text, own_comments):
    page = Page(text)
    assert len(text) <= section.MAX_BODY
    assert not NOTICED.search(page.prose)
    assert set(page.tags) <= OWN_TAGS
    assert page.open == []
    assert all("/acme/gpu/" in link and "evil" not in link for link in page.links)
    assert len(page.comments) == own_comments
    assert text.count("<!-- nightly-health-bot") + text.count("<!-- /nightly") == own_comments
    return page


def assert_a_sound_issue(body, jobs):
    page = assert_harmless(body, own_comments=2)
    parts = section.split(body)
    assert (parts.before, parts.after, parts.marker.phase) == ("", "", "failing")
    assert [row[3] for row in page.rows[1:]] == ["✅❌"] * jobs


@examples(3)
@given(name=hostile, step=hostile, runner=hostile, subject=hostile, lines=st.lists(hostile))
@example(name="token=abc", step="password=abcdef`", runner="`@octocat`", subject="", lines=[])
@example(name="a", step="b", runner="c", subject=" ".join(PIECES), lines=PIECES)
def test_a_whole_issue_from_a_hostile_run(story, name, step, runner, subject, lines):
    name, step, runner = f"a{name}", f"b{step}", f"c{runner}"
    for issue in story.repo.issues:
        issue.delete()
    for run in list(story.nightly.runs):
        run.delete()
    story.lose_database()
    story.night(jobs=[Job(name)])
    story.repo.commit(f"d{subject}", ["kernel.py"])
    output = log(*lines, f"ValueError: {' '.join(lines)}")
    story.night(jobs=[Job(name, failed_step=step, runner=runner, log=output)])
    assert story.poll_once().error == ""
    assert_a_sound_issue(story.issue.body, jobs=1)


@pytest.fixture
def report(story):
    """A real one, whose words can be swapped far faster than a run can be staged."""
    story.night()
    story.repo.commit("SUBJECT", ["kernel.py"])
    story.night(jobs=[broken()])
    with story.bot() as bot:
        view = bot.collector.look_now(bot.config.watches[0], budget=Budget())
        return WatchWording(bot.templates, view)


@examples(60)
@given(words=st.lists(cleaned, min_size=6, max_size=6), others=st.sampled_from([0, 63_500, 64_800]))
def test_evidence_in_any_words_and_any_room(report, words, others):
    cause, excerpt, test, subject, job, workflow = words
    found = report.assessment
    [finding], [changed] = found.evidence.findings, found.evidence.ranges
    changes = changed.comparison
    diagnosis = replace(
        finding.diagnosis,
        cause=replace(finding.diagnosis.cause, text=cause),
        excerpt=excerpt,
        failed_tests=(test, job),
    )
    finding = replace(finding, diagnosis=diagnosis, jobs=(replace(finding.jobs[0], name=job),))
    changes = replace(changes, commits=(replace(changes.commits[0], subject=subject),))
    ranges = (replace(changed, comparison=changes),)
    found = replace(
        found,
        snapshot=replace(found.snapshot, workflow=replace(found.snapshot.workflow, name=workflow)),
        evidence=replace(found.evidence, findings=(finding, finding), ranges=ranges),
    )
    report = replace(report, assessment=found)
    marker = Marker(1, "nightly", "failing", since=found.snapshot.now, news="changed")
    body = report.section(marker, others)
    assert len(body) <= section.MAX_BODY - others
    assert_harmless(body, own_comments=2)
    assert_harmless(section.keyed("key", report.comment(marker)), own_comments=1)


def test_many_jobs_with_endless_names_and_logs_still_fit(story):
    noise = "".join(PIECES).replace("\n", " ")
    names = [f"{number} {noise * 3}" for number in range(25)]
    story.night(jobs=[Job(name) for name in names])
    story.night(jobs=[broken(name, f"{name[0] * 3}Error: {noise * 20}") for name in names])
    assert story.poll_once().error == ""
    prose = assert_harmless(story.issue.body, own_comments=2).prose
    assert "Red for 1 run" in prose
    assert prose.rstrip().endswith("…")


def test_a_reply_that_quotes_a_hostile_command_pings_nobody(story):
    story.red_night()
    story.poll_once()
    story.issue.comment("alice", "/bot dispatch '``` @octocat <img src=x> #12'")
    story.poll_once()
    assert "@octocat" in assert_harmless(story.comments[-1], own_comments=1).code


def printed_literals(node):
    """The string literals that an expression may print without a filter."""
    if isinstance(node, nodes.Const):
        yield str(node.value)
    elif isinstance(node, nodes.CondExpr | nodes.Concat | nodes.Or | nodes.And):
        for part in node.iter_child_nodes(exclude=("test",)):
            yield from printed_literals(part)


def test_no_bundled_template_has_its_own_markdown_escaped():
    files = [*(Path(__file__).parents[2] / "issue_templates").glob("*.md")]
    trees = [Environment().parse(file.read_text()) for file in files if file.stem != "refusals"]
    printed = [node for tree in trees for out in tree.find_all(nodes.Output) for node in out.nodes]
    literals = [text for node in printed for text in printed_literals(node)]
    assert literals and [text for text in literals if set(text) & set("`*[<")] == []
