"""The harnesses of GPU libraries run tests on several ranks, in workers, or against a server."""

import pytest

from tests.failures.suites import statuses
from tests.failures.test_beside_tests import FAILED, SLIP, night
from tests.failures.test_several_steps import HEAD, steps
from tests.logs.joblog import failing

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
    cause = "The server did not become ready in time."
    for last in ("Loading the shards: 64%", "Capturing a graph for batch size 256"):
        night(story, failing(cause + "\nLoading a layer" * 200 + f"\n{last}"))
    assert listed(story) == [(cause, "known", 1)]


def test_a_crash_in_another_script_of_one_step_is_news(story):
    for script in ("SplitTest.py", "SplitTest.py", "GatherTest.py"):
        night(story, failing(TORCHRUN.format(script)))
    assert [one[1:] for one in listed(story)] == [("new", 3), ("known", 1)]
