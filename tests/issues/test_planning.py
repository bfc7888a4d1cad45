"""What becomes of a watch's issue, night after night: opened, edited, closed, or held back."""

from dataclasses import replace

import pytest

from bot.core.writes import Write
from bot.health.records import Earlier, RunMark
from bot.issues.lifecycle import DAILY_CAP, Move, plan_issue, why_not_writable
from bot.issues.records import SUMMARY
from bot.issues.summary_issue import SummaryTopic
from bot.issues.watch_issue import WatchTopic
from tests.builders import (
    DAY,
    HOUR,
    MINUTE,
    REPO,
    WORKFLOW,
    assessment,
    failed,
    issue,
    job,
    marker,
    night,
    planned,
    red,
    rerun,
    run,
    running,
    skipped,
    snapshot,
    tracker,
    watch,
)


def named(plan):
    """A move's kind with the news that it comments on, or a hold's code, or "-" for neither."""
    if isinstance(plan, Move):
        return f"{plan.kind}:{plan.marker.news}" if plan.comment else plan.kind
    return plan.code if plan else "-"


def after(move, before, now):
    """The issue as a move leaves it."""
    if move.kind == "open":
        return issue(move.marker, number=before.number + 1 if before else 1, created_at=now)
    closed_at = now if move.kind == "close" else None
    return replace(before, marker=move.marker, is_open=not closed_at, closed_at=closed_at)


def play(script, **keys):
    """What each pass plans, and the issue at the end.

    G and R are a green and a red night, and S a silent one, each followed by a pass. Small letters
    have no pass. The words `close`, `dismiss` and `reopen` are what a person does to the issue.
    """
    runs, plans, latest, number, now = [], [], None, 0, None
    for word in script.split():
        if word in ("close", "dismiss", "reopen"):
            at = None if word == "reopen" else now + MINUTE
            latest = replace(latest, is_open=not at, closed_at=at, dismissed=word == "dismiss")
            continue
        for letter in word:
            number += 1
            now = night(number) + 7 * HOUR
            if letter.upper() != "S":
                runs.append({"G": run, "R": red}[letter.upper()](number))
            if letter.isupper():
                seen = snapshot(*runs, now=now, watch=watch(**keys))
                plans.append(plan := planned(assessment(seen, latest)))
                if isinstance(plan, Move):
                    latest = after(plan, latest, now)
                    again = planned(assessment(seen, latest))
                    assert not isinstance(again, Move) or again == replace(
                        again, kind="edit", marker=plan.marker, comment=False
                    ), "a second pass would write"
    return " ".join(map(named, plans)), latest


CLOSE, REOPEN = "close:recovered", "reopen:reopened"
SCRIPTS = {
    "all is well": ("GG", {}, "- -"),
    "red, red again, and green": ("GRRG", {}, f"- open edit {CLOSE}"),
    "the first pass acts on the present alone": ("rG", {}, "-"),
    "open_after": ("RRR", {"open_after": 2}, "open_after open edit"),
    "open_after asks for runs in a row": ("RGR", {"open_after": 2}, "open_after - open_after"),
    "open_after does not delay silence": ("gS", {"open_after": 2}, "open"),
    "close_after": ("RGG", {"close_after": 2}, f"open edit {CLOSE}"),
    "close_after asks for runs in a row": ("RGRG", {"close_after": 2}, "open edit edit edit"),
    "greens before a silence close nothing": ("ggSGG", {"close_after": 2}, f"open edit {CLOSE}"),
    "a change of state is news": ("RSSR", {}, "open edit:changed edit edit:changed"),
    "a relapse takes three greens": ("RGRGGG", {}, f"open {CLOSE} {REOPEN} edit edit {CLOSE}"),
    "a relapse after a week": ("RG gggggg R", {}, f"open {CLOSE} {REOPEN}"),
    "a relapse after more than that": ("RG ggggggg R", {}, f"open {CLOSE} open"),
    "closed by a person, and red again": ("R close R", {}, f"open {REOPEN}"),
    "closed by a person, and green": ("R close G", {}, "open -"),
    "dismissed, until a green run": ("R dismiss RgR", {}, f"open dismissed {REOPEN}"),
    "dismissed, for 14 days": (f"R dismiss {'r' * 13}RR", {}, "open dismissed open"),
    "reopened by a person": ("RG reopen GR", {}, f"open {CLOSE} reopened edit:changed"),
    "reopened, and red too seldom": (
        "rRG reopen R",
        {"open_after": 2},
        f"open {CLOSE} reopened",
    ),
    "a green run before the dismissal": ("gR dismiss R", {}, "open dismissed"),
    "no reminder while it recovers": (
        "RGG",
        {"remind_after": "1d", "close_after": 3},
        "open edit edit",
    ),
    "reminders begin anew on reopening": (
        "RGgRR",
        {"remind_after": "2d"},
        f"open {CLOSE} {REOPEN} edit",
    ),
    "reminders wait twice as long each time": (
        "RRRRRRR",
        {"remind_after": "2d"},
        "open edit edit:reminded edit edit edit edit:reminded",
    ),
}


@pytest.mark.parametrize(("script", "keys", "plans"), SCRIPTS.values(), ids=SCRIPTS)
def test_night_after_night(script, keys, plans):
    assert play(script, **keys)[0] == plans


def test_a_new_issue_remembers_the_one_before():
    _, latest = play("RG ggggggg R")
    assert (latest.number, latest.marker.previous) == (2, 1)


ON_RED = marker(run=RunMark.of(red(2)), since=night(2), green=run(1).id)
MISSED = marker(state="missed", since=night(2), green=run(1).id)
HUNG = marker(state="stuck", since=night(2) + 5 * MINUTE)
OFF = marker(state="disabled", since=night(1) + HOUR, green=run(1).id)
TWO_GREENS = {"watch": watch(close_after=2)}


def disabled(why):
    return {"workflow": replace(WORKFLOW, state=f"disabled_{why}")}


# The snapshot, the watch's latest issue, and what is planned.
MOMENTS = {
    "a workflow that has not run": (snapshot(), None, "-"),
    "disabled for inactivity": (snapshot(run(1), **disabled("inactivity")), None, "open"),
    "disabled by a person": (snapshot(red(), **disabled("manually")), None, "disabled_by_a_person"),
    "enabled, with no run since": (snapshot(run(1)), issue(OFF), "edit"),
    "enabled, and green since": (snapshot(run(1), run(2)), issue(OFF), CLOSE),
    "a late run has started": (snapshot(run(1), run(3, running())), issue(MISSED), "edit"),
    "a late run has passed": (snapshot(run(1), run(3)), issue(MISSED), CLOSE),
    "a re-run passes": (snapshot(run(1), rerun(red(2))), issue(ON_RED), CLOSE),
    "that is one green run": (snapshot(run(1), rerun(red(2)), **TWO_GREENS), issue(ON_RED), "edit"),
    "a re-run is live": (snapshot(run(1), rerun(red(2), running())), issue(ON_RED), "edit"),
    "the red run is not listed": (snapshot(run(1)), issue(ON_RED), "runs_behind"),
    "its latest attempt is not listed": (
        snapshot(red(2)),
        issue(replace(ON_RED, run=RunMark.of(rerun(red(2))))),
        "runs_behind",
    ),
    "a later run is listed without it": (snapshot(run(3)), issue(ON_RED), CLOSE),
    "the watch has moved to another branch": (snapshot(run(1, branch="dev")), issue(ON_RED), CLOSE),
    "a green run that the hang outlasted": (
        snapshot(run(2, job(took=HOUR))),
        issue(replace(HUNG, green=run(2).id)),
        "edit",
    ),
    "the hung run itself passes": (snapshot(run(2, job(took=HOUR))), issue(HUNG), CLOSE),
    "the branch was deleted": (snapshot(ended="branch_deleted"), issue(ON_RED), "close:ended"),
    "the same with no issue": (snapshot(red(), ended="archived"), None, "-"),
    "a person closed it while the run was under way": (
        snapshot(red(2), run(3, failed(took=HOUR))),
        issue(ON_RED, closed_at=night(3) + MINUTE),
        "closed",
    ),
    "the run that closed it no longer decides": (
        snapshot(red(1), run(2, skipped())),
        issue(replace(ON_RED, phase="recovered"), closed_at=night(2)),
        "closed_for_later_run",
    ),
    "a newer version's issue": (snapshot(run(3)), issue(replace(ON_RED, v=99)), "newer_version"),
    "a step's issue is adopted": (snapshot(red(1)), issue(), "adopt"),
    "one from a run that is still going": (snapshot(run(1), run(2, running())), issue(), "adopt"),
    "one left over from an old failure": (snapshot(run(2)), issue(), CLOSE),
}


@pytest.mark.parametrize(("seen", "latest", "plan"), MOMENTS.values(), ids=MOMENTS)
def test_what_is_planned(seen, latest, plan):
    assert named(planned(assessment(seen, latest))) == plan


RETRY = Write("retry:2", "rerun", night(2) + HOUR, "done", automatic=True)


@pytest.mark.parametrize(
    ("sent", "told", "plan"),
    [
        (RETRY, None, "edit:retried"),
        (RETRY, replace(RETRY, key="retry:1"), "edit:retried"),
        (RETRY, RETRY, "edit"),
        (replace(RETRY, outcome="refused"), None, "edit"),
        (replace(RETRY, automatic=False), None, "edit"),
    ],
    ids=["the first", "another", "told already", "refused", "asked for"],
)
def test_a_retry_is_news_once(sent, told, plan):
    found = assessment(snapshot(red(2), spends=(sent,)), issue(replace(ON_RED, retry=told)))
    assert named(planned(found)) == plan


@pytest.mark.parametrize(("commented", "plan"), [(2, "edit:reminded"), (4, "edit")])
def test_a_persons_comment_puts_the_reminder_off(commented, plan):
    seen = snapshot(red(2), red(5), watch=watch(remind_after="2d"))
    touched = tracker(issue(ON_RED), touched_at=night(commented))
    assert named(planned(assessment(seen, tracker=touched))) == plan


@pytest.mark.parametrize(
    ("state", "open_ended", "since"),
    [("failing", True, 2), ("failing", False, 9), ("stuck", True, 9)],
)
def test_the_issue_keeps_the_start_of_a_streak_that_the_runs_no_longer_show(
    state, open_ended, since
):
    seen = snapshot(red(9), earlier=Earlier(open_ended=open_ended))
    assert planned(assessment(seen, issue(replace(ON_RED, state=state)))).marker.since == night(
        since
    )


def test_an_issue_may_wait_for_the_bots_own_retry():
    found = assessment(snapshot(red()))
    topic = WatchTopic(found, waits_for_its_retry=True)
    assert named(plan_issue(topic, found.tracker, night(1))) == "before_issue"


@pytest.mark.parametrize(
    ("opened", "latest", "plan"),
    [
        (DAILY_CAP - 1, None, "open"),
        (DAILY_CAP, None, "capped"),
        (DAILY_CAP, issue(marker(phase="recovered"), closed_at=night(1)), REOPEN),
    ],
)
def test_the_daily_cap_holds_back_only_new_issues(opened, latest, plan):
    today = tracker(latest, opened_today=frozenset(range(opened)))
    assert named(planned(assessment(snapshot(red(2)), tracker=today))) == plan


LISTING = marker(watch=SUMMARY)


@pytest.mark.parametrize(
    ("capped", "unread", "latest", "plan"),
    [
        (0, 0, None, "-"),
        (1, 0, None, "open"),
        (2, 0, issue(LISTING), "edit"),
        (0, 0, issue(LISTING), "close"),
        (0, 1, issue(LISTING), "watches_unread"),
        (1, 0, issue(LISTING, closed_at=night(3) - HOUR), "summary_closed"),
        (1, 0, issue(LISTING, closed_at=night(3) - DAY), "reopen"),
        (1, 0, issue(replace(LISTING, phase="recovered"), closed_at=night(3)), "reopen"),
    ],
)
def test_the_summary_issue_follows_the_capped_watches_without_comments(
    capped, unread, latest, plan
):
    today = tracker(latest, opened_today=frozenset(range(DAILY_CAP)))
    assert named(plan_issue(SummaryTopic(capped, unread, night(3)), today, night(3))) == plan


@pytest.mark.parametrize(
    ("private", "target", "identity", "said"),
    [
        (False, {}, "nightly-bot", ""),
        (True, {"private": True}, "nightly-bot", ""),
        (True, {}, "nightly-bot", "is private and"),
        (False, {"can_triage": False}, "nightly-bot", "set `issue.repo` to a repository of yours"),
        (False, {"can_triage": False}, "nightly[bot]", ""),
        (False, {"archived": True}, "nightly-bot", "is archived"),
        (False, {"has_issues": False}, "nightly-bot", "has issues turned off"),
    ],
)
def test_where_an_issue_may_go(private, target, identity, said):
    issues = tracker(repository=replace(REPO, **target), identity=identity)
    why = why_not_writable(replace(REPO, private=private), issues)
    assert said in why.words() if said else not why
