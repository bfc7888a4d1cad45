"""What an experiment does next, as plain calls."""

from dataclasses import replace

import pytest

from bot.core.repos import Commit
from bot.core.serialization import digest
from bot.experiments.copies import refuse_a_second
from bot.experiments.kinds import KINDS
from bot.experiments.plan import MOST_SKIPPED, ExperimentFacts, TrialCheck, decide, plan_experiment
from bot.experiments.records import Answer, Decision, Experiment, ExperimentState, Sought, Trial
from bot.experiments.slots import yields_to_a_slot
from bot.failures.evidence import Evidence
from bot.health.status import Snooze
from bot.render.reasons import Hold, Refusal
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    MINUTE,
    assessment,
    issue,
    job,
    marker,
    night,
    red,
    run,
    snapshot,
    watch,
)
from tests.experiments.test_targets import failure

NOW = night(1) + 9 * HOUR
COMMITS = tuple(Commit(str(n), f"Step {n}", "", NOW, parents=(str(n - 1),)) for n in range(1, 101))
BISECT = Experiment(
    "cli:1",
    NOW,
    Sought("test", digest("t"), "t"),
    "0",
    "100",
    9,
    100,
    3,
    "bot/bisect",
    scratch=True,
)
WATCH = watch(bisect={"branch": "bot/bisect"})
WAITING = BISECT.with_trials(Trial("50", NOW))


class Everywhere(dict):
    """The guards say the same of every commit."""

    def get(self, _commit):
        return self["all"]


def plan(record=BISECT, check=None, commits=COMMITS, evidence=None, issue=None, **seen):
    facts = ExperimentFacts(record, commits=commits, checks=Everywhere(all=check or TrialCheck()))
    found = snapshot(red(1), **{"watch": WATCH, "now": NOW} | seen)
    evidence = evidence or Evidence(failures=(failure("t"),))
    return plan_experiment(facts, assessment(found, issue, evidence=evidence))


def test_a_trial_is_entered_in_the_record_that_is_stored_before_it_is_sent():
    planned = plan(check=TrialCheck(tip="7"))
    [trial] = planned.record.trials
    assert (trial.answer, trial.after, planned.record.revision) == (None, red(1).id, 1)
    assert planned.record.placed == ("7", trial.commit)
    assert planned.trial.key == "probe:1:cli:1:1"


def test_no_trial_is_planned_before_the_guards_have_been_asked():
    known = assessment(snapshot(watch=WATCH, now=NOW), evidence=Evidence(failures=(failure("t"),)))
    planned = plan_experiment(ExperimentFacts(BISECT, commits=COMMITS), known)
    assert (planned.trial, planned.record.trials, bool(planned.unchecked)) == (None, (), True)


@pytest.mark.parametrize(
    ("change", "hold"),
    [
        ({"record": WAITING}, None),
        ({"commits": None}, None),
        ({"snooze": Snooze(NOW, NOW + DAY)}, "experiment_snoozed"),
        ({"evidence": Evidence(unfinished=True)}, "target_unread"),
        ({"record": replace(BISECT, unconfirmed=True)}, "target_unread"),
        ({"now": night(2) + MINUTE}, "trial_yields"),
        ({"check": TrialCheck(wait=Hold("branch_in_use"))}, "branch_in_use"),
    ],
)
def test_it_waits(change, hold):
    planned = plan(**change)
    assert (planned.record.is_running, planned.trial, planned.winds_up) == (True, None, False)
    assert (planned.hold and planned.hold.code) == hold


@pytest.mark.parametrize(
    ("change", "stop", "note"),
    [
        ({"evidence": Evidence()}, "fixed", ""),
        ({"issue": issue(marker(), closed_at=NOW + MINUTE)}, "closed", ""),
        ({"workflow": None}, "trouble", "the workflow is gone"),
        ({"watch": watch()}, "trouble", "the watch's `bisect` has changed in the config"),
        (
            {"watch": watch(bisect={"branch": "b"})},
            "trouble",
            "the watch's `bisect` has changed in the config",
        ),
        ({"commits": ()}, "trouble", "GitHub no longer has its commits"),
        ({"now": NOW + 31 * DAY}, "trouble", "it has taken 30 days"),
        ({"check": TrialCheck(stop="it is refused.\nDo this.")}, "trouble", "it is refused"),
    ],
)
def test_it_stops(change, stop, note):
    planned = plan(**change)
    assert (planned.record.stop, planned.record.note) == (stop, note)
    assert (planned.trial, planned.winds_up) == (None, True)


@pytest.mark.parametrize(("minutes", "winds_up"), [(9, False), (11, True)])
def test_it_is_wound_up_only_once_its_run_could_be_cancelled(minutes, winds_up):
    assert plan(WAITING.stopped("asked"), now=NOW + minutes * MINUTE).winds_up is winds_up


def test_it_gives_up_on_a_range_that_cannot_be_dispatched():
    ended = plan(check=TrialCheck(skip="no trigger")).record
    assert (ended.obstacle, ended.note) == ("untestable", "no trigger")
    assert (len(ended.trials), ended.runs, ended.placed) == (MOST_SKIPPED, 0, ())


def test_a_lost_trial_is_paid_for_but_its_commit_is_tried_again():
    first = decide(BISECT, COMMITS).commit
    lost = BISECT.with_trials(Trial(first, NOW, answer=Answer.LOST))
    assert (decide(lost, COMMITS).commit, lost.runs) == (first, 1)


def test_another_kind_needs_only_its_function(monkeypatch):
    def once(experiment, commits):
        found = Decision(ExperimentState.FOUND, ("100",))
        return found if experiment.trials else Decision(experiment.state, commit=commits[-1].sha)

    monkeypatch.setitem(KINDS, "once", replace(KINDS["bisect"], decide=once))
    first = plan(replace(BISECT, kind="once"))
    assert first.trial.reason == "run 1 of the once, at 100"
    last = plan(first.record.answered(Answer.GOOD))
    assert (last.record.culprit.subject, last.winds_up) == ("Step 100", True)


@pytest.mark.parametrize(
    ("cron", "waits"),
    [("0 3 * * *", False), ("0 15 * * *", True), ("30 11 * * *", True), ("0 */2 * * *", False)],
    ids=["far off", "within the run's four hours", "its run is late", "no gap is long enough"],
)
def test_a_trial_yields_to_a_slot(cron, waits):
    file = f'on: {{schedule: [{{cron: "{cron}"}}]}}{workflows.JOB}'
    seen = snapshot(run(1, job(took=4 * HOUR)), file=file, now=NOW)
    assert bool(yields_to_a_slot(seen)) is waits


@pytest.mark.parametrize(
    ("last", "words"), [(BISECT, "is running already"), (BISECT.stopped("asked"), "try later")]
)
def test_a_watch_has_one_at_a_time(last, words):
    with pytest.raises(Refusal, match=words):
        refuse_a_second(last)
    refuse_a_second(replace(last, wound_up=True))
