"""Finds tonight's files in a folder that is kept between runs, and so holds earlier nights' too."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from bot.numbers.readers.names import RunMarks, moment_in, stable_name

ONE_RUN = timedelta(hours=12)  # files that were written further apart are from different runs

# pytest-benchmark counts its saved runs, in a folder such as Linux-CPython-3.12-64bit.
_COUNTER = re.compile(r"(?:(?<=\dbit/)\d{4}(?=_)|^\d{4}(?=_(?:[\da-f]{40}|unversioned)_))")


def label_of(path: str) -> str:
    """A file's path without its ending. A counter of saved runs is always that of the first."""
    return _COUNTER.sub("0001", path.removesuffix(PurePosixPath(path).suffix))


def is_counted(path: str) -> bool:
    return bool(_COUNTER.search(path))


def outdated_files(paths: Iterable[str], marks: RunMarks) -> set[str]:
    """The paths that differ from a newer one only in a date, a counter or a run's id."""
    alike = defaultdict(list)
    for path in paths:
        alike[stable_name(label_of(path), marks.words)].append(path)
    return {path for same in alike.values() if len(same) > 1 for path in _outdated(same, marks)}


def _outdated(paths: list[str], marks: RunMarks) -> list[str]:
    moments = {path: moment_in(path) for path in paths}
    dated = {path: moment for path, (moment, _) in moments.items() if moment}
    if len(dated) == len(paths):
        newest: datetime = max(dated.values())
        # A date with no time of day may be a model's, unless the newest is the run's own.
        if marks.is_near(newest) or all(has_time for _, has_time in moments.values()):
            return [path for path, moment in dated.items() if newest - moment > ONE_RUN]
    if all(map(is_counted, paths)):
        return sorted(paths)[:-1]
    long_words = [word for word in marks.words if len(word) >= 7]
    ours = [path for path in paths if any(word in path for word in long_words)]
    return [path for path in paths if path not in ours] if ours else []
