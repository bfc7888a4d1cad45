"""What became of a shift after it was told."""

import pytest

from bot.numbers.courses import course_of
from bot.numbers.detector import Criteria
from bot.numbers.following import NO_POINTS, follow
from bot.numbers.records import Acceptance

LEVEL = [100, 101] * 6
# The values after that level, the run at which all was accepted, and each shift's course.
CASES = {
    "one night past the limit": ([40, 100, 101], None, ["brief"]),
    "two bad nights": ([70, 70, 100, 101], None, ["brief"]),
    "last night": ([40], None, ["young"]),
    "a lasting drop": ([70] * 5, None, ["lasted"]),
    "an accepted drop": ([70] * 5, 16, ["accepted"]),
    "undone before another was accepted": (
        [70] * 6 + LEVEL + [70] * 4,
        33,
        ["lasted", "lasted", "accepted"],
    ),
}


@pytest.mark.parametrize(("values", "accepted_in", "courses"), CASES.values(), ids=CASES)
def test_only_a_shift_that_held_has_lasted(values, accepted_in, courses):
    points = list(enumerate(LEVEL + values, 1))
    accepted = [Acceptance(accepted_in, everything=True)] if accepted_in else []
    shifts = follow(NO_POINTS, points, Criteria("higher", limit=50), "id", accepted).shifts
    assert [course_of(one, "id", shifts, points, accepted) for one in shifts] == courses
