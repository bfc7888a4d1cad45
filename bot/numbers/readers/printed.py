"""The tables that tools print into a log: how each begins, and what its lines mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from bot.numbers.readers.collectives import read_collective
from bot.numbers.readers.digits import measured, parse
from bot.numbers.readers.models import read_eval_table, read_serving_table
from bot.numbers.readers.sheets import read_sheet
from bot.numbers.readers.suffixes import unit_in
from bot.numbers.readers.tools import google_benchmark, jmh_score, nanobench
from bot.numbers.readers.units import is_time, measure
from bot.numbers.readings import Value


@dataclass(frozen=True)
class Table:
    start: re.Pattern[str]
    """Finds the first line. RE2 searches whole blocks for it too, so it keeps to RE2's syntax."""
    row: re.Pattern[str]
    """Finds the other lines that belong to the table."""
    patience: int
    """How many other lines in a row may interrupt it."""
    read: Callable[[Sequence[str]], list[Value]]
    end: re.Pattern[str] | None = None
    """Finds the last line, if the table has a known one."""


_GOOGLE_ROW = re.compile(r"^(\S.*?) +([\d.e+]+) (ns|us|ms|s) +[\d.e+]+ (?:ns|us|ms|s) +\d")


def _google(lines: Sequence[str]) -> list[Value]:
    rows = filter(None, map(_GOOGLE_ROW.match, lines))
    return google_benchmark([{"name": r[1], "real_time": r[2], "time_unit": r[3]} for r in rows])


def _pytest(lines: Sequence[str]) -> list[Value]:
    """The mean times. A table that compares runs marks tonight's rows `(NOW)`."""
    title, *columns = re.split(r" {2,}", lines[0].strip())
    unit = title.rpartition(" ")[2].rstrip(")")
    values: list[Value] = []
    for label, *cells in _pytest_rows(lines[1:]):
        if len(cells) == len(columns) and not re.search(r" \(\d{4}_[^()]*\)$", label):
            mean, name = (
                dict(zip(columns, cells, strict=True)).get("Mean"),
                label.removesuffix(" (NOW)"),
            )
            former = "" if name == label else label
            values += (replace(one, former_name=former) for one in measured(name, mean, unit))
    return values


def _pytest_rows(lines: Sequence[str]) -> Iterator[list[str]]:
    for line in lines:
        # Each figure is followed by its ratio to the best, in brackets.
        yield re.split(r" {2,}", re.sub(r" \((?:[\d.]+|>1000\.0|inf)\)", "  ", line).strip())


def _jmh(lines: Sequence[str]) -> list[Value]:
    """JMH's summary. A benchmark's parameters stand between its name and its mode."""
    parameters = [word.strip("()") for word in lines[0].partition(" Mode ")[0].split()[1:]]
    rows = [row for line in lines[1:] if (row := _JMH_ROW.search(line))]
    # JMH groups no digits, so a comma is the decimal mark of its locale.
    return [
        value
        for row in rows
        for name, *settings in [row[1].split()]
        for value in jmh_score(
            name,
            row[2],
            dict(zip(parameters, settings, strict=False)),
            row[3].replace(",", "."),
            row[4],
        )
    ]


def _catch2(lines: Sequence[str]) -> list[Value]:
    """Each benchmark's mean, which is the first figure in the line under its name."""
    values = []
    for at, line in enumerate(lines[:-1]):
        named, mean = _CATCH2_NAME.match(line), _CATCH2_MEAN.search(lines[at + 1])
        if named and mean:
            # A long name goes on at the left of the next two lines.
            rest = (_CATCH2_MEAN.split(more)[0].strip() for more in lines[at + 1 : at + 3])
            values += measured(" ".join(filter(None, (named[1], *rest))), mean[1], mean[2])
    return values


def _nanobench(lines: Sequence[str]) -> list[Value]:
    """The first time in each row. The last column has the table's title over the rows' names."""
    *columns, title = (cell.strip() for cell in lines[0].split("|")[1:])
    time = next((column for column in columns if "/" in column), "")
    unit, results = time.partition("/")[0], []
    for line in lines[1:]:
        *cells, name = line.split("|", len(columns) + 1)[1:]
        row = dict(zip(columns, cells, strict=False))
        if (figure := parse(row.get(time))) and "`" in name:
            name = name[name.index("`") + 1 : name.rindex("`")]  # a warning may follow
            seconds = figure[0] * measure(unit)[1]
            results.append(row | {"title": title, "name": name, time: seconds})
    return nanobench(results, time) if is_time(unit) else []


def _triton(lines: Sequence[str]) -> list[Value]:
    """The data frame that `perf_report` prints under its plot's name."""
    rows = [line for line in lines[2:] if line[0].isdigit()]
    if not rows or not lines[1].startswith(" ") or not rows[0].startswith("0 "):
        return []
    ends = [cell.end() for cell in re.finditer(r"\S+", rows[0])]  # the columns are flush right
    columns = [lines[1][start:end].strip() for start, end in pairwise(ends)]
    table = [cells for row in rows if len(cells := row.split()[1:]) == len(columns)]
    if not all(columns) or len(lines[1]) != ends[-1]:
        return []

    def is_setting(at: int) -> bool:
        numbers = (parse(cells[at]) for cells in table)
        return not unit_in(columns[at]) and all(not n or n[0].is_integer() for n in numbers)

    title = lines[0].strip().rstrip(":")
    values: list[Value] = []
    settings = max(1, len(list(takewhile(is_setting, range(len(columns) - 1)))))
    for cells in table:
        named = list(zip(columns, cells, strict=True))
        words = " ".join(f"{key}={cell.removesuffix('.0')}" for key, cell in named[:settings])
        for column, cell in named[settings:]:
            read = measured(column, cell, unit_in(column) or unit_in(title))
            values += (replace(one, name=f"{title} {words} {column}") for one in read)
    return values


_JMH_ROW = re.compile(
    r"^(\S.*?) +(thrpt|avgt|sample|ss) +(?:\d+ +)?(\d[\d.,]*)(?: +\S{1,2} +\S+)? +(\S+)$"
)
_CATCH2_NAME = re.compile(r"(\S.*?) +\d+ +\d+ +[\d.]+ (?:ns|us|ms|s|m)$")
_CATCH2_MEAN = re.compile(r"([\d.]+) (ns|us|ms|s) +[\d.]+ \w+ +[\d.]+ \w+$")

TRITON = Table(re.compile(r"^[\w.=-]+:[ \t]*$"), re.compile(r"^\d+ +\S|^  +\S"), 0, _triton)
SERVING = Table(
    re.compile(r"=== ?Serving Benchmark Result"),
    re.compile(r"^[A-Z][^:]{1,60}: +\S+$"),
    10,
    read_serving_table,
    end=re.compile(r"^={20,}$"),
)
COLLECTIVE = Table(
    re.compile(r"# +size +count .*busbw"),
    re.compile(r"^ *\d+ +\d+ +[a-z]"),
    5000,  # NCCL_DEBUG=INFO writes this much between two rows
    read_collective,
    end=re.compile(r"Avg bus bandwidth"),
)
TABLES = (
    TRITON,
    Table(re.compile(r"Benchmark +(?:\(\w+\) +)*Mode +Cnt +Score"), _JMH_ROW, 10, _jmh),
    Table(re.compile(r"benchmark name +samples +iterations"), re.compile(r"\d \w+$"), 5, _catch2),
    Table(
        re.compile(r"\| *(?:Tasks?|Groups?) *\|.*\| *Metric *\|.*Value"),
        re.compile(r"\|.*\|"),
        5,
        read_eval_table,
    ),
    SERVING,
    COLLECTIVE,
    Table(re.compile(r"\| +\S+/s \| +err% \|"), re.compile(r"^\|.*\|"), 5, _nanobench),
    Table(re.compile(r"Benchmark +Time +CPU +Iterations"), _GOOGLE_ROW, 50, _google),
    Table(re.compile(r"Name \(time in \w+\)  "), re.compile(r"\S  +\d"), 2, _pytest),
    Table(
        re.compile(r"(?i:\b(?:name|metric|benchmark)\"?[,;]\"?value\b)"),
        re.compile(r"^[^,;]+[,;] ?\"?[-+]?[\d.,]*\d[^ ]*$"),
        0,
        lambda lines: read_sheet("\n".join(lines)) if lines[1:] else [],
    ),
)
