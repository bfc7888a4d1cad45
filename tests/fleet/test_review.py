"""How a report finds breakages and times their repair."""

from dataclasses import fields

import pytest

from bot.fleet.breakages import Breakage, ResultChange, find_breakages
from bot.fleet.review import Review
from tests.builders import DAY, night


def changes(**watches):
    """Each watch's results as the store gives them: its first, then one change a night."""
    return [
        ResultChange(name, night(number), letter == "G", or_earlier=number == 1)
        for name, letters in watches.items()
        for number, letter in enumerate(letters, 1)
    ]


@pytest.mark.parametrize(
    ("watches", "breakages"),
    [
        ({"a": "G"}, []),
        ({"a": "GR"}, [Breakage("a", night(2))]),
        ({"a": "GRGR"}, [Breakage("a", night(2), night(3)), Breakage("a", night(4))]),
        ({"a": "RG"}, [Breakage("a", night(1), night(2), or_earlier=True)]),
        ({"a": "GR", "b": "G"}, [Breakage("a", night(2))]),
    ],
)
def test_a_breakage_lasts_until_its_own_watch_is_green(watches, breakages):
    assert list(find_breakages(changes(**watches))) == breakages


@pytest.mark.parametrize(
    ("days", "of_unknown_start", "median"),
    [([], [], None), ([], [9], None), ([1, 2, 9], [], 2 * DAY), ([1, 3], [9], 2 * DAY)],
)
def test_the_time_to_repair_is_the_median_of_those_with_a_known_start(
    days, of_unknown_start, median
):
    repaired = [Breakage("a", night(0), night(count)) for count in days]
    repaired += [Breakage("a", night(0), night(count), True) for count in of_unknown_start]
    blank = dict.fromkeys(field.name for field in fields(Review))
    assert Review(**blank | {"repaired": repaired}).time_to_repair == median
