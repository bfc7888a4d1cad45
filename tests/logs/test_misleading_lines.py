"""Lines that look like the cause and are not: caught exceptions, exit codes, and waiting ranks."""

import pytest

from bot.logs.tests.failure import failed_test
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import TestResults, prefer
from tests.logs.joblog import cause, diagnosis, failing

REAL = "ValueError: the hidden size is odd"
OPTIONAL = "ModuleNotFoundError: No module named 'apex'"
WORK = "step 1 loss 3.2\nstep 2 loss 3.1\nstep 3 loss 2.9\n"
PLAIN = "ERROR: the checkpoint has 3 shards, but the mesh needs 4"


def raised(exception, outermost="<module>", source="work()", prefix=""):
    frame = [f'  File "a.py", line 3, in {outermost}', f"    {source}"]
    lines = ["Traceback (most recent call last):", *frame, exception]
    return "".join(f"{prefix}{line}\n" for line in lines)


CAUGHT = raised(OPTIONAL, "load_plugins")
HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    "before",
    [
        CAUGHT + WORK,
        "ERROR:root:a plugin did not load\n" + raised(REAL, "load") + WORK,
        "WARNING: could not load a plugin\n" + raised(OPTIONAL),
        "Exception ignored in: <function Pool.__del__>\n" + raised(REAL, "__del__"),
    ],
)
@pytest.mark.parametrize("last", [PLAIN, "FAILED: 410 tokens a second is under the floor of 500"])
def test_a_caught_exception_gives_way_to_a_later_failure_with_its_own_reason(before, last):
    assert cause(failing(f"{before}{last}\nmake: *** [Makefile:2: all] Error 1")) == last


def test_the_caught_exception_is_still_offered():
    found = diagnosis(failing(CAUGHT + WORK + PLAIN))
    assert (found.kind, [one.text for one in found.other_causes]) == ("error", [OPTIONAL])


@pytest.mark.parametrize(
    "output",
    [
        raised(OPTIONAL) + WORK + PLAIN,
        CAUGHT + "ERROR: the trainer needs its plugins",
        CAUGHT + WORK + "ERROR: 1 of 5 models did not converge",
        CAUGHT + WORK + "ERROR: resnet failed",
        CAUGHT + WORK + "ERROR: benchmark llama-70b did not succeed",
        CAUGHT + WORK + "ERROR: smoke test unsuccessful for gfx942",
        CAUGHT + WORK + "ERROR: the llama benchmark stopped, see the traceback above",
        CAUGHT + WORK + "ERROR: no results were written",
        CAUGHT + WORK + "Cleaning up\nERROR: the cluster is busy",
        CAUGHT + WORK + PLAIN + "\n" + WORK,
        CAUGHT + WORK + raised("RuntimeError: the engine did not start. See root cause above."),
        CAUGHT + HANDLING + raised("RuntimeError: the plugins are broken") + WORK + PLAIN,
    ],
)
def test_an_exception_stays_the_cause_if_the_last_error_may_follow_from_it(output):
    assert cause(failing(output)) == OPTIONAL


def test_an_exception_stays_the_cause_if_the_last_error_repeats_it():
    assert cause(failing(raised(REAL, "load") + WORK + "ERROR: the hidden size is odd")) == REAL


def report(name="test_a", check="done.returncode == 0", said="E       assert 1 == 0", stderr=""):
    captured = f"----- Captured stderr call -----\n{stderr}" if stderr else ""
    listing = f">       assert {check}\n{said}\n\nt.py:5: AssertionError"
    return f"_____ {name} _____\n\n{listing}\n{captured}"


def session(*reports, progress="F"):
    names = [one.split()[1] for one in reports]
    summary = "".join(f"FAILED t.py::{name} - assert 1 == 0\n" for name in names)
    return (
        f"===== test session starts =====\n{progress}\n===== FAILURES =====\n{''.join(reports)}"
        f"===== short test summary info =====\n{summary}===== {len(names)} failed in 1.00s ====="
    )


QUOTED = "E       AssertionError: the trainer gave 1\n" + raised(REAL, prefix="E         ")
UNITTEST = "F\n======\nFAIL: test_a (t.T.test_a)\n------\n" + raised(
    "AssertionError: 1 != 0", "test_a", "self.assertEqual(done.returncode, 0)"
)


@pytest.mark.parametrize(
    "output",
    [
        session(report(stderr=raised(REAL))),
        session(report(check="subprocess.call(train) == 0", stderr=raised(REAL))),
        session(report(check="not worker.exitcode", stderr=raised(REAL))),
        session(report(said=QUOTED + "E       assert 1 == 0")),
        session(report(), progress=raised(REAL) + "F"),
        raised(REAL) + UNITTEST,
        raised(REAL) + raised("AssertionError: no luck with bert", source="assert rc == 0, why"),
    ],
    ids=["captured", "a call", "negated", "in the message", "not captured", "unittest", "a script"],
)
def test_an_assertion_on_an_exit_code_gives_way_to_the_childs_error(output):
    assert cause(failing(output)).endswith(REAL)


@pytest.mark.parametrize(
    "output",
    [
        session(report()),
        session(report(check="len(left) == 0", stderr=raised(REAL))),
        session(report(), report("test_b", "len(left) == 0", stderr=raised(REAL))),
        session(report(), progress=raised(REAL) + ".F"),
    ],
    ids=["it said nothing", "no exit code", "another test's output", "a passing test's output"],
)
def test_an_assertion_stays_if_no_error_is_known_to_be_its_childs(output):
    assert cause(failing(output)) == "E       assert 1 == 0"


def test_each_test_that_asserts_on_an_exit_code_has_its_own_childs_error():
    reports = (
        report("test_a", stderr=raised(REAL)),
        report("test_b"),
        report("test_c", "len(left) == 0", stderr=raised(REAL)),
        report("test_d", stderr="loading\nerror: the mesh is torn\n"),
    )
    diagnosis(failing(session(*reports)), tests=(tests := LogTests()))
    errors = [test.error for test in tests.results().failed]
    assert errors == [REAL, "assert 1 == 0", "assert 1 == 0", "error: the mesh is torn"]
    assert tests.results().failed[0].own_error == "assert 1 == 0"


def test_a_report_that_only_has_the_assertion_takes_the_childs_error_from_the_log():
    diagnosis(failing(session(report(stderr=raised(REAL)))), tests=(tests := LogTests()))
    reported = TestResults(failed=(failed_test("t.py::test_a", report()),))
    assert [test.error for test in prefer(reported, tests.results()).failed] == [REAL]


TIMEOUT = "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=8, OpType=ALLREDUCE)"
WATCHDOG = "".join(
    f"[rank{n}]:[E626 06:24:44.9 ProcessGroupNCCL.cpp:616] [Rank {n}] {TIMEOUT}\n" for n in (0, 2)
)
ABORT = (
    "terminate called after throwing an instance of 'c10::DistBackendError'\n"
    f"  what():  [Rank 0] Process group watchdog thread terminated with exception: {TIMEOUT}\n"
    + raised("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
    + "Root Cause (first observed failure):\n  traceback : Signal 6 (SIGABRT) received by PID 8"
)
GLOO = "RuntimeError: [unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation"
RANK = raised(REAL, prefix="[rank1]: ")


@pytest.mark.parametrize(
    "output",
    [
        RANK + WATCHDOG + ABORT,
        RANK + WORK * 20 + WATCHDOG + ABORT,
        raised(REAL) + "node:1:2 [0] NCCL INFO comm 0x1 rank 1\n" * 5 + WATCHDOG + ABORT,
        RANK + "".join(raised(GLOO, prefix=f"[rank{n}]: ") for n in (0, 2, 3)),
    ],
    ids=["at once", "after more output", "with no rank before it", "gloo"],
)
def test_a_collectives_timeout_gives_way_to_the_exception_of_the_rank_that_never_came(output):
    found = diagnosis(failing(output))
    assert (found.cause.text.removeprefix("[rank1]: "), found.kind) == (REAL, "error")


@pytest.mark.parametrize(
    "output",
    [WORK + WATCHDOG, CAUGHT + WORK + WATCHDOG, WATCHDOG + RANK, RANK + "t.py PASSED\n" + WATCHDOG],
    ids=["no exception", "work went on", "a later one", "an earlier test's"],
)
def test_the_watchdog_stays_the_cause_if_no_rank_failed_before_it(output):
    found = diagnosis(failing(output + ABORT))
    assert (TIMEOUT in found.cause.text, found.kind) == (True, "gpu")


PEER = raised("RuntimeError: Connection closed by peer [10.0.0.7]:4411", prefix="[rank0]: ")
OTHER_RANK = raised("KeyError: 'rope'", prefix="[rank2]: ")
LAUNCHER = raised("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
AT_EXIT = "Exception ignored in: <function Pool.__del__>\n" + raised(
    "OSError: bad descriptor", "__del__"
)
RETRY = "ReadTimeoutError: the read timed out, retrying\n"
GLOG = "E030{0} 03:10:0{0}.123456 441{0} mesh.cc:3] " + PLAIN + "\n"


def errors_of_a_test(stderr, quoted):
    lines = f"AssertionError: {stderr}assert 1 == 0".split("\n")
    said = "\n".join(f"E       {line}" for line in lines)
    output = session(report(said=said) if quoted else report(stderr=stderr))
    diagnosis(failing(output), tests=(tests := LogTests()))
    return [test.error for test in tests.results().failed]


@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        ([RANK, RANK + PEER, PEER + RANK, RANK + PEER + LAUNCHER], REAL),
        ([RANK + OTHER_RANK, OTHER_RANK + RANK], "KeyError: 'rope'"),
        ([raised(REAL) + AT_EXIT, RETRY + raised(REAL)], REAL),
        ([raised("KeyError: 'rope'") + HANDLING + raised(REAL)], REAL),
        ([RETRY + PLAIN + "\n", f"WARNING: no plugins\n{CAUGHT}{PLAIN}\n"], PLAIN),
        ([CAUGHT + WORK + raised(REAL)], REAL),
        ([GLOG.format(1), GLOG.format(2)], PLAIN),
    ],
    ids=["peers", "ranks", "noise", "a chain", "no exception", "caught", "dates"],
)
def test_a_childs_error_is_the_same_however_its_output_varies(nights, expected, quoted):
    assert [errors_of_a_test(stderr, quoted) for stderr in nights] == [[expected]] * len(nights)


def test_a_childs_warning_is_not_its_error():
    stderr = "WARNING: the cache gave ConnectionError: reset\naccuracy too low\n"
    assert errors_of_a_test(stderr, quoted=False) == ["assert 1 == 0"]


@pytest.mark.parametrize(
    "peer",
    [PEER, raised("DistBackendError: NCCL error, remote process exited", prefix="[rank0]: ")],
)
def test_a_rank_that_lost_its_peer_gives_way_to_the_peers_exception(peer):
    causes = {cause(failing(ranks + LAUNCHER)) for ranks in (RANK + peer, peer + RANK)}
    assert causes == {f"[rank1]: {REAL}"}
