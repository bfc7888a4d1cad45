"""Automatic retries spend GPU hours, so every rule that limits them has a row here."""

from types import SimpleNamespace

import pytest

from bot.core.writes import Write
from bot.health.status import Snooze
from bot.launches.retry_rules import Withheld, plan_retry, waits_for_its_retry
from bot.render.reasons import Hold
from tests.builders import (
    BOT,
    DAY,
    HOUR,
    MINUTE,
    assessment,
    cancelled_by,
    failed,
    issue,
    marker,
    night,
    red,
    rerun,
    run,
    running,
    snapshot,
    tracker,
    watch,
)

RERUN, TRANSIENT = {"rerun": "always"}, {"rerun": "transient"}
DISPATCH, BEFORE_ISSUE = {"dispatch": "failing"}, {"rerun": "always", "before_issue": True}
BY_BOT = {"event": "workflow_dispatch", "actor": BOT}
LATER = night(1) + HOUR


def spent(key="cli:1", at=LATER, outcome="done"):
    return {"spends": (Write(key, "rerun", at, outcome),)}


def caused_by(*kinds):
    """Evidence of jobs that failed for these causes, of which only `runner` passes by itself."""
    diagnoses = [SimpleNamespace(kind=kind, transient=kind == "runner") for kind in kinds]
    findings = [SimpleNamespace(diagnosis=one) for one in diagnoses]
    return SimpleNamespace(findings=findings, transient=all(one.transient for one in diagnoses))


def planned(retry, *runs, keys=None, known=None, **seen):
    chosen = watch(retry=retry, **keys or {})
    return plan_retry(assessment(snapshot(*runs or [red()], watch=chosen, **seen), **known or {}))


@pytest.mark.parametrize(
    ("found", "kind"),
    [
        (planned({}), None),
        (planned(RERUN, run()), None),
        (planned(RERUN, **spent("retry:nightly:run:1001")), None),
        (planned(RERUN), "rerun"),
        (planned(TRANSIENT, known={"evidence": caused_by("runner")}), "rerun"),
        (planned(DISPATCH), "dispatch"),
        (planned(RERUN | DISPATCH, rerun(red(), failed())), "dispatch"),
        (planned({"dispatch": "missed"}, run(), after=35 * HOUR), "dispatch"),
        (planned(RERUN, **spent(at=night(1) - DAY)), "rerun"),
        (planned(RERUN, **spent(outcome="refused")), "rerun"),
        (planned(RERUN | {"max_per_day": 2}, **spent()), "rerun"),
    ],
)
def test_what_is_due(found, kind):
    assert (found and found.kind) == kind


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (planned(TRANSIENT), "nothing shows that a second try would pass"),
        (
            planned(TRANSIENT, known={"evidence": caused_by("runner", "compile")}),
            "this cause (compile error)",
        ),
        (
            planned(DISPATCH, red(**BY_BOT), own=frozenset({1001})),
            "this run was itself started by the bot",
        ),
        (planned(RERUN, run(jobs=(), conclusion="startup_failure")), "a run that GitHub rejects"),
        (planned(RERUN, rerun(red(), failed())), "the run has been re-run already"),
        (planned(RERUN, rerun(red(), cancelled_by("alice"))), "the run has been re-run already"),
        (
            planned(RERUN, run(1, failed(), failed("soak")), keys={"ignore_jobs": "soak"}),
            "a re-run would also start failed jobs that this watch does not follow",
        ),
        (planned(RERUN, snooze=Snooze(night(0), night(7))), "the watch is snoozed"),
        (planned(RERUN, known={"issue": issue(marker(), closed_at=LATER)}), "a person closed"),
        (planned(RERUN, after=25 * HOUR), "it is over a day old"),
        (
            planned(DISPATCH, recent=(run(2, running(), at=night(1), event="push"),)),
            "a run is already under way",
        ),
        (
            planned(DISPATCH, recent=(run(2, at=LATER, **BY_BOT),)),
            "the bot has started a run since",
        ),
        (
            planned(RERUN, known={"tracker": tracker(summary_open=True)}),
            "many workflows are unhealthy",
        ),
        (planned(RERUN, **spent()), "the budget of 1 a day is spent"),
        (planned(RERUN, recent=(run(0, at=night(1) - HOUR, **BY_BOT),)), "the budget of 1 a day"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_why_it_is_withheld(found, words):
    assert isinstance(found, Withheld)
    assert Hold("not_retried", {"withheld": found}).words().startswith(f"not retried: {words}")


@pytest.mark.parametrize(
    ("outcome", "minutes", "waits"),
    [("done", 9, True), ("unknown", 9, True), ("unknown", 11, False), ("refused", 0, False)],
)
def test_the_issue_waits_for_a_retry_that_may_yet_show(outcome, minutes, waits):
    sent = spent("retry:nightly:run:1001", outcome=outcome)
    now = LATER + minutes * MINUTE
    known = assessment(snapshot(red(), watch=watch(retry=BEFORE_ISSUE), now=now, **sent))
    assert waits_for_its_retry(known.snapshot, known.verdict, None) is waits
