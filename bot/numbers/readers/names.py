"""Keeps a name the same from night to night, and apart from the other names of its run."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

from bot.core.runs import Run
from bot.numbers.readers.units import measure, split_unit
from bot.numbers.readings import Naming

_MONTH_DAY = r"(?:0[1-9]|1[0-2]) [-_./]? (?:0[1-9]|[12]\d|3[01])"
_CLOCK = r"[-T_\ ] [0-2]\d [-:_.]? [0-5]\d (?:[-:_.]? [0-5]\d (?:\.\d{1,9})?)? Z?"
_VARYING = re.compile(
    rf"""
    [-_.\ ]? (?:
      (?<!\d) 20[2-9]\d [-_./]? {_MONTH_DAY} (?: {_CLOCK} | \d{{4}} | \d{{6}} )? (?!\d)
    | (?<![a-z\d]) (?:
        [0-3]\d [-_.] [0-3]\d [-_.] 20[2-9]\d
      | (?P<uuid> [\da-f]{{8}} (?:-[\da-f]{{4}}){{3}} - [\da-f]{{12}} )
      | (?:run|build|attempt) [-_\ ]? (?:id|number)? [-_\ \#]? \d{{1,20}}
      | fv-az \d+ - \d+ | (?:pkrvm|runnervm) [a-z\d]{{5,10}}  # the host names of GitHub's runners
      | (?P<number> \d{{9,20}} )
      | g? (?=[a-f]{{0,39}}\d) (?=\d{{0,39}}[a-f]) [\da-f]{{7,40}}
      ) (?![a-z\d])
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_MOMENT = re.compile(
    r"(?<!\d)(20[2-9]\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[-T_ ]?([0-2]\d)[-:_.]?([0-5]\d))?"
)
_SETTING = r"(?i)(?<![a-z])(?:[tped]p|bs|batch[-_ ]size|threads|gpus|nodes|ranks|concurrency)[-_ ]"
_LONGEST_SETTING = 6  # digits
_NEAR = timedelta(days=2)  # a date in a name may be in another time zone, or the night before


@dataclass(frozen=True)
class RunMarks:
    """What is known to belong to one run, should it turn up in a name."""

    words: tuple[str, ...] = ()  # its id, hash and number, which look like any other number
    sha: str = ""
    at: datetime | None = None
    known: Callable[[], Collection[str]] = tuple  # the names that stored series have

    @classmethod
    def of(cls, run: Run, known: Callable[[], Collection[str]] = tuple) -> "RunMarks":
        words = (str(run.id), run.sha, run.sha[:8], run.sha[:7], str(run.number))
        return cls(words, run.sha, run.started_at, cache(known))

    def for_name(self, name: str, names: Collection[str]) -> "RunMarks":
        """The marks without a number that is a setting in this name, one of a run's `names`."""
        for word in self.words:
            if word.isdecimal() and len(word) <= _LONGEST_SETTING and word in name:
                rest = replace(self, words=tuple(one for one in self.words if one != word))
                if _is_setting(word, name, names) or self._is_known_uncut(name, names, rest):
                    return rest
        return self

    def _is_known_uncut(self, name: str, names: Collection[str], rest: "RunMarks") -> bool:
        """Whether other runs gave this name with the number in it. `rest` lacks that number.

        If they gave it without the number too, and nothing else in this run is called so, it is
        a file in a kept folder, which a later run has listed.
        """
        for cut, uncut in (
            (stable_name(name, self.words), stable_name(name, rest.words)),
            (exact_name(name, self), exact_name(name, rest)),
        ):
            if uncut != cut and uncut in self.known():
                others = (stable_name(one, rest.words) for one in names if one != name)
                return cut not in self.known() or cut in others
        return False

    def is_near(self, moment: datetime) -> bool:
        return self.at is not None and abs(moment - self.at) <= _NEAR


NO_MARKS = RunMarks()


def stable_name(name: str, words: Iterable[str] = ()) -> str:
    """A name without dates, run ids, hashes and hosts. `words` are as in RunMarks."""
    return _without_words(_VARYING.sub(_unless_a_size, name), words)


def exact_name(name: str, marks: RunMarks, needless: Iterable[str] = ()) -> str:
    """A name without what is surely of one run, and without the `needless` dates and ids."""

    def unless_of_the_run(found: re.Match[str]) -> str:
        token = found[0].lstrip("-_. ")
        moment, has_time = moment_in(token)
        is_of_the_run = (
            found["uuid"]
            or found["number"]
            or (moment and (has_time or marks.is_near(moment)))
            or marks.sha.startswith(token.removeprefix("g"))
            or re.sub(r"^\D+", "", token) in marks.words
        )
        return _unless_a_size(found) if is_of_the_run or found[0] in needless else found[0]

    return _without_words(_VARYING.sub(unless_of_the_run, name), marks.words)


def namings(
    names: Sequence[str], marks: RunMarks, *, last_inherits: bool = False, nameless: str = ""
) -> list[Naming]:
    """Names the jobs, artifacts or files of one run. Those that are still alike are numbered."""
    own = {name: marks.for_name(name, names) for name in names}
    stable = [stable_name(name, own[name].words) or nameless or name for name in names]
    alike = defaultdict(list)
    for position, name in enumerate(stable):
        alike[name].append(position)
    found, uses = {}, Counter[str]()
    for name, positions in alike.items():
        tokens = ({one[0] for one in _VARYING.finditer(names[at])} for at in positions)
        in_all = set.intersection(*tokens) if len(positions) > 1 else ()
        for at in positions:
            exact = numbered(exact_name(names[at], own[names[at]], in_all) or name, uses)
            inherits = at == positions[-1 if last_inherits else 0]
            found[at] = Naming(name, exact, len(positions) > 1, inherits)
    return [found[at] for at in range(len(names))]


def numbered(name: str, uses: Counter[str]) -> str:
    """The name, with `#2` and so on if it was used before. It counts this use."""
    uses[key := series_key(name)] += 1
    return name if uses[key] == 1 else f"{name} #{uses[key]}"


def shared_words(name: str, other: str) -> int:
    """How many words two names have in common."""
    first, second = (set(re.findall(r"[^\W_]+", one.lower())) for one in (name, other))
    return len(first & second)


def moment_in(name: str) -> tuple[datetime | None, bool]:
    """The last date in a name, and whether it comes with a time of day."""
    try:
        parts = _MOMENT.findall(name)[-1]
        year, month, day, hour, minute = (int(part or 0) for part in parts)
        return datetime(year, month, day, hour, minute, tzinfo=UTC), bool(parts[3])
    except (IndexError, ValueError):
        return None, False


def _is_setting(word: str, name: str, names: Collection[str]) -> bool:
    """Whether a word that equals the run's number is a setting, as in `tp-8` or beside `x-4`.

    In a folder that is kept between runs, earlier runs' numbers stand beside it too.
    """
    if not (found := _last_use(word, name)):
        return False
    number, start, end = int(word), name[: found.end() - len(word)], name[found.end() :]
    if number.bit_count() == 1 and re.search(f"{_SETTING}$", start):
        return True
    middles = (one.removeprefix(start).removesuffix(end) for one in names if one.startswith(start))
    beside = {int(one) for one in middles if one.isdecimal() and len(one) <= _LONGEST_SETTING}
    return max(beside, default=0) > number or (number / 2 in beside and number - 1 not in beside)


def _last_use(word: str, name: str) -> re.Match[str] | None:
    """Where a word last stands by itself in a name, and not as a part of a date or a version."""
    if word not in name:
        return None
    dates = [range(*one.span()) for one in _VARYING.finditer(name) if not one["number"]]
    uses = re.finditer(rf"(?:^|[-_ ]|(?<!\d)\.|(?<=/)){re.escape(word)}(?![^\W_]|\.\d)", name)
    free = [one for one in uses if not any(one.end() - 1 in date for date in dates)]
    return free[-1] if free else None


def _without_words(name: str, words: Iterable[str]) -> str:
    for word in words:
        if found := _last_use(word, name):
            name = name[: found.start()] + name[found.end() :]
    parts = (part.strip("-. ") for part in name.split("/"))
    return "/".join(part for part in parts if part)


def _unless_a_size(found: re.Match[str]) -> str:
    number = found["number"]
    return found[0] if number and (int(number) % 2**20 == 0 or number.endswith("0" * 6)) else ""


@lru_cache(maxsize=2**16)
def series_key(name: str) -> str:
    """What identifies a series within its job or artifact: `TTFT (ms)` and `TTFT (us)` are one."""
    stem, unit = split_unit(name)
    return f"{stem} [{measure(unit)[0]}]" if unit else name
