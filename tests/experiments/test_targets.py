"""What an experiment is about, what the issue promises, and which pushes start workflows."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.core.errors import BadInput
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.experiments.automatic import automatic_targets
from bot.experiments.kinds.bisect import usual_runs
from bot.experiments.proposal import likely_commit_input
from bot.experiments.records import Experiment, Sought
from bot.experiments.targets import choose_target, find_target
from bot.failures.evidence import Evidence
from bot.failures.records import Failure, Leg, Symptom
from bot.workflow import parse_workflow
from bot.workflow.triggers import started_by_branch
from tests.builders import assessment, issue, snapshot, watch
from tests.workflows import JOB

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
SEARCH = Experiment("auto:1", NOON, Sought("test", ""), "good", "99", 5, 100, 1, "main")


def workflow(on):
    return parse_workflow(f"on: {on}{JOB}", "nightly.yml")


def assessed(*failures, now=NOON, **more):
    auto = watch(bisect={"branch": "b", "auto": True})
    return assessment(
        snapshot(watch=auto, now=now), issue(), evidence=Evidence(failures=failures), **more
    )


def failure(test, run=9, job="test", status="new", transient=False):
    good, bad = (RunRef(n, n, 1, f"sha{n}", "", NOON) for n in (run - 1, run))
    leg = Leg(job, test, Symptom(test, transient=transient), status, bad, bad, good)
    return Failure(test, test, (leg,))


@pytest.mark.parametrize(
    ("job", "test", "chosen"),
    [
        (None, None, "a.py::test_all"),
        (None, "test_a", "a.py::test_a[bf16]"),
        (None, "TEST_AL", "a.py::test_all"),
        (None, "b.test_moe", "b.py::test_moe"),
        ("mi3*", None, "b.py::test_moe"),
    ],
)
def test_the_newest_lasting_failure_that_fits_the_words_is_sought(job, test, chosen):
    failures = (
        failure("c.py::test_flaky", 10, status="flaky"),
        failure("b.py::test_moe", 5, "mi300", "known"),
        failure("a.py::test_a[bf16]", 7, status="known"),
        failure("a.py::test_all"),
    )
    assert choose_target(assessed(*failures), job, test).sought.name == chosen


def test_words_that_fit_nothing_are_answered_with_what_there_is():
    with pytest.raises(BadInput, match="there are: test_ring"):
        choose_target(assessed(failure("test_ring")), None, "moe")


@pytest.mark.parametrize(
    ("found", "hours_since_the_last", "starts"),
    [
        (failure("t"), 24, True),
        (failure("t"), 23, False),
        (failure("t", run=5), 48, False),
        (failure("t", transient=True), 48, False),
        (failure("t", status="flaky"), 48, False),
        (failure("t", status="known"), 48, False),
    ],
)
def test_auto_takes_a_new_lasting_failure_once_a_day(found, hours_since_the_last, starts):
    now = NOON + timedelta(hours=hours_since_the_last)
    known = assessed(found, now=now, experiment=replace(SEARCH, wound_up=True).as_marker())
    assert any(automatic_targets(known)) is starts


def test_the_runs_that_the_issue_promises_grow_by_one_with_each_doubling():
    assert [usual_runs(count) for count in (16, 32, 64, 1024)] == [5, 6, 7, 11]


@pytest.mark.parametrize(
    ("on", "starts"),
    [
        ("push", True),
        ("[create]", True),
        ("[delete]", True),
        ("[pull_request, workflow_dispatch]", False),
        ("{push: {paths: [src/**]}}", True),
        ("{push: {tags: [v*]}}", False),
        ("{push: {tags: [v*], branches-ignore: [main]}}", True),
        ("{push: {branches: ['*']}}", False),
        ("{push: {branches: '**'}}", True),
        ("{push: {branches: ['**', '!bot/**']}}", False),
        ("{push: {branches: ['[a-c]o+t/*']}}", True),
        ("{push: {branches-ignore: [bot/*]}}", False),
    ],
)
def test_which_triggers_a_scratch_branch_sets_off(on, starts):
    assert started_by_branch(workflow(on), "bot/bisect") is starts


@pytest.mark.parametrize(
    ("inputs", "name"),
    [
        ("{ref: {}, atom_commit: {}}", "atom_commit"),
        ("{gitSha: {}}", "gitSha"),
        ("{shard: {}, prefix: {}, commit: {type: boolean}}", None),
    ],
)
def test_the_input_that_looks_as_if_it_takes_a_commit(inputs, name):
    assert likely_commit_input(workflow(f"{{workflow_dispatch: {{inputs: {inputs}}}}}")) == name


def test_a_search_of_an_earlier_release_finds_a_withheld_test_whose_name_may_vary():
    dated = replace(failure("t[2026-03-03]"), key="t[…]")
    found = find_target(assessed(dated), Sought("test", digest("t[2026-03-03]")))
    assert found.subject == dated.lead
