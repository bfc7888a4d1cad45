"""A failed test hides no other trouble in its step."""

import pytest

from bot.failures.job_results import JobResults
from bot.failures.records import UNEXPLAINED
from bot.health.records import Ending, JobEnding
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.log import LogTests
from tests import builders
from tests.logs.joblog import failing, job, report, step

GPU_FAULT = "RuntimeError: CUDA error: an illegal memory access was encountered"
FAILED = f"""\
=== test session starts ===
=== FAILURES ===
___ test_a ___
E   {GPU_FAULT}
--- Captured stdout call ---
Segmentation fault (core dumped)
b.cpp:1:1: error: printed by the test
=== short test summary info ===
FAILED t.py::test_a - {GPU_FAULT}
=== 1 failed, 2 passed in 1.00s ===
"""
PASSED = "=== test session starts ===\n=== 3 passed in 1.00s ===\n"
CRASH = "./ci.sh: line 9: 4242 Segmentation fault (core dumped) ./bench"
COMPILE = "src/a.cpp:3:1: error: unknown type name 'foo'"
SLIP = "KeyError: 'ROCM_PATH'"
TRACEBACK = 'Traceback (most recent call last):\n  File "bench.py", line 3, in <module>\n    go()\n'
HANG = "subprocess.TimeoutExpired: Command './bench' timed out after 600 seconds"
VAGUE = "RuntimeError: something failed"
BY_FILE = "FAIL a.test.js\nTest Suites: 1 failed, 1 total\nTests:       4 failed, 4 total"


def causes(log, failed_step="Run tests"):
    """The job's failures that are no tests, by their keys."""
    tests, failed = LogTests(), builders.failed(steps={failed_step: "failure"})
    read = JobReport(report(log, tests=tests), KeptTests.of(tests.results()))
    found = JobResults(failed, JobEnding(failed, Ending.FAILED), report=read).failures
    return {key: one.symptom.cause for key, one in found.items() if key.startswith(UNEXPLAINED)}


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (failing(FAILED + CRASH), [CRASH]),
        (failing(f"{FAILED}{CRASH}\n{PASSED}"), [CRASH]),
        (failing(f"{FAILED}{COMPILE}\nmake: *** [ext] Error 1"), [COMPILE]),
        (failing(f"{FAILED}##[error]{COMPILE}"), [COMPILE]),
        (failing(FAILED + TRACEBACK + SLIP), [SLIP]),
        (failing(FAILED + TRACEBACK + HANG), [HANG]),
        (job(step("pytest || true", FAILED), step("make", COMPILE, code=2)), [COMPILE]),
        (
            failing(FAILED.replace("2 passed", "2 passed, 40 errors")),
            ["More tests failed than are named"],
        ),
        (failing(FAILED), []),
        (failing(FAILED, code=139), []),
        (failing(FAILED + FAILED), []),
        (failing(f"{FAILED}make: *** [test] Error 1"), []),
        (failing(f"{FAILED}srun: error: n1: task 0: Exited with exit code 1"), []),
        (failing(f"{FAILED}RuntimeError: test_a failed!"), []),
        (failing(f"{FAILED}{TRACEBACK}AssertionError: 1 != 0"), []),
        (failing(f"{FAILED}{TRACEBACK}RuntimeError: the run ended with code 1"), []),
        (failing(f"{FAILED}{TRACEBACK}RuntimeError"), []),
        (failing(f"{FAILED}test_a: {GPU_FAULT}"), []),
        (failing(f"{FAILED}b.cpp:1:1: error: printed by the test"), []),
        (failing(BY_FILE), []),
    ],
)
def test_what_fails_beside_the_tests(log, expected):
    assert list(causes(log).values()) == expected


@pytest.mark.parametrize(
    "heading",
    [
        "Exception ignored in: <function Pool.__del__>",
        "Error in atexit._run_exitfuncs:",
        "--- Logging error ---",
        "Exception in thread Thread-1:",
    ],
)
def test_an_exception_as_the_session_shuts_down_is_no_failure(heading):
    assert causes(failing(f"{FAILED}{heading}\n{TRACEBACK}{SLIP}")) == {}


@pytest.mark.parametrize("fault", [CRASH, COMPILE, TRACEBACK + SLIP])
def test_a_later_fault_is_the_same_failure_once_the_tests_pass(fault):
    assert causes(failing(FAILED + fault)) == causes(failing(PASSED + fault))


@pytest.mark.parametrize("code", [0, 1], ids=["|| true", "continue-on-error"])
@pytest.mark.parametrize(
    ("failed_step", "expected"),
    [("Build wheel", [VAGUE]), ("Check results", []), ("Run tests", [])],
)
def test_tests_that_may_fail_hide_no_step_that_fails_later(code, failed_step, expected):
    log = job(step("pytest", FAILED, code=code), step("./next.sh", VAGUE, code=1))
    assert list(causes(log, failed_step).values()) == expected
