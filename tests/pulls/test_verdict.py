"""The verdict on a pull request's failure, for histories of the branch that are written as text."""

from dataclasses import replace

import pytest

from bot.failures.account import account
from bot.failures.records import Symptom
from bot.health.records import Ending
from bot.pulls.likeness import Likeness, compare_symptoms
from bot.pulls.records import Branch
from bot.pulls.verdict import judge
from tests import builders
from tests.failures.histories import ERRORS, TEST, Ran, in_hand, side_by_side, written

FAILS = Ran(failed={TEST: ERRORS["A"]})


def branch(nights, base, *, exact=True, **more):
    """`base` is the number of the last run whose commit the pull request has."""
    runs = in_hand(nights) if nights else replace(in_hand([[Ran()]]), attempts=[])
    attempts = [replace(one, at=replace(one.at, sha=f"c{one.at.number}")) for one in runs.attempts]
    found = account("nightly", replace(runs, attempts=attempts))
    sha = f"c{base}" if exact else "later"
    return Branch("main", sha, attempts[:base], attempts[base:], failures=found, **more)


def judged(jobs, main, *others, tries=1):
    run = builders.run(99, *(job.job() for job in jobs))
    for _ in range(tries - 1):
        run = builders.rerun(run, *(job.job() for job in jobs))
    return [(one.verdict, one.why) for one in judge(run, in_hand([jobs]).attempts[0], main, others)]


# `|` follows the run of the base itself, and `/` the last run before a base that had none.
# In `s` the test is skipped.
@pytest.mark.parametrize(
    ("history", "verdict", "why"),
    [
        ("..|", "new", "passed"),
        ("..|..", "new", "passed"),
        ("../.", "new", "passed"),
        (".B|", "new", "other_error"),
        (".A.|", "new", "passed"),  # it has the fix, and breaks the test again
        (".AB|", "new", "other_error"),
        (".-|.", "new", "passed"),
        ("..|?", "new", "passed"),
        (".A|", "on_branch", "same"),
        (".A/", "on_branch", "same"),
        (".A|A-?", "on_branch", "same"),
        (".A?|", "on_branch", "same"),
        ("..|A", "on_branch", "same"),
        (".A|B", "on_branch", "same_before"),
        (".A|.B", "on_branch", "same_before"),
        (".A|.", "fixed", "fixed"),
        (".A/.", "fixed", "fixed"),
        (".A|AB.", "fixed", "fixed"),
        ("../A.", "fixed", "fixed"),
        (".A..A..A..|", "flaky", "flaky"),
        ("..a..|", "flaky", "flaky"),
        (".A..A..A|.", "flaky", "flaky"),
        (".B..B..B..|", "new", "passed"),  # it is flaky with another error
        (".A..A..AAAAAAA|", "on_branch", "same"),  # the streak has refuted that it is flaky
        (".A..A..AAAA|AAA.", "fixed", "fixed"),  # so a re-run would not help
        (".A..A..AAAAAAA.|", "flaky", "flaky"),
        (".B.C.D.E.AAA.|", "unknown", "flaky_otherwise"),  # this error has never been a flake
        ("|", "unknown", "no_runs"),
        ("../", "unknown", "not_since_base"),
        (".-|", "unknown", "not_since_base"),
        ("--|-", "unknown", "not_run"),
        (".?|", "unknown", "branch_unread"),
        (".?|.", "unknown", "branch_unread"),
        ("../?", "unknown", "branch_unread"),
        ("..|A.", "unknown", "came_and_went"),
        ("../.A.", "unknown", "came_and_went"),  # the branch broke it only after the base
        (".As|", "unknown", "not_run"),  # the branch skips it now, and the pull request does not
        (".A|s", "on_branch", "same"),
        (".sA|", "on_branch", "same"),
    ],
)
def test_a_failure_is_judged_by_the_branch_at_and_after_the_base(history, verdict, why):
    letters = history.replace("|", "").replace("/", "")
    base = max(history.find("|"), history.find("/"))
    nights = [[Ran(skipped=(TEST,))] if one == "s" else written(one)[0] for one in letters]
    main = branch(nights, base, exact="|" in history)
    assert judged([FAILS], main) == [(verdict, why)]


@pytest.mark.parametrize(
    ("history", "verdict"), [("..", "unknown"), ("A.", "unknown"), (".A", "on_branch")]
)
def test_a_base_that_is_out_of_sight_leaves_only_what_the_branch_fails_now(history, verdict):
    assert judged([FAILS], branch(written(history), 0, reaches_base=False))[0][0] == verdict


@pytest.mark.parametrize(
    ("legs", "error", "verdicts"),
    [
        ({"cuda": ".A", "rocm": ".."}, "B", ["new", "new"]),
        ({"cuda": ".A", "rocm": ".."}, "A", ["on_branch", "new"]),
        ({"MI300": ".A", "MI355": ".."}, "A", ["on_branch", "new"]),
        ({"shard 1": ".A", "shard 2": ".."}, "A", ["on_branch", "new"]),
        ({"cuda": ".A..A..A..", "rocm": ".........."}, "A", ["flaky", "unknown"]),
    ],
)
def test_each_leg_has_its_own_verdict(legs, error, verdicts):
    nights = side_by_side(**legs)
    jobs = [Ran(name, {TEST: ERRORS[error]}) for name in legs]
    assert [one[0] for one in judged(jobs, branch(nights, len(nights)))] == verdicts


def compiles(error):
    return Ran(cause=error, kind="compile")


def at(address):
    return Ran(failed={f"tests/test_a.py::test_b[<Ring object at {address}>]": ERRORS["A"]})


def out_of_memory(tests):
    return Ran(failed={f"tests/test_a.py::test_b[{n}]": "HIP out of memory" for n in range(tests)})


@pytest.mark.parametrize(
    ("ours", "theirs", "why"),
    [
        (compiles("a.cpp:1: no member x"), [compiles("a.cpp:1: no member x")], "same"),
        (compiles("a.cpp:1: no member x"), [compiles("a.cpp:1: no member y")], "other_error"),
        (compiles("a.cpp:1: no member x"), [Ran()], "passed"),
        (compiles("a.cpp:1: no member x"), [FAILS], "passed"),
        (Ran(cause="unread", read=False), [Ran(cause="unread", read=False)], "unread"),
        (FAILS, [Ran("lint")], "no_job"),
        (FAILS, [replace(FAILS, name="nightly")], "elsewhere"),
        (FAILS, [Ran(passed=["tests/test_io.py::test_load"])], "new_test"),
        (FAILS, [Ran(passed=["tests/test_io.py::test_load"], skipped=(TEST,))], "not_run"),
        (Ran(failed={TEST: ""}), [Ran(failed={TEST: ""})], "alike"),
        (FAILS, [Ran(failed={TEST: ""})], "alike"),
        (replace(FAILS, name="shard 2"), [replace(FAILS, name="shard 1"), Ran("shard 2")], "alike"),
        (at("0x7f3a2c001a90"), [at("0x7f99d4e5bb10")], "same"),
        (out_of_memory(12), [out_of_memory(12)], "same"),
        (out_of_memory(50), [out_of_memory(12)], "alike"),
    ],
)
def test_causes_missing_jobs_and_doubts(ours, theirs, why):
    assert [one[1] for one in judged([ours], branch([theirs], 1))] == [why]


def test_a_later_step_whose_error_is_not_known_is_not_excused():
    both = replace(FAILS, failed_steps=("Pytest", "Build wheel"))
    assert judged([both], branch([[both]], 1)) == [("on_branch", "same"), ("unknown", "alike")]


def test_jobs_that_share_a_name_cannot_be_told_apart():
    red, green = branch(written("A."), 2).before
    both = replace(red, jobs={"test": [*red.jobs["test"], *green.jobs["test"]]})
    assert judged([FAILS], Branch("main", both.at.sha, [both])) == [("unknown", "alike")]


@pytest.mark.parametrize(
    ("ours", "between", "own_files", "why"),
    [
        (FAILS, "documents", [], "passed"),
        (compiles("a.cpp:1: no member x"), "documents", [], "passed"),
        (Ran(cause="a.md:1: line too long", kind="lint"), "documents", [], "not_since_base"),
        (Ran(failed={"README.md::README.md": "Got: 3"}), "documents", [], "not_since_base"),
        (FAILS, "code", ["tests/test_ring.py"], "own_test"),
        (FAILS, "code", ["src/ring.py", "tests/test_io.py"], "not_since_base"),
    ],
)
def test_a_base_without_a_run(ours, between, own_files, why):
    alike = "c1" if between == "documents" else ""
    main = branch(written("."), 1, exact=False, like_the_base=alike, own_files=own_files)
    assert [one[1] for one in judged([ours], main)] == [why]


def test_a_log_that_was_not_read_to_its_end_may_hold_more_failures():
    class Cut(Ran):
        def report(self):
            report = super().report()
            return replace(report, log=replace(report.log, unread="size"))

    found = judged([Cut(failed=FAILS.failed)], branch([[FAILS]], 1))
    assert found == [("on_branch", "same"), ("unknown", "cut")]


def test_a_flake_that_fails_every_attempt_is_no_longer_excused():
    main = branch(written(".A......A......A...."), 20)
    verdicts = [judged([FAILS], main, tries=tries)[0][0] for tries in (1, 2, 3)]
    assert verdicts == ["flaky", "flaky", "unknown"]


@pytest.mark.parametrize(("nightly", "verdict"), [("A", "on_branch"), ("B", "unknown")])
def test_another_workflow_speaks_for_a_job_that_the_branch_does_not_run(nightly, verdict):
    assert judged([FAILS], Branch("main"), branch(written(nightly), 1))[0][0] == verdict


def failed(error):
    return Symptom(TEST, error)


@pytest.mark.parametrize(
    ("ours", "theirs", "likeness"),
    [
        (failed("assert 0.71 > 0.8"), failed("AssertionError: assert 0.7 > 0.8"), "SAME"),
        (failed("OSError: /tmp/a1/x is busy"), failed("OSError: /tmp/b2/x is busy"), "SAME"),
        (failed("KeyError: rank of the wor..."), failed("KeyError: rank of the world"), "SAME"),
        (failed("Runti..."), failed("RuntimeError: no peer"), "DOUBTFUL"),
        (failed("assert 1 == 2"), failed("assert None == 2"), "DOUBTFUL"),
        (failed("assert 1 == 2"), failed("assert None is not None"), "OTHER"),
        (failed("Error: " + "a " * 12 + "x"), failed("Error: " + "a " * 12 + "y"), "DOUBTFUL"),
        (failed("TypeError: x"), failed("NotImplementedError: x"), "OTHER"),
        (Symptom(cause="e", files=("/a/x.c",)), Symptom(cause="e", files=("b/x.c",)), "SAME"),
        (Symptom(cause="e", files=("x.c",)), Symptom(cause="e", files=("y.c",)), "DOUBTFUL"),
        (Symptom(step="Build"), Symptom(step="Build"), "DOUBTFUL"),
        (Symptom(ending=Ending.TIMEOUT, step="a"), Symptom(step="a"), "SAME"),
        (Symptom(ending=Ending.TIMEOUT, step="a"), Symptom(step="b"), "DOUBTFUL"),
    ],
)
def test_errors_must_agree_in_full(ours, theirs, likeness):
    assert compare_symptoms(ours, theirs) is Likeness[likeness]


def test_mending_a_test_does_not_make_the_fault_before_it_new():
    main = branch([[Ran()], [replace(FAILS, before="a.cpp: error", kind="compile")]], 2)
    assert judged([compiles("a.cpp: error")], main) == [("unknown", "alike")]
