"""Which of a watch's causes other watches can share, and what else they then have in common."""

import pytest

from bot.changes.records import Change, Range
from bot.failures.evidence import Evidence, Finding
from bot.fleet.causes.records import OpenCause, OtherIssue
from bot.fleet.causes.sharing import MOST_CAUSES, open_causes, shared_causes
from bot.health.records import Ending
from bot.logs.records import Cause, Diagnosis
from tests.builders import failed, failure, watch

MOVED = "ImportError: cannot import name 'Cache' from 'transformers' (/opt/a/transformers.py)"


def finding(text=MOVED, kind="import", runner="node-1"):
    diagnosis = Diagnosis(Cause(1, text), kind)
    return Finding((failed(runner=runner),), Ending.FAILED, diagnosis=diagnosis)


def of_a_job(*arguments):
    return Evidence(findings=(finding(*arguments),))


def of_a_test(cause=MOVED, **fields):
    return Evidence(failures=(failure(cause=cause, **fields),))


EVIDENCE = {
    "a job's specific error": (of_a_job(), True),
    "a test's specific error": (of_a_test(), True),
    "a job's bare assertion": (of_a_job("AssertionError"), False),
    "a test's bare assertion": (of_a_test("assert 1 == 2"), False),
    "only the last line that was printed": (of_a_job(MOVED, "unknown"), False),
    "a job's failure of no known kind": (of_a_test(test=None), False),
    "a flaky test": (of_a_test(status="flaky"), False),
    "a test that may fail": (of_a_test(allowed=True), False),
    "a test that did not run": (of_a_test(ran=False), False),
    "a test that is fixed": (of_a_test(status="fixed", fixed_in=failure().lead.latest), False),
    "logs may not be quoted": (watch(issue={"logs": False}).public(of_a_job()), False),
}


@pytest.mark.parametrize(("evidence", "shared"), EVIDENCE.values(), ids=EVIDENCE)
def test_only_a_specific_error_that_fails_now_is_shared(evidence, shared):
    assert [cause.text for cause in open_causes(evidence)] == ([MOVED] if shared else [])


@pytest.mark.parametrize(
    ("text", "same"),
    [
        (MOVED.replace("/a/", "/venv/"), True),
        (f"E   {MOVED}", True),
        (f"[rank3]: {MOVED}", True),
        (f"FAILED tests/test_a.py::test_b - {MOVED}", True),
        (MOVED.replace("Cache", "Tokenizer"), False),
    ],
)
def test_one_error_has_one_key_wherever_it_is_printed(text, same):
    [ours], [theirs] = open_causes(of_a_job()), open_causes(of_a_job(text))
    assert (ours.key == theirs.key) is same


def test_a_cause_has_its_runners_and_the_packages_that_moved_before_it():
    broke = failure(cause=MOVED)
    moved = Change("transformers", "5.2", "5.3"), Change("gone", "1", None)
    before = Range(broke.lead.last_good, broke.lead.first, packages=moved)
    [cause] = open_causes(Evidence(findings=(finding(),), failures=(broke,), ranges=(before,)))
    assert (cause.packages, cause.runners) == ((("transformers", "5.3"),), ("node-1",))


def test_a_watch_shares_only_so_many_causes():
    failures = tuple(failure(f"t{n}", f"KeyError: 'layer_{'x' * n}'") for n in range(30))
    assert len(open_causes(Evidence(failures=failures))) == MOST_CAUSES


def cause(packages="", runner="node-1", key="k"):
    return OpenCause(key, MOVED, tuple((name, "2") for name in packages.split()), (runner,))


def issues(*causes):
    return {OtherIssue(f"w{n}", "acme/gpu", n): one for n, one in reversed([*enumerate(causes)])}


@pytest.mark.parametrize(
    ("theirs", "packages", "runner"),
    [
        ([cause("torch numpy")], ("numpy", "torch"), "node-1"),
        ([cause("torch numpy"), cause("torch")], ("torch",), "node-1"),
        ([cause("scipy"), cause("torch", "node-2")], (), ""),
    ],
)
def test_a_package_or_a_runner_is_named_only_if_all_have_it(theirs, packages, runner):
    [shared] = shared_causes([cause("numpy torch")], {"k": issues(*theirs)})
    assert (shared.packages, shared.runner, shared.count) == (packages, runner, len(theirs))


def test_an_issue_links_a_few_others_for_each_of_a_few_causes():
    theirs = {key: issues(*[cause()] * 7) for key in "bcde"}
    shared = shared_causes([cause(key=key) for key in "abcde"], theirs)
    assert [one.key for one in shared] == ["b", "c", "d"]
    assert ([other.number for other in shared[0].others], shared[0].count) == ([0, 1, 2, 3, 4], 7)
