"""What a log that does not name a test still shows of it."""

import pytest

from bot.demo.standin import Job
from tests.failures.suites import junit, lead, statuses
from tests.failures.test_beside_tests import night
from tests.logs.joblog import failing, job, step

A, C = "tests/test_a.py::test_a", "tests/test_c.py::test_c"
STOPPED = "!!!!!!!! stopping after 1 failures !!!!!!!!"
CTEST = """\
Test project /work/build
    Start 1: unit
1/2 Test #1: unit ......{unit}    0.00 sec
{inner}    Start 2: other
2/2 Test #2: other .....{other}    0.00 sec

50% tests passed, {count} tests failed out of 2
"""
GOOGLETEST = """\
[==========] Running 1 test from 1 test suite.
[ RUN      ] Gemm.A
u.cpp:5: Failure
Value of: done
[  FAILED  ] Gemm.A (0 ms)
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
"""


def ran(story, output, is_red):
    if is_red:
        return night(story, failing(output))
    story.night(jobs=[Job("test", log=job(step("./ci.sh", output)).decode())])
    return story.poll_once()


def dots(story, a, c="", *, quiet=False):
    """A session whose two files print these marks. With none in the second, it stopped early."""
    rows = [f"tests/test_a.py {a}  [ 50%]", f"tests/test_c.py {c}  [100%]" if c else ""]
    failed = [f"FAILED {test} - KeyError: 'k'" for test, marks in ((A, a), (C, c)) if "F" in marks]
    totals = (("failed", "F"), ("passed", "."), ("skipped", "s"), ("xfailed", "x"))
    counts = ", ".join(f"{n} {word}" for word, mark in totals if (n := (a + c).count(mark)))
    lines = ["=== test session starts ===", *([f"{a}{c}  [100%]"] if quiet else rows)]
    lines += ["=== short test summary info ===", *failed] * bool(failed)
    lines += [STOPPED] * ((a + c).endswith("F")) + [f"=== {counts} in 1.00s ==="]
    ran(story, "\n".join(lines), bool(failed))


def test_a_file_of_dots_has_passed_though_the_session_stops_later(story):
    for marks in (("..", ".."), (".F",), ("..", ".F")):
        dots(story, *marks)
    assert statuses(story) == {A: "fixed", C: "new"}
    dots(story, ".F")
    assert statuses(story) == {A: "new", C: "known"} and A in lead(story.comments[-1])


@pytest.mark.parametrize(
    ("quiet", "later", "status"),
    [
        (False, [("s.", "....")], "known"),
        (False, [("x.", "....")], "known"),
        (False, [("..", "s.")], "fixed"),
        (True, [("s.", ".."), ("s.", "....")], "known"),
        (True, [("s.", ".."), ("..", "..")], "fixed"),
    ],
)
def test_a_skipped_test_is_not_fixed_by_new_tests(story, quiet, later, status):
    for marks in (("F.", ".."), *later):
        dots(story, *marks, quiet=quiet)
    assert statuses(story) == {A: status}


@pytest.mark.parametrize("other", ["   Passed", "***Failed"])
def test_a_test_inside_one_of_ctests_has_passed_with_it(story, other):
    is_red = "Failed" in other
    ran(story, CTEST.format(unit="***Failed", inner=GOOGLETEST, other="   Passed", count=1), True)
    ran(story, CTEST.format(unit="   Passed", inner="", other=other, count=int(is_red)), is_red)
    assert [statuses(story)[name] for name in ("Gemm.A", "unit")] == ["fixed", "fixed"]


def test_a_crashed_test_whose_name_was_pieced_together_can_pass(story):
    crash = (
        "=== test session starts ===\n.Fatal Python error: Segmentation fault\n\n"
        "Current thread 0x7f (most recent call first):\n"
        '  File "/workspace/tests/test_a.py", line 12 in test_a\n'
    )
    night(story, failing(crash, 139))
    passed = "tests/test_a.py::Gemm::test_a[8] PASSED [100%]"
    ran(story, f"=== test session starts ===\n{passed}\n=== 1 passed in 1.00s ===", False)
    assert (story.issue.state, set(statuses(story).values())) == ("closed", {"fixed"})


def test_a_file_with_a_standing_skip_can_still_be_mended(story):
    for marks in (("Fs.", ".."), (".s.", "s..")):
        dots(story, *marks)
    assert statuses(story) == {A: "fixed"}


def test_the_dots_of_one_session_say_nothing_of_the_tests_of_another(story):
    head, listed = "=== test session starts ===\n", "=== short test summary info ===\n"
    first = f"{head}tests/test_a.py ..  [100%]\n=== 2 passed, 2 deselected in 1.00s ===\n"
    for test in (A, C):
        second = f"{head}{listed}FAILED {test} - KeyError: 'k'\n{STOPPED}\n"
        ran(story, f"{first}{second}=== 1 failed in 1.00s ===", True)
    assert statuses(story) == {A: "known", C: "new"}


@pytest.mark.parametrize(("green", "is_in_doubt"), [("..", True), ("...", False)])
def test_a_test_that_may_have_been_added_or_removed_is_told_so(story, green, is_in_doubt):
    for marks in (green, "F.."):
        story.repo.commit("Add a test")
        dots(story, marks, "..")
    assert ("may have been added" in story.issue.body) is is_in_doubt
    story.repo.commit("Remove it")
    dots(story, green, "..")
    assert ("or was removed" in story.issue.body) is is_in_doubt
    assert ("may have been removed" in story.cli("failures").out) is is_in_doubt


@pytest.mark.parametrize("name", ["unit", "Gemm.A"])
def test_a_crash_under_ctest_is_the_same_whether_or_not_a_later_test_fails(story, name):
    crash, later = GOOGLETEST.partition("u.cpp")[0], GOOGLETEST.replace("Gemm.A", "Norm.C")
    for other, count in (("   Passed", 1), ("***Failed", 2)):
        output = CTEST.format(unit="***Exception: SegFault", inner=crash, other=other, count=count)
        output = output.replace("\n\n", f"\n{later * (count - 1)}\n").replace("unit", name)
        ran(story, output, True)
    assert statuses(story)["Gemm.A"] == "known"


def test_a_test_of_a_session_without_a_report_can_pass_by_its_dots(story):
    story.watch(tests={"artifacts": "junit"})
    dots(story, "F.", "..")
    green = job(step("./ci.sh", "=== test session starts ===\n=== 4 passed in 1.00s ==="))
    story.night(jobs=[Job("test", log=green.decode())]).upload(
        "junit", {"r.xml": junit(passed=[C])}
    )
    story.poll_once()
    assert statuses(story) == {A: "fixed"}


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("", {"b.py::test_x": "known"}),
        ("a.py ..\n", {"a.py::test_x": "fixed", "b.py::test_x": "new"}),
    ],
    ids=["renamed", "namesake"],
)
def test_the_dots_tell_a_renamed_file_from_a_namesake(story, rest, expected):
    for other, file in (("", "a.py"), (rest.replace("\n", "  [ 50%]\n"), "b.py")):
        listed = f"=== short test summary info ===\nFAILED {file}::test_x - KeyError: 'k'"
        session = f"=== test session starts ===\n{other}{file} F.  [100%]\n{listed}"
        ran(story, f"{session}\n=== 1 failed, 1 passed in 1.00s ===", is_red=True)
    assert statuses(story) == expected


def test_the_closing_comment_names_a_test_that_stayed_skipped(story):
    for marks in ("F.", *["s."] * 8):
        dots(story, marks, ".")
    assert story.issue.state == "closed"
    assert f"was not seen to pass: `{A}`" in story.comments[-1]


def test_a_case_that_a_stopped_session_did_not_reach_has_not_been_renamed(story):
    cases = [f"t.py::test_x[{one}]" for one in ("fp8", "bf16")]
    for test in cases:
        lines = ["=== test session starts ===", f"{C} PASSED [ 25%]", f"{test} FAILED [ 50%]"]
        lines += ["=== short test summary info ===", f"FAILED {test} - KeyError: 'k'", STOPPED]
        ran(story, "\n".join([*lines, "=== 1 failed, 1 passed in 1.00s ==="]), is_red=True)
    assert set(statuses(story)) == set(cases)
