"""Finds the parts of a total, so that a new part is not taken for a regression of it.

A total that only adds up the rows beside it is no series at all. This is about the others, which
may hold something that no part does: `total_ms`, a `Total` with some overhead in it, or a
weighted `Average`.
"""

import re
from collections.abc import Iterable

from bot.numbers.records import Series, Shift

_TOTAL = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?P<sum>(?:grand|sub)?[-_ ]?totals?)|overall|geo[-_ ]?mean)(?![a-z])"
    r"|(?<![^ =])(?:Average|Avg)(?![^ ])"  # as a row's label; `avg_ms` is one thing's time
)
OVERHEAD = 2  # a total may grow by this many times its new parts


def parts_of(total: Series, others: Iterable[Series]) -> list[str]:
    """The ids of the series that can make this one worse by joining it. Only a total has any.

    A part has the total's place and unit, and its name begins alike: `gpt.fwd` for `gpt.total`.
    """
    own_name = total.name.find(": ") + 1  # after the file's path
    if not (word := _TOTAL.search(total.name, own_name)):
        return []
    if word["sum"] and total.better == "higher":
        return []  # a new part cannot make it worse, so it excuses nothing
    start = total.name[: word.start()]
    return [
        one.id
        for one in others
        if one.name.startswith(start)
        and (one.place, one.unit) == (total.place, total.unit)
        and not _TOTAL.match(one.name.removeprefix(start).lstrip())
    ]


def is_due_to_new_parts(shift: Shift, first_points: Iterable[tuple[int, float]]) -> bool:
    """Whether a total shifted as parts joined it, and by no more than they can explain.

    `first_points` has the first run and value of each part. A passed limit is never excused.
    """
    if shift.kind == "limit" or shift.last_before is None:
        return False
    new = [value for run, value in first_points if shift.last_before < run <= shift.since]
    if shift.after < shift.before:  # a mean, which no part pulls below itself
        return any(value <= shift.after for value in new)
    return shift.after - shift.before <= OVERHEAD * sum(new)
