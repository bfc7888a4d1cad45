"""The runs around it show whether a line beside a job's cause is a fault, and since when."""

import pytest

from bot.demo.standin import Job
from bot.failures.account import account
from bot.logs.reports import JobReport
from tests.failures.histories import RULES, TEST, Ran, failures, in_hand
from tests.failures.suites import lead, statuses
from tests.failures.test_beside_tests import (
    COMPILE,
    CRASH,
    FAILED,
    PAGE_FAULT,
    PASSED,
    SLIP,
    TRACEBACK,
    night,
)
from tests.failures.test_several_ranks import first_run
from tests.logs.joblog import failing, job, report, step
from tests.logs.test_ranks import KEY, LOST, launch

BARE = "Error: failed to generate the bindings"
OTHER_COMPILE = "src/b.cpp:7:2: error: no member named 'ring' in 'Comm'"
UNDEFINED = "c.cpp:(.text+0x5): undefined reference to `reduce()'"
OTHER_UNDEFINED = "b.cpp:(.text+0x5): undefined reference to `gather()'"
WRAPPER = "ninja: build stopped: subcommand failed."
SHAPES = "RuntimeError: shape mismatch in {}"
NO_HOST = "curl: (6) Could not resolve host: example.org"


@pytest.mark.parametrize(
    ("error", "before", "both", "alone"),
    [
        (BARE, FAILED, f"{BARE}\n{FAILED}", f"{BARE}\n{PASSED}"),
        (BARE, FAILED, FAILED + BARE, PASSED + BARE),
        (OTHER_COMPILE, COMPILE, f"{COMPILE}\n{OTHER_COMPILE}", OTHER_COMPILE),
        (UNDEFINED, OTHER_UNDEFINED, f"{OTHER_UNDEFINED}\n{UNDEFINED}", UNDEFINED),
        (
            SHAPES.format("the router"),
            launch([SHAPES.format("attention")]),
            launch([SHAPES.format("attention"), SHAPES.format("the router")]),
            launch([SHAPES.format("the router")]),
        ),
    ],
    ids=["before tests", "after tests", "a compiler's", "a linker's", "ranks that begin alike"],
)
def test_the_commit_that_mends_one_fault_is_not_blamed_for_the_next(
    story, error, before, both, alone
):
    night(story)
    for output in (before, both, both, alone, alone):
        night(story, failing(output))
    assert first_run(story, error) == 3
    [comment] = [lead(one) for one in story.comments if error in lead(one)]
    assert "New since run 3" in comment or "It began in run 3." in comment
    story.assert_settled()


@pytest.mark.parametrize(
    ("error", "before", "alone"),
    [
        (LOST, launch([KEY, LOST]), launch([LOST])),
        (NO_HOST, f"{NO_HOST}\nRetrying in 5 s\n{COMPILE}", NO_HOST),
        (WRAPPER, f"{COMPILE}\n{WRAPPER}", WRAPPER),
    ],
    ids=["a lost peer", "a hiccup", "a line that passes a failure on"],
)
def test_a_line_that_was_no_fault_of_its_own_dates_nothing(story, error, before, alone):
    for log in (None, failing(before), failing(alone)):
        night(story, log)
    assert first_run(story, error) == 3


def test_a_fault_is_not_fixed_while_its_line_stands_beside_a_failed_test(story):
    for log in (None, failing(PASSED + BARE), failing(COMPILE), failing(FAILED + BARE)):
        night(story, log)
    assert statuses(story) == {BARE: "known", COMPILE: "fixed", "t.py::test_a": "new"}
    night(story, failing(FAILED))
    assert statuses(story)[BARE] == "fixed"


@pytest.mark.slow
def test_a_second_fault_keeps_its_date_once_that_has_left_the_runs_in_hand(story):
    both = failing(f"{COMPILE}\n{OTHER_COMPILE}")
    for log in (None, both, failing(OTHER_COMPILE), *[both] * 33):
        night(story, log)
    assert first_run(story, OTHER_COMPILE) == 2
    assert statuses(story) == {COMPILE: "known", OTHER_COMPILE: "known"}
    assert sum(OTHER_COMPILE in lead(one) for one in story.comments) == 1


@pytest.mark.slow
def test_a_second_fault_does_not_take_over_the_age_of_the_first(story):
    both = failing(f"{COMPILE}\n{OTHER_COMPILE}")
    for log in (None, *[failing(COMPILE)] * 33, both, failing(OTHER_COMPILE)):
        night(story, log)
    assert (first_run(story, COMPILE), first_run(story, OTHER_COMPILE)) == (2, 35)


@pytest.mark.parametrize(("with_a_test", "count"), [(False, 1), (True, 2)])
def test_a_cause_that_other_rules_chose_does_not_live_on_as_a_second_fault(with_a_test, count):
    class Both(Ran):
        def report(self):
            return JobReport(report(failing(f"{COMPILE}\n{OTHER_COMPILE}")), rules=RULES)

    stored = failures([[Ran(cause=OTHER_COMPILE, kind="compile")]])
    stored += failures([[Ran(failed={TEST: KEY})]]) * with_a_test
    assert len(account("nightly", in_hand([[Both(cause=COMPILE)]] * 2), stored)) == count


def test_a_fault_that_began_with_the_test_is_told_and_dated_once_the_test_passes(story):
    for log in (None, *[failing(f"{COMPILE}\n{FAILED}")] * 2, failing(f"{COMPILE}\n{PASSED}")):
        night(story, log)
    listed = story.cli("failures", "--json").json["failures"]
    assert [(one["status"], one["first_run"]) for one in listed] == [("new", 2), ("fixed", 2)]
    assert [COMPILE in lead(comment) for comment in story.comments] == [True]
    story.assert_settled()


def test_a_fault_before_the_tests_outlasts_the_runs_in_hand(story):
    night(story, failing(FAILED))
    for _ in range(33):
        night(story, failing(f"{COMPILE}\n{FAILED}"))
    assert (statuses(story)[COMPILE], len(story.comments)) == ("known", 1)


@pytest.mark.parametrize("output", [f"{BARE}\n{{}}", f"{{}}{BARE}"], ids=["before", "after"])
def test_a_bare_error_beside_a_known_test_is_news_only_once_it_fails_the_job(story, output):
    for one in (FAILED, output.format(FAILED), output.format(FAILED)):
        night(story, failing(one))
    assert (statuses(story), story.comments) == ({"t.py::test_a": "known"}, [])
    night(story, failing(output.format(PASSED)))
    assert [BARE in lead(comment) for comment in story.comments] == [True]


def green_night(story, output):
    story.night(jobs=[Job("test", log=job(step("./ci.sh", output)).decode())])
    story.poll_once()


@pytest.mark.parametrize("fault", [CRASH, COMPILE, TRACEBACK + SLIP, PAGE_FAULT])
@pytest.mark.parametrize("is_new", [True, False])
def test_the_last_green_log_tells_whether_a_fault_began_with_the_test(story, fault, is_new):
    line = fault.splitlines()[-1]
    green_night(story, PASSED if is_new else f"{fault}\n{PASSED}")
    night(story, failing(f"{fault}\n{FAILED}"))
    assert statuses(story) == {"t.py::test_a": "new"} | ({line: "new"} if is_new else {})
    assert line in lead(story.issue.body) or not is_new
    night(story, failing(f"{fault}\n{FAILED}"))
    assert story.comments == []
    story.assert_settled()


def test_noise_in_colour_is_found_in_the_green_log(story):
    noise = TRACEBACK + "\x1b[1;35mKeyError\x1b[0m: \x1b[35m'ROCM_PATH'\x1b[0m\n"
    green_night(story, noise + PASSED)
    night(story, failing(noise + FAILED))
    assert statuses(story) == {"t.py::test_a": "new"}


def test_a_line_that_the_green_run_printed_too_is_neither_backdated_nor_kept(story):
    noise = "fatal: not a git repository (or any of the parent directories): .git"
    green_night(story, f"{noise}\n{PASSED}")
    for rest in (COMPILE, COMPILE, "", FAILED):
        night(story, failing(f"{noise}\n{rest}"))
    assert (first_run(story, noise), statuses(story)[noise]) == (4, "fixed")


def test_the_issue_leads_with_the_error_that_the_log_still_shows(story):
    for output in (OTHER_COMPILE, f"{COMPILE}\n{OTHER_COMPILE}", OTHER_COMPILE):
        night(story, failing(output))
    assert OTHER_COMPILE in lead(story.issue.body) and COMPILE not in lead(story.issue.body)
    assert "since run 2, but not seen in the latest run" in story.cli("report").out
