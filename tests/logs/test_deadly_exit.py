"""An exit code counts beside failed tests only if it is that of their own step."""

import pytest

from tests.logs.joblog import job, report, step

FAILED = "=== test session starts ===\nFAILED t.py::test_a - assert 0\n=== 1 failed in 1.00s ==="


@pytest.mark.parametrize(
    ("steps", "counts"),
    [
        ([step("timeout 60 pytest", FAILED, code=124)], True),
        ([step("timeout 5 ./probe", code=124), step("pytest", FAILED, code=1)], False),
        ([step("pytest", FAILED, code=1), step("./stop-server.sh", code=143)], False),
    ],
    ids=["its own", "an earlier step's", "a later step's"],
)
def test_whose_exit_code_is_a_fault_beside_the_tests(steps, counts):
    assert bool(report(job(*steps)).deadly_exit) == counts
