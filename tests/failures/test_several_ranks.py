"""An exception of one rank hides none of another rank, whichever comes first in the alphabet."""

from itertools import zip_longest
from types import SimpleNamespace

import pytest

from bot.demo.standin import Job
from bot.experiments.comparing import failing_otherwise
from bot.experiments.judging import answer_by_tests
from bot.experiments.records import Answer
from bot.logs.reports import JobReport
from bot.logs.tests.children import childs_error_lines
from bot.logs.tests.failure import with_childs_error
from bot.logs.tests.records import FailedTest
from tests.failures.histories import RULES, TEST, Ran, failures, in_hand, night_by_night
from tests.failures.suites import lead
from tests.failures.test_beside_tests import FAILED
from tests.logs.joblog import failing, report
from tests.logs.test_misleading_lines import raised
from tests.logs.test_ranks import KEY, LOST, launch
from tests.pulls.test_verdict import branch, judged

EARLY, LATE = "AttributeError: no data_ptr", "TypeError: no bias"
ABORTED = "RuntimeError: NCCL communicator was aborted on rank 1"
OF_A_CHILD = """\
=== test session starts ===
=== FAILURES ===
___ test_a ___
>       assert done.returncode == 0
E       assert 1 == 0
--- Captured stderr call ---
{}
=== short test summary info ===
FAILED t.py::test_a - assert 1 == 0
=== 1 failed, 2 passed in 1.00s ===
"""
LOGS = {
    "a cause": lambda errors: failing(launch(errors)),
    "after tests": lambda errors: failing(FAILED + launch(errors)),
    "a child": lambda errors: failing(OF_A_CHILD.format(launch(errors))),
    "a hang": lambda errors: failing(launch(errors, end="")).replace(b"code 1.", b"code 124."),
}


def live(story, where, *nights):
    for errors in nights:
        story.night(jobs=[Job(failed_step="Train", log=LOGS[where](errors).decode())])
        story.poll_once()


def first_run(story, error):
    listed = story.cli("failures", "--json").json["failures"]
    [run] = [one["first_run"] for one in listed if one["cause"].endswith(error)]
    return run


@pytest.mark.parametrize("where", LOGS)
@pytest.mark.parametrize("new", [EARLY, LATE])
def test_a_new_exception_beside_a_known_one_is_told_once(story, where, new):
    live(story, where, [KEY], [KEY, new], [new, KEY], [new])
    [comment] = map(lead, story.comments)
    assert "New in run 2" in comment and new in comment
    assert first_run(story, new) == 2
    story.assert_settled()


@pytest.mark.parametrize("where", LOGS)
def test_a_rank_that_was_killed_first_or_lost_its_peer_is_no_news(story, where):
    live(story, where, [KEY, LATE], [LATE], [KEY, LOST], [ABORTED, LATE, KEY])
    assert story.comments == []


def test_a_job_that_github_timed_out_has_no_failure_of_a_rank():
    class TimedOut(Ran):
        def report(self):
            return JobReport(report(failing(launch([KEY, LATE]))), rules=RULES)

    late = ("The job has exceeded the maximum execution time of 1h0m0s",)
    [failure] = failures([[TimedOut(cause=KEY, annotations=late)]])
    assert failure.lead.symptom.kind == "timeout"


@pytest.mark.slow
def test_a_tests_newer_exception_keeps_its_date_for_good(story):
    live(story, "a child", [KEY], *[[KEY, LATE]] * 33)
    assert (len(story.comments), first_run(story, LATE)) == (1, 2)


@pytest.mark.parametrize(("frame", "comments"), [("<module>", 1), ("try_import", 0)])
def test_an_uncaught_exception_before_a_known_timeout_is_news(story, frame, comments):
    traceback = f'Traceback (most recent call last):\n  File "a.py", line 3, in {frame}\n{LATE}\n'
    for before in ("", traceback, traceback):
        log = failing(before + "Running the benchmark").replace(b"code 1.", b"code 124.")
        story.night(jobs=[Job(failed_step="Train", log=log.decode())])
        story.poll_once()
    assert [LATE in comment for comment in story.comments] == [True] * comments


FULL = "torch.OutOfMemoryError: CUDA out of memory. GPU 0 has a total capacity of 79 GiB. {} 3 GiB"


@pytest.mark.parametrize(
    "errors",
    [
        (KEY, "RuntimeError: NCCL error: unhandled system error"),
        (KEY, "RuntimeError: Gloo connectFullMesh failed with no error"),
        (KEY, "RuntimeError: DataLoader worker (pid 12) is killed by signal: Terminated."),
        (KEY, "RuntimeError: Engine core initialization failed. See root cause above."),
        (KEY, "ConnectionRefusedError: [Errno 111] Connection refused"),
        (KEY, "EOFError"),
        (KEY, "KeyboardInterrupt"),
        (KEY, KEY + "  3%|  | 3/100 [00:04<02:00, 1.2s/it, loss=3]"),
        ("KeyError: 'attention'", "KeyError: 'mlp'"),
        ("ValueError: embed_tokens has no gradient", "ValueError: lm_head has no gradient"),
        ("RuntimeError: CUDA error: out of memory", FULL.format("Process 12 has")),
    ],
)
def test_a_follow_on_error_or_one_with_a_ranks_own_words_is_no_second_fault(errors):
    for order in (errors, errors[::-1]):
        found = report(failing(launch(order)))
        assert (found.diagnosis.cause.text.endswith(errors[0]), found.of_other_ranks) == (True, ())
        assert childs_error_lines(launch(order)) == [errors[0]]


def test_a_full_gpu_is_the_same_fault_whoever_else_was_on_it():
    users = ("Process 12 has", "Including non-PyTorch memory, this process has")
    one, other = (report(failing(launch([FULL.format(user)]))).diagnosis for user in users)
    assert one.signature == other.signature


def test_other_ranks_errors_are_few_short_and_without_secrets():
    token = "ghp_" + "aB3" * 12
    errors = [f"{name * 3}Error: bad token {token} {'and so on ' * 90}" for name in "ABCDEFGH"]
    of_the_job = [one.cause.text for one in report(failing(launch(errors))).of_other_ranks]
    for kept in (of_the_job, with_childs_error(FailedTest("a"), launch(errors)).other_errors):
        assert [len(one) <= 500 and token not in one for one in kept] == [True] * 3


def ranks(first, *others):
    return Ran(failed={TEST: first}, other_errors=others)


def test_errors_that_began_together_stay_one_whichever_rank_prints():
    turns = [[ranks(KEY, LATE)], [ranks(LATE)], [ranks(KEY)]] * 12
    legs = [night_by_night([[Ran()], *turns[:nights]])[0].lead for nights in (1, 2, 3, 34, 35, 36)]
    assert {(leg.first.number, leg.error) for leg in legs} == {(2, legs[0].error)}


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ((KEY, LATE), [(KEY, LATE)], "on_branch"),
        ((LATE,), [(KEY, LATE)], "on_branch"),
        ((KEY, LATE), [(KEY,)], "unknown"),
        ((KEY, LATE), [(KEY,), (), (KEY,), (), (KEY,), ()], "unknown"),
        ((EARLY,), [(KEY, LATE)], "new"),
    ],
)
def test_a_pull_request_is_judged_by_the_errors_of_all_ranks(ours, theirs, verdict):
    nights = [[ranks(*errors) if errors else Ran()] for errors in ((), *theirs)]
    assert [one for one, _ in judged([ranks(*ours)], branch(nights, len(nights)))] == [verdict]


@pytest.mark.parametrize(("errors", "answer"), [((KEY, LATE), Answer.BAD), ((KEY,), Answer.GOOD)])
def test_a_trial_is_bad_if_any_rank_has_the_new_error(errors, answer):
    [failure] = failures([[ranks(KEY)], [ranks(KEY, LATE)]])
    target = SimpleNamespace(subject=failure.lead)
    assert answer_by_tests(target, in_hand([[ranks(*errors)]]).attempts[0], flaky=False) is answer


def test_a_change_fails_otherwise_only_with_an_error_that_no_rank_had():
    one, both = in_hand([[ranks(KEY)], [ranks(EARLY, KEY)]]).attempts
    [later] = in_hand([[ranks(KEY, LATE)]]).attempts
    assert not failing_otherwise(one, both)
    assert failing_otherwise(later, one)


def test_a_child_whose_worker_logged_its_error_fails_with_that(story):
    worker = "(Worker_TP1 pid=52) ERROR 03-03 03:10:01 [multiproc_executor.py:597] "
    told = [
        (worker, "worker_main", KEY),
        (
            "(EngineCore pid=41) ",
            "_bootstrap",
            "Exception: No worker. See stack trace for root cause.",
        ),
        ("", "<module>", "RuntimeError: Engine core initialization failed. See root cause above."),
    ]
    output = "\n".join(
        prefix + line
        for prefix, frame, error in told
        for line in (
            "Traceback (most recent call last):",
            f'  File "a.py", line 3, in {frame}',
            error,
        )
    )
    story.night(jobs=[Job(failed_step="Test", log=failing(OF_A_CHILD.format(output)).decode())])
    story.poll_once()
    assert [one["cause"] for one in story.cli("failures", "--json").json["failures"]] == [KEY]


@pytest.mark.parametrize("where", LOGS)
def test_one_fault_in_the_words_of_two_ranks_is_no_news_whichever_prints(story, where):
    one, other = "KeyError: 'layers.0.attention.weight'", "KeyError: 'layers.8.mlp.weight'"
    live(story, where, [one, other], [other], [one], [other, one], [other])
    assert story.comments == []
    assert first_run(story, "weight'") == 1


@pytest.mark.parametrize("together", [2, 33])
def test_the_older_error_keeps_its_date_when_the_newer_one_goes(together):
    nights = [[Ran()], [ranks(KEY)], *[[ranks(KEY, LATE)]] * together, [ranks(KEY)]]
    leg = night_by_night(nights)[0].lead
    assert (leg.symptom.cause, leg.status, leg.first.number) == (KEY, "known", 2)


@pytest.mark.parametrize("lag", range(6))
def test_a_chained_exception_is_one_fault_however_the_ranks_lines_are_mixed(lag):
    def chain(rank):
        label = f"[rank{rank}]: "
        link = f"{label}\n{label}The above exception was the direct cause of the following one:\n"
        return (raised(LATE, prefix=label) + link + raised(EARLY, prefix=label)).splitlines(True)

    mixed = zip_longest(chain(0), [""] * lag + chain(1), fillvalue="")
    output = "".join(one + other for one, other in mixed)
    found, alone = (report(failing(text)) for text in (output, "".join(chain(0))))
    assert (found.diagnosis.signature, found.of_other_ranks) == (alone.diagnosis.signature, ())
    assert len(childs_error_lines(output)) == 1


def test_a_hang_is_the_same_in_whichever_collective_a_rank_waits():
    line = (
        "[rank1]:[E303 ProcessGroupNCCL.cpp:616] [Rank 1] Watchdog caught collective operation"
        " timeout: WorkNCCL(SeqNum=74, OpType={}, NumelIn=8) ran for 600020 milliseconds"
    )
    one, other = (report(failing(line.format(op))) for op in ("ALLREDUCE", "_ALLGATHER_BASE"))
    assert one.diagnosis.signature == other.diagnosis.signature != ""


@pytest.mark.parametrize("name", ["ncclRemoteError", "ncclSystemError", "ncclInternalError"])
def test_the_second_line_of_a_peers_nccl_error_is_no_fault(name):
    peer = f"DistBackendError: NCCL error in: a.cpp:1\n[rank0]: {name}: A call failed."
    for order in ((peer, KEY), (KEY, peer)):
        found = report(failing(launch(order)))
        assert (found.diagnosis.cause.text.endswith(KEY), found.of_other_ranks) == (True, ())


def test_a_gpus_memory_fault_is_the_same_whatever_reason_it_gives():
    fault = "Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address 0x7f00. Reason: "
    one, other = (report(failing(fault + why)) for why in ("Unknown.", "Page not present."))
    assert one.diagnosis.signature == other.diagnosis.signature != ""
