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
        ("https://github.com/acme/gpu/", "acme/gpu"),
        ("FAILED ./a/t.py::test_x", "a/t.py::test_x"),
        ("test ring::tests::sums ... FAILED", "ring::tests::sums"),
        ("[  FAILED  ] Ring.Sums/0, where GetParam() = 4 (3 ms)", "Ring.Sums/0"),
        ("--- FAIL: TestRing/sums (0.01s)", "TestRing/sums"),
        ("FAIL: test_sums (tests.ring.Ring)", "test_sums"),
        ("3/9 Test #3: ring_sums .....***Failed 0.2 sec", "ring_sums"),
        ("  3 - ring_sums (Timeout)", "ring_sums"),
        ("test sums ... FAILED", "sums"),
        ("test_sums (tests.ring.Ring) ... ERROR", "test_sums"),
        ("ERROR: test_sums (tests.ring.Ring.test_sums)", "test_sums"),
        ("ERROR tests/test_a.py - ImportError: no", "tests/test_a.py"),
        ("_____ Ring.test_x[1.5] _____", "Ring test_x[1.5]"),
        ("   FAIL [   0.004s] (3/9) ring sums", "sums"),
        ("FAIL: LLVM :: CodeGen/add.ll (3 of 9)", "LLVM CodeGen/add.ll"),
        (" FAIL  src/a.test.ts > ring > sums up", "src/a.test.ts ring sums up"),
        ("(fail) ring > sums [0.12ms]", "ring sums"),
        ("RingTest > sums() FAILED", "RingTest sums()"),
        ("[ERROR] a.b.RingTest.sums -- Time elapsed: 0.1 s <<< FAILURE!", "RingTest sums"),
        ("[ERROR]   RingTest.sums:12 expected: <1>", "RingTest sums"),
        ("gpu\tRun tests\t2026-03-03T03:10:00.0000000Z E   OSError: no", "OSError: no"),
        ("E   ValueError: the tensor is em...", "ValueError: the tensor is em"),
        ("##[error]No space left", "No space left"),
        ("lost peer", "lost peer"),
    ],
)
def test_a_pasted_line_gives_its_test_or_its_error(line, words):
    assert pasted_words(line) == words
