"""Whether two logs show the same trouble."""

from dataclasses import dataclass, replace

import pytest

from bot.logs.reports import JobReport, KeptTests
from bot.pulls.values import same_values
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


def verdicts(ours, theirs):
    return [one[0] for one in judged([Printed(cause=ours)], branch([[Printed(cause=theirs)]], 1))]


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


@pytest.mark.parametrize(
    ("error", "ours", "theirs", "same"),
    [
        ("assert {} == 200", "404", "503", False),
        ("assert {} == 4096", "4095", "4094", False),
        ("accuracy {} below 0.92", "0.003", "0.912", False),
        ("accuracy {} below 0.92", "0.909", "0.912", True),
        ("Total coverage: {}%", "41.0", "89.9", False),
        ("No matching distribution found for torch=={}", "99.1.0", "2.9.0", False),
        ("No matching distribution found for torch=={}", "2.91", "2.9", False),
        ("shape [{}, 8] is invalid", "4", "2", False),
        ("Mismatched elements: {}/1000", "900", "3", False),
        ("KeyError: {}", "3", "4", False),
        ("timed out after {} seconds", "31.5", "30", True),
        ("ran for {} milliseconds", "600012", "600087", True),
        ("the call took {}", "7.5", "5.1", True),
        ("Tried to allocate {} GiB on GPU 0", "2.00", "20.00", True),
        ("rank {} lost its peer", "3", "7", True),
        ("process {} terminated with signal 11", "3", "7", True),
        ("<Ring object at {}> is closed", "0x7f3a2c001a90", "0x7f99d4e5bb10", True),
        ("cannot reach {}", "10.0.0.1:4312", "10.0.3.9:29500", True),
        ("cannot reach {}", "gpu-node-3", "gpu-node-12", True),
        ("/tmp/pytest-{}/x is busy", "3", "14", True),
        ("{} a.cc:12] stopped", "2026-03-01 03:10:00", "2026-03-02 04:11:09", True),
        ("{} wget: 502 Bad Gateway", "#72 0.149", "#70 3.2", True),
        ("ERROR {} the engine died", "03-02 02:32:40", "03-03 02:30:11", True),
        ("{} Could NOT find Threads", "Jun 02 02:16:32", "Jun 03 02:11:00", True),
        ("JOB {} CANCELLED", "2740155", "2740391", True),
        ("{} Client Error", "404", "429", False),
        ("assert {} == [1]", "[2]", "[3]", False),
        ("assert [1, 2, {}", "3...", "34, 5] == []", True),
    ],
)
def test_numbers_must_agree_unless_they_tell_when_or_where(error, ours, theirs, same):
    assert same_values(error.format(ours), error.format(theirs)) == same


def test_the_statement_can_show_that_a_number_is_a_time():
    errors = "assert 7.5 < 5", "assert 5.1 < 5"
    assert [same_values(*errors, f"assert {name} < 5") for name in ("elapsed", "loss")] == [
        True,
        False,
    ]
