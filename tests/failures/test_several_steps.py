"""A job has several steps, and a step may start its test runner several times."""

from dataclasses import replace

import pytest

from bot.demo.standin import Job
from tests.failures.suites import junit, lead, statuses
from tests.failures.test_beside_tests import COMPILE, FAILED, SLIP, TRACEBACK, night
from tests.logs.joblog import failing, job, step

HEAD = "=== test session starts ===\n"
A, B = "tests/test_a.py::test_a", "tests/test_b.py::test_b"


def of_steps(codes, job_name="test"):
    """Each step has what it printed and its exit code, or None if it was skipped."""
    ends = {
        name: "skipped" if not one else "failure" if one[1] else "success"
        for name, one in codes.items()
    }
    log = job(*(step(f"./{name}.sh", one[0], code=one[1]) for name, one in codes.items() if one))
    return Job(job_name, steps=ends, log=log.decode())


def steps(story, **codes):
    story.night(jobs=[of_steps(codes)])
    story.poll_once()


def test_a_step_that_breaks_before_known_failing_tests_is_told_by_its_error(story):
    for bench in (("fine", 0), (TRACEBACK + SLIP, 1)):
        steps(story, bench=bench, io=(FAILED, 1))
    assert statuses(story) == {SLIP: "new", "t.py::test_a": "known"}
    assert SLIP in lead(story.comments[0])
    steps(story, bench=(TRACEBACK + SLIP, 1), io=(FAILED.replace("test_a", "test_b"), 1))
    assert statuses(story)["t.py::test_a"] == "fixed"


@pytest.mark.parametrize("later", ["Publish report", "Integration tests"])
def test_a_step_that_may_fail_is_no_failure(story, later):
    log = job(*(step("./a.sh", one, code=1) for one in (TRACEBACK + SLIP, FAILED, "No report")))
    ends = {"Lint": "success", "Tests with coverage": "failure", later: "failure"}
    story.night(jobs=[Job("test", steps=ends, log=log.decode())])
    story.poll_once()
    assert ("t.py::test_a" in statuses(story), SLIP in statuses(story)) == (True, False)


def test_an_exit_or_a_nested_session_in_a_step_that_passes_fails_no_test(story):
    nested = f"{HEAD}{B} {HEAD}=== 1 passed in 1.00s ===\nPASSED\n=== 1 passed in 2.00s ==="
    steps(story, nest=(nested, 0), skip=(HEAD + EXIT, 0), bench=("FATAL: no checkpoint", 1))
    assert list(statuses(story)) == ["FATAL: no checkpoint"]


SEGFAULT = f"""\
Fatal Python error: Segmentation fault

Current thread 0x7f (most recent call first):
  File "/home/runner/work/gpu/gpu/tests/test_b.py", line 9 in test_b
  File "/usr/lib/python3.11/site-packages/_pytest/python.py", line 1 in pytest_pyfunc_call
bash: line 1: 14910 Segmentation fault      pytest -q $f
F.  [100%]
{FAILED.removeprefix(HEAD)}"""
EXIT = "!!!!!!!! _pytest.outcomes.Exit: Test hanged, exiting !!!!!!!!"
EXITED = f"{HEAD}{B} \n{EXIT}\n=== no tests ran in 9.00s ===\n"


@pytest.mark.parametrize(
    ("output", "test"),
    [
        (f"{HEAD}{B} {FAILED}", B),
        (SEGFAULT, B),
        (FAILED.replace(HEAD, f"{HEAD}{B} \n") + EXIT, B),
        (FAILED + EXIT, "pytest.exit()"),
        (f"{HEAD}{B} {FAILED}FAILED", B),
        (EXITED + FAILED, B),
        (f"{FAILED}{EXITED}ERROR: InvocationError for command pytest (exited with code 2)", B),
        (f"{FAILED}{EXITED}ERROR:   py311: commands failed", B),
    ],
    ids=[
        "killed",
        "crashed",
        "exited",
        "exited quietly",
        "echo",
        "one more session",
        "tox",
        "tox again",
    ],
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


@pytest.mark.parametrize("error", [COMPILE, "ERROR: No matching distribution found for triton==9"])
def test_a_harmless_exit_hides_no_later_error(story, error):
    steps(story, build=(f"{HEAD}{EXIT}\n{error}", 1))
    assert list(statuses(story)) == [error]


def test_an_earlier_step_is_told_beside_a_step_that_may_fail(story):
    for bench in (("fine", 0), (TRACEBACK + SLIP, 1)):
        ran = (bench, (FAILED, 1), ("no token", 1))
        log = job(*(step("./a.sh", output, code=code) for output, code in ran))
        ends = {
            "Run benchmarks": "failure" if bench[1] else "success",
            "Test": "failure",
            "Send": "success",
        }
        story.night(jobs=[Job("test", steps=ends, log=log.decode())])
        story.poll_once()
    assert statuses(story) == {SLIP: "new", "t.py::test_a": "known"}


@pytest.mark.parametrize(
    ("green", "status"),
    [
        (f"{HEAD}{B} PASSED [100%]\n=== 1 passed in 1.00s ===", "known"),
        (f"{HEAD}=== 1 passed in 1.00s ===\n{HEAD}=== 1 skipped in 1.00s ===", "known"),
        (f"{HEAD}=== 1 passed in 1.00s ===\n{HEAD}=== 1 passed in 1.00s ===", "fixed"),
    ],
    ids=["not run", "skipped", "passed"],
)
def test_a_test_whose_session_writes_no_report_is_fixed_only_if_it_ran(story, green, status):
    story.watch(tests={"artifacts": "junit"})
    listed = f"=== short test summary info ===\nFAILED {A} - {SLIP}\n"
    red = failing(f"{HEAD}=== 1 passed in 1.00s ===\n{HEAD}{listed}=== 1 failed in 1.00s ===")
    for failed, log in (("Run tests", red), (None, job(step("./ci.sh", green)))):
        run = story.night(jobs=[Job("test", failed_step=failed, log=log.decode())])
        run.upload("junit", {"r.xml": junit(passed=[B])})
        story.poll_once()
    assert statuses(story) == {A: status}
