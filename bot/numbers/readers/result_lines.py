"""The tools that print each result on a line of its own, with any other output in between."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.numbers.readers.digits import measured
from bot.numbers.readers.names import numbered
from bot.numbers.readers.tools import median_of_each
from bot.numbers.readings import Value


class ResultLine(NamedTuple):
    text: str
    above: str  # the line before it, where some tools put the name


@dataclass(frozen=True)
class LineFormat:
    line: re.Pattern[str]
    """Finds a line. RE2 searches whole blocks for it too, so it keeps to RE2's syntax."""
    read: Callable[[Sequence[ResultLine]], list[Value]]
    """Reads all such lines of a log."""


_GO = re.compile(
    r"\b(Benchmark\S*?)(-\d+)?[ \t]+\d+[ \t]+([\d.]+ \S+/\S+.*)|pkg: (\S+/\S+|[\w.-]+)[ \t]*$"
)


def _go(lines: Sequence[ResultLine]) -> list[Value]:
    """Every figure of each benchmark, as the median of `-count`.

    The number of CPUs stays in a name only where `-cpu` asked for several.
    """
    package, rows, cpus = "", [], defaultdict(set)
    for row in filter(None, (_GO.search(line.text) for line in lines)):
        if row[4]:
            package = row[4]
        else:
            rows.append((name := f"{package} {row[1]}".strip(), row[2] or "", row[3].split()))
            cpus[name].add(row[2])
    values: list[Value] = []
    for name, suffix, cells in rows:
        label = name + suffix if len(cpus[name]) > 1 else name
        for figure, unit in zip(cells[::2], cells[1::2], strict=False):
            full = label if unit == "ns/op" else f"{label} {unit}"
            values += (replace(one, name=full) for one in measured("", figure, unit))
    return median_of_each(values)


def _one_a_line(pattern: str, name_of: Callable[[str, str], str]) -> LineFormat:
    """A format whose pattern captures a figure and its unit.

    `name_of` is given the text before the match, and the line above.
    """
    compiled = re.compile(pattern)

    def read(lines: Sequence[ResultLine]) -> list[Value]:
        values, uses = [], Counter[str]()
        for line in lines:
            found = compiled.search(line.text)
            if found and (name := name_of(line.text[: found.start()].strip(), line.above)):
                values += measured(numbered(name, uses), found[1], found[2])
        return values

    return LineFormat(compiled, read)


_TIME = r"([\d.,]+) (\S{1,3}s|s|sec)"
LINE_FORMATS = (
    LineFormat(_GO, _go),
    # Rust's own harness
    _one_a_line(
        r"\.\.\. bench: +([\d,.]+) (ns/iter)", lambda start, _: start.removeprefix("test ")
    ),
    # Criterion puts a long name on the line above.
    _one_a_line(rf"time: +\[[\d.]+ \S+ {_TIME} [\d.]+ \S+\]", lambda start, above: start or above),
    # pyperf
    _one_a_line(rf": Mean \+- std dev: {_TIME} \+-", lambda start, _: start),
    # hyperfine
    _one_a_line(
        rf"Time \((?:mean|abs) [^)]+\): +{_TIME} ", lambda _, above: above.partition(": ")[2]
    ),
    # Benchmark.js
    _one_a_line(r" x ([\d,.]+) (ops/sec) \S+% \(\d+ runs? sampled", lambda start, _: start),
)
