"""When a series has gone missing, and when a regression that was open has ended."""

from dataclasses import replace
from datetime import timedelta

import pytest

from bot.commands.accept import names_and_reason
from bot.core.privacy import without_log_text
from bot.numbers.detector import Criteria
from bot.numbers.following import with_open_regression
from bot.numbers.missing import (
    find_missing,
    known_retention,
    may_have_been_skipped,
    should_have_had,
)
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import Acceptance, Numbers, RegressionsTold, RememberedRegression, Shift
from bot.numbers.shifts import judge
from bot.numbers.standing import open_before, worsenings

WEEK = timedelta(days=7)
HIGHER = Criteria("higher")
FALL = Shift(10, 12, 9, 100, 80, True)
UNREAD, MISSING = replace(FALL, kind="unread"), replace(FALL, kind="missing")


@pytest.mark.parametrize(
    ("runs", "since"),
    [
        ("ooooo...", 5),
        ("ooooo..", None),
        ("oooo.....", None),
        ("ooooo.?.?", None),
        ("ooooo?.?..", 6),
        ("oo..ooo...", 7),
        ("o.." * 5 + "." * 6, None),
        ("o.." * 5 + "." * 7, 13),
        ("ooo...." * 3, None),
        ("ooo...." * 3 + ".", 17),
    ],
)
def test_a_series_goes_missing(runs, since):
    """`o` has a value, `.` should have had one, and of `?` nothing is known."""
    state = judge(((n, 1.0) for n, mark in enumerate(runs) if mark == "o"), HIGHER).state
    shift = find_missing(state, [n for n, mark in enumerate(runs) if mark != "?"])
    assert (shift and shift.since) == since


@pytest.mark.parametrize(
    ("record", "counts"),
    [
        (ReadingRecord(read=("a",)), True),
        (ReadingRecord(read=("b",), is_complete=True), True),
        (ReadingRecord(read=("b",)), False),
        (ReadingRecord(read=("a",), excused=("a",), is_complete=True), False),
        (ReadingRecord(count=5), False),
        (ReadingRecord(is_complete=True, age=WEEK), True),
        (ReadingRecord(is_complete=True, age=2 * WEEK), False),
        (ReadingRecord(is_complete=True, green_jobs=("bench (a)",), other_jobs=("lint",)), True),
        (ReadingRecord(is_complete=True, green_jobs=("bench",), other_jobs=("lint",)), False),
        (ReadingRecord(read=("a",), green_jobs=("lint",), other_jobs=("bench (a)",)), False),
        (ReadingRecord(read=("a",), green_jobs=("bench",), other_jobs=("lint",)), True),
    ],
)
def test_only_evidence_that_was_read_counts(record, counts):
    assert (
        should_have_had("a", record, known_retention([ReadingRecord(read=("a",), age=WEEK)]))
        == counts
    )


@pytest.mark.parametrize(
    ("record", "skipped", "is_excused"),
    [
        (ReadingRecord(), {"bench", "notify"}, True),
        (ReadingRecord(), None, True),
        (ReadingRecord(), {"notify"}, False),
        (ReadingRecord(read=("a",)), {"bench"}, False),
        (ReadingRecord(other_jobs=("lint", "deploy")), {"deploy"}, False),
    ],
)
def test_a_job_that_is_newly_skipped_excuses_a_green_run(record, skipped, is_excused):
    assert may_have_been_skipped("a", record, skipped, {"notify"}) == is_excused


@pytest.mark.parametrize(
    ("told", "first_run", "values", "criteria", "is_open"),
    [
        (FALL, 20, [], HIGHER, True),
        (FALL, 20, [80] * 7, HIGHER, True),
        (FALL, 20, [80, 80, 100, 80, 80], HIGHER, True),
        (FALL, 20, [80] * 12 + [50] * 5 + [80] * 5, HIGHER, True),
        (FALL, 20, [80] * 3 + [100] * 3, HIGHER, False),
        (FALL, 20, [100], HIGHER, False),
        (FALL, 20, [80] * 7, Criteria("higher", tolerance=0.25), False),
        (FALL, 20, [80] * 7, Criteria("lower"), False),
        (UNREAD, 20, [80] * 15, HIGHER, True),
        (UNREAD, 20, [80] * 10 + [100] * 3, HIGHER, True),
        (UNREAD, 5, [100] * 5 + [80] * 3, HIGHER, True),
        (UNREAD, 5, [100] * 5 + [80] * 3 + [100] * 3, HIGHER, False),
        (UNREAD, 0, [100] * 10 + [80] * 70 + [100] * 5, HIGHER, False),
        (UNREAD, 0, [100] * 15, HIGHER, False),
        (MISSING, 0, [100] * 10, HIGHER, True),
        (MISSING, 20, [100], HIGHER, False),
    ],
)
def test_an_open_regression_ends_only_when_a_value_is_back(
    told, first_run, values, criteria, is_open
):
    summary = judge(enumerate(values, first_run), criteria)
    summary = replace(summary, state=with_open_regression(summary.state, told, criteria))
    assert bool(worsenings({"a": summary}, {"a": criteria}, {}, {"a": told}, ())) == is_open


@pytest.mark.parametrize("told", [FALL, UNREAD, MISSING])
def test_the_regression_of_a_hidden_series_stays_until_it_is_accepted(told):
    assert worsenings({}, {}, {}, {"a": told}, ())
    assert not worsenings({}, {}, {}, {"a": told}, [Acceptance(30, everything=True)])


@pytest.mark.parametrize(("shift", "kind"), [(FALL, "unread"), (MISSING, "missing")])
def test_a_marker_without_log_text_keeps_its_regressions_but_no_name_or_level(shift, kind):
    told = RegressionsTold(
        12, (10,), ("a",), 3, (RememberedRegression("a", shift, "job", "bw"),), "s"
    )
    shown, blank = without_log_text(told), replace(shift, before=0, after=0)
    assert shown == replace(told, worst=(RememberedRegression("a", blank, "job"),))
    assert open_before(Numbers(unjudged=True), shown, "s") == {"a": replace(blank, kind=kind)}


def test_the_worst_comes_first():
    summaries = {str(n): judge(enumerate([100] * 20 + [n] * 3), HIGHER) for n in (90, 100, 50)}
    found = worsenings(summaries, dict.fromkeys(summaries, HIGHER), {}, {}, ())
    assert [one.series for one in found] == ["50", "90"]


@pytest.mark.parametrize(
    ("words", "names", "reason"),
    [
        ("`ring` tree", ["ring", "tree"], ""),
        ("ring Because of the driver", ["ring"], "of the driver"),
        ("--reason new driver", [], "new driver"),
        ("ring --reason=driver", ["ring"], "driver"),
    ],
)
def test_a_comment_gives_names_and_then_a_reason(words, names, reason):
    assert names_and_reason(words.split()) == (names, reason)
