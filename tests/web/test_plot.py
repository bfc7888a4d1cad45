"""A plot keeps every point inside its frame, whatever the values."""

from datetime import timedelta

from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.core.runs import Run
from bot.numbers.listing import History
from bot.numbers.records import Series
from bot.web.plot import MOST_POINTS, plot
from tests.story import START

HISTORY = History(Series("id", "source", "job", "name"), (), (), None)


def nights(count):
    times = (START + timedelta(days=number) for number in range(count))
    return {
        n: Run(n, 1, n, 1, "schedule", "main", "", "completed", "success", "", at, at, at)
        for n, at in enumerate(times)
    }


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=4))
@example([0.0])
@example([-1.7e308, 1.7e308])
@example([5e-324, 0.0])
def test_every_point_lies_within_a_short_scale(values):
    drawn = plot(HISTORY, list(enumerate(values)), nights(len(values)))
    assert all(0 <= point.x <= 100 and 0 <= point.y <= 100 for point in drawn.points)
    assert 2 <= len(drawn.scale) <= 7


def test_a_gap_in_the_runs_is_a_gap_in_the_plot_and_only_the_latest_points_are_drawn():
    drawn = plot(HISTORY, [(0, 1), (1, 2), (4, 3), (99, 4)], nights(5))
    assert [point.x for point in drawn.points] == [0, 25, 100]
    many = [(n, 1) for n in range(MOST_POINTS + 5)]
    assert plot(HISTORY, many, nights(len(many))).points[0].run.number == 5
