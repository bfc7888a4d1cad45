"""What the readers make of recorded output in which tests fail in the less usual ways."""

import re

import pytest

from tests.logs.joblog import diagnosis, failing, job, step
from tests.logs.test_tests_in_logs import RECORDED, errors, read, recorded, session


@pytest.mark.parametrize(
    ("name", "failure", "error"),
    [
        ("jest-broken", "broken.spec.js", "Cannot find module './gone'"),
        ("vitest-broken", "broken.spec.js", "Cannot find module './gone'"),
        ("mocha-broken", 'tree > "before all" hook for "grows"', "no device"),
        ("bun-broken", "ring.test.js > ring > hangs", "timed out"),
        ("vitest-bail", "ring.test.js > ring > sums", "to deeply equal"),
        ("mocha-bail", "ring > sums", "3 !== 4"),
        ("bun-bail", "ring.test.js > ring > sums", "toEqual"),
    ],
)
def test_a_run_that_left_tests_out_is_not_complete(name, failure, error):
    results = read(recorded(name))
    assert error in errors(results)[failure]
    assert not results.complete


def test_totals_that_jest_prints_twice_count_once():
    results = read(recorded("jest-bail"))
    assert (results.failed_count, results.sessions) == (2, 1)


@pytest.mark.parametrize(
    ("name", "after"),
    [
        ("maven", "[INFO] tree ......................... SKIPPED\n"),
        ("maven", "[ERROR] Failed to execute goal a:compile on project b: Compilation failure\n"),
        ("maven", "[ERROR] The forked VM terminated without properly saying goodbye.\n"),
    ],
)
def test_a_build_that_stopped_hides_tests(name, after):
    assert not read(recorded(name), after).complete


def test_gradles_totals_may_come_before_its_failures():
    totals = "7 tests completed, 4 failed, 1 skipped\n"
    assert read(totals + recorded("gradle").replace(totals, "")) == read(recorded("gradle"))


def test_gradle_runs_every_test_only_if_it_is_told_to_continue():
    assert read(step("./gradlew test --continue", recorded("gradle"), code=1) + "\n").complete


@pytest.mark.parametrize("name", ["nextest", "nextest-retries", "nextest-strict"])
def test_no_status_of_nextests_but_a_pass_is_read_as_one(name):
    results = read(recorded(name))
    assert {"ring leaks_and_fails", "ring aborts", "ring hangs"} <= errors(results).keys()
    assert results.passed == {"ring sends", *["ring leaks"] * (name == "nextest")}
    assert results.complete


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("pytest-v", r"test_sum|test_lost"),
        ("unittest-v", r"test_sum"),
        ("googletest", r"FAILED.*Ring\.Sum"),
        ("cargo", r"\bsum\b"),
        ("nextest", r"LEAK \[.*fails"),
        ("jest-verbose", r"●.*sums"),
        ("vitest-verbose", r"FAIL.*sums"),
        ("bun", r"fail.*sums"),
        ("maven", r"sums"),
        ("mocha", r"  2\) ring"),
        ("gradle-verbose", r"sums"),
    ],
)
def test_no_pass_is_trusted_if_the_totals_count_a_failure_that_was_not_read(name, failure):
    lines = recorded(name).splitlines(keepends=True)
    results = read("".join(line for line in lines if not re.search(failure, line)))
    assert (results.passed, results.complete) == (frozenset(), False)
    assert results.failed_count > len(results.failed)


def test_no_pass_is_trusted_if_more_were_read_than_the_totals_count():
    results = read(session("a.py::a PASSED [ 50%]", "a.py::b PASSED [100%]", totals="1 passed"))
    assert (results.passed, results.complete) == (frozenset(), False)


def test_a_pass_in_a_later_round_of_gtest_repeat_excuses_nothing():
    results = read(recorded("googletest-repeat"))
    assert (list(errors(results)), results.flaky) == (["R.Once", "S/P.Fits/1"], ())


def test_only_gos_leaves_count_and_a_failure_in_any_round_stands():
    results = read(recorded("go-nested"))
    assert list(errors(results)) == [
        "ring/a::TestSum/bf16/small",
        "ring/a::TestBoth/x",
        "ring/b::TestTwice",
    ]
    assert results.passed == {"ring/a::TestSum/fp32", "ring/a::TestOk/x"}


@pytest.mark.parametrize("name", RECORDED)
def test_the_diagnosis_names_the_tests_that_are_tracked(name):
    assert set(diagnosis(failing(recorded(name))).failed_tests) == RECORDED[name][0].keys()


@pytest.mark.parametrize("name", ["jest", "vitest", "mocha", "bun", "maven", "gradle-verbose"])
def test_what_a_passing_test_printed_is_no_cause(name):
    found = diagnosis(failing(recorded(name)))
    assert found.kind == "test" or "lost its peer" in found.cause.text
    assert "only noise" not in found.cause.text


@pytest.mark.parametrize(
    ("command", "second"),
    [
        ("pytest -v; pytest -v", "a.py::a PASSED [100%]"),
        ("pytest || pytest", "a.py . [100%]"),
        ("pytest || pytest --lf", "a.py . [100%]"),
    ],
)
def test_a_test_that_passed_on_a_second_start_is_not_among_the_failed(command, second):
    first = session("=== short test summary info ===", "FAILED a.py::a - boom", totals="1 failed")
    log = job(step(command, first + session(second, totals="1 passed") + "error: later", code=1))
    assert diagnosis(log).failed_tests == ()


@pytest.mark.parametrize(
    "name",
    [
        "a.py::a[<f at 0x7f{}00000>]",
        "a.py::a[token=a1a1a1a1a1a1a1a{}]",
        "/{}/site-packages/a.py::a",
    ],
)
def test_tests_whose_printed_names_differ_stay_apart(name):
    lines = [f"{name.format(1)} FAILED [ 33%]", *(f"{name.format(n)} PASSED" for n in (2, 3))]
    results = read(session(*lines, totals="1 failed, 2 passed"))
    assert len({*errors(results), *results.passed}) == 3
    assert not results.flaky


@pytest.mark.parametrize(
    ("ending", "complete"),
    [
        ("FAIL\n", True),
        ("FAIL\ncoverage: 50.0% of statements\nexit status 1\n", True),
        ("2026/01/02 03:04:05 no device\nexit status 1\n", False),
        ("signal: killed\n", False),
    ],
)
def test_a_go_program_that_exits_after_a_failure_hides_its_other_tests(ending, complete):
    failure = "--- FAIL: TestSum (0.00s)\n    a_test.go:3: got 3\n"
    log = f"{failure}FAIL\nFAIL\tring/a\t0.1s\n{failure}{ending}FAIL\tring/b\t0.1s\nFAIL\n"
    assert read(log).complete == complete


@pytest.mark.parametrize(("last", "complete"), [("pass", True), ("output", False)])
def test_a_go_test_with_no_outcome_in_json_hides_those_after_it(last, complete):
    events = [("run", "TestA"), ("fail", "TestA"), ("run", "TestB"), (last, "TestB"), ("fail", "")]
    line = '{"Action":"%s","Package":"ring","Test":"%s"}\n'
    assert read("".join(line % event for event in events)).complete == complete


@pytest.mark.parametrize(("folder", "failed"), [("/src/ring", False), ("/src/tree", True)])
def test_a_pass_in_another_of_vitests_folders_excuses_nothing(folder, failed):
    name = "ring.test.js > ring > sums"
    second = f" RUN  v4.1.12 {folder}\n ✓ {name} 1ms\n      Tests  1 passed (1)\n"
    assert (name in errors(read(recorded("vitest-verbose"), second))) == failed
