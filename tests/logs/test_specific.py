"""Which causes say enough to link two watches."""

import pytest

from bot.logs.diagnosis.specific import is_specific
from bot.logs.records import Diagnosis
from tests.logs.joblog import diagnosis, failing


@pytest.mark.parametrize(
    "output",
    [
        "",
        "epoch 3 of 9",
        "AssertionError",
        "[rank1]: AssertionError: False is not true",
        "E       assert 1 == 2",
        "RuntimeError: Command failed with exit code 1",
        "/home/ci/run.sh: line 3: 4242 Segmentation fault (core dumped)",
        "##[error]The operation was canceled.",
    ],
)
def test_a_line_that_any_failure_could_print_is_not_specific(output):
    assert not is_specific(diagnosis(failing(output)))


@pytest.mark.parametrize(
    "output",
    [
        "KeyError: 'rope'",
        "AssertionError: the cache holds stale pages",
        "E   ImportError: cannot import name 'cached_download' from 'huggingface_hub'",
        "OSError: [Errno 28] No space left on device",
    ],
)
def test_a_line_that_names_the_fault_is_specific(output):
    assert is_specific(diagnosis(failing(output)))


def test_no_cause_is_not_specific():
    assert not is_specific(Diagnosis())
