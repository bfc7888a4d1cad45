"""The simulation's scoring passes a true account, and finds each kind of false one."""

import pytest

from benchmarks.failures.history import LINUX, UNIT, WINDOWS, History, Trouble
from benchmarks.failures.jobs import work_of
from benchmarks.failures.mixing import draw
from benchmarks.failures.said import Post, Said
from benchmarks.failures.score import Score, meets_the_targets
from benchmarks.failures.truth import Truth

TEST, OTHER, ERROR = "test_case_000", "test_case_001", "KeyError: the cache is stale"
NEW, AS_FLAKY = f"New: `{TEST}`: `{ERROR}`", f"`{TEST}` is flaky: `{ERROR}`"


def history_of(nights):
    """Each letter is a night of one test: it passes (.), flakes (f) or is broken (B)."""
    history = History(seed=0, nights=len(nights))
    for number, letter in enumerate(nights, 1):
        if letter != ".":
            history.fail(TEST, UNIT, [number], Trouble(ERROR, "sample", real=letter == "B"))
    return history


def score_of(history, said):
    """`said` maps a night to what the bot said on it."""
    truth = Truth()
    score = Score(truth)
    for night in history.until(history.length):
        truth.observe(night, work_of(history, night))
        score.judge(said.get(night.number, Said()))
    return score


def faults(history, said, *columns):
    found = score_of(history, said).faults
    return [
        (fault.night, fault.column) for fault in found if fault.column in columns or not columns
    ]


def saying(*comments, **changes):
    """These comments, and the right entry for the last night of `...B`."""
    leg = {"status": "new", "cause": ERROR, "first_run": 4, "last_good_run": 3}
    leg |= {"failed_runs": 1, "of_runs": 4}
    entry = leg | {"test": f"tests/test_unit.py::{TEST}", "jobs": [UNIT]}
    entry["legs"] = [leg | {"job": UNIT} | changes.pop("leg", {})]
    return Said([Post(comment) for comment in comments], entries=[entry | changes])


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (saying(NEW), []),
        (saying(), ["missed"]),
        (saying(f"`{TEST}` fails"), ["false comments", "missed"]),
        (saying(f"<details>{NEW}"), ["false comments", "missed"]),
        (saying(NEW, status="flaky", leg={"status": "flaky"}), ["missed"]),
        (saying(NEW, first_run=3), ["misdated"]),
        (saying(NEW, leg={"first_run": 3}), ["misdated"]),
        (saying(NEW, NEW), ["false comments"]),
        (saying(f"{NEW} and `{OTHER}`"), ["false comments"]),
        (saying(f"(2 failures) {NEW}"), ["false comments"]),
        (saying(NEW, "Recovered"), ["false comments"]),
        (saying(NEW, leg={"status": "fixed"}), ["falsely fixed"]),
        (saying(NEW, failed_runs=2), ["wrong counts"]),
        (saying(NEW, leg={"of_runs": 3}), ["wrong counts"]),
    ],
)
def test_an_account_of_a_breakage_is_scored(said, expected):
    score = score_of(history_of("...B"), {4: said})
    assert [fault.column for fault in score.faults] == expected
    assert meets_the_targets(score.tally) == (not expected)


@pytest.mark.parametrize(
    ("comments", "false"),
    [
        ({2: NEW, 4: NEW, 6: AS_FLAKY}, []),
        ({2: NEW, 4: NEW, 6: NEW}, [6]),
        ({6: AS_FLAKY, 8: AS_FLAKY}, [8]),
    ],
)
def test_a_flaky_test_is_news_twice_and_then_once_as_flaky(comments, false):
    said = {night: Said([Post(text)]) for night, text in comments.items()}
    assert [night for night, _ in faults(history_of(".f.f.f.f"), said, "false comments")] == false


@pytest.mark.parametrize(
    ("heading", "named", "missed"),
    [("12 tests", 3, 0), ("(12 failures)", 10, 0), ("(11 failures)", 10, 1), ("Some tests", 3, 9)],
)
def test_tests_that_a_comment_does_not_name_are_told_by_its_count(heading, named, missed):
    history, tests = history_of("."), [f"test_case_{number:03}" for number in range(12)]
    for test in tests:
        history.fail(test, UNIT, [1], Trouble(ERROR, "sample"))
    comment = f"{heading}: `{ERROR}` " + " ".join(f"`{test}`" for test in tests[:named])
    assert len(faults(history, {1: Said([Post(comment)])}, "missed")) == missed


def test_a_flaky_test_must_be_listed_as_flaky():
    assert faults(history_of(".f.f.f"), {}) == [(6, "not listed as flaky")]


@pytest.mark.parametrize(
    ("before", "error", "due_after"),
    [
        (".f.f.f.f.f.", ERROR, 7),
        ("f.f.f" + "." * 22, ERROR, 4),
        (".f.f.f.f.f.", "TypeError: another error", 1),
    ],
)
def test_a_flaky_test_that_breaks_is_due_once_that_is_no_likely_flake(before, error, due_after):
    history = history_of(before + "." * 8)
    history.fail(TEST, UNIT, range(len(before) + 1, len(before) + 9), Trouble(error, "sample"))
    assert faults(history, {}, "missed") == [(len(before) + due_after, "missed")]


@pytest.mark.parametrize(
    ("wheels", "expected"), [((WINDOWS,), [(3, "falsely fixed")]), ((LINUX,), [])]
)
def test_an_issue_may_close_only_when_the_failed_leg_has_passed(wheels, expected):
    history = history_of("...")
    history.fail("wheel", LINUX, [2], Trouble(ERROR, "sample"))
    history.night(3).wheels = wheels
    assert faults(history, {3: Said(closed=True)}, "falsely fixed") == expected


@pytest.mark.parametrize(("nights", "expected"), [("BBBB", [(4, "falsely fixed")]), ("B..B", [])])
def test_a_moved_test_is_fixed_under_its_old_name_only_if_it_passed(nights, expected):
    history = history_of(nights)
    history.night(3).moved = "unit"
    said = saying(status="fixed", first_run=1, legs=[])
    assert faults(history, {4: said}, "falsely fixed") == expected


def test_a_seed_always_gives_the_same_history():
    assert draw(1, 90).until(90) == draw(1, 90).until(90) != draw(2, 90).until(90)
