"""`known` and `quarantine`, in comments and on the command line."""

from datetime import timedelta

import pytest

from bot.commands.decide import Wish
from bot.commands.decide_by_comment import read_words
from bot.commands.parse import parse_command
from bot.demo.standin import Job
from bot.render.reasons import Mistake
from tests.failures.suites import IO, LOST_PEER, MOE, RING, lead, plain, pytest_job
from tests.story import START

URL = "https://github.com/acme/gpu/issues/7"


def read(line):
    command = parse_command(line)
    wish = read_words(command.words, Wish("", "alice", START, command.verb == "quarantine"))
    return wish.glob, wish.span and wish.span / timedelta(days=1), wish.issue, wish.off


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("/bot known test_a #7", ("test_a", None, "#7", False)),
        ("/bot known `test_a` 7", ("test_a", None, "7", False)),
        (f"/bot known test (MI300) {URL}", ("test (MI300)", None, URL, False)),
        ("/bot known test_a --issue=7", ("test_a", None, "#7", False)),
        ("/bot known 'test_a[## x]' --issue=#7", ("test_a[## x]", None, "#7", False)),
        ("/bot known test_a OFF", ("test_a", None, "", True)),
        ("/bot quarantine test_a", ("test_a", 30, "", False)),
        ("/bot quarantine test_a 2w #7", ("test_a", 14, "#7", False)),
        ("/bot quarantine test_a #7 10 days", ("test_a", 10, "#7", False)),
        ("/bot quarantine unit (gpu, 13.0)", ("unit (gpu, 13.0)", 30, "", False)),
        ("/bot quarantine 'shard 2' --issue 7", ("shard 2", 30, "7", False)),
        ("/bot quarantine test_a off", ("test_a", None, "", True)),
    ],
)
def test_a_comment_is_read_from_its_end(line, meaning):
    assert read(line) == meaning


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("/bot known test_a", "write `/bot known"),
        ("/bot known #7", "write `/bot known"),
        ("/bot quarantine", "write `/bot quarantine"),
        ("/bot quarantine test_a 3d off", "write `/bot quarantine"),
        ("/bot quarantine test_a 30", "write it with a unit"),
        ("/bot quarantine test_a 181d", "at most 180 days"),
    ],
)
def test_a_comment_that_cannot_be_read_is_told_why(line, why):
    with pytest.raises(Mistake, match=why):
        read(line)


def night(story, failed):
    story.night(jobs=[pytest_job(failed)])
    return story.poll()


def say(story, *lines):
    """The texts of the comments that follow."""
    issue = story.repo.numbered[1]
    story.wait(minutes=1)
    for line in lines:
        issue.comment("alice", line)
    before = len(issue.comments)
    story.poll()
    return [plain(one.body) for one in issue.comments[before:]]


def listed(story, field):
    return {one["test"]: one[field] for one in story.cli("failures", "--json").json["failures"]}


def test_a_quarantine_closes_the_issue_outlives_the_database_and_ends(story):
    night(story, {RING: LOST_PEER, MOE: "KeyError: 'x'"})
    one, other, closing = say(story, "/bot quarantine allreduce 4d", "/bot quarantine tests/moe/*")
    assert f"- `{RING}` in `test`: `{LOST_PEER}`" in one and "by `alice`" in other
    assert "All that is left is quarantined" in closing and MOE in closing
    assert listed(story, "quarantined_until")[RING].startswith("2026-03-07")
    assert "quarantined until 2026-03-07 by alice" in story.cli("report").out
    story.lose_database()
    story.wait(days=1)
    status = night(story, {RING: LOST_PEER, MOE: "KeyError: 'x'"})
    assert (status.state, story.issue.state, len(story.comments)) == ("failing", "closed", 5)
    assert "quarantined" in status.held[0]
    assert "No longer quarantined" in say(story, "/bot quarantine top2 off")[0]
    assert story.issue.state == "open"
    story.wait(days=1)
    night(story, {RING: LOST_PEER, MOE: "KeyError: 'x'"})
    before = len(story.comments)
    story.wait(hours=1)
    story.poll()
    [ended] = story.comments[before:]
    assert "A quarantine has ended" in ended and RING in ended and MOE not in ended


def test_a_link_is_offered_then_made_and_the_closing_of_its_issue_is_told_once(story):
    night(story, [IO])
    theirs = story.repo.open_issue("test_allreduce loses its peer", "private words", by="bob")
    night(story, {IO: "assert 1 == 2", RING: LOST_PEER})
    ours = story.repo.numbered[1]
    assert f"comment `/bot known {RING} #2`" in ours.body
    assert listed(story, "tracked_in") == {IO: None, RING: None}
    result = story.cli("known", "nightly", "test_allreduce", "--issue", "2")
    assert f"tracked in issue 2:\n  {RING} in test: {LOST_PEER}" in result.out
    assert listed(story, "tracked_in") == {IO: None, RING: theirs.html_url}
    assert IO in lead(ours.body) and RING not in lead(ours.body)
    assert "tracked in issue 2</summary>" in ours.body and "/bot known" not in ours.body
    before = len(ours.comments)
    story.wait(hours=1)
    theirs.close()
    for _ in range(2):
        night(story, {IO: "assert 1 == 2", RING: LOST_PEER})
    [closed] = ours.comments[before:]
    assert "The tracking issue 2 is closed.** Still failing" in plain(closed.body)
    assert "private words" not in story.stored


def test_a_job_with_a_dead_runner_can_be_parked_while_the_others_are_heard(story):
    def night_without_a_runner(failed=()):
        story.until(3, 0)
        for run in (one for one in story.nightly.runs if one.status != "completed"):
            run.cancel(by=None)
        story.nightly.start([pytest_job(failed, "unit"), Job("MI355", status="queued")])
        story.wait(hours=4)
        return story.poll()

    night_without_a_runner()
    reply, _ = say(story, "/bot quarantine MI355")
    assert "`MI355`, waiting for a runner" in reply
    assert (night_without_a_runner().state, story.issue.state) == ("stuck", "closed")
    night_without_a_runner([RING])
    assert story.issue.state == "open" and RING in story.comments[-1]


def test_a_comment_decides_nothing_about_what_failed_after_it_was_written(story):
    night(story, [RING])
    story.wait(hours=20)
    story.issue.comment("alice", "/bot quarantine tests/*")
    night(story, [RING, IO])
    assert [test for test, until in listed(story, "quarantined_until").items() if until] == [RING]
    assert story.issue.state == "open" and IO in story.comments[-1]


def test_what_cannot_be_decided_is_refused_and_changes_nothing(story):
    def refusal(*words):
        result = story.cli(*words)
        return result.code, result.err

    assert "has never had an issue" in refusal("quarantine", "nightly", "*")[1]
    night(story, [RING])
    story.repo.open_issue(by="bob").close()
    written = len(story.hub.writes)
    for words, why in {
        ("test_alreduce", "--issue", "2"): f"the nearest are: {RING}",
        ("*", "--issue", "1"): "one of the bot's own issues",
        ("*", "--issue", "2"): "is closed",
        ("*", "--issue", "3"): "has no issue 3",
        ("*", "--issue", "other/repo#2"): "must be in acme/gpu",
        ("*", "--off"): "nothing is tracked",
    }.items():
        code, said = refusal("known", "nightly", *words)
        assert code and why in said
    assert story.hub.writes[written:] == []


def test_a_watch_that_quotes_no_logs_names_no_test_in_a_reply_or_an_offer(story):
    story.watch(issue={"logs": False})
    night(story, {RING: LOST_PEER, IO: "KeyError: 'x'"})
    story.repo.open_issue("test_allreduce loses its peer", by="bob")
    night(story, {RING: LOST_PEER, IO: "KeyError: 'x'"})
    texts = say(story, "/bot quarantine test_lo", "/bot quarantine nothing")
    written = "".join((*texts, story.repo.numbered[1].body))
    assert "- A test in `test`" in written
    assert not any(text in written for text in ("allreduce", "test_load", "peer", "Issue 2"))
