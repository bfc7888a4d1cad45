"""When a pass in a later session excuses a test's failure."""

import pytest

from tests.logs.joblog import job, step
from tests.logs.test_tests_in_logs import read, session

GO_EVENT = '{"Action":"%s","Package":"ring","Test":"%s"}\n'
# What a runner prints when one test fails, and when it passes.
OUTPUTS = {
    "pytest": (
        session("a.py::a FAILED [100%]", totals="1 failed"),
        session("a.py::a PASSED [100%]", totals="1 passed"),
    ),
    "go test": (
        "=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tring\t0.1s\nok  \ttree\t0.1s\n",
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tring\t0.1s\nok  \ttree\t0.1s\n",
    ),
    "go test -json": tuple(GO_EVENT % (a, "TestA") + GO_EVENT % (a, "") for a in ("fail", "pass")),
    "jest": (
        "FAIL a.test.js\n  ● a\n\nTest Suites: 1 failed, 1 total\nTests:   1 failed, 1 total\n",
        "PASS a.test.js\n  ✓ a\n\nTest Suites: 1 passed, 1 total\nTests:   1 passed, 1 total\n",
    ),
}


def verdict(*steps):
    results = read(job(*steps).decode())
    return {(1, 0): "failed", (0, 1): "flaky"}[len(results.failed), len(results.flaky)]


@pytest.mark.parametrize("runner", OUTPUTS)
@pytest.mark.parametrize(
    ("script", "between", "code", "expected"),
    [
        ("(cd a && RUN); (cd b && RUN)", "", 1, "failed"),
        ("(cd a && RUN); (cd b && RUN)", "", 0, "failed"),
        ("D=gpu RUN || rc=1\nD=cpu RUN\nexit $rc", "", 1, "failed"),
        ("RUN -race || true\nRUN", "", 0, "failed"),
        ("cd a\nRUN || rc=1\ncd ../b\nRUN\nexit $rc", "", 1, "failed"),
        ("for d in gpu cpu; do D=$d RUN || rc=1; done; exit $rc", "", 1, "failed"),
        ("for d in gpu cpu; do retry RUN $d || rc=1; done; exit $rc", "", 1, "failed"),
        ("./ci.sh", "", 1, "failed"),
        ("./ci.sh", "", 0, "flaky"),
        ("./ci.sh", "Retrying in 5 s\n", 1, "flaky"),
        ("pip install pytest\nRUN || RUN -v\nfalse", "", 1, "flaky"),
        ("for n in 1 2 3; do RUN && break; done; false", "", 1, "flaky"),
        ("RUN || true\nRUN\nfalse", "", 1, "flaky"),
        ("if ! RUN; then\nRUN -v\nfi", "", 0, "flaky"),
    ],
)
def test_a_pass_in_the_same_step(runner, script, between, code, expected):
    output = between.join(OUTPUTS[runner])
    assert verdict(step(script.replace("RUN", runner), output, code=code)) == expected


@pytest.mark.parametrize("runner", OUTPUTS)
@pytest.mark.parametrize("code", [0, 1])
def test_a_pass_in_another_step_excuses_nothing(runner, code):
    fails, passes = OUTPUTS[runner]
    assert verdict(step("./gpu.sh", fails, code=code), step("./cpu.sh", passes)) == "failed"


def test_a_step_that_runs_the_last_failures_is_a_retry():
    fails, passes = OUTPUTS["pytest"]
    assert verdict(step("pytest", fails, code=1), step("pytest --lf", passes)) == "flaky"


@pytest.mark.parametrize("runner", OUTPUTS)
def test_a_retry_in_one_setup_does_not_excuse_the_failure_in_another(runner):
    fails, passes = OUTPUTS[runner]
    assert verdict(step("./ci.sh", f"{fails}{fails}Retrying\n{passes}", code=1)) == "failed"


def test_a_later_steps_failure_is_not_laid_on_a_flaky_test():
    tests = step("./ci.sh", "".join(OUTPUTS["pytest"]))
    assert verdict(tests, step("./upload.sh", code=1)) == "flaky"


@pytest.mark.parametrize(
    ("second", "code", "expected"),
    [("a", 1, "flaky"), ("ab", 1, "failed"), ("ab", 0, "flaky"), ("abc", 0, "failed")],
)
def test_the_tests_that_run_again_tell_what_a_silent_script_does(second, code, expected):
    first = session("a.py::a FAILED [ 50%]", "a.py::b PASSED [100%]", totals="1 failed, 1 passed")
    passes = (f"a.py::{name} PASSED [100%]" for name in second)
    again = session(*passes, totals=f"{len(second)} passed")
    assert verdict(step("./ci.sh", first + again, code=code)) == expected


@pytest.mark.parametrize(
    "death",
    [
        " Exception during run: Error: Cannot find module 'nope'",
        "Error: no\n    at async exports.handler (/w/node_modules/mocha/lib/cli/run.js:375:5)",
        "● Validation Error:",
        "⎯⎯⎯⎯⎯⎯⎯ Startup Error ⎯⎯⎯⎯⎯⎯⎯⎯",
        "No test files found, exiting with code 1",
        "ImportError while loading conftest '/w/it/conftest.py'.",
    ],
)
@pytest.mark.parametrize("code", [0, 1])
def test_a_start_that_dies_and_fails_its_step_has_hidden_tests(death, code):
    output = f"  ✔ a\n\n  1 passing (34ms)\n\n{death}"
    assert read(job(step("./ci.sh", output, code=code)).decode()).complete == (not code)


def test_a_test_may_print_the_words_of_a_start_that_died():
    output = session("No tests found", "a.py::a FAILED [100%]", totals="1 failed")
    assert read(job(step("pytest", output, code=1)).decode()).complete
