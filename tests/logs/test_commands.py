"""The command for one test. `python -m benchmarks.commands` runs such commands for real."""

from pathlib import Path

import pytest

from bot.logs.tests.commands import RunnerTest, command_for
from tests.briefs.logs import failed_tests, reproduced

OUTPUTS = Path(__file__).parent / "outputs"
UNIT = "test_sum (unit.Ring.test_sum)"
NPX = "npx --no-install"


@pytest.mark.parametrize(
    ("runner", "name", "script", "line"),
    [
        ("pytest", "a.py::B::test_c[$(x) y]", "", "pytest 'a.py::B::test_c[$(x) y]'"),
        ("unittest", UNIT, "python3 -m unittest -v unit", "python3 -m unittest unit.Ring.test_sum"),
        (
            *("unittest", UNIT, "python -m unittest discover -s t 2>&1 | tee log"),
            "python -m unittest discover -s t -k '*unit.Ring.test_sum'",
        ),
        (
            *("googletest", "All/Ring.Sum/1", "cd out && ./ring --gtest_color=no"),
            "./ring --gtest_color=no --gtest_filter=All/Ring.Sum/1",
        ),
        ("lit", "ring :: a+b.t", "llvm-lit test", r"llvm-lit test '--filter=^ring :: a\+b\.t$'"),
        (
            *("go", "x.io/a::TestSum/a.b#01", "go test -race -tags='gpu slow' ./..."),
            r"go test -race '-tags=gpu slow' x.io/a -count=1 -run '^TestSum$/^a\.b#01$'",
        ),
        (
            *("cargo", "ring::sum", "cargo test -p ring --features gpu -q"),
            "cargo test -p ring --features gpu -- --include-ignored --exact ring::sum",
        ),
        (
            *("vitest", "a.test.js > ring > (x)", "npm test"),
            rf"{NPX} vitest run ./a.test.js -t '^ ?ring( >)? \(x\)$'",
        ),
        ("mocha", "it's", "npx mocha t", """npx mocha t --grep '^ ?it'"'"'s$'"""),
    ],
)
def test_a_command_is_quoted_and_keeps_what_decides_which_tests_exist(runner, name, script, line):
    assert command_for(runner, RunnerTest(name, script)).line == line


@pytest.mark.parametrize(
    ("runner", "name", "script"),
    [
        ("rspec", "a.py::test_b", ""),
        ("pytest", "--co.py::test_b", ""),
        ("pytest", "a.py::test_b[***]", ""),
        ("pytest", "/tmp/x1/a.py::test_b", ""),
        ("unittest", UNIT, "./manage.py test"),
        ("unittest", "test_sum (__main__.Ring)", "python -m unittest"),
        ("unittest", "setUpClass (unit.Ring)", "python -m unittest"),
        ("unittest", UNIT, "python -m unittest discover -s $DIR"),
        ("ctest", "port_8080 at 0x7f00aa11", ""),
        ("go", "TestSum", ""),
        ("go", "command-line-arguments::TestSum", ""),
        ("go", "ring::TestSum", 'go test -tags "$TAGS" ./...'),
        ("cargo", "sum", "cargo test --features a\ncargo test --features b"),
        ("cargo", "src/lib.rs - sum", ""),
        ("jest", "web a.test.js \u203a sums", ""),
        ("mocha", 'ring > "before all" hook', "mocha"),
        ("maven", "ring.RingIT.sums", ""),
        ("maven", "ring.RingTest.it sums", ""),
        ("gradle", "Rings > sums()", ""),
    ],
)
def test_no_command_is_given_where_it_is_not_certain(runner, name, script):
    assert command_for(runner, RunnerTest(name, script)) is None


@pytest.mark.parametrize(
    ("runner", "name", "line"),
    [
        ("pytest", "a.py::test_b[/tmp/pytest-of-ci/x]", "pytest a.py::test_b"),
        ("go", "ring::TestDial/127.0.0.1:41234", "go test ring -count=1 -run '^TestDial$'"),
    ],
)
def test_a_parameter_that_varies_is_left_out_and_the_command_says_so(runner, name, line):
    found = command_for(runner, RunnerTest(name))
    assert (found.line, found.all_cases) == (line, True)


@pytest.mark.parametrize("script", ["./ci.sh", "$BIN --gtest_shuffle", "A=1 ./x --gtest_shuffle"])
def test_only_the_option_is_given_where_the_script_does_not_show_the_program(script):
    found = command_for("googletest", RunnerTest("Ring.Sum", script))
    assert (found.line, found.option) == ("", "--gtest_filter=Ring.Sum")


@pytest.mark.parametrize(
    ("output", "runner"),
    [
        *((name, name) for name in ("pytest", "ctest", "go", "cargo", "nextest", "jest", "maven")),
        *((name, name) for name in ("vitest", "bun", "mocha", "lit", "googletest")),
        ("go-json", "go"),
    ],
)
def test_the_log_tells_which_runner_a_test_belongs_to(output, runner):
    text = (OUTPUTS / f"{output}.log").read_text(encoding="utf-8")
    commands = [reproduced(text, test.name).command for test in failed_tests(text)]
    assert runner in {one.runner for one in commands if one}
