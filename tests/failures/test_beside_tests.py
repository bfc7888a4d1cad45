"""A failed test hides no other trouble in its step."""

import pytest

from bot.demo.standin import Job
from bot.failures.job_results import JobResults
from bot.failures.records import UNEXPLAINED
from bot.health.records import Ending, JobEnding
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.log import LogTests
from tests import builders
from tests.failures.suites import MOE, RING, lead, pytest_job, statuses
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
PAGE_FAULT = "Memory access fault by GPU (Agent handle: 0x55d1) on address 0x7f00."
SLIP = "KeyError: 'ROCM_PATH'"
TRACEBACK = 'Traceback (most recent call last):\n  File "bench.py", line 3, in <module>\n    go()\n'
HANG = "subprocess.TimeoutExpired: Command './bench' timed out after 600 seconds"
VAGUE = "RuntimeError: something failed"
EXIT = "Process completed with exit code {}."
NOISE = TRACEBACK + "ModuleNotFoundError: No module named 'triton'"
RUNNING = """\
[==========] Running 2 tests from 1 test suite.
[ RUN      ] Ring.Sum
a.cc:1: Failure
[  FAILED  ] Ring.Sum (0 ms)
[ RUN      ] Ring.Gather
"""
UNITTEST = f"""\
.F
{"=" * 70}
FAIL: test_a (t.T.test_a)
{"-" * 70}
AssertionError: 1 != 2

{"-" * 70}
Ran 2 tests in 0.1s

FAILED (failures=1)
"""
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
        *((failing(FAILED, code), [EXIT.format(code)]) for code in (124, 134, 137, 139, 143)),
        (failing(FAILED + CRASH, 139), [CRASH]),
        (failing(FAILED + CRASH, 124), [CRASH, EXIT.format(124)]),
        (failing(FAILED + COMPILE, 137), [COMPILE, EXIT.format(137)]),
        (failing(RUNNING, 124), [EXIT.format(124)]),
        (failing(RUNNING, 139), []),
        (failing(RUNNING + CRASH.replace(" (", "      ("), 139), []),
        (failing(FAILED, code=2), []),
        (job(step("pytest", FAILED, code=1), step("./stop-server.sh", code=143)), []),
        (failing(f"{COMPILE}\n{FAILED}"), []),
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


def night(story, log=None):
    ran = Job("test", failed_step="Run tests", log=log.decode()) if log else Job("test")
    story.night(jobs=[ran])
    story.poll_once()


@pytest.mark.parametrize(
    ("fault", "log", "alone"),
    [
        *(
            (fault.splitlines()[-1], failing(f"{fault}\n{FAILED}"), failing(f"{fault}\n{PASSED}"))
            for fault in (CRASH, COMPILE, TRACEBACK + "Exception: bad code object")
        ),
        (EXIT.format(124), failing(FAILED, 124), failing(PASSED, 124)),
    ],
    ids=["crash", "compile", "exception", "timeout"],
)
def test_a_new_fault_beside_a_known_test_is_news_once(story, fault, log, alone):
    for one in (None, failing(FAILED), log, log, alone, log):
        night(story, one)
    assert lead(story.comments[0]).startswith("**New in run 3:**") and fault in story.comments[0]
    assert not any(fault in lead(comment) for comment in story.comments[1:])
    story.assert_settled()
    listed = story.cli("failures", "--json").json["failures"]
    assert [(one["cause"], one["first_run"]) for one in listed if not one["test"]] == [(fault, 3)]
    night(story, failing(FAILED))
    assert statuses(story)[fault] == "fixed"


@pytest.mark.parametrize(
    "logs",
    [
        [failing(f"{NOISE}\n{FAILED}")] * 3,
        [failing(f"{NOISE}\n{FAILED}"), failing(FAILED), failing(f"{NOISE}\n{FAILED}")],
        [failing(FAILED), job(step("./probe || true\npytest", f"{NOISE}\n{FAILED}", code=1))],
        [failing(UNITTEST), failing(f"{NOISE}\n{UNITTEST}")],
        [failing(FAILED), failing(f"curl: (6) Could not resolve host: example.org\n{FAILED}")],
    ],
    ids=["every night", "on some nights", "survived", "printed by a test", "a hiccup"],
)
def test_noise_before_the_tests_is_no_failure(story, logs):
    for log in (None, *logs):
        night(story, log)
    assert (list(statuses(story).values()), story.comments) == (["known"], [])


CHAINED = f"{NOISE}\n\nDuring handling of the above exception, another exception occurred:\n\n"
OUTLIVED = [
    f"WARNING:root:triton is not available, using the slow kernels\n{NOISE}",
    f"a.py:5: UserWarning: could not load the cache:\n{TRACEBACK}{SLIP}",
    f"Exception ignored in: <function Pool.__del__>\n{NOISE}",
    f"{TRACEBACK}{SLIP}\nDownload failed (attempt 1 of 3), retrying in 5 s",
    f"{CHAINED}{TRACEBACK}{SLIP}\nFalling back to the slow kernels",
    "curl: (22) The requested URL returned error: 503\nWarning: Will retry in 1 seconds.",
    "error: RPC failed; curl 92 HTTP/2 stream 0 was not closed cleanly\nfatal: early EOF\n"
    "fatal: fetch-pack: invalid index-pack output\nFailed to clone 'fmt'. Retry scheduled",
    "E: Could not get lock /var/lib/dpkg/lock-frontend\nAttempt 1 failed, retrying in 10s",
    "sha256sum: WARNING: 1 computed checksum did NOT match",
    "fatal: destination path 'fmt' already exists and is not an empty directory.",
    "Error: No such container: ci",
]


@pytest.mark.parametrize("noise", OUTLIVED)
def test_an_error_that_its_program_outlived_is_no_fault(noise):
    assert report(failing(f"{noise}\n{FAILED}")).before_tests == ()
    assert causes(failing(FAILED + noise)) == {}


@pytest.mark.parametrize(
    "before",
    [
        "WARNING: Running pip as the 'root' user can result in broken permissions",
        "a.py:5: UserWarning: could not load the cache\n  warnings.warn(text)",
        f"{TRACEBACK}{SLIP}\nRetrying in 5 s",
    ],
)
def test_an_exception_after_a_warning_or_a_last_retry_is_a_fault(before):
    assert list(causes(failing(f"{FAILED}{before}\n{TRACEBACK}{SLIP}")).values()) == [SLIP]


@pytest.mark.parametrize("tests", [FAILED, UNITTEST], ids=["pytest", "unittest"])
@pytest.mark.parametrize(
    "fault",
    [
        "fatal: invalid reference: v2",
        "./ci.sh: line 2: hipcc: command not found",
        "ERROR: Could not find a version that satisfies the requirement foo==9",
        "Error: could not generate the bindings\nmake: *** [Makefile:2: gen] Error 1",
        "Error: could not generate the bindings\nBuild failed",
    ],
)
def test_a_tool_that_gives_up_before_the_tests_may_be_a_fault(fault, tests):
    found = report(failing(f"{fault}\n{tests}")).before_tests
    assert [one.cause.text for one in found] == fault.splitlines()[:1]


def test_a_test_has_not_passed_if_a_fault_leaves_no_more_tests_passing(story):
    for log in (None, failing(FAILED), failing(f"{COMPILE}\n{PASSED.replace('3', '2')}")):
        night(story, log)
    assert statuses(story)["t.py::test_a"] == "known"


def test_noise_hides_no_new_fault_before_the_tests(story):
    for before in (NOISE, f"{NOISE}\n{TRACEBACK}{SLIP}"):
        night(story, failing(f"{before}\n{FAILED}"))
    assert statuses(story) == {"t.py::test_a": "known", SLIP: "new"}


def test_noise_that_a_script_reaches_once_its_first_tests_pass_is_no_failure(story):
    for output in (FAILED, f"{PASSED}\n{NOISE}\n{FAILED.replace('test_a', 'test_b')}"):
        night(story, failing(output))
    assert statuses(story) == {"t.py::test_a": "fixed", "t.py::test_b": "new"}


def test_a_fault_beside_the_tests_is_withheld_with_the_logs(story):
    story.watch(issue={"logs": False})
    for one in (failing(FAILED), failing(f"{TRACEBACK}{SLIP}\n{FAILED}", 124)):
        night(story, one)
    [comment] = story.comments
    assert not any(word in story.issue.body + comment for word in ("ROCM_PATH", "bench.py"))


@pytest.mark.parametrize("fault", [CRASH, COMPILE, TRACEBACK + SLIP])
def test_a_timeout_is_news_beside_a_known_test_and_a_known_fault(story, fault):
    for code in (1, 124, 124):
        night(story, failing(FAILED + fault, code))
    assert [EXIT.format(124) in lead(comment) for comment in story.comments] == [True]
    assert list(statuses(story).values()) == ["known"] * 3


def test_a_fault_that_may_be_older_than_its_log_is_not_called_new(story):
    night(story, failing(FAILED))
    story.night(jobs=[Job("test", failed_step="Run tests", log=410)])
    night(story, failing(FAILED + CRASH))
    [comment] = story.comments
    assert lead(comment).startswith("**Failing since run 3 or earlier:**")


STOPPED = FAILED.replace("=== 1 failed", "!!!!!! stopping after 1 failures !!!!!!\n=== 1 failed")
HEADER = "=== test session starts ===\n"
UNCOLLECTED = f"""{HEADER}collected 3 items / 1 error
=== short test summary info ===
ERROR z.py - ModuleNotFoundError: No module named 'cv2'
!!!!!! Interrupted: 1 error during collection !!!!!!
=== 1 error in 1.00s ===
"""


@pytest.mark.parametrize(
    ("fault", "if_announced", "if_quiet"),
    [
        (COMPILE, "fixed", "fixed"),
        (NOISE, "fixed", "fixed"),
        (CRASH, "fixed", "known"),
        (f"{HEADER}collecting ... {CRASH}", "fixed", "known"),
        (UNCOLLECTED, "fixed", "known"),
        (f"{HEADER}collected 9 items\nt.py ..{CRASH}", "known", "known"),
        (PASSED + COMPILE, "known", "known"),
    ],
    ids=["build", "import", "crash", "collecting", "a test file", "among tests", "after tests"],
)
@pytest.mark.parametrize("announced", ["collected 9 items\n", ""])
def test_tests_that_stop_early_show_that_a_fault_before_them_is_mended(
    story, fault, if_announced, if_quiet, announced
):
    for output in (fault, STOPPED.replace(HEADER, HEADER + announced)):
        night(story, failing(output))
    assert sorted(statuses(story).values()) == [if_announced if announced else if_quiet, "new"]


@pytest.mark.parametrize("later", [STOPPED, FAILED], ids=["stopped early", "complete"])
@pytest.mark.parametrize(("skipped", "status"), [(" / 1 skipped", "known"), ("", "fixed")])
def test_a_file_is_not_mended_if_it_may_now_be_skipped_whole(story, later, skipped, status):
    later = later.replace(HEADER, f"{HEADER}collected 9 items{skipped}\n")
    for output in (UNCOLLECTED, later.replace("2 passed", "2 passed, 1 skipped")):
        night(story, failing(output))
    assert statuses(story)["z.py"] == status


def test_the_logs_of_a_cancelled_run_are_quoted_if_it_has_the_leading_failure(story):
    def quoted():
        story.poll_once()
        return story.issue.body.partition("What the logs")[2].partition("</details>")[0]

    story.night(jobs=[pytest_job({RING: "KeyError: 'ring'"}, "e2e"), pytest_job((), "unit")])
    assert "KeyError" in quoted()
    newer = pytest_job({MOE: "TypeError: no gate"}, "unit")
    story.night("cancelled", [Job.cancelled_by("alice", "e2e"), newer])
    assert ("TypeError" in quoted(), "KeyError" in quoted()) == (True, False)


@pytest.mark.parametrize(("order", "status"), [("{0}{1}", "fixed"), ("{1}{0}", "known")])
def test_only_a_files_own_session_can_have_skipped_it(story, order, status):
    skipping = PASSED.replace(HEADER, f"{HEADER}collected 3 items / 1 skipped\n")
    night(story, failing(UNCOLLECTED))
    output = order.format(PASSED, skipping.replace("3 passed", "3 passed, 1 skipped"))
    story.night(jobs=[Job(log=job(step("./ci.sh", output)).decode())])
    story.poll_once()
    assert statuses(story) == {"z.py": status}


def test_a_file_is_not_mended_if_xdist_may_have_skipped_it_before_it_stopped(story):
    later = STOPPED.replace(HEADER, f"{HEADER}2 workers [9 items]\n")
    for output in (UNCOLLECTED, later.replace("2 passed", "2 passed, 1 skipped")):
        night(story, failing(output))
    assert statuses(story)["z.py"] == "known"


def test_an_unread_log_is_still_told_when_a_later_run_is_quoted(story):
    story.night(jobs=[Job("e2e", failed_step="Run tests", log=410), pytest_job((), "unit")])
    story.night("cancelled", [Job.cancelled_by("alice", "e2e"), pytest_job([MOE], "unit")])
    story.poll_once()
    assert "of the later run" in story.issue.body
    assert "1 log could not be read in full" in story.issue.body
