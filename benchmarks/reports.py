"""Measures how fast tests are read from JUnit reports and logs, and how often rightly.

Usage: python -m benchmarks.reports [CORPUS] [--old CHECKOUT]

CORPUS holds `junit/` with an `expected.json`, and `logs/` and `cases/` with a `labels.jsonl` each.
"""

import argparse
import gzip
import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen

from benchmarks.diagnosis import measured
from bot.core.errors import BadInput
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.tests.junit import read_junit
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import TestResults, same_test

READ = (
    "import sys; from bot.logs.tests.junit import read_junit as r; r(open(sys.argv[1], 'rb'), '')"
)
TIME_LOGS = """
import pathlib, sys, time
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
if sys.argv[1]:
    from bot.logs.tests.log import LogTests
rules = load_rules()
for line in sys.stdin:
    log, start = pathlib.Path(line.strip()).read_bytes(), time.process_time()
    chunks = (log[n : n + 2**19] for n in range(0, len(log), 2**19))
    if sys.argv[1]:
        tests = LogTests()
        read_log(chunks, rules, readers=[tests.add])
        tests.results()
    else:
        read_log(chunks, rules)
    print(time.process_time() - start, flush=True)
"""
ROUNDS = 2
ROOT = Path(__file__).parent.parent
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


def time_logs(title: str, logs: list[bytes], old: Path | None) -> None:
    """The versions take turns at each log, so that a busy machine slows them all alike."""
    versions = {"without tests": (ROOT, ""), "with tests": (ROOT, "tests")}
    versions |= {"old": (old, "")} if old else {}
    seconds = dict.fromkeys(versions, 0.0)
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
        readers = {
            name: stack.enter_context(
                Popen([sys.executable, "-c", TIME_LOGS, mode], cwd=root, stdin=PIPE, stdout=PIPE)
            )
            for name, (root, mode) in versions.items()
        }
        for log in logs * ROUNDS:
            path.write_bytes(log)
            for name, reader in readers.items():
                reader.stdin.write(bytes(path) + b"\n")
                reader.stdin.flush()
                seconds[name] += float(reader.stdout.readline()) / ROUNDS
    figures = ", ".join(f"{name} {spent:.2f} s" for name, spent in seconds.items())
    print(f"{title}, {sum(map(len, logs)) / 1e6:.0f} MB: {figures}")


def pytest_log(line: str, count: int) -> bytes:
    lines = ["=== test session starts ===", *(line.format(n) for n in range(count))]
    lines += [f"=== {count} passed in 9.00s ===", "##[error]Process completed with exit code 1."]
    return "".join(f"{STAMP}{text}\n" for text in lines).encode()


def tests_in(log: bytes) -> TestResults:
    reader = LogTests()
    read_log([log], load_rules(), readers=[reader.add])
    return reader.results() or TestResults(sessions=0)


def check_logs(folder: Path) -> list[bytes]:
    """A label may lack a name's file or package, so a name is right if it ends with the label."""
    logs, right, labelled = [], 0, 0
    for line in (folder / "labels.jsonl").read_text().splitlines():
        label = json.loads(line)
        path = folder / (label.get("file") or f"{label['id']}.log.gz")
        logs.append(
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        )
        if wanted := [same_test(name) for name in label.get("failed_tests") or ()]:
            found = [same_test(test.name) for test in tests_in(logs[-1]).failed]
            missed = [name for name in wanted if not any(key.endswith(name) for key in found)]
            labelled, right = labelled + 1, right + (not missed)
            if missed or len(found) != len(wanted):
                print(f"  {path.name}: found {len(found)} of {len(wanted)}, missed {missed[:1]}")
    print(f"{folder.name}: every labelled test is found in {right} of {labelled} logs")
    return logs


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
    parser.add_argument("--old", type=Path, help="a checkout of an earlier version, to compare")
    options = parser.parse_args()
    corpus, old = options.corpus, options.old
    if corpus:
        check_reports(corpus / "junit")
        check_logs(corpus / "cases")
        time_logs("the corpus", check_logs(corpus / "logs"), old)
    for count in (20_000, 200_000):
        line = "tests/ops/test_a.py::test_b[{}] PASSED    [ 50%]"
        time_logs(f"pytest -v, {count:,} tests", [pytest_log(line, count)], old)
    for tests, fails_every in ((10_000, 50), (100_000, 50), (100_000, 1)):
        time_report(tests, fails_every)


if __name__ == "__main__":
    main()
