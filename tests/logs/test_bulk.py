"""The searches that keep Python away from ordinary lines."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.logs.line_search import LineSearch
from bot.logs.prefixes import Cleaner
from tests.logs.test_tests_in_logs import read

SEARCH = LineSearch({"a": ["a"], "b": [r"b\s+c", "b[^x]d"], "first": ["z"]}, once=["first"])
OPEN_SESSIONS = """\
=== test session starts ===
running 3 tests
test_a (a.B) ...\x20
bun test v1.0
-- Testing: 3 tests
a > b PASSED
"""


def test_a_line_is_found_once_with_all_its_keys():
    assert SEARCH.lines(b"-\naa b c\nz\nz\n") == [(2, 9, ["a", "b"]), (9, 11, ["first"])]


def test_no_match_reaches_into_the_next_line():
    assert SEARCH.lines(b"b\nc\nb\nd\n") == []


def test_threads_can_share_a_search():
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(SEARCH.lines, [b"a\n" * 20_000] * 8)
    assert set(map(len, found)) == {20_000}


def test_lines_that_are_cleaned_together_stay_apart():
    lines = [b"2026-03-03T03:10:00.0000000Z [rank0]: a\r", b"", b"\0", b"1%\r\x1b[1mb"]
    assert Cleaner().lines(lines) == ["a", "", "", "b"]


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("", "1: "),
        ("", " > "),
        ("a.py::b[", "]@"),
        ("a.py::b[", "] "),
        ("test ", "a ... "),
        ("(pass) ", " [1"),
        ("PASS: ", " :: "),
    ],
)
def test_a_very_long_line_raises_nothing(start, repeated):
    assert not read(f"{OPEN_SESSIONS}{start}{repeated * 100_000} PASSED\n").complete
