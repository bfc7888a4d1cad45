"""Since when a watch is in its state, and which other troubles it has."""

import pytest

from bot.failures.evidence import Evidence
from bot.health.records import Earlier
from bot.reconcile.overview import overview_of
from tests.builders import (
    DAY,
    HOUR,
    assessment,
    cancelled,
    failed,
    failure,
    night,
    nights,
    queued,
    run,
    snapshot,
)

STARVED = cancelled(why="… while awaiting a runner for 24h0m0s", runner="", took=DAY)
# The runs, how long after them, the state, its night, the first bad night, and the other troubles.
CASES = {
    "red": (nights("GRR"), HOUR, "failing", 2, None, []),
    "green, then waiting": ([*nights("GG"), run(3, queued())], 5 * HOUR, "stuck", 3, None, []),
    "red, then waiting": ([*nights("GRR"), run(4, queued())], 5 * HOUR, "stuck", 4, 2, ["failing"]),
    "red, then starved": ([*nights("GRR"), run(4, STARVED)], HOUR, "stuck", 4, 2, ["failing"]),
    "red, then silent": (nights("GRR"), 2 * DAY, "missed", 4, 2, ["failing"]),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_worse_state_hides_neither_the_age_nor_the_trouble_before_it(case):
    runs, after, state, since, unhealthy, also = case
    found = overview_of(assessment(snapshot(*runs, after=after)))
    assert (found.state, found.since) == (state, night(since))
    assert found.unhealthy_since == (unhealthy and night(unhealthy))
    assert [one.state for one in found.also] == also


def test_a_failure_that_got_no_runner_since_keeps_its_error():
    evidence = Evidence(failures=(failure(status="known", ran=False),))
    seen = assessment(snapshot(*nights("GR"), run(3, STARVED)), evidence=evidence)
    assert overview_of(seen).cause == "ValueError: the tensor is empty"


def test_a_streak_that_may_be_older_says_so_behind_a_worse_state():
    earlier = Earlier(False, 5, night(-4), open_ended=True)
    found = overview_of(assessment(snapshot(*nights("RR"), after=2 * DAY, earlier=earlier)))
    assert found.state == "missed"
    assert (found.unhealthy_since, found.unhealthy_or_earlier) == (night(-4), True)


def test_a_streak_of_two_states_that_may_be_older_says_so():
    runs = run(1, STARVED), run(2, failed())
    earlier = Earlier(False, 5, night(-4), open_ended=True)
    found = overview_of(assessment(snapshot(*runs, earlier=earlier)))
    assert (found.unhealthy_since, found.unhealthy_or_earlier) == (night(-4), True)
