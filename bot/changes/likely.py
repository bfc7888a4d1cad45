"""Decides which guesses are worth showing for a failure or a regressed number."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.changes.records import Change, Range, Suspect


class LikelyCauses(NamedTuple):
    package: Change | None  # the moved package that the error points to; it is shown first
    suspects: tuple[Suspect, ...]  # the commits to show after it


def likely_causes(found: Range | None, suspects: Sequence[Suspect]) -> LikelyCauses:
    """The package that the error points to, if any, and the suspects to show.

    Such a package, or a change of hardware, explains more than a weak suspect does. So then only
    the strong suspects are left.
    """
    package = next((one for one in found.packages if one.suspected), None) if found else None
    explained = package or (found and found.hardware)
    return LikelyCauses(package, tuple(one for one in suspects if one.strong or not explained))
