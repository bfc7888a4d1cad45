"""A test may have several errors, from its subtests and its teardown."""

from collections import Counter
from dataclasses import replace

import pytest

from bot.logs.tests.log import LogTests
from bot.logs.tests.records import prefer
from tests.failures.histories import TEST, Ran, failures
from tests.failures.suites import lead
from tests.failures.test_beside_tests import (
    SLIP,
    night,
)
from tests.failures.test_several_ranks import first_run
from tests.logs.joblog import failing, report
from tests.logs.test_ranks import KEY


def session(*reports):
    """pytest's output for one test with these reports, each a section, a heading and an error."""
    lines, outcomes = ["=== test session starts ==="], {"FAILURES": "FAILED", "ERRORS": "ERROR"}
    for section, heading, error in reports:
        lines += [f"=== {section} ===", f"___ {heading} ___", f"E   {error}"]
    lines += ["=== short test summary info ==="]
    lines += [f"{outcomes[section]} t.py::test_a - {error}" for section, _, error in reports]
    counts = Counter({"FAILURES": "failed", "ERRORS": "errors"}[one[0]] for one in reports)
    totals = ", ".join(f"{count} {word}" for word, count in counts.items())
    return failing("\n".join([*lines, f"=== {totals}, 2 passed in 1.00s ==="]))


@pytest.mark.parametrize(
    "second", [("FAILURES", "test_a (n=256)"), ("ERRORS", "ERROR at teardown of test_a")]
)
def test_a_tests_second_error_is_news_when_it_begins(story, second):
    one, other = ("FAILURES", "test_a (n=64)", SLIP), (*second, "TypeError: bad dtype")
    for log in (None, session(one), session(one, other), session(one, other), session(other)):
        night(story, log)
    [comment] = map(lead, story.comments)
    assert "New in run 3" in comment and first_run(story, other[2]) == 3


def test_a_second_error_that_earlier_rules_could_not_keep_is_no_news():
    old = Ran(failed={TEST: KEY}, rules="earlier")
    today = Ran(failed={TEST: KEY}, other_errors=("TypeError: bad dtype",))
    assert failures([[Ran()], [old], [today]])[0].lead.first.number == 2
    changed = replace(today, failed={TEST: "OSError: no weights"})
    assert failures([[Ran()], [old], [changed]])[0].lead.first.number == 3


def test_a_flake_stays_one_if_its_teardown_fails_with_it_for_once():
    flake = Ran(failed={TEST: KEY})
    nights = [[Ran()], [flake]] * 3 + [
        [Ran()],
        [replace(flake, other_errors=("AttributeError: a",))],
    ]
    assert failures(nights)[0].status == "flaky"


def test_a_retry_adds_no_error_and_a_report_hides_none():
    def read(*logs):
        report(b"".join(logs), tests=(tests := LogTests()))
        return tests.results()

    one, other = (
        ("FAILURES", "test_a", SLIP),
        ("ERRORS", "ERROR at teardown of test_a", "OSError: a"),
    )
    assert read(session(one), session(other)).failed[0].other_errors == ()
    both = prefer(read(session(one)), read(session(one, other)))
    assert both.failed[0].other_errors == ("OSError: a",)
