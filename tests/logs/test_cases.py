"""Small logs that were written after public reports, each of a kind that once misled the bot."""

import json
from pathlib import Path

import pytest

from bot.logs.tests.log import LogTests
from tests.logs.joblog import diagnosis

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())  # model-labelled


@pytest.mark.parametrize("name", EXPECTED)
def test_the_cause_is_found_and_the_same_tests_are_named_and_tracked(name):
    expected, tests = EXPECTED[name], LogTests()
    found = diagnosis((CASES / name).read_bytes(), tests=tests)
    assert any(text in found.cause.text for text in expected["cause_any_of"])
    assert found.transient == expected.get("transient", found.transient)
    if "failed" in expected:
        assert len(found.failed_tests) == tests.results().failed_count == expected["failed"]
        assert found.failed_tests == tuple(test.name for test in tests.results().failed)
