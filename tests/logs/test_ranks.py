"""The cause does not depend on the order in which ranks fail."""

from itertools import permutations

import pytest

from bot.demo.standin import Job
from tests.failures.test_beside_tests import FAILED
from tests.logs.joblog import cause, diagnosis, failing, report
from tests.logs.test_misleading_lines import (
    ABORT,
    AT_EXIT,
    CAUGHT,
    HANDLING,
    LAUNCHER,
    REAL,
    WATCHDOG,
    WORK,
    raised,
)

KEY = "KeyError: 'rope'"
LOST = "ConnectionResetError: [Errno 104] Connection reset by peer"
HIP = "RuntimeError: HIP error: invalid device function"
MPI = "mpirun detected that one or more processes exited with non-zero status"
SRUN = "srun: error: n1: task 0: Exited with exit code 1"
DEEPSPEED = "[ERROR] [launch.py:325:sigkill_handler] ['a.py'] exits with return code = 1\n"
LAUNCHES = {
    "torchrun": ("[rank{}]: ", WORK, LAUNCHER),
    "no launcher": ("[rank{}]: ", "", ""),
    "a timeout": ("[rank{}]: ", "", WATCHDOG + ABORT),
    "no labels": ("", "", LAUNCHER),
    "mpirun": ("[1,{}]<stderr>:", "", MPI),
    "srun": ("{}: ", "", SRUN),
}


def launch(errors, label="[rank{}]: ", between="", end=LAUNCHER):
    ranks = (raised(error, prefix=label.format(n)) for n, error in enumerate(errors))
    return between.join(ranks) + end


@pytest.mark.parametrize("name", LAUNCHES)
@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([REAL, KEY, LOST], KEY),
        ([REAL, "TypeError: no bias", KEY], KEY),
        ([KEY, HIP, "RuntimeError: HIP error: launch failure"], HIP),
    ],
)
def test_the_cause_is_the_same_in_any_order(name, errors, expected):
    found = [diagnosis(failing(launch(order, *LAUNCHES[name]))) for order in permutations(errors)]
    assert all(one.cause.text.endswith(expected) for one in found)
    assert len({one.signature for one in found}) == 1


def test_torchruns_first_observed_failure_is_no_better_than_the_others():
    def summary(other, first):
        entry = "[{}]:\n  rank      : 1\n  traceback : {}\n"
        one, two = (raised(error, "wrapper", prefix="  ").lstrip() for error in (other, first))
        root = f"{'-' * 60}\nRoot Cause (first observed failure):\n"
        return f"{LAUNCHER}Failures:\n{entry.format(1, one)}{root}{entry.format(0, two)}{'=' * 60}"

    assert {cause(failing(summary(*order))) for order in permutations([REAL, KEY])} == {KEY}


@pytest.mark.parametrize(
    "output",
    [
        raised(KEY).replace("a.py", "probe.py") + raised(REAL),
        raised(KEY) + "Retrying\n" + raised(REAL),
        raised(KEY) + WORK * 3 + raised(REAL) + LAUNCHER,
        CAUGHT + raised(REAL) + LAUNCHER,
        raised(REAL) + AT_EXIT + LAUNCHER,
        raised(KEY) + HANDLING + raised(REAL) + LAUNCHER,
        launch([KEY]) + launch([REAL]),
        launch([KEY], end=DEEPSPEED) + launch([REAL], end=DEEPSPEED),
    ],
    ids=[
        "another program",
        "a retry",
        "before it",
        "caught",
        "at exit",
        "a chain",
        "an earlier launch",
        "an earlier launch by DeepSpeed",
    ],
)
def test_an_exception_that_ended_no_rank_of_the_launch_is_not_chosen(output):
    assert cause(failing(output)).endswith(REAL)


def test_a_fault_beside_the_tests_is_the_same_in_any_order():
    for order in permutations([REAL, KEY]):
        assert report(failing(FAILED + launch(order))).after_tests.cause.text.endswith(KEY)
        [before] = report(failing(launch(order) + FAILED)).before_tests
        assert before.cause.text.endswith(KEY)


def test_ranks_that_take_turns_make_no_comment(story):
    for order in [*permutations([REAL, KEY])] * 2:
        story.night(jobs=[Job(failed_step="Train", log=failing(launch(order)).decode())])
        story.poll_once()
    assert story.comments == []
    assert KEY in story.issue.body and REAL in story.issue.body
