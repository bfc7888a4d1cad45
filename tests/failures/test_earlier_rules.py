"""Failures whose logs were read by earlier rules, and cannot be read again."""

from dataclasses import replace

import pytest

from bot.logs.records import FailedStep, RunnerFailures
from tests.failures.histories import ERRORS, TEST, Ran, failures, standing


def test_a_cause_keeps_its_date_through_new_rules_where_its_logs_have_expired():
    old = Ran(cause="fatal: rank 3 hangs", rules="earlier")
    [failure] = failures([[Ran()], [old], [old], [replace(old, rules="rules")]])
    assert (standing(failure.lead), failure.lead.first_is_certain) == (("known", 2, 1), True)


def test_a_cause_keeps_its_date_if_new_rules_choose_another_ranks_exception():
    old = Ran(cause=f"[rank1]: {ERRORS['D']}", rules="earlier")
    today = Ran(cause=f"[rank1]: {ERRORS['C']}", other_cause=f"[rank0]: {ERRORS['D']}")
    [failure] = failures([[Ran()], [old], [old], [today]])
    assert standing(failure.lead) == ("known", 2, 1)


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("a.test.js > cart > adds items", ("known", 2, 1)),
        ("a.test.js > cart > adds item", ("new", 4, 1)),
        ("cart.CartTest.empties", ("new", 4, 1)),
    ],
)
def test_a_test_keeps_the_date_of_the_cause_that_stood_for_it_under_earlier_rules(test, expected):
    old = Ran(cause="FAIL cart > adds items", rules="earlier")
    [failure] = failures([[Ran()], [old], [old], [Ran(failed={test: ERRORS["A"]})]])
    assert standing(failure.lead) == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [([], ("known", 2, 1)), ([[Ran(failed={"a": ERRORS["A"]})]], ("new", 4, 3))],
)
def test_the_first_tests_read_after_an_upgrade_may_have_failed_unnamed_before(between, expected):
    old = Ran(cause="expected 1, got 2", kind="test", rules="earlier")
    found = failures([[Ran()], [old], *between, [Ran(failed={"b": ERRORS["A"]})]])
    assert [standing(one.lead) for one in found if one.lead.symptom.test == "b"] == [expected]


@pytest.mark.parametrize(
    ("runner", "kind", "status"),
    [
        ("pytest", "test", "new"),
        ("jest", "test", "new"),
        ("mocha", "test", "known"),
        ("mocha", "error", "new"),
        ("bun", "error", "known"),
        ("bun", "compile", "new"),
    ],
)
def test_an_upgrade_hides_only_the_tests_of_runners_that_were_misread(runner, kind, status):
    old = Ran(cause="expected 1, got 2", kind=kind, rules="earlier")
    step = FailedStep(runners=(RunnerFailures(runner, ""),))
    found = failures([[Ran()], [old], [Ran(failed={"b": ERRORS["A"]}, logged_steps=(step,))]])
    assert [one.status for one in found if one.lead.symptom.test == "b"] == [status]


@pytest.mark.parametrize(
    ("before", "own_error", "first"),
    [
        ("assert 1 == 0", "assert 1 == 0", 2),
        ("AssertionError: no luck with bert", "AssertionError: no luck with bert", 2),
        ("KeyError: 'rank'", "assert 1 == 0", 3),
        ("AssertionError: no luck with bert", "", 3),
    ],
)
def test_a_childs_error_is_no_change_from_the_assertion_that_was_read_before(
    before, own_error, first
):
    old, today = (
        Ran(failed={TEST: before}, rules="earlier"),
        Ran(failed={TEST: ERRORS["D"]}, own_error=own_error),
    )
    [failure] = failures([[Ran()], [old], [today], [today]])
    assert failure.lead.first.number == first
    [failure] = failures([[Ran()], [old], [today], [replace(today, failed={TEST: ERRORS["E"]})]])
    assert standing(failure.lead)[:2] == ("new", 4)


@pytest.mark.parametrize(("error", "first"), [("the ring broke", 2), ("the mesh broke", 4)])
def test_an_error_keeps_its_date_where_earlier_rules_did_not_know_its_machines(error, first):
    old = [
        [Ran(failed={TEST: f"OSError: {said} at {host}"}, rules="earlier")]
        for said, host in [(error, "zeus"), (error, "hera"), ("the ring broke", "zeus")]
    ]
    today = Ran(failed={TEST: "OSError: the ring broke at atlas"}, machine="atlas")
    [failure] = failures([[Ran()], *old, [today]])
    assert standing(failure.lead) == ("known", first, first - 1)


@pytest.mark.parametrize(
    ("today", "first"),
    [
        (Ran(failed={TEST: ERRORS["A"]}, after="line 9: 77 Segmentation fault"), 3),
        (Ran(failed={TEST: ERRORS["A"]}, after="line 9: 77 Bus error"), 4),
        (Ran(cause="line 9: 77 Segmentation fault"), 4),
    ],
    ids=["the same", "another", "without tests"],
)
def test_a_second_fault_is_dated_by_what_earlier_rules_quoted(today, first):
    old = Ran(failed={TEST: ERRORS["A"]}, rules="earlier")
    crashed = replace(old, after="line 9: 42 Segmentation fault")
    found = failures([[Ran()], [old], [crashed], [today]])
    assert [one.lead.first.number for one in found if not one.lead.is_test] == [first]
