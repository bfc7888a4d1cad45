"""What an issue tells once people have decided about its failures, night by night."""

from dataclasses import replace

import pytest

from bot.decisions.keeping import credible, standing, with_decision
from bot.decisions.records import MOST_BOUND, Decision, TrackingIssue
from bot.decisions.subjects import meant_by, subjects_of
from bot.failures.account import account
from bot.failures.evidence import Evidence
from bot.failures.findings import findings
from bot.issues.lifecycle import Move
from bot.issues.quarantined import only_quarantined_are_left
from bot.reconcile.plan import marker_to_record
from bot.render.reasons import Mistake, Refusal
from tests import builders
from tests.builders import DAY, START
from tests.failures.histories import (
    ERRORS,
    RULES,
    TEST,
    Ran,
    failures,
    in_hand,
    side_by_side,
    written,
)

OTHER = "tests/test_ring.py::test_sum_of_squares"


def quarantine(glob="test_sum", days=30):
    return lambda found: decided(found, glob, until=found.snapshot.now + days * DAY)


def known(glob="test_sum", **more):
    return lambda found: decided(found, glob, issue=TrackingIssue(9), **more)


def decided(found, glob, **kind):
    issue, new = found.tracker.issue, Decision("alice", found.snapshot.now, "", **kind)
    decisions = with_decision(found.decisions, new, meant_by(glob, found.subjects))
    return replace(issue, marker=replace(issue.marker, decisions=decisions))


def close_its_issue(as_fixed):
    def close(found):
        issue, how = (
            found.tracker.issue,
            {"closed_at": found.snapshot.now, "closed_as_fixed": as_fixed},
        )
        closed = tuple(replace(one, **how) for one in found.decisions)
        return replace(issue, marker=replace(issue.marker, decisions=closed))

    return close


def dismiss(found):
    return replace(found.tracker.issue, is_open=False, dismissed=True, closed_at=found.snapshot.now)


def assessed(runs, issue, read, **keys):
    found = builders.assessment(builders.snapshot(*runs, watch=builders.watch(**keys)), issue)
    found = replace(found, decisions=issue.marker.decisions if issue else ())
    evidence = replace(read, failures=tuple(map(found.in_force.noted, read.failures)))
    decisions = standing(found.decisions, evidence, found.snapshot.now)
    return replace(found, evidence=evidence, decisions=decisions)


def told(nights, people, **keys):
    """All that notifies anybody. `people` has what a person does after some of the nights."""
    whole, issue, runs, events = in_hand(nights), None, [], []
    for number, jobs in enumerate(nights, 1):
        runs.append(builders.run(number, *(one.job() for one in jobs)))
        legs = account("nightly", replace(whole, attempts=whole.attempts[:number], deciding=number))
        causes = findings(whole.attempts[number - 1])
        read = Evidence(causes, failures=tuple(legs), rules=RULES, newest=(number, 1))
        for act in (None, people.get(number), None):
            issue = act(assessed(runs, issue, read, **keys)) if act else issue
            found = assessed(runs, issue, read, **keys)
            if not isinstance(move := builders.planned(found), Move):
                issue = (
                    replace(issue, marker=marker_to_record(found) or issue.marker)
                    if issue
                    else None
                )
                continue
            if move.comment or move.kind != "edit":
                events.append(f"{move.marker.news}{'!' * len(found.ended_decisions)} {number}")
            issue = builders.issue(
                move.marker, closed_at=found.snapshot.now if move.kind == "close" else None
            )
    return ", ".join(events[1:])


def with_other(own, other, names=(TEST, OTHER)):
    """Two tests of one job."""
    letters = (dict(zip(names, night, strict=True)) for night in zip(own, other, strict=True))
    return [[Ran(failed={t: ERRORS[e] for t, e in night.items() if e != "."})] for night in letters]


Q = {2: quarantine()}
HISTORIES = {
    "it goes on failing": (written(".AAAA"), Q, "quarantined 2"),
    "it comes and goes": (written(".A.A..AA.A"), Q, "quarantined 2"),
    "its error changes": (written(".AABB"), Q, "quarantined 2, reopened 4"),
    "the old error is back after that": (written(".AABAAA"), Q, "quarantined 2, reopened 4"),
    "a test whose name fits as well": (
        with_other(".AAAA", "...AA"),
        {2: quarantine("*test_sum*")},
        "quarantined 2, reopened 4",
    ),
    "a test that differs in what looks like a port": (
        with_other(".AAAA", "...AA", (f"{TEST}[m:4096]", f"{TEST}[m:8192]")),
        {2: quarantine("*4096*")},
        "quarantined 2, reopened 4",
    ),
    "its name has another port each night": (
        [[Ran()], *([Ran(failed={f"{TEST}[host:{n}]": ERRORS["A"]})] for n in range(4001, 4005))],
        Q,
        "quarantined 2",
    ),
    "another test in a quarantined job": (
        with_other(".AAAA", "...AA"),
        {2: quarantine("test")},
        "quarantined 2, reopened 4",
    ),
    "the same test and error in another job": (
        side_by_side(MI300=".AAAA", MI355="...AA"),
        Q,
        "quarantined 2, reopened 4",
    ),
    "one of two jobs": (
        side_by_side(MI300=".AAA", MI355=".AA."),
        {2: quarantine("MI300")},
        "quarantined 4",
    ),
    "the build breaks": (written(".AA-"), Q, "quarantined 2, reopened 4"),
    "its job fails, and nobody can tell why": (written(".AA?"), Q, "quarantined 2, reopened 4"),
    "more tests fail than the log names": (
        [*written(".AA"), [Ran(failed={TEST: ERRORS["A"]}, unnamed=1)]],
        Q,
        "quarantined 2, reopened 4",
    ),
    "its job is renamed": (written(".AA", "old") + written("AA", "new"), Q, "quarantined 2"),
    "it lapses": (written(".AAAAAA"), {2: quarantine(days=3)}, "quarantined 2, reopened! 5"),
    "it lapses weeks later": (
        written("." + "A" * 12),
        {2: quarantine(days=9)},
        "quarantined 2, reopened! 11",
    ),
    "it lapses after a fix": (written(".AA...."), {2: quarantine(days=3)}, "quarantined 2"),
    "it lapses in an open issue": (
        with_other(".AAAAAA", ".BBBBBB"),
        {2: quarantine(days=3)},
        "changed! 5",
    ),
    "it is set again": (
        written(".AAAAAA"),
        {2: quarantine(days=3), 4: quarantine()},
        "quarantined 2",
    ),
    "it returns while another fails": (with_other(".A..A", ".BBBB"), Q, ""),
    "the other is fixed": (with_other(".AAAA", ".BB.."), Q, "quarantined 4"),
    "a link hides nothing": (written(".AAB."), {2: known()}, "changed 4, recovered 5"),
    "its issue is closed as fixed": (
        written(".AAAA"),
        {2: known(), 3: close_its_issue(True)},
        "changed! 4",
    ),
    "and it was fixed": (written(".AA."), {2: known(), 3: close_its_issue(True)}, "recovered 4"),
    "its issue is closed as not planned": (
        written(".AAAA"),
        {2: known(), 3: close_its_issue(False)},
        "changed! 3",
    ),
    "a dismissal silences what was told": (written(".AAAA"), {2: dismiss}, ""),
    "but not another error": (written(".AABB"), {2: dismiss}, "reopened 4"),
    "nor another test": (with_other(".AAAA", "...AA"), {2: dismiss}, "reopened 4"),
    "nor a job that is new": (
        written(".AA", "old") + side_by_side(old="AA", new="AA"),
        {2: dismiss},
        "reopened 4",
    ),
    "nor a job whose log cannot be read": (
        side_by_side(test=".AAAA", docs="...!!"),
        {2: dismiss},
        "reopened 4",
    ),
    "nor another job": (side_by_side(MI300=".AAAA", MI355="...AA"), {2: dismiss}, "reopened 4"),
}


@pytest.mark.parametrize(("nights", "people", "events"), HISTORIES.values(), ids=HISTORIES)
def test_what_is_told_after_the_issue_was_opened(nights, people, events):
    assert told(nights, people) == events


def test_close_after_holds_for_the_failures_that_are_not_quarantined():
    assert told(with_other(".AAAAA", ".BB..."), Q, close_after=2) == "quarantined 5"


def test_a_decision_follows_a_rename_so_that_it_outlives_the_older_logs():
    def evidence(nights):
        return Evidence(failures=tuple(failures(nights)))

    before, after = written(".A", "old"), written("A", "new")
    found = builders.assessment(builders.snapshot(), builders.issue(builders.marker()))
    made = quarantine()(replace(found, evidence=evidence(before))).marker.decisions
    kept = replace(found, decisions=standing(made, evidence(before + after), START))
    assert kept.in_force.noted(failures(after)[0]).quarantine


def test_a_dismissal_of_an_earlier_release_silences_all_that_began_before_the_upgrade():
    def dismiss_as_then(found):
        issue = dismiss(found)
        told_then = replace(issue.marker.failures, seen=None)
        return replace(issue, marker=replace(issue.marker, failures=told_then))

    assert told(written(".AABB"), {2: dismiss_as_then}) == ""


@pytest.mark.parametrize(("hours", "is_held"), [(4, True), (13, False)])
def test_a_parked_job_does_not_hide_that_another_hangs(hours, is_held):
    live = builders.run(1, builders.running("a"), builders.queued("b"))
    seen = builders.snapshot(live, after=hours * builders.HOUR)
    found = builders.assessment(seen, builders.issue(builders.marker()))
    parked = replace(found, decisions=quarantine("b")(found).marker.decisions)
    assert only_quarantined_are_left(parked) == is_held


def test_a_link_ends_for_good_when_the_error_changes():
    def left_after(letters):
        first = builders.assessment(builders.snapshot(), builders.issue(builders.marker()))
        found = replace(first, evidence=Evidence(failures=tuple(failures(written(".A")))))
        later = Evidence(failures=tuple(failures(written(letters))))
        return len(standing(known()(found).marker.decisions, later, builders.night(len(letters))))

    assert [left_after(one) for one in (".AA", ".AB", ".A..", ".A........")] == [1, 0, 1, 0]


NIGHT = [
    Ran(
        "unit (MI300)",
        {TEST: ERRORS["A"], OTHER: ERRORS["A"], "tests/moe/test_a.py::test_b[x]": ""},
    ),
    Ran("unit (MI355)", {TEST: ERRORS["A"]}),
    Ran("docs", cause="sphinx: no such theme"),
]
GLOBS = {
    "test_sum": ["MI300 test_sum", "MI355 test_sum"],
    "TEST_SUM*": ["MI300 test_sum", "MI300 test_sum_of_squares", "MI355 test_sum"],
    "tests/moe/*": ["MI300 test_b[x]"],
    "test_b[x]": ["MI300 test_b[x]"],
    "*MI355*": ["MI355 test_sum"],
    "mi355": ["MI355 test_sum"],
    "docs": ["docs "],
    "no such theme": ["docs "],
}


@pytest.mark.parametrize(("glob", "meant"), GLOBS.items())
def test_a_glob_means_tests_or_jobs(glob, meant):
    found = meant_by(glob, list(subjects_of(failures([NIGHT]))))
    short = (f"{one.job.strip('unit ()')} {one.test.rpartition('::')[2]}" for one in found)
    assert sorted(short) == meant


def test_ids_mean_their_failures_alone():
    found = failures([NIGHT])
    meant = meant_by(f"{found[0].id},{found[2].id}", list(subjects_of(found)))
    assert {one.failure.id for one in meant} == {found[0].id, found[2].id}


def test_a_glob_that_matches_nothing_is_refused_with_the_nearest_names():
    with pytest.raises(Mistake, match=f"nearest are: {TEST}"):
        meant_by("test_summ_", list(subjects_of(failures([NIGHT]))))


def test_more_legs_than_a_marker_can_hold_are_refused():
    many = {f"tests/test_a.py::test_b[{n}]": ERRORS["A"] for n in range(MOST_BOUND + 1)}
    with pytest.raises(Refusal, match="2,000 legs"):
        with_decision(
            (), Decision("", START, "", START + DAY), subjects_of(failures([[Ran(failed=many)]]))
        )


@pytest.mark.parametrize(
    ("at", "until", "is_kept"),
    [
        (START, START + 180 * DAY, True),
        (START, START + 181 * DAY, False),
        (START + 9 * DAY, START + 10 * DAY, False),
        (START, (START + DAY).replace(tzinfo=None), False),
        (START, None, False),
    ],
)
def test_an_edited_marker_cannot_make_a_quarantine_endless(at, until, is_kept):
    assert bool(credible([Decision("alice", at, "a" * 10, until)], START)) == is_kept
