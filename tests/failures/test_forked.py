"""Tests that run in child processes, whose reports say only how the child ended."""

import pytest

from tests.failures.suites import statuses
from tests.failures.test_beside_tests import SLIP, TRACEBACK, night
from tests.logs.joblog import failing

XDIST = "[gw0] linux -- Python 3.11.7 /opt/venv/bin/python3\n"
CRASHED = "running the test CRASHED with signal"
FORKS_STDERR = "\n------------ captured stderr ------------\n"
STDERR = "\n------------ Captured stderr call ------------\n"
HANG = "HW Exception by GPU node-1 (Agent handle: 0x55) reason :GPU Hang"


def session(report, count=1, printed="", **others):
    reports = others | {f"test_{n}": report for n in range(count)}
    lines = ["=== test session starts ===", printed, "=== FAILURES ==="]
    lines += [f"______ {name} ______\n{text}" for name, text in reports.items()]
    lines += ["=== short test summary info ===", *(f"FAILED t.py::{name}" for name in reports)]
    return failing("\n".join([*lines, f"=== {len(reports)} failed, 3 passed in 1.00s ==="]))


@pytest.mark.parametrize("worker", ["", XDIST], ids=["alone", "xdist"])
@pytest.mark.parametrize(
    ("report", "error"),
    [
        (f":-1: {CRASHED} 11", f"{CRASHED} 11"),
        (f"/w/t.py:6: {CRASHED} 6 (SIGABRT){FORKS_STDERR}loading", f"{CRASHED} 6"),
        (f":-1: {CRASHED} 6{FORKS_STDERR}{HANG}", HANG),
        (f":-1: {CRASHED} 0{FORKS_STDERR}t.py:8: _pytest.outcomes.Exit: Hung", "Exit: Hung"),
        ("Worker 0 exited with code 1", "Worker 0 exited with code 1"),
        (f"Worker 0 exited with code 1{STDERR}{TRACEBACK}{SLIP}", SLIP),
        (f"Worker 1 hung.{STDERR}{TRACEBACK}{SLIP}", SLIP),
        (f"E   ProcessExitedException: process 0 terminated with exit code 1{STDERR}{HANG}", HANG),
    ],
)
def test_the_error_is_the_childs_or_else_how_it_ended(story, worker, report, error):
    night(story, session(worker + report))
    listed = story.cli("failures", "--json").json["failures"]
    assert [(one["test"], one["cause"]) for one in listed] == [("t.py::test_0", error)]


def test_a_known_failure_that_begins_to_crash_is_news(story):
    for report in (f"E   {SLIP}", f":-1: {CRASHED} 11"):
        night(story, session(XDIST + report))
    assert (statuses(story), len(story.comments)) == ({"t.py::test_0": "new"}, 1)


@pytest.mark.parametrize(("inside", "outside"), [(FORKS_STDERR + HANG, ""), ("", HANG)])
def test_a_hung_gpu_that_aborts_every_child_is_one_failure(story, inside, outside):
    night(story, session(f":-1: {CRASHED} 6{inside}", count=12, printed=outside))
    assert [one["test"] for one in story.cli("failures", "--json").json["failures"]] == [None]


def test_one_tests_lack_of_memory_is_not_the_error_of_other_tests_children(story):
    oom = "E   torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
    child = "E   CalledProcessError: Command '['python', 'a.py']' returned non-zero exit status 1."
    night(story, session(child, count=12, test_big=oom))
    assert len(statuses(story)) == 13
