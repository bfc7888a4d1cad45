"""Measures how fast tests are read from JUnit reports and logs, and how often rightly.

Usage: python -m benchmarks.reports [CORPUS]

CORPUS holds `junit/` with an `expected.json`, and `logs/` and `cases/` with a `labels.jsonl` each.
"""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.diagnosis.speed import EXPLAIN, measured
from bot.core.errors import BadInput
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.tests.junit import read_junit
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import TestResults, same_test

READ = (
    "import sys; from bot.logs.tests.junit import read_junit as r; r(open(sys.argv[1], 'rb'), '')"
)
STAMP = "2026-01-05T03:00:00.1234567Z "
FAILURE = """<failure message="AssertionError: rank {n} is off">def test_reduce(size):
&gt;       assert reduce(size) == 0
E       AssertionError: rank {n} is off

tests/ops/test_{file}.py:12: AssertionError</failure>"""


def time_report(tests: int, fails_every: int) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
        file.write('<testsuites><testsuite name="pytest">')
        for n in range(tests):
            failure = "" if n % fails_every else FAILURE.format(n=n, file=n // 100)
            file.write(
                f'<testcase classname="tests.ops.test_{n // 100}.TestRing" time="0.01"'
                f' name="test_reduce[bf16-{n}]">{failure}</testcase>'
            )
        file.write("</testsuite></testsuites>")
        file.flush()
        seconds, peak = measured([sys.executable, "-c", READ, file.name])
    print(f"{tests:,} tests, {tests // fails_every:,} failed: {seconds:.2f} s, {peak:.0f} MiB")


def time_passing_tests(count: int) -> None:
    lines = [f"tests/ops/test_a.py::test_b[{n}] PASSED    [ 50%]" for n in range(count)]
    lines = ["=== test session starts ===", *lines, f"=== {count} passed in 9.00s ==="]
    with tempfile.NamedTemporaryFile("w", suffix=".log") as file:
        file.writelines(f"{STAMP}{line}\n" for line in lines)
        file.flush()
        seconds, peak = measured([*EXPLAIN, file.name])
    print(f"a log of {count:,} passed tests: {seconds:.2f} s, {peak:.0f} MiB")


def tests_in(log: bytes) -> TestResults:
    reader = LogTests()
    read_log([log], load_rules(), tests=reader)
    return reader.results() or TestResults(sessions=0)


def check_logs(folder: Path) -> None:
    """A label may lack a name's file or package, so a name is right if it holds the label."""
    right = labelled = 0
    for line in (folder / "labels.jsonl").read_text().splitlines():
        label = json.loads(line)
        path = folder / (label.get("file") or f"{label['id']}.log.gz")
        log = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if wanted := [same_test(name) for name in label.get("failed_tests") or ()]:
            found = [same_test(test.name) for test in tests_in(log).failed]
            missed = [name for name in wanted if not any(name in key for key in found)]
            labelled, right = labelled + 1, right + (not missed)
            if missed or len(found) != len(wanted):
                print(f"  {path.name}: found {len(found)} of {len(wanted)}, missed {missed[:1]}")
    print(f"{folder.name}: every labelled test is found in {right} of {labelled} logs")


def check_reports(folder: Path) -> None:
    files = json.loads((folder / "expected.json").read_text())["files"]
    right = 0
    for name, expected in files.items():
        truth = expected.get("truth_per_test", expected)
        wanted = [truth.get(outcome) for outcome in ("passed", "failed", "skipped")]
        try:
            with (folder / name).open("rb") as file:
                results = read_junit(file, name)
            found = [results.passed_count, results.failed_count, results.skipped_count]
        except BadInput:
            found = [None] * 3
        right += found == wanted
        if found != wanted:
            why = expected.get("note") or expected.get("repeated") or ""
            print(f"  {name}: {found}, expected {wanted}. {why}")
    print(f"junit: the counts agree in {right} of {len(files)} files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, nargs="?")
    corpus = parser.parse_args().corpus
    if corpus:
        check_reports(corpus / "junit")
        check_logs(corpus / "cases")
        check_logs(corpus / "logs")
    for count in (20_000, 200_000):
        time_passing_tests(count)
    for tests, fails_every in ((10_000, 50), (100_000, 50), (100_000, 1)):
        time_report(tests, fails_every)


if __name__ == "__main__":
    main()
