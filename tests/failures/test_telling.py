"""What an issue tells of each history, night by night, by plain calls."""

from dataclasses import replace

import pytest

from bot.failures.account import account
from bot.failures.evidence import Evidence
from bot.issues.failure_news import failure_news
from bot.issues.lifecycle import Move
from tests import builders
from tests.failures.histories import ERRORS, RULES, TEST, Ran, in_hand, side_by_side, written

OLD = {f"tests/test_old.py::test_op[{n}]": "AssertionError: not close" for n in range(85)}


def told(nights, forgetful=False):
    """What happens to the issue: a word and the night's number, for all but silent edits."""
    whole, issue, stored, runs, events = in_hand(nights), None, [], [], []
    for number, jobs in enumerate(nights, 1):
        runs.append(builders.run(number, *(one.job() for one in jobs)))
        recent = whole.attempts[:number] if forgetful else whole.attempts[:number][-30:]
        seen = replace(whole, attempts=recent, deciding=number)
        stored = account("nightly", seen, () if forgetful else stored)
        evidence = Evidence(failures=tuple(stored), rules=RULES, newest=(number, 1))
        for again in (False, True):
            found = builders.assessment(builders.snapshot(*runs), issue, evidence=evidence)
            if not isinstance(move := builders.planned(found), Move):
                break
            news = failure_news(found)
            if move.comment or move.kind != "edit":
                assert not again, "a second pass has news"
                events.append(f"{word_for(move, news)} {number}")
            closed_at = found.snapshot.now if move.kind == "close" else None
            issue = builders.issue(move.marker, closed_at=closed_at)
    return ", ".join(events)


def word_for(move, news):
    if move.kind == "close":
        return "recovered" if move.comment else "closed"
    what = "broken" if news.broken else "flaky" if news.flaky else "nothing"
    return what if move.kind == "edit" else f"{move.kind}:{what}"


def beside_known_ones(letters):
    return [[*night, Ran("old", OLD)] for night in written(letters)]


HISTORIES = {
    "a breakage": (written(".AAA."), "open:broken 2, recovered 5"),
    "another error": (written(".AABBAB"), "open:broken 2, broken 4"),
    "8 nights of 30": (
        written(".A.A...A...A..A.A....A...A...."),
        "open:broken 2, recovered 3, reopen:broken 4, recovered 7, reopen:flaky 8, closed 11",
    ),
    "it breaks for good after that": (
        written(".A.A...A...A..AAAAAAAAA"),
        "open:broken 2, recovered 3, reopen:broken 4, recovered 7, reopen:flaky 8, closed 11,"
        " open:broken 19",
    ),
    "a flake in a red nightly": (
        beside_known_ones(".A.A.A.A.A"),
        "open:broken 1, broken 2, broken 4, flaky 6",
    ),
    "40 runs in a row": (
        beside_known_ones("A.A.A.A." + "A" * 40),
        "open:broken 1, broken 3, flaky 5, broken 15",
    ),
    "a retry is no news": (beside_known_ones(".a.a"), "open:broken 1"),
    "what made it flaky grows old during its streak": (
        beside_known_ones("A.A." + "." * 26 + "AAAA"),
        "open:broken 1, broken 3, broken 31",
    ),
    "a retry grows old during its streak": (
        beside_known_ones("a" + "." * 28 + "AAA"),
        "open:broken 1, flaky 30, broken 31",
    ),
    "varying errors": (
        beside_known_ones(".A.B.C.D.E.AA"),
        "open:broken 1, broken 2, broken 4, broken 6, flaky 8, broken 13",
    ),
    "it spreads": (side_by_side(MI300=".AAAA", MI355="...AA"), "open:broken 2, broken 4"),
    "a job is renamed at once": (
        [[Ran("a")], [Ran("a", OLD)], [Ran("b", OLD)], [Ran("b", OLD)]],
        "open:broken 2",
    ),
    "a job is added": ([[Ran("a", OLD)], [Ran("a", OLD), Ran("b", OLD)]], "open:broken 1"),
    "a name varies": (
        [[Ran(failed={f"{TEST}[/tmp/run{n}]": ERRORS["A"]})] for n in range(5)],
        "open:broken 1",
    ),
    "more failures than a marker has room for": (
        [
            [Ran(failed={f"t[{n}]": "no" for n in range(count)})]
            for count in (1100, 1100, 1101, 1101)
        ],
        "open:broken 1, broken 3",
    ),
}


@pytest.mark.parametrize("forgetful", [False, True], ids=["stored", "database lost each night"])
@pytest.mark.parametrize(("nights", "expected"), HISTORIES.values(), ids=HISTORIES)
def test_the_issue_tells(nights, expected, forgetful):
    assert told(nights, forgetful) == expected
