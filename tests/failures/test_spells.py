"""Since when a test fails, with which error, and whether it is flaky."""

from collections import Counter

import pytest

from bot.logs.records import FailedStep, RunnerFailures
from tests.failures.histories import (
    ERRORS,
    TEST,
    Ran,
    failures,
    night_by_night,
    of_tests,
    side_by_side,
    standing,
    written,
)

HISTORIES = {
    "it breaks": ("..A", ("new", 3, 2)),
    "it goes on": ("..AA", ("known", 3, 2)),
    "it is fixed": ("..AA.", ("fixed", 3, 2)),
    "it comes back": (".A.A", ("new", 4, 3)),
    "a broken build hides it": (".A-", ("known", 2, 1)),
    "it shows again after a broken build": (".A-A", ("known", 2, 1)),
    "it broke behind a broken build": (".--A", ("new", 4, 1)),
    "another error": (".AAB", ("new", 4, 3)),
    "the other error goes on": (".AABB", ("known", 4, 3)),
    "the first error is back": (".AABBA", ("known", 2, 1)),
    "two errors take turns": (".ABABAB", ("known", 3, 2)),
    "an error from over 30 runs ago": (".A" + "B" * 30 + "A", ("new", 33, 32)),
    "it has come back twice": (".A.A.A", ("flaky", 6, 5)),
    "it stays flaky while it passes": (".A.A.A...", ("flaky", 6, 5)),
    "a retry": ("..a.", ("flaky", 3, 2)),
    "a retry makes a later failure a flake": ("..a..A", ("flaky", 6, 5)),
    "a flaky test gets another error": (".A.A.A.B", ("new", 8, 7)),
    "the other error comes right after a flake": (".A.A.AB", ("new", 7, 6)),
    "six in a row at a high rate": ("A.A.A.A." + "A" * 6, ("flaky", 9, 8)),
    "seven in a row": ("A.A.A.A." + "A" * 7, ("new", 9, 8)),
    "forty in a row": (".A.A.A." + "A" * 40, ("known", 8, 7)),
    "two in a row after one retry in 22 runs": ("a" + "." * 21 + "AA", ("flaky", 23, 22)),
    "three in a row after that": ("a" + "." * 21 + "AAA", ("new", 23, 22)),
    "three in a row after one night in five": ("A...." * 4 + "AAA", ("flaky", 21, 20)),
    "a streak does not raise its own bar": ("." * 10 + "A.." * 8 + "A" * 5, ("new", 35, 34)),
    "a retry long before a breakage": (".a" + "A" * 22, ("known", 3, 2)),
    "a refuted streak ends": (".A.A.A." + "A" * 7 + ".", ("flaky", 8, 7)),
    "it flakes again after that": (".A.A.A." + "A" * 7 + ".A", ("flaky", 16, 15)),
    "two long breakages make nothing flaky": (("." + "A" * 7) * 2 + ".A", ("new", 18, 17)),
    "flakes of over 30 runs ago": (".A.A.A" + "." * 31 + "A", ("new", 38, 37)),
    "a third error is news": (".A.B.C", ("new", 6, 5)),
    "three errors came and went": (".A.B.C.", ("flaky", 6, 5)),
    "a fourth": (".A.B.C.D", ("flaky", 8, 7)),
    "the fourth twice running": (".A.B.C.DD", ("new", 8, 7)),
    "it never passes, with ever new errors": (".ABCDE", ("known", 2, 1)),
    "a new error after a lasting one": (".ABC" + "D" * 20 + "E", ("new", 25, 24)),
}


@pytest.mark.parametrize(("letters", "expected"), HISTORIES.values(), ids=HISTORIES)
@pytest.mark.parametrize("take", [failures, night_by_night])
def test_a_tests_standing(take, letters, expected):
    [failure] = of_tests(take(written(letters)))
    assert standing(failure.lead) == expected


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        (".AAB" + "B" * 60, ("known", 4, 3)),
        ("." + "AB" * 40, ("known", 3, 2)),
        (".A" + "-" * 40, ("known", 2, 1)),
        (".A" + "-" * 40 + "A", ("known", 2, 1)),
        (".A" + "-" * 40 + ".", ("fixed", 2, 1)),
    ],
)
def test_a_date_outlasts_the_runs_in_hand(letters, expected):
    [failure] = of_tests(night_by_night(written(letters)))
    assert (standing(failure.lead), failure.lead.first_is_certain) == (expected, True)


def test_the_earlier_spells_are_kept():
    [failure] = night_by_night(written(".A..BB" + "C" * 40))
    spells = [
        (s.cause, s.first.number, s.latest.number, bool(s.fixed_in)) for s in failure.lead.spells
    ]
    assert spells == [(ERRORS["A"], 2, 2, True), (ERRORS["B"], 5, 6, False)]
    assert failure.lead.error_changed


@pytest.mark.parametrize("letters", [".?A", "?A", ".A?B", ".?AAB"])
def test_nothing_is_dated_past_a_log_that_is_unread(letters):
    [failure] = of_tests(failures(written(letters)))
    assert (failure.status, failure.lead.dated, failure.lead.first_is_certain) == (
        "known",
        False,
        False,
    )


def test_the_more_flaky_tests_a_watch_has_the_longer_a_streak_must_be():
    def status(others):
        nights = written("a" + "." * 21 + "AAA")
        nights[3] = [Ran(retried={f"t{n}": ERRORS["B"] for n in range(others)})]
        return next(one.status for one in failures(nights) if one.lead.symptom.test == TEST)

    assert (status(0), status(9)) == ("new", "flaky")


def test_a_rerun_that_passes_makes_it_flaky_and_one_that_fails_is_no_second_run():
    [red], [green] = written("A"), written(".")
    assert standing(failures([green, (red, green)])[0].lead) == ("flaky", 2, 1)
    [failure] = failures([green, (red, red)])
    assert (standing(failure.lead), failure.failed_runs) == (("new", 2, 1), 1)


def test_a_breakage_that_begins_in_a_rerun_is_soon_no_flake():
    [red], [green] = written("A"), written(".")
    [failure] = failures([green] * 20 + [(green, red), red, red])
    assert standing(failure.lead) == ("new", 21, 21)


LEGS = {
    "it spreads": (".AAA", "...A", ("known", 2, 1), ["known", "new"], 3),
    "another error on another GPU": (".AA.", "...B", ("new", 4, 3), ["new", "fixed"], 3),
    "the same error on another GPU": (".AA.", "...A", ("new", 4, 3), ["new", "fixed"], 3),
    "a second error beside the first": (".AAA", "...B", ("new", 4, 3), ["new", "known"], 3),
    "it gets the other leg's error": (".AAA", ".BBA", ("known", 2, 1), ["known", "known"], 3),
    "it comes and goes between them": (".A...A", "...A..", ("flaky", 6, 5), ["flaky"] * 2, 3),
    "both fail together, twice": (".A.A", ".A.A", ("new", 4, 3), ["new", "new"], 2),
    "one is broken and one flaky": (".AAAAAA", "..A.A.A", ("known", 2, 1), ["known", "flaky"], 6),
}


@pytest.mark.parametrize(("one", "other", "lead", "legs", "runs"), LEGS.values(), ids=LEGS)
def test_a_failure_has_a_leg_for_each_job(one, other, lead, legs, runs):
    [failure] = failures(side_by_side(MI300=one, MI355=other))
    assert (standing(failure.lead), [leg.status for leg in failure.legs]) == (lead, legs)
    assert (failure.failed_runs, failure.of_runs) == (runs, len(one))


NO_GPU = "RuntimeError: No HIP GPUs are available"


def many(count, error):
    return Ran(failed={f"t[{n}]": error for n in range(count)})


def test_a_fault_of_the_machine_is_one_failure_and_makes_no_test_flaky():
    nights = [[Ran()], ([many(200, NO_GPU)], [Ran()]), [Ran(failed={"t[7]": NO_GPU})]]
    test, job = failures(nights)
    assert (test.lead.symptom.test, standing(test.lead)) == ("t[7]", ("new", 3, 2))
    assert (job.status, job.lead.symptom.tests_lost, job.lead.symptom.kind) == ("flaky", 200, "gpu")


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([10, 10, 9], {"known": 1}),
        ([9, 9, 10], {"known": 9, "new": 1}),
        ([9] + [10] * 40, {"known": 10}),
        ([10] + [9] * 40, {"known": 1}),
        ([10, 10, 2], {"fixed": 1, "new": 2}),
        ([9, 9, 200], {"known": 9, "new": 1}),
        ([10, 0, 9], {"fixed": 1, "new": 9}),
    ],
)
def test_a_fault_of_about_ten_tests_stays_what_it_was(counts, expected):
    found = night_by_night([[many(count, NO_GPU)] for count in (0, *counts)])
    assert Counter(one.status for one in found) == expected


@pytest.mark.parametrize("retries", [1, 5])
def test_retries_that_printed_no_error_excuse_no_failure(retries):
    nights = [[Ran(retried={TEST: ""})], [Ran()]] * retries + written("C")
    assert failures(nights)[0].status == "new"


def test_a_test_that_fails_on_in_a_green_job_is_not_fixed():
    [failure] = failures([*written(".A"), [Ran(failed={TEST: ERRORS["A"]}, green=True)]])
    assert (standing(failure.lead), failure.lead.allowed) == (("known", 2, 1), True)


@pytest.mark.parametrize(
    ("step", "new"),
    [
        ("Build wheel", 1),
        ("Migrate Postgres", 1),
        ("Discover plugins", 1),
        ("Publish results", 0),
        ("Post checkout", 0),
        ("Coverage", 0),
    ],
)
def test_a_known_test_does_not_hide_a_later_step(step, new):
    both = Ran(failed={TEST: ERRORS["A"]}, failed_steps=("Pytest", step))
    assert [one.status for one in failures([*written(".A"), [both]])] == ["new"] * new + ["known"]


@pytest.mark.parametrize(("names_tests", "new"), [(False, 1), (True, 0)])
def test_a_later_step_of_tests_is_a_failure_unless_its_tests_are(names_tests, new):
    with_tests = FailedStep("pytest", runners=(RunnerFailures("pytest", ""),))
    logged = (with_tests,) * (1 + names_tests)
    steps = {"failed_steps": ("Pytest", "Integration tests"), "logged_steps": logged}
    found = failures([*written(".A"), [Ran(failed={TEST: ERRORS["A"]}, **steps)]])
    assert [one.status for one in found] == ["new"] * new + ["known"]


def test_a_known_test_does_not_hide_that_the_runner_was_lost_after_it():
    said = ("The self-hosted runner: node-1 lost communication with the server.",)
    lost, _ = failures([*written(".A"), [Ran(failed={TEST: ERRORS["A"]}, annotations=said)]])
    assert (lost.status, lost.lead.symptom.ending) == ("new", "runner_lost")


def test_a_fault_of_the_machine_does_not_fix_a_test_whose_name_varies():
    lost = Ran(failed=many(20, NO_GPU).failed | {"u[/tmp/b2]": NO_GPU})
    [test] = of_tests(failures([[Ran(failed={"u[/tmp/a1]": ERRORS["A"]})], [lost]]))
    assert (test.status, test.lead.ran) == ("known", False)


@pytest.mark.parametrize(("letters", "was_red"), [("..-", False), (".A-", True)])
def test_a_cause_knows_whether_its_job_passed_in_the_last_run_without_it(letters, was_red):
    lead = failures(written(letters))[0].lead
    assert (standing(lead), lead.job_was_red) == (("new", 3, 2), was_red)


def test_a_fault_of_the_machine_hides_a_known_test():
    known = [Ran(failed={"t[0]": ERRORS["A"]})]
    [test] = of_tests(failures([[Ran()], known, [many(50, NO_GPU)], known]))
    assert (standing(test.lead), test.failed_runs, test.of_runs) == (("known", 2, 1), 2, 3)


@pytest.mark.parametrize(
    ("count", "error", "listed"),
    [
        (9, NO_GPU, 9),
        (10, NO_GPU, 1),
        (85, ERRORS["A"], 85),
        (12, "RuntimeError: rank 3 lost its peer", 12),
        (120, "RuntimeError: rank 3 lost its peer", 1),
    ],
)
def test_many_tests_are_one_failure_only_if_the_machine_failed(count, error, listed):
    assert len(failures([[many(count, error)]])) == listed


def causes(letters, kind="network"):
    return [[Ran(cause=ERRORS.get(one, ""), kind=kind)] for one in letters]


JOBS = {
    "two causes": (".A.B.", "network", [("fixed", 1), ("fixed", 1)]),
    "three causes": (".A.B.C.", "network", [("flaky", 3)]),
    "a fourth": (".A.B.C.D", "network", [("flaky", 4)]),
    "a fourth, twice running": (".A.B.C.DD", "network", [("new", 2), ("flaky", 5)]),
    "one compile error, mended each time": (".A.A.A.AA", "compile", [("known", 5)]),
    "commits explain compile errors": (".A.B.C", "compile", [("new", 1)] + [("fixed", 1)] * 2),
}


@pytest.mark.parametrize(("letters", "kind", "expected"), JOBS.values(), ids=JOBS)
def test_a_job_that_fails_for_varying_reasons_is_one_flaky_failure(letters, kind, expected):
    assert [(one.status, one.failed_runs) for one in failures(causes(letters, kind))] == expected


def test_on_pushes_commits_explain_a_tests_errors():
    assert failures(written(".A.B.C.D"), on_pushes=True)[0].status == "new"


@pytest.mark.parametrize(("letters", "unread"), [(".A?", True), (".A-", False)])
def test_a_log_that_was_not_read_is_told_from_a_test_that_did_not_run(letters, unread):
    [failure] = of_tests(failures(written(letters)))
    assert (failure.lead.ran, failure.lead.was_unread) == (False, unread)
