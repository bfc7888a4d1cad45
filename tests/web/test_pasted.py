"""What is searched for in a line that was pasted from a log."""

import pytest

from bot.web.pasted import pasted_words


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("FAILED a/t.py::test_x[1 - b] - assert [1] == [2]", "a/t.py::test_x[1 - b]"),
        ("2026-03-03T03:10:00.0000000Z ERROR t.py::T::test_x - OSError: no...", "t.py::T::test_x"),
        ("[gw3] [ 41%] FAILED t.py::test_x[bf16] ", "t.py::test_x[bf16]"),
        ("t.py::test_x FAILED [ 41%]", "t.py::test_x"),
        ("test ring::tests::sums ... FAILED", "ring::tests::sums"),
        ("[  FAILED  ] Ring.Sums/0, where GetParam() = 4 (3 ms)", "Ring.Sums/0"),
        ("--- FAIL: TestRing/sums (0.01s)", "TestRing/sums"),
        ("FAIL: test_sums (tests.ring.Ring)", "test_sums"),
        ("3/9 Test #3: ring_sums .....***Failed 0.2 sec", "ring_sums"),
        ("  3 - ring_sums (Timeout)", "ring_sums"),
        ("E   ValueError: the tensor is em...", "ValueError: the tensor is em"),
        ("##[error]No space left", "No space left"),
        ("lost peer", "lost peer"),
    ],
)
def test_a_pasted_line_gives_its_test_or_its_error(line, words):
    assert pasted_words(line) == words
