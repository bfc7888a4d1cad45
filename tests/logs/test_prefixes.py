"""Whatever stands before a log's lines, the cause, the tests and the numbers are read alike."""

from pathlib import Path

import pytest

from bot.config.metrics import MetricSource
from bot.logs.prefixes import Cleaner
from bot.logs.tests.log import LogTests
from bot.numbers.readers import LogNumbers
from tests.logs.joblog import failing, report

OUTPUTS = Path(__file__).with_name("outputs")
RUNNERS = ["pytest-v", "unittest-v", "googletest", "go-v", "cargo", "jest", "vitest", "maven"]
KNOWN = [
    "[rank0]: ",
    "[1,0]<stdout>:",
    " 3: ",
    "#8 0.21 ",
    "node-01: ",
    "10.0.0.7: ",
    "[2026-03-03 03:10:00] ",
    "[2026-03-03T03:10:00.123Z] ",
    "2026-03-03 03:10:00,123 ",
    "03:10:00 ",
    "(Worker pid=77) ",
    "tests-1  | ",
    "@acme/web:test: ",
    "[2026-03-03 03:10:00] node-01: [rank0]: ",
    "\x1b[32m",
]
LEARNED = [
    "[rocblas test] ",
    "[pod/trainer-7/main] ",
    "unit-1  :: ",
    "login: ",
    "[2026-01-02 03:04:05 TP3] ",
    "I0102 03:04:05.000001 77 run.py:10] ",
    "Mar 03 03:10:00 ",
]
TABLE = """\
| Tasks |Version|Filter|n-shot|Metric|   |Value |   |Stderr|
|-------|------:|------|-----:|------|---|-----:|---|-----:|
|sums   |      3|strict|     5|match |↑  |0.8800|±  |0.0100|
speed: 12.5
"""


def behind(prefix, text):
    return failing("".join(f"{prefix}{line}\n" for line in text.splitlines()))


def read_tests(log):
    tests = LogTests()
    return report(log, tests=tests).diagnosis, tests.results()


def read_numbers(log, **options):
    numbers = LogNumbers(MetricSource(job="*", **options))
    report(log, readers=[numbers.add])
    return [value.value for value in numbers.reading().values]


@pytest.mark.parametrize("prefix", KNOWN + LEARNED)
@pytest.mark.parametrize("runner", RUNNERS)
def test_the_cause_and_the_tests_are_the_same_behind_a_prefix(prefix, runner):
    output = (OUTPUTS / f"{runner}.log").read_text()
    (bare, bare_tests), (found, tests) = (read_tests(behind(one, output)) for one in ("", prefix))
    assert bare_tests.failed
    assert tests == bare_tests
    assert (found.cause.line, found.failed_tests) == (bare.cause.line, bare.failed_tests)


@pytest.mark.parametrize("prefix", KNOWN + LEARNED)
def test_a_table_of_numbers_is_read_behind_a_prefix(prefix):
    assert read_numbers(behind(prefix, TABLE)) == [0.88]


@pytest.mark.parametrize("prefix", KNOWN)
def test_a_users_pattern_may_begin_after_a_label(prefix):
    assert read_numbers(behind(prefix, TABLE), match=r"^speed: (\S+)") == [12.5]


def test_a_users_pattern_may_choose_by_a_label():
    log = behind("", "[rank0]: speed: 1\n[rank1]: speed: 2")
    assert read_numbers(log, match=r"^\[rank0\]: speed: (\S+)") == [1]


@pytest.mark.parametrize(
    "line",
    [
        "tests/a.py::test_b[{n}] PASSED [ {n}%]",
        "test_{n} (unit.Ring.test_{n}) ... ok",
        "RingTest > sum{n}() FAILED",
        "[ RUN      ] Ring.Sum{n}",
        "python3: cannot open file {n}",
        "| sums | {n} |",
        "  {n} | ---{n}",
    ],
)
def test_the_start_that_a_tools_own_lines_share_is_kept(line):
    block = "".join(line.format(n=n) + "\n" for n in range(9)).encode()
    cleaner = Cleaner()
    cleaner.learn(block, 0)
    assert cleaner.clean(block) == block
