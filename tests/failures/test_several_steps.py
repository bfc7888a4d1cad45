"""A job has several steps, and a step may start its test runner several times."""

import re
from dataclasses import replace

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import BY_INPUT, TAKES_A_COMMIT
from tests.failures.suites import junit, lead, statuses
from tests.failures.test_beside_tests import COMPILE, CRASH, FAILED, SLIP, TRACEBACK, night
from tests.failures.test_several_ranks import first_run
from tests.logs.joblog import failing, job, step

HEAD = "=== test session starts ===\n"
A, B = "tests/test_a.py::test_a", "tests/test_b.py::test_b"


def of_steps(codes):
    """Each step has what it printed and its exit code, or None if it was skipped."""
    ends = {
        name: "skipped" if not one else "failure" if one[1] else "success"
        for name, one in codes.items()
    }
    log = job(*(step(f"./{name}.sh", one[0], code=one[1]) for name, one in codes.items() if one))
    return Job("test", steps=ends, log=log.decode())


def steps(story, **codes):
    story.night(jobs=[of_steps(codes)])
    story.poll_once()


@pytest.mark.parametrize("fault", [("running", 124), (CRASH, 139)], ids=["hang", "crash"])
def test_the_same_end_in_another_step_is_news_but_not_in_a_renamed_one(story, fault):
    steps(story, ep=("fine", 0), io=fault)
    steps(story, ep=("fine", 0), disk=fault)
    assert story.comments == []
    steps(story, ep=fault, disk=None)
    listed = story.cli("failures", "--json").json["failures"]
    assert ([one["first_run"] for one in listed], len(story.comments)) == ([3], 1)


@pytest.mark.slow
def test_a_crash_that_has_moved_keeps_its_date(story):
    steps(story, ep=("fine", 0), io=(CRASH, 139))
    for _ in range(33):
        steps(story, ep=(CRASH, 139), io=None)
    assert (first_run(story, CRASH), len(story.comments)) == (2, 1)


def test_a_step_that_breaks_before_known_failing_tests_is_told_by_its_error(story):
    for bench in (("fine", 0), (TRACEBACK + SLIP, 1)):
        steps(story, bench=bench, io=(FAILED, 1))
    assert statuses(story) == {SLIP: "new", "t.py::test_a": "known"}
    assert SLIP in lead(story.comments[0])
    steps(story, bench=(TRACEBACK + SLIP, 1), io=(FAILED.replace("test_a", "test_b"), 1))
    assert statuses(story)["t.py::test_a"] == "fixed"


def test_a_step_that_may_fail_is_no_failure(story):
    log = job(*(step("./a.sh", one, code=1) for one in (TRACEBACK + SLIP, FAILED, "No report")))
    ends = {"Lint": "success", "Run tests": "failure", "Publish report": "failure"}
    story.night(jobs=[Job("test", steps=ends, log=log.decode())])
    story.poll_once()
    assert list(statuses(story)) == ["t.py::test_a"]


def test_an_exit_or_a_nested_session_in_a_step_that_passes_fails_no_test(story):
    nested = f"{HEAD}{B} {HEAD}=== 1 passed in 1.00s ===\nPASSED\n=== 1 passed in 2.00s ==="
    steps(story, nest=(nested, 0), skip=(HEAD + EXIT, 0), bench=(TRACEBACK + SLIP, 1))
    assert list(statuses(story)) == [SLIP]


SEGFAULT = f"""\
Fatal Python error: Segmentation fault

Current thread 0x7f (most recent call first):
  File "/home/runner/work/gpu/gpu/tests/test_b.py", line 9 in test_b
  File "/usr/lib/python3.11/site-packages/_pytest/python.py", line 1 in pytest_pyfunc_call
bash: line 1: 14910 Segmentation fault      pytest -q $f
F.  [100%]
{FAILED.removeprefix(HEAD)}"""
EXIT = "!!!!!!!! _pytest.outcomes.Exit: Test hanged, exiting !!!!!!!!"


@pytest.mark.parametrize(
    ("output", "test"),
    [
        (f"{HEAD}{B} {FAILED}", B),
        (SEGFAULT, B),
        (FAILED.replace(HEAD, f"{HEAD}{B} \n") + EXIT, B),
        (FAILED + EXIT, "pytest.exit()"),
    ],
    ids=["killed", "crashed", "exited", "exited quietly"],
)
def test_a_session_that_dies_beside_a_known_failure_is_news(story, output, test):
    for one in (FAILED, output, output):
        night(story, failing(one))
    assert statuses(story) == {"t.py::test_a": "known", test: "known"}
    assert [test in lead(one) for one in story.comments] == [True]


def test_a_rank_that_starts_late_has_killed_no_test(story):
    night(story, failing(f"{HEAD}{B} " + FAILED.replace(HEAD, f"{HEAD}{B} PASSED [ 50%]\n")))
    assert statuses(story) == {"t.py::test_a": "new"}


@pytest.mark.parametrize(
    ("logged", "reported"),
    [(A, []), (A.removeprefix("tests/"), [A])],
    ids=["no report", "cd tests"],
)
def test_a_report_and_a_log_that_differ_show_one_test_fail_and_pass(story, logged, reported):
    story.watch(tests={"artifacts": "junit"})
    listed = f"=== short test summary info ===\nFAILED {logged} - {SLIP}\n"
    red = failing(f"{HEAD}{listed}=== 1 failed, 1 passed in 1.00s ===")
    green = f"{HEAD}{logged} PASSED [ 50%]\n{B} PASSED [100%]\n=== 2 passed in 1.00s ==="
    ran = Job("test", failed_step="Run tests", log=red.decode())
    story.night(jobs=[ran]).upload("junit", {"r.xml": junit(dict.fromkeys(reported, SLIP), [B])})
    story.poll_once()
    ran = replace(ran, failed_step=None, log=job(step("./ci.sh", green)).decode())
    story.night(jobs=[ran]).upload("junit", {"r.xml": junit(passed=[*reported, B])})
    story.poll_once()
    assert (story.issue.state, list(statuses(story).values())) == ("closed", ["fixed"])


def test_a_harmless_exit_hides_no_later_error(story):
    steps(story, build=(f"{HEAD}{EXIT}\n{COMPILE}", 1))
    assert list(statuses(story)) == [COMPILE]


def test_mending_one_of_two_crashing_steps_is_no_breakage(story):
    for first in ((CRASH, 139), ("fine", 0)):
        steps(story, ep=first, io=(CRASH, 139))
    assert (first_run(story, CRASH), story.comments) == (1, [])


def test_a_quarantine_ends_when_another_step_crashes(story):
    steps(story, ep=("fine", 0), io=(CRASH, 139))
    [failure] = story.cli("failures", "--json").json["failures"]
    assert story.cli("quarantine", "nightly", failure["id"]).code == 0
    steps(story, ep=(CRASH, 139), io=None)
    assert story.issue.state == "open"


def test_a_bisect_finds_the_commit_that_moved_a_crash(story):
    story.nightly.edit(TAKES_A_COMMIT)
    story.watch(bisect=BY_INPUT | {"auto": True})
    old, new = {"ep": ("fine", 0), "io": (CRASH, 139)}, {"ep": (CRASH, 139), "io": None}
    steps(story, **old)
    culprit = [story.repo.commit(f"Step {n}") for n in range(4)][2]
    steps(story, **new)
    for _ in range(8):
        for run in (one.run for one in story.nightly.dispatches if not one.run.conclusion):
            run.finish(jobs=[of_steps(new if run.tested.contains(culprit) else old)])
        story.wait(minutes=11)
        bisect = story.poll_once().bisect
    assert (bisect.state, bisect.culprit) == ("found", culprit.sha)


def test_no_bisect_starts_for_a_run_that_the_last_release_has_told_of(story):
    story.nightly.edit(TAKES_A_COMMIT)
    for codes in ({"ep": ("fine", 0)}, {"ep": (CRASH, 139)}):
        story.repo.commit("Fuse the ring")
        story.repo.commit("Tidy")
        steps(story, **codes)
    story.issue.body, count = re.subn(r',"seen":\[[\d,]+\]', "", story.issue.body)
    story.watch(bisect=BY_INPUT | {"auto": True})
    for _ in range(2):
        story.wait(minutes=11)
        story.poll_once()
    assert (count, story.nightly.dispatches) == (1, [])
