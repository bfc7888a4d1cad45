"""Which open issues name a failing test."""

import pytest

from bot.decisions.mentions import names, offers_from
from bot.decisions.records import Offer

RING = "tests/test_ring.py::TestRing::test_allreduce[bf16]"


@pytest.mark.parametrize(
    ("text", "test", "is_named"),
    [
        ("test_allreduce hangs on MI355", RING, True),
        (f"FAILED {RING} - RuntimeError", RING, True),
        ("`TestRing.test_allreduce` is flaky", RING, True),
        ("test_allreduce_async hangs", RING, False),
        ("tests/test_tree.py::test_allreduce hangs", RING, False),
        ("see test_ring.py::test_sum", "tests/test_ring.py::test_sum", True),
        ("Ring.Basic fails", "Ring.Basic", True),
        ("Basic question about rings", "Ring.Basic", False),
        ("the cart adds an item twice", "cart.test.js > cart > adds an item", True),
    ],
)
def test_a_text_names_a_test_and_not_its_namesake(text, test, is_named):
    assert names(text, test) == is_named


def test_each_test_is_offered_to_the_first_issue_that_names_it():
    tests = {"a": RING, "b": "tests/test_io.py::test_load_all", "c": "tests/test_io.py::test_other"}
    issues = [(3, "nothing"), (5, "test_allreduce"), (8, "test_allreduce, test_load_all")]
    assert offers_from(tests, issues) == [Offer(5, ("a",)), Offer(8, ("b",))]
