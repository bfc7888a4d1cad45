"""An exception of one rank hides none of another rank, whichever comes first in the alphabet."""

import pytest

from bot.demo.standin import Job
from tests.failures.suites import lead
from tests.failures.test_beside_tests import FAILED
from tests.logs.joblog import failing
from tests.logs.test_ranks import KEY, LOST, launch

EARLY, LATE = "AttributeError: no data_ptr", "TypeError: no bias"
ABORTED = "RuntimeError: NCCL communicator was aborted on rank 1"
OF_A_CHILD = """\
=== test session starts ===
=== FAILURES ===
___ test_a ___
>       assert done.returncode == 0
E       assert 1 == 0
--- Captured stderr call ---
{}
=== short test summary info ===
FAILED t.py::test_a - assert 1 == 0
=== 1 failed, 2 passed in 1.00s ===
"""
LOGS = {
    "a cause": lambda errors: failing(launch(errors)),
    "after tests": lambda errors: failing(FAILED + launch(errors)),
    "a child": lambda errors: failing(OF_A_CHILD.format(launch(errors))),
    "a hang": lambda errors: failing(launch(errors, end="")).replace(b"code 1.", b"code 124."),
}


def live(story, where, *nights):
    for errors in nights:
        story.night(jobs=[Job(failed_step="Train", log=LOGS[where](errors).decode())])
        story.poll_once()


def first_run(story, error):
    listed = story.cli("failures", "--json").json["failures"]
    [run] = [one["first_run"] for one in listed if one["cause"].endswith(error)]
    return run


@pytest.mark.parametrize("where", LOGS)
@pytest.mark.parametrize("new", [EARLY, LATE])
def test_a_new_exception_beside_a_known_one_is_told_once(story, where, new):
    live(story, where, [KEY], [KEY, new], [new, KEY], [new])
    [comment] = map(lead, story.comments)
    assert "New in run 2" in comment and new in comment
    assert first_run(story, new) == 2
    story.assert_settled()


@pytest.mark.parametrize("where", ["a cause", "a child", "a hang"])
def test_a_rank_that_was_killed_first_or_lost_its_peer_is_no_news(story, where):
    live(story, where, [KEY, LATE], [LATE], [KEY, LOST], [ABORTED, LATE, KEY])
    assert story.comments == []


@pytest.mark.slow
def test_a_tests_newer_exception_keeps_its_date_for_good(story):
    live(story, "a child", [KEY], *[[KEY, LATE]] * 33)
    assert (len(story.comments), first_run(story, LATE)) == (1, 2)


@pytest.mark.parametrize(("frame", "comments"), [("<module>", 1), ("try_import", 0)])
def test_an_uncaught_exception_before_a_known_timeout_is_news(story, frame, comments):
    traceback = f'Traceback (most recent call last):\n  File "a.py", line 3, in {frame}\n{LATE}\n'
    for before in ("", traceback, traceback):
        log = failing(before + "Running the benchmark").replace(b"code 1.", b"code 124.")
        story.night(jobs=[Job(failed_step="Train", log=log.decode())])
        story.poll_once()
    assert [LATE in comment for comment in story.comments] == [True] * comments
