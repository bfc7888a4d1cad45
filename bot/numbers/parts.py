"""Finds the parts of a total, so that a new part is not taken for a regression of it.

A total that only adds up the rows beside it is no series at all. This is about the others, which
may hold something that no part does: `total_ms`, or a `Total` with some overhead in it.
"""

import re
from collections.abc import Iterable

from bot.numbers.records import Series

_TOTAL = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?P<sum>(?:grand|sub)?[-_ ]?totals?)|overall|geo[-_ ]?mean)(?![a-z])"
)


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
        and not _TOTAL.search(one.name, len(start))
    ]
