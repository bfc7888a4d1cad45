"""How long the bot waits for a late run, given the delays that it has seen."""

from datetime import timedelta

import pytest


@pytest.mark.parametrize(
    ("delays", "hours"),
    [
        pytest.param([1] * 3, 6, id="never under the configured grace"),
        pytest.param([9] * 14, 11, id="the worst delay and two hours"),
        pytest.param([15] + [5] * 14, 7, id="an old delay is forgotten"),
        pytest.param([8, 9, 7, 8, 8], 12, id="and as much again as it exceeds the median"),
        pytest.param([1, 9, 1], 13, id="but two hours of that at most"),
    ],
)
def test_the_grace_follows_the_delays(story, delays, hours):
    for delay in delays:
        story.until(3)
        story.wait(hours=delay)
        story.nightly.run(took=timedelta(0))
    story.until(3)

    story.wait(hours=hours, minutes=-1)
    assert story.poll_once().state == "passing"
    story.wait(minutes=2)
    assert story.poll_once().state == "missed"
