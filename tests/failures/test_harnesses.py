"""The harnesses of GPU libraries run tests on several ranks, in workers, or against a server."""

import pytest

from tests.failures.histories import TEST, Ran, failures
from tests.failures.suites import statuses
from tests.failures.test_beside_tests import COMPILE, FAILED, SLIP, night
from tests.failures.test_several_steps import HEAD, steps
from tests.logs.joblog import cause, failing

SPLIT = "test_split (__main__.SplitTest.test_split)"
RULE = "-" * 70
REPORTS = "".join(
    f"{'=' * 70}\nERROR: {SPLIT} (count={count})\n{RULE}\n"
    f'Traceback (most recent call last):\n  File "a.py", line 1, in test_split\n{SLIP}\n\n'
    for count in (4, 8)
)
VERDICT = f"{RULE}\nRan 2 tests in 0.015s\n\nFAILED (errors=2)\n"
GOOGLETEST = """\
[==========] Running 1 test from 1 test suite.
[ RUN      ] AllReduce.InPlace
[ ERROR    ] Child 1 reports failure
[ ERROR    ] {}
TestBed.cpp:196: Failure
Expected equality of these values:
  status
    Which is: 1
  0
[  FAILED  ] AllReduce.InPlace (3 ms)
[==========] 1 test from 1 test suite ran. (3 ms total)
[  PASSED  ] 0 tests.
"""
TORCHRUN = """\
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
============================================================
tests/{} FAILED
------------------------------------------------------------
Root Cause (first observed failure):
[0]:
  rank      : 1 (local_rank: 1)
  exitcode  : -11 (pid: 2056)
  traceback : Signal 11 (SIGSEGV) received by PID 2056
"""


def listed(story):
    found = story.cli("failures", "--json").json["failures"]
    return [(one["cause"], one["status"], one["first_run"]) for one in found]


@pytest.mark.parametrize(
    "mixed",
    [
        REPORTS * 2 + VERDICT * 2,
        REPORTS.replace("ERROR:", "..ERROR:", 1) + VERDICT + REPORTS + VERDICT,
        f"ERROR: {SPLIT}\n{RULE}\n{REPORTS}{VERDICT * 2}",
    ],
    ids=["reports first", "a broken heading", "a report cut off"],
)
def test_ranks_that_print_side_by_side_have_one_failure(story, mixed):
    for output in ((REPORTS + VERDICT) * 2, mixed):
        night(story, failing(output))
    assert (listed(story), story.comments) == ([(SLIP, "known", 1)], [])


def test_a_test_that_ends_its_xdist_worker_is_news_beside_a_known_failure(story):
    test = "t.py::TestZero::test_b[fp16]"
    exited = (
        f"{HEAD}[gw0] [ 50%] FAILED t.py::test_a\n"
        "INTERNALERROR> Traceback (most recent call last):\n"
        f"INTERNALERROR> AssertionError: ('{test}', <WorkerController gw1>)\n"
        "=== 1 failed in 5.41s ==="
    )
    night(story, failing(FAILED))
    night(story, failing(exited, code=3))
    assert statuses(story) == {"t.py::test_a": "known", test: "new"}


def test_a_workers_exit_is_dated_from_a_lost_log_that_earlier_rules_quoted():
    quoted = f"INTERNALERROR> AssertionError: ('{TEST}', <WorkerController gw1>)"
    then = Ran(failed={"t.py::test_a": SLIP}, after=quoted, rules="old")
    found = failures([[then], [Ran(failed={"t.py::test_a": SLIP, TEST: "The worker exited"})]])
    assert [one.lead.first.number for one in found] == [1, 1]


def test_a_googletests_error_is_what_its_child_printed(story):
    errors = ("Mismatch at index 4", "Child process 0 fails NCCL call ncclGroupEnd with code 1")
    for error in errors:
        night(story, failing(GOOGLETEST.format(error)))
    assert listed(story) == [(errors[1], "new", 2)]


def test_a_pass_in_an_earlier_step_is_no_fix_while_its_own_step_is_skipped(story):
    passes = f"{HEAD}t.py::test_a PASSED [100%]\n=== 1 passed in 1.00s ==="
    steps(story, sdma=(passes, 0), ibgda=(FAILED, 1))
    steps(story, sdma=(passes, 124), ibgda=None)
    assert statuses(story)["t.py::test_a"] == "known"


def test_a_server_that_never_comes_up_is_one_failure_whatever_its_log_ends_with(story):
    late = "The server did not become ready in time."
    for last in ("Loading the shards: 64%", "Capturing a graph for batch size 256"):
        night(story, failing(late + "\nLoading a layer" * 200 + f"\n{last}"))
    assert listed(story) == [(late, "known", 1)]


def test_a_crash_in_another_script_of_one_step_is_news(story):
    for script in ("SplitTest.py", "SplitTest.py", "GatherTest.py"):
        night(story, failing(TORCHRUN.format(script)))
    assert [one[1:] for one in listed(story)] == [("new", 3), ("known", 1)]


@pytest.mark.parametrize("reason", ["bind: Address already in use", "python: No module named vllm"])
def test_a_servers_own_error_beats_the_wait_for_it(reason):
    assert cause(failing(f"{reason}\nServer failed to start within 300 seconds")) == reason


def test_a_named_pass_counts_where_a_step_that_retries_is_not_needed(story):
    passes = f"{HEAD}t.py::test_a PASSED [100%]\n=== 1 passed in 1.00s ==="
    steps(story, tests=(FAILED, 0), retry=(FAILED, 1), wheel=None)
    steps(story, tests=(passes, 0), retry=None, wheel=(COMPILE, 1))
    assert statuses(story)["t.py::test_a"] == "fixed"


def test_a_hook_that_raises_in_a_worker_fails_no_test(story):
    lines = (
        "def worker_internal_error(",
        "AssertionError: ('t.py::test_a', <WorkerController gw1>)",
    )
    said = "".join(f"INTERNALERROR> {line}\n" for line in lines)
    night(story, failing(f"{HEAD}{said}=== no tests ran in 1.00s ===", code=3))
    assert "t.py::test_a" not in statuses(story)


def test_a_logged_error_hides_no_exception_of_a_googletest(story):
    thrown = 'C++ exception with description "std::bad_alloc" thrown in the test body.'
    output = GOOGLETEST.format("No plugin").replace("Expected equality of these values:", thrown)
    night(story, failing(output))
    assert "bad_alloc" in listed(story)[0][0]


def test_a_test_whose_heading_is_broken_is_not_fixed(story):
    other = REPORTS.replace("test_split", "test_join")
    end = VERDICT.replace("errors=2", "errors=4") + VERDICT.replace("FAILED (errors=2)", "OK")
    for report in (other, other.replace("ERROR:", "..ERROR:")):
        night(story, failing(REPORTS + report + end))
    assert [status for _, status, _ in listed(story)] == ["known", "known"]
