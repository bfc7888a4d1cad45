from datetime import UTC, datetime

import pytest

from bot.core.errors import BadInput, Refused
from bot.core.runs import RunRef
from bot.failures.evidence import Evidence
from bot.failures.lookup import find_failure
from bot.failures.records import Failure, Leg, Symptom


def failure(its_id, test=None, cause="", job="test", run=5, status="known"):
    at = RunRef(run, run, 1, "sha", "", datetime(2026, 3, 1, tzinfo=UTC))
    return Failure(its_id, its_id, (Leg(job, its_id, Symptom(test, cause), status, at, at),))


EVIDENCE = Evidence(
    failures=(
        failure("aa", "tests/a.py::test_all"),
        failure("bb", "tests/a.py::test_a[bf16]", run=8),
        failure("cc", "tests/moe.py::test_gate[1]"),
        failure("dd", "tests/moe.py::test_gate[2]"),
        failure("ee", cause="ld: cannot find -lhip", job="build (rocm)"),
        failure("ff", "tests/old.py::test_all", status="fixed"),
    )
)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        (None, "bb"),
        ("dd", "dd"),
        ("test_a", "bb"),
        ("TEST_AL", "aa"),
        ("tests.a.test_all", "aa"),
        ("gate[2]", "dd"),
        ("old.py", "ff"),
        ("build", "ee"),
        ("-lhip", "ee"),
    ],
)
def test_a_failure_is_found_by_its_id_or_a_part_of_its_name(typed, found):
    assert find_failure(EVIDENCE, typed).id == found


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("test_gate", r"fits 2 failures.*\n  cc tests/moe.py::test_gate\[1\]\n  dd tests/moe"),
        ("test_gait", r"the nearest are:\n  tests/moe.py::test_gate\[1\]"),
        ("zzz", r"the nearest are:\n  tests/a.py::test_all\n"),
    ],
)
def test_words_that_fit_several_failures_or_none_are_answered_with_names(typed, message):
    with pytest.raises(BadInput, match=message):
        find_failure(EVIDENCE, typed)


def test_a_watch_without_failures_says_so():
    with pytest.raises(Refused, match="no failure of this watch is known"):
        find_failure(Evidence())
