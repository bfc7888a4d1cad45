"""What counts as a change of the last week, for the front page."""

import pytest

from bot.core.runs import RunRef
from bot.failures.evidence import Evidence
from bot.health.records import State
from bot.health.status import Overview, RecentChange
from bot.reconcile.recent import recent_changes
from bot.reconcile.turns import with_recovery, with_turn
from tests.builders import (
    DAY,
    HOUR,
    MINUTE,
    assessment,
    failed,
    failure,
    joined,
    night,
    nights,
    rerun,
    run,
    snapshot,
)

NOW = night(5)


@pytest.mark.parametrize(
    ("letters", "after", "changes"),
    [
        ("GR", HOUR, [("state", 2)]),
        ("RG", 7 * DAY, [("state", 2)]),
        ("RG", 7 * DAY + MINUTE, []),
        ("G" + "R" * 8, HOUR, []),
        ("R", HOUR, []),
        ("G", 31 * HOUR, [("state", None)]),
        ("G", 9 * DAY, []),
        ("", HOUR, []),
    ],
)
def test_a_new_state_is_news_for_a_week_from_the_end_of_its_run(letters, after, changes):
    schedule = {"events": ()} if letters == "RG" else {}  # or it would be missed by then
    found = recent_changes(assessment(snapshot(*nights(letters), after=after, **schedule)))
    assert [(one.kind, one.run) for one in found] == changes


FIRST, SECOND = (RunRef.of(run(number)) for number in (1, 2))
FIXED = {"status": "fixed", "first": FIRST, "fixed_in": SECOND}
# The failures after a second red run, and each change's kind, subject and count.
FAILURES = {
    "a new one": ([failure("a")], [("failure", "a", 1)]),
    "two new ones": ([failure("a"), failure("b")], [("failure", "a", 2)]),
    "one in two jobs": ([joined(failure("a"), failure("a", job="gpu"))], [("failure", "a", 1)]),
    "a job without tests": ([failure(None, job="build")], [("failure", "build", 1)]),
    "an older one": ([failure(first=FIRST)], []),
    "one whose start is not known yet": ([failure(dated=False)], []),
    "a flaky one": ([failure(status="flaky")], []),
    "one that may fail": ([failure(allowed=True)], []),
    "one new, one fixed": (
        [failure("a"), failure("b", **FIXED)],
        [("failure", "a", 1), ("fix", "b", 1)],
    ),
    "fixed in only one job": ([joined(failure(job="gpu", first=FIRST), failure(**FIXED))], []),
}


@pytest.mark.parametrize(("failures", "changes"), FAILURES.values(), ids=FAILURES)
def test_a_failure_is_news_when_it_begins_and_when_it_is_fixed(failures, changes):
    seen = snapshot(*nights("RR"), after=HOUR)
    found = recent_changes(assessment(seen, evidence=Evidence(failures=tuple(failures))))
    last_night = [one for one in found if one.at > night(2)]
    assert [(one.kind, one.subject, one.count) for one in last_night] == changes


@pytest.mark.parametrize("first_attempt", [1, 2], ids=["its first log was read", "it has expired"])
def test_running_an_old_red_run_again_makes_nothing_new(first_attempt):
    green, first, *later = nights("G" + "R" * 12)
    again = rerun(first, failed(), after=11 * DAY)
    began = RunRef.of(first if first_attempt == 1 else again)
    known = failure(status="known", first=began, latest=RunRef.of(later[-1]))
    seen = assessment(snapshot(green, again, *later), evidence=Evidence(failures=(known,)))
    assert recent_changes(seen) == ()


def overview(state, *changed_at, **fields):
    changes = tuple(RecentChange("state", at) for at in changed_at)
    return Overview(State(state), changes=changes, **fields)


@pytest.mark.parametrize(
    ("before", "present", "times"),
    [
        (overview("stuck"), overview("passing"), [NOW]),
        (overview("passing"), overview("disabled"), [NOW]),
        (overview("stuck"), overview("passing", NOW - HOUR), [NOW - HOUR]),
        (overview("passing", NOW - HOUR), overview("passing"), [NOW - HOUR]),
        (overview("passing", NOW - 8 * DAY), overview("passing"), []),
        (overview("missed"), overview("passing", NOW - 3 * DAY), [NOW]),
        (overview("passing", NOW - HOUR), overview("passing", NOW - 3 * DAY), [NOW - HOUR]),
        (overview("passing"), overview("failing"), []),
        (overview("unknown"), overview("stuck"), []),
        (overview("disabled"), overview("new"), []),
    ],
)
def test_a_change_that_no_run_shows_is_dated_by_the_pass_that_saw_it(before, present, times):
    assert [one.at for one in with_turn(present, before, NOW).changes] == times


@pytest.mark.parametrize(
    ("before", "state", "since"),
    [
        (overview("missed"), "passing", NOW),
        (overview("regressed"), "passing", NOW),
        (overview("passing", recovered_at=night(4)), "passing", night(4)),
        (overview("passing", recovered_at=night(1)), "passing", night(2)),
        (overview("failing"), "passing", night(2)),
        (overview("missed"), "failing", night(2)),
    ],
)
def test_passing_dates_from_the_end_of_a_trouble_between_green_runs(before, state, since):
    assert with_recovery(overview(state, since=night(2)), before, NOW).since == since
