"""Whether two logs show the same trouble."""

from dataclasses import dataclass, replace

import pytest

from bot.logs.diagnosis import steps
from bot.logs.reports import JobReport, KeptTests
from tests.briefs.logs import read, step
from tests.failures.histories import RULES, Ran
from tests.logs.test_commands import OUTPUTS
from tests.pulls.test_verdict import branch, judged


@dataclass
class Printed(Ran):
    """A failed job, whose `cause` is all that its step printed."""

    script: str = "./ci.sh"

    def report(self):
        log, tests = read(step(self.script, *self.cause.splitlines()))
        return JobReport(log, tests.results() and KeptTests.of(tests.results()), RULES)


def verdicts(ours, theirs, script="./ci.sh"):
    own, other = (Printed(cause=output, script=script) for output in (ours, theirs))
    return [one[0] for one in judged([own], branch([[other]], 1))]


def mypy(*more, line=1):
    errors = [f"src/a{n}.py:{line}: error: Missing return statement  [return]" for n in range(40)]
    return "\n".join([*errors, *more, f"Found {40 + len(more)} errors in 40 files"])


def black(*files):
    lines = [f"would reformat /work/{name}.py" for name in files]
    return "\n".join([*lines, "Oh no!", f"{len(files)} files would be reformatted."])


def hooks(*names):
    return "\n".join(f"{name}........Failed\n- hook id: {name}\n- exit code: 1" for name in names)


def compiler(*errors, built="a"):
    return "\n".join([f"[3/9] Building CXX object {built}.cpp.o", *errors, "ninja: build stopped"])


def crash(*ranks):
    lines = (f"[rank{n}]: RuntimeError: rank {n} hung at 0x7f3{n} for 3{n} s" for n in ranks)
    return "\n".join([f"prompt: {'abcdef'[ranks[0]]}", *lines])


def pytest_log(*code, line=5, raised_in="tests/test_a.py", after=""):
    listing = [f"        {one}" for one in code[:-1]] + [f">       {code[-1]}"]
    return "\n".join(
        [
            "=== test session starts ===\n=== FAILURES ===\n___ test_x ___\n\n    def test_x():",
            *listing,
            f"E       assert False\n\n{raised_in}:{line}: AssertionError",
            "=== short test summary info ===\nFAILED tests/test_a.py::test_x - assert False",
            f"=== 1 failed in 0.{line}s ===\n{after}",
        ]
    )


def unittest_log(line):
    return (
        f"{'=' * 70}\nFAIL: test_a (test_u.T.test_a)\n{'-' * 70}\n"
        f'Traceback (most recent call last):\n  File "/w/test_u.py", line {line}, in test_a\n'
        "    self.assertTrue(step())\nAssertionError: False is not true\n\n"
        f"{'-' * 70}\nRan 1 test in 0.001s\n\nFAILED (failures=1)"
    )


NO_X, NO_Y = "a.cpp:1:2: error: no member named 'x'", "b.cpp:9:2: error: no member named 'y'"
MAKE = "make: *** [Makefile:3: {}] Error 1".format
LONG = "\n".join(["[4/9] Building " + "x" * 400] * 700)  # over 256 KiB
LONG_SESSION = pytest_log("f()").replace("=== FAILURES", f"{LONG}\n{LONG}\n=== FAILURES")
MANY = [f"z.py:{n}: error: No foo  [name]" for n in range(2001)]
PAIRS = {
    "moved lint errors": (mypy(line=7), mypy(), True),
    "fewer lint errors": (mypy(), mypy("z.py:1: error: No foo  [name]"), True),
    "one more, far down": (mypy("z.py:1: error: No foo  [name]"), mypy(), False),
    "one more alike": (
        mypy("src/a9.py:8: error: Missing return statement  [return]"),
        mypy(),
        False,
    ),
    "the same files": (black("a", "b"), black("a", "b"), True),
    "a third file": (black("a", "b", "c"), black("a", "b"), False),
    "the same hook": (hooks("tabs"), hooks("tabs"), True),
    "a second hook": (hooks("tabs", "yaml"), hooks("tabs"), False),
    "other progress": (compiler(NO_X, built="b"), compiler(NO_X), True),
    "a second error": (compiler(NO_X, NO_Y), compiler(NO_X), False),
    "other ranks": (crash(1, 2), crash(3), True),
    "another target": (MAKE("kernels"), MAKE("docs"), False),
    "only an exit code": ("\n", "\n", False),
    "a moved test": (pytest_log("assert a", line=9), pytest_log("assert a"), True),
    "another statement": (pytest_log("assert a"), pytest_log("assert a", "assert b"), False),
    "its repetition": (pytest_log("assert a"), pytest_log("assert a", "assert a", line=6), False),
    "another file": (
        pytest_log("f()", raised_in="b.py"),
        pytest_log("f()", raised_in="a.py"),
        False,
    ),
    "the same line": (unittest_log(4), unittest_log(4), True),
    "another line": (unittest_log(4), unittest_log(5), False),
    "the same chatter": (*(pytest_log("f()", after=f"{n} hits") for n in (3, 41)), True),
    "a cold cache": ("Downloading numpy (9 MB)\n" + pytest_log("f()"), pytest_log("f()"), True),
    "a namesake": (*(pytest_log("f()", after=f) for f in ("a/x.go\nb/x.go", "a/x.go")), False),
    "one more target": (
        pytest_log("f()", after=f"{MAKE('test')}\n{MAKE('format')}"),
        pytest_log("f()", after=MAKE("test")),
        False,
    ),
    "too little coverage": (
        pytest_log("f()").replace("=== short", "FAIL Required test coverage of 9%\n=== short"),
        pytest_log("f()"),
        False,
    ),
    "a formatter beside the compiler": (compiler(NO_X) + "\nsrc/b.cpp", compiler(NO_X), False),
    "an error too far up": (compiler(NO_X, LONG, NO_Y, LONG), compiler(NO_X, LONG, LONG), False),
    "a long build": (*[compiler(LONG, LONG, NO_X)] * 2, True),
    "too many errors": (mypy(*MANY), mypy(*MANY), False),
    "more on the branch alone": (compiler(NO_X), compiler(LONG, LONG, NO_X), True),
    "a long session": (LONG_SESSION, LONG_SESSION, True),
    "a check before a long session": ("b.go\n" + LONG_SESSION, LONG_SESSION, False),
    "a check too far up": (
        pytest_log("f()", after=f"{LONG}\nb.go\n{LONG}"),
        pytest_log("f()", after=f"{LONG}\n{LONG}"),
        False,
    ),
    "a complaint after": (
        pytest_log("f()", after="b.py: header check failed"),
        pytest_log("f()"),
        False,
    ),
}


@pytest.mark.parametrize(("ours", "theirs", "is_excused"), PAIRS.values(), ids=PAIRS)
def test_only_the_same_trouble_is_excused(ours, theirs, is_excused):
    assert (set(verdicts(ours, theirs)) == {"on_branch"}) == is_excused


@pytest.mark.parametrize(
    "runner", ["go", "go-v", "cargo", "jest", "mocha", "unittest", "lit", "pytest-q", "maven"]
)
def test_another_check_in_the_step_of_the_tests_is_not_excused(runner):
    lines = (OUTPUTS / f"{runner}.log").read_text(encoding="utf-8").splitlines()
    tests = "\n".join(line for line in lines if "##[" not in line)
    assert set(verdicts(tests, tests)) == {"on_branch"}
    for ours in (f"{tests}\nb.go", f"Imports are not sorted\n{tests}"):
        assert set(verdicts(ours, tests)) == {"on_branch", "unknown"}


@pytest.mark.parametrize(
    ("script", "doubts"),
    [
        ('pytest || rc=1\ntest -z "$(gofmt -l .)" || rc=1\nexit $rc', ["silent_check"]),
        ("set +e\npytest; a=$?\ngit diff --quiet; exit $((a + $?))", ["silent_check"]),
        ('pytest\ntest -z "$(gofmt -l .)"', []),  # the step ended with the tests
        ("pytest || rc=1\nruff check || rc=1\nexit $rc", []),
    ],
)
def test_a_check_that_prints_nothing_may_have_failed_too(script, doubts):
    job = Printed(cause=pytest_log("f()"), script=script)
    assert [why for _, why in judged([job], branch([[job]], 1))] == ["same", *doubts]


def test_output_that_is_too_long_to_compare_excuses_nothing(monkeypatch):
    monkeypatch.setattr(steps, "HEAD_BYTES", 1000)
    assert verdicts(*[compiler(LONG, LONG, NO_X)] * 2) == ["unknown"]


CHATTER = [
    "   Compiling thiserror v2.0.3",
    "[ 40%] Building CXX object src/error.cpp.o",
    "-- Looking for pthread.h - found",
    "  copying pkg/errors.py -> build/lib/pkg",
    "#9 1.275 Collecting click==8.0.3",
    "six                1.17.0",
    " + six==1.17.0",
    "Setting up liberror-perl (0.17029-2) ...",
    " 9e4893765af9 Extracting [==>   ]  2.49MB/12.29MB",
    "weights:  29%|██▉       | 44.3M/152M [00:02<00:08, 13.6MB/s]",
    "Time:        0.384 s, estimated 1 s",
    "pkg/extra.py       10      2    80%   4-5",
    "\tacme.dev/m/c\t\tcoverage: 0.0% of statements",
    "The following tests did not run:\n\t  5 - B.Gpu (Skipped)",
    "[  PASSED  ] 1 test.",
    "warning: unused variable: `a`\n --> src/lib.rs:9:17\n  |\n9 | let a = 1;\n  = note: on",
    "warning: `m` (lib) generated 1 warning (1 duplicate)",
    "In file included from c.cpp:1:\nc.h:3:7: warning: unused 'n'\n    3 |   int n;\n      |   ^",
    "lib/old.py:5: UserWarning: Use the new one\n  warnings.warn(text)",
]
TROUBLE = [
    "Running the header check...failed",
    "Processing docs: ValueError: no title",
    "Finished with 2 problems",
    "error: unused variable: `a`\n --> src/lib.rs:9:17\n  |\n9 | let a = 1;",
]


@pytest.mark.parametrize("failure", [pytest_log("f()"), compiler(NO_X)], ids=["test", "build"])
@pytest.mark.parametrize("output", CHATTER + TROUBLE)
def test_the_chatter_of_builds_and_installs_raises_no_doubt(failure, output):
    ours = failure + "\n." * 12 + f"\n{output}"  # a file that is named near the cause is part of it
    is_excused = set(verdicts(ours, failure)) == {"on_branch"}
    assert is_excused == (output in CHATTER)


@pytest.mark.parametrize(
    ("script", "is_excused"),
    [
        ("./install.sh\npip uninstall -y old || true\npython -m pytest", True),
        ("./install.sh || rc=1\npytest\nexit $rc", False),
        ("set +e\n./install.sh\npytest", False),
        ("make -k lint test\npytest docs", False),
        ("python ci.py", False),
    ],
)
def test_what_passed_before_the_tests_may_print_anything(script, is_excused):
    tests = pytest_log("f()")
    ours = "\n".join(["Error: no cache, so all is built", *MANY, tests])
    assert (set(verdicts(ours, tests, script)) == {"on_branch"}) == is_excused
    assert "unknown" in verdicts(f"{tests}\nb.go", tests, script)


@pytest.mark.parametrize(
    "more",
    [
        "FAIL\tacme.dev/m/c\t0.01s",
        "=== RUN   TestC\n--- PASS: TestC (0.00s)\nPASS\nfound a leak\nFAIL\tacme.dev/m/c\t0.01s",
        "FAIL\tacme.dev/m/c [build failed]",
        '{"Time":"2026-03-03T03:10:00Z","Action":"fail","Package":"acme.dev/m/c"}',
    ],
)
def test_a_package_of_go_that_fails_without_a_failed_test_is_not_excused(more):
    tests = "--- FAIL: TestA (0.00s)\n    a_test.go:4: got one\nFAIL\nFAIL\tacme.dev/m/a\t0.03s"
    assert verdicts(f"{tests}\nok  \tacme.dev/m/c\t0.01s", tests) == ["on_branch"]
    assert verdicts(f"{tests}\n{more}", tests) == ["on_branch", "new", "unknown"]


def test_what_jests_next_file_prints_is_no_part_of_a_failure():
    failed = "FAIL a.test.js\n  ● adds\n\n    no sum\n\n      at Object.f (a.test.js:2:9)\n\n"
    printed = "  console.log\n    hello\n\n      at Object.log (b.test.js:1:4)\n\n"
    end = "PASS b.test.js\nTest Suites: 1 failed, 1 passed, 2 total\nTests:  1 failed, 1 total"
    assert verdicts(failed + printed + end, failed + end) == ["on_branch"]


def test_a_flake_that_never_failed_the_branchs_job_is_still_a_flake():
    retried = Ran(retried={"tests/test_a.py::test_x": "assert False"})
    ours = Printed(cause=pytest_log("f()", after=MAKE("test")))
    assert judged([ours], branch([[Ran()], [retried], [Ran()]], 3)) == [("flaky", "flaky")]


@pytest.mark.parametrize(("ours", "verdict"), [(mypy(), "flaky"), (mypy(NO_Y), "unknown")])
def test_a_flaky_cause_needs_the_same_output_too(ours, verdict):
    nights = [[Printed(cause=mypy()) if one == "x" else Ran()] for one in ".x..x..x.."]
    main = branch(nights, 10)
    flaky = [replace(f, legs=(replace(f.lead, status="flaky"),)) for f in main.failures]
    main = replace(main, failures=flaky)
    assert [one[0] for one in judged([Printed(cause=ours)], main)] == [verdict]
