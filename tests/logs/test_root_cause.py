"""What completes a cause, which failures do not count, and when no failure is seen."""

import pytest

from bot.logs.records import Diagnosis
from tests.logs.joblog import cause, diagnosis, failing, job, report, step

CONTEXTS = {
    "GoogleTest's values": (
        "a.cpp:17: Failure\nExpected equality of these values:\n  chunks(10)\n    Which is: 2\n  3",
        ("Expected equality of these values:", "chunks(10)", "Which is: 2", "3"),
    ),
    "a signal's rank": (
        "  rank      : 1 (local_rank: 1)\n  exitcode  : -11 (pid: 8)\n"
        "  traceback : Signal 11 (SIGSEGV) received by PID 8",
        ("rank      : 1 (local_rank: 1)",),
    ),
    "the test that hung": (
        '++++++++++ Timeout ++++++++++\n  File "/t.py", line 3, in test_ring\n    wait()',
        ('File "/t.py", line 3, in test_ring',),
    ),
    "Triton's reason": (
        "triton.CompilationError: at 2:8:\n    y = tl.dott(x)\n        ^\nNameError('dott')",
        ("NameError('dott')",),
    ),
    "the rest of CMake's paragraph": (
        "CMake Error at a.txt:2 (message):\n  The toolkit is 11.2, but this project\n  needs 12.1.",
        ("CMake Error at a.txt:2 (message):", "needs 12.1."),
    ),
    "nothing, if the line says it all": ("loading\nKeyError: 'lr'\nbye", ()),
}


@pytest.mark.parametrize("name", CONTEXTS)
def test_the_context_is_what_completes_the_cause(name):
    output, context = CONTEXTS[name]
    assert diagnosis(failing(output)).context == context


def test_a_secret_in_the_context_is_masked():
    found = diagnosis(failing(f"a.cpp:17: Failure\nValue of: ghp_{'a1B2' * 9}"))
    assert found.context
    assert "ghp_" not in repr(found)


@pytest.mark.parametrize(
    "prefix", ["[worker-a] ", "12:00:01.123 INFO run.py:88 | ", "(Engine_0 pid=12) ", "db :: "]
)
def test_a_repeated_prefix_changes_neither_the_line_nor_its_kind(prefix):
    lines = ["loading", "building", "ImportError: no module apex", "could not go on", "bye"]
    found = diagnosis(failing("\n".join(prefix + line for line in lines)))
    assert (found.cause.text, found.kind) == (prefix + lines[2], "dependency")


OTHERS = {
    "another error nearby": (
        "error: the cache is stale\nKeyError: 'lr'",
        ["error: the cache is stale"],
    ),
    "two at most": (
        "a.c:1:2: error: no such type\nerror: stale cache\nKeyError: 'lr'\nFAILED: a torn mesh",
        ["KeyError: 'lr'", "error: stale cache"],
    ),
    "another test's error": ("E   KeyError: 'a'\nE   OSError: busy", ["E   OSError: busy"]),
    "not the same error again": ("[rank0]: KeyError: 'lr' at 1\n[rank1]: KeyError: 'lr' at 2", []),
    "not its summary": ("E   KeyError: 'a'\nFAILED t.py::test_a - KeyError: 'a'\n1 failed", []),
    "not a wrapper": ("KeyError: 'lr'\nCalledProcessError: returned non-zero exit status 1", []),
    "not advice": ("Error: the lock is stale\nError: please run `make lock` and commit", []),
    "not a removal": ("KeyError: 'lr'\nrm: cannot remove '/run': Directory not empty", []),
    "not clean-up": ("KeyError: 'lr'\nTearing down\nERROR: the cluster has no context", []),
    "a removal that came first": (
        "error: failed to remove the old build\nKeyError: 'lr'",
        ["error: failed to remove the old build"],
    ),
    "not its own context": ("ERROR: Validation failed:\n\n  - field 'lr' must be positive", []),
    "not a far weaker line": ("could not find a cache\na.c:1:2: error: no such type", []),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_causes_are_different_errors_that_came_close(name):
    output, others = OTHERS[name]
    log = failing(output)
    found = diagnosis(log).other_causes
    assert [other.text for other in found] == others
    assert all(log.decode().split("\n")[other.line - 1].endswith(other.text) for other in found)


def test_a_secret_in_another_cause_is_masked():
    found = diagnosis(failing(f"error: bad login ghp_{'a1B2' * 9}\nKeyError: 'lr'"))
    assert found.other_causes
    assert "ghp_" not in repr(found)


def test_a_message_that_is_wrapped_goes_on_in_the_context():
    found = diagnosis(failing("error: the mesh cannot be pushed to\nthe archive"))
    assert found.context == ("the archive",)


def gtest(test: str, *, passes: bool) -> str:
    verdict = "[       OK ]" if passes else f"{test}.cpp:1: Failure\n[  FAILED  ]"
    return f"[ RUN      ] {test}\n{verdict} {test} (0 ms)\n"


def test_a_test_that_passed_later_is_neither_the_cause_nor_a_failed_test():
    output = gtest("A.a", passes=False) + gtest("B.b", passes=False) + gtest("A.a", passes=True)
    found = diagnosis(failing(output))
    assert (found.cause.text, found.failed_tests) == ("B.b.cpp:1: Failure", ("B.b",))


def test_a_test_that_failed_in_one_setup_of_two_is_the_cause_if_nothing_else_failed():
    found = diagnosis(failing(gtest("A.a", passes=False) + gtest("A.a", passes=True)))
    assert (found.cause.text, found.failed_tests) == ("A.a.cpp:1: Failure", ())


def test_a_namesake_that_passes_in_another_file_excuses_no_test():
    output = (
        "___ test_a ___\nE   KeyError: 'a'\n___ test_b ___\nE   KeyError: 'b'\n"
        "FAILED x.py::test_a - KeyError: 'a'\nFAILED x.py::test_b - KeyError: 'b'\n"
        "y.py::test_a PASSED"
    )
    found = diagnosis(failing(output))
    assert (found.cause.text, len(found.failed_tests)) == ("E   KeyError: 'a'", 2)


def test_a_step_that_lacks_what_a_failed_one_was_to_make_is_not_the_cause():
    test = step("pytest", "E   ModuleNotFoundError: No module named 'ring'", code=1)
    assert cause(job(step("./build.sh", "the wheel is too big", code=1), test)) == (
        "the wheel is too big"
    )


def test_a_download_that_fails_on_every_attempt_is_transient():
    attempt = "Downloading the weights\ncurl: (56) Connection reset by peer\nRetrying\n"
    assert diagnosis(failing(attempt * 3)).transient


@pytest.mark.parametrize(
    "output",
    [
        "ValueError: caught\nERROR: expected\n=== 3 passed in 1s ===",
        "-- Could NOT find Doxygen\n[2/2] Linking ring\nBuilt target ring",
        "epoch 1\nepoch 2",
    ],
)
def test_no_failure_is_seen_in_a_passing_log_with_no_closing_lines(output):
    assert diagnosis(step("./ci.sh", output).encode()) == Diagnosis()


def test_a_log_that_breaks_off_at_an_exception_has_that_cause():
    assert cause(step("./ci.sh", "epoch 1\nKeyError: 'lr'").encode()) == "KeyError: 'lr'"


@pytest.mark.parametrize("held", [1, 3_000_000])
def test_how_much_output_is_held_back_changes_nothing(monkeypatch, held):
    noise = ("\x1b[1m" + "x" * 200 + "\n") * 12_000
    log = job(step("warm", noise), step("make", f"{noise}a.c:1:2: error: no\n{noise}", code=2))
    usual = diagnosis(log)
    for module in ("scanner", "steps"):
        monkeypatch.setattr(f"bot.logs.diagnosis.{module}.HELD_BYTES", held)
    assert diagnosis(log) == usual
    assert usual.cause.line == 2 * (4 + 12_000) + 1


def test_the_environment_can_be_left_unread():
    log = failing("Successfully installed numpy-2.0.0\nKeyError: 'lr'")
    whole, quick = report(log), report(log, environment=False)
    assert (whole.environment.packages, quick.environment.packages) == ({"numpy": "2.0.0"}, {})
    assert quick.diagnosis == whole.diagnosis


def raised(exception, *functions, source="work()"):
    frames = "".join(f'  File "a.py", line 3, in {name}\n    {source}\n' for name in functions)
    return f"Traceback (most recent call last):\n{frames}{exception}\n"


KEY, NAME = "KeyError: 'lr'", "NameError: name 'logger' is not defined"
DENIED, TYPE = "PermissionError: [Errno 13] Permission denied: 'w.bin'", "TypeError: lr is needed"


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ([raised(KEY, "f", "get"), raised(NAME, "main", "f")], KEY),
        ([raised(KEY, "f"), raised(TYPE, "f", source="raise TypeError(why)")], TYPE),
        ([raised(KEY, "cached"), raised(NAME, "cached", "compute")], NAME),
        ([raised(DENIED, "f"), raised(NAME, "f")], DENIED),
        ([raised(KEY, "f"), raised(NAME, "main", "f"), raised(TYPE, "main")], KEY),
        ([raised(KEY, "f"), raised(DENIED, "main", "f", "load"), raised(NAME, "main")], DENIED),
    ],
    ids=["a slip", "on purpose", "a fallback", "no routine", "two slips", "the middle of three"],
)
def test_a_routine_exception_is_the_cause_only_if_its_handler_slipped(chain, expected):
    between = "\nDuring handling of the above exception, another exception occurred:\n\n"
    assert cause(failing(between.join(chain))) == expected
