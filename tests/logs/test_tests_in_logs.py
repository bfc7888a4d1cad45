"""Which tests a log names. The files in `outputs/` were recorded from the real tools."""

from dataclasses import replace
from pathlib import Path

import pytest

from bot.logs.tests import sessions
from bot.logs.tests.junit import read_junit
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import FailedTest, TestResults, merge, prefer

OUTPUTS = Path(__file__).with_name("outputs")
LOST = "ConnectionError: rank 1 lost its peer"
PYTEST = {
    "tests/test_ring.py::test_sum[bf16 - a b]": "AssertionError: rank 3 is off",
    "tests/test_ring.py::TestPeer::test_lost": LOST,
    "tests/test_ring.py::test_setup": "RuntimeError: no device",
}
UNITTEST = {
    "test_peer (unit.Ring.test_peer)": LOST,
    "test_sum (unit.Ring.test_sum)": "AssertionError: 3 != 4",
    "test_sizes (unit.Ring.test_sizes)": "AssertionError: 2 not less than 2",
}
GO = {"ring/a::TestSum/bf16": "got 3, want 4"}
PEER, DIFF = "rank 1 lost its peer", 'expect(received).toEqual(expected) - "sum": 4, + "sum": 3,'
JEST = {
    "ring.test.js > ring > sums".replace(">", "\u203a"): DIFF,
    "ring.test.js > ring > peer > is lost".replace(">", "\u203a"): PEER,
}
VITEST = {
    "ring.test.js > ring > sums": "AssertionError: expected { sum: 3 } to deeply equal { sum: 4 }",
    "ring.test.js > ring > peer > is lost": f"Error: {PEER}",
}
MOCHA = {
    "ring > sums": "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 3 !== 4",
    "ring > peer > is lost": f"Error: {PEER}",
}
BUN = {
    "ring.test.js > ring > sums": f"error: {DIFF}",
    "ring.test.js > ring > peer > is lost": f"error: {PEER}",
    "ring.test.js > ring > hangs": "this test timed out after 50ms",
}
MAVEN = {
    "ring.RingTest.peer": f"java.lang.IllegalStateException: {PEER}",
    "ring.RingTest.sums": "java.lang.AssertionError: expected:<4> but was:<3>",
    "ring.SizeTest.fits[size 2]": "java.lang.AssertionError: too large",
}
GRADLE = {
    "RingTest > peer": f"java.lang.IllegalStateException: {PEER}",
    "RingTest > sums": "java.lang.AssertionError: expected:<4> but was:<3>",
    "RingTest > flaky": "java.lang.AssertionError: not yet",
    "SizeTest > [size 2] > fits[size 2]": "java.lang.AssertionError: too large",
}
SUMS = "assertion `left == right` failed left: 3 right: 4"
HANG, CRASH = "tests/test_hang.py::test_hang", "tests/test_crash.py::test_crash"
# A log: its failures, how many tests it counts as passed and skipped, and whether it is complete.
RECORDED = {
    **{
        f"pytest{how}": (PYTEST, 2, 1, True)
        for how in ("", "-v", "-q", "-xdist", "-line", "-reruns")
    },
    "pytest-x": (dict([next(iter(PYTEST.items()))]), 1, 0, False),
    "pytest-signal": ({HANG: "Failed: Timeout (>0.3s) from pytest-timeout."}, 2, 0, True),
    "pytest-thread": ({HANG: "Timeout"}, 0, 0, False),
    "pytest-abort": ({CRASH: "Fatal Python error: Aborted"}, 0, 0, False),
    "pytest-worker": ({CRASH: "The xdist worker crashed while it ran this test"}, 2, 0, True),
    "unittest": (UNITTEST, 1, 1, True),
    "unittest-v": (UNITTEST, 1, 1, True),
    "googletest": (
        {
            "Ring.Sum": "Expected equality of these values: 3 4",
            "Ring.Peer": 'C++ exception with description "lost" thrown in the test body.',
        },
        1,
        1,
        True,
    ),
    "ctest": ({"sum": "error: got 3, want 4", "hang": "Timeout"}, 2, 0, True),
    "lit": ({"ring :: sum.test": "error: got 3"}, 1, 1, True),
    "go": (GO, 0, 0, True),
    "go-v": (GO, 2, 1, True),
    "go-json": (GO, 2, 1, True),
    **dict.fromkeys(["jest", "jest-verbose", "jest-colour"], (JEST, 3, 2, True)),
    **dict.fromkeys(["vitest", "vitest-verbose"], (VITEST, 4, 1, True)),
    "mocha": (MOCHA, 3, 1, True),
    **dict.fromkeys(["bun", "bun-colour"], (BUN, 4, 1, True)),
    "maven": (MAVEN | {"ring.RingTest.flaky": "java.lang.AssertionError: not yet"}, 2, 1, True),
    "maven-rerun": (MAVEN, 3, 1, True),
    "gradle-verbose": (GRADLE, 2, 1, False),  # Gradle starts no more tasks after one has failed
    "cargo-q": ({"flaky": "not yet", "sums": SUMS}, 1, 1, False),
    "cargo": (
        {"peer": 'Error: "lost"', "sum": SUMS},
        1,
        1,
        False,  # cargo starts no more test programs after one has failed
    ),
}
STAMP = "2026-01-05T03:00:00.1234567Z "
FORMS = {
    "as printed": lambda line: line + "\n",
    "from GitHub": lambda line: f"{STAMP}{line}\n",
    "from Windows": lambda line: f"{STAMP}{line}\r\n",
    "from gh": lambda line: f"tests\tRun tests\t{STAMP}{line}\n",
}


def recorded(name):
    return (OUTPUTS / f"{name}.log").read_text()


def read(*blocks):
    reader = LogTests()
    for block in blocks:
        reader.add(block.encode())
    return reader.results()


def errors(results):
    return {test.name: test.error for test in results.failed}


def session(*lines, totals):
    return "\n".join(["=== test session starts ===", *lines, f"=== {totals} in 1.00s ===\n"])


def failing(*names, error="assert 0"):
    listed = [f"FAILED {name} - {error}" for name in names]
    return session("=== short test summary info ===", *listed, totals=f"{len(names)} failed")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", RECORDED)
def test_each_failed_test_has_its_own_error(name, form):
    results = read("".join(map(FORMS[form], recorded(name).splitlines())))
    found = (errors(results), results.passed_count, results.skipped_count, results.complete)
    assert found == RECORDED[name]


@pytest.mark.parametrize("name", RECORDED)
def test_it_does_not_matter_where_a_block_ends(name):
    lines = recorded(name).splitlines(keepends=True)
    whole = read("".join(lines))
    for cut in range(1, len(lines)):
        results = read("".join(lines[:cut]), "".join(lines[cut:]))
        assert set(results.failed) == set(whole.failed), lines[cut]
        assert replace(results, failed=whole.failed) == whole, lines[cut]


@pytest.mark.parametrize("name", ["pytest-v", "unittest-v", "googletest", "ctest", "go-json"])
def test_a_log_that_is_cut_in_half_is_not_complete(name):
    lines = recorded(name).splitlines(keepends=True)
    assert not read("".join(lines[: len(lines) // 2 - 2])).complete


@pytest.mark.parametrize(
    ("name", "flaky"),
    [
        *((f"pytest-{how}", "tests/test_ring.py::test_flaky") for how in ("v", "xdist", "reruns")),
        ("ctest", "flaky"),
        ("nextest-retries", "ring flaky"),
        ("maven-rerun", "ring.RingTest.flaky"),
        ("bun", "ring.test.js > ring > is flaky"),
        ("vitest-verbose", "ring.test.js > ring > is flaky"),
    ],
)
def test_a_test_that_passes_on_its_second_try_is_flaky(name, flaky):
    assert [test.name for test in read(recorded(name)).flaky] == [flaky]


def test_a_failure_names_its_own_files_and_not_the_frameworks():
    assert read(recorded("pytest-thread")).failed[0].files == ("tests/test_hang.py",)


def test_a_log_without_tests_has_no_results():
    assert read("[ 50%] Building CXX object a.o\nerror: 3 tests failed to link\n") is None


def test_every_failure_of_every_shard_is_kept():
    names = [f"tests/test_a.py::test_b[{n}]" for n in range(600)]
    results = read(failing(*names[:300]), failing(*names[300:]))
    assert (list(errors(results)), results.sessions, results.complete) == (names, 2, True)


def test_failures_past_the_limit_are_counted_and_the_results_are_not_complete(monkeypatch):
    monkeypatch.setattr(sessions, "MAX_FAILED", 2)
    results = read(failing("a.py::a", "a.py::b", "a.py::c"))
    assert (len(results.failed), results.failed_count, results.complete) == (2, 3, False)


@pytest.mark.parametrize(
    ("between", "is_flaky"),
    [("Retrying in 5 s\n", True), ("Not retrying\n", False), ("Next shard\n", False)],
)
def test_a_second_session_excuses_a_failure_only_if_it_is_a_retry(between, is_flaky):
    results = read(failing("a.py::a") + between + session("a.py . [100%]", totals="1 passed"))
    assert (bool(results.flaky), bool(results.failed)) == (is_flaky, not is_flaky)


def test_a_step_that_timed_out_may_have_hidden_tests():
    passing = session("a.py . [100%]", totals="1 passed")
    assert read(passing).complete
    assert not read(passing + "##[error]Process completed with exit code 124.\n").complete


@pytest.mark.parametrize("secret", ["ghp_" + "a1" * 18, "token=" + "a1" * 8, "a://me:hunter2@b"])
def test_no_secret_stays_in_a_name_or_an_error(secret):
    passed = [f"a.py::a[{one}] PASSED [ 50%]" for one in (*range(250), secret)]
    results = read(
        session(*passed, totals="251 passed"), failing(f"a.py::b[{secret}]", error=secret)
    )
    assert (len(results.passed), len(results.failed)) == (251, 1)
    assert secret not in repr(results)


def test_an_address_in_a_parameter_is_no_part_of_the_name():
    first, second = (read(failing(f"a.py::a[<f at 0x7f{n}00000>]")) for n in (1, 2))
    assert errors(first) == errors(second)


def test_a_report_and_the_log_of_one_session_give_each_test_once():
    with (OUTPUTS / "pytest.xml").open("rb") as file:
        results = prefer(read_junit(file, "pytest.xml"), read(recorded("pytest")))
    assert (errors(results), results.flaky_count, results.complete) == (PYTEST, 1, True)


@pytest.mark.parametrize(
    ("name", "reported"),
    [
        ("jest-verbose", ["ring sums", "ring peer is lost"]),
        ("vitest", ["ring.test.js::ring > sums", "ring.test.js::ring > peer > is lost"]),
        ("mocha", ["sums::ring sums", "is lost::ring peer is lost"]),
        ("bun", ["ring::sums", "peer > ring::is lost", "ring::hangs"]),
        (
            "maven-rerun",
            ["ring.RingTest::peer", "ring.RingTest::sums", "ring.SizeTest::fits[size 2]"],
        ),
    ],
)
def test_a_test_that_a_report_spells_its_own_way_counts_once(name, reported):
    report = TestResults(tuple(map(FailedTest, reported)), failed_count=len(reported))
    failed = prefer(report, read(recorded(name))).failed
    assert [bool(test.error) for test in failed] == [True] * len(reported)


def test_a_pass_in_one_shard_does_not_excuse_a_failure_in_another():
    passing = read(session("a.py::a PASSED [100%]", totals="1 passed"))
    results = merge(passing, read(failing("a.py::a")))
    assert (list(errors(results)), results.passed, results.flaky) == (["a.py::a"], frozenset(), ())
