"""After an illegal access, each later test in the same process fails with the same error."""

import random
import subprocess
import sys
from io import BytesIO

import pytest

from bot.demo.standin import Job
from bot.experiments.comparing import newly_failing
from bot.logs.reports import JobReport, KeptTests
from bot.logs.tests.junit import read_junit
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import prefer, same_test
from tests.failures.histories import RULES, Ran, failures, in_hand
from tests.failures.suites import junit, lead, statuses
from tests.failures.test_beside_tests import SLIP, night
from tests.logs import joblog
from tests.logs.joblog import failing
from tests.pulls.scenes import opened
from tests.pulls.test_comments import begin, said

ILLEGAL = "RuntimeError: CUDA error: an illegal memory access was encountered"
ASSERTED = "torch.AcceleratorError: HIP error: device-side assert triggered"
GEMM, NORM = "t.py::test_gemm", "t.py::test_norm"


def report(name, worker=0, error=ILLEGAL, code="x = torch.randn(8, device='cuda')"):
    where = f"[gw{worker}] linux -- Python 3.11.7 /opt/venv/bin/python3"
    return name, f"{where}\n\n    def test():\n>       {code}\nE       {error}\n\nt.py:9: Error"


def session(*reports, plugins="xdist-3.6.1"):
    lines = ["=== test session starts ===", "rootdir: /w", f"plugins: {plugins}"]
    lines += ["=== FAILURES ==="]
    lines += [f"______ test_{name} ______\n{text}" for name, text in reports]
    lines += ["=== short test summary info ===", *(f"FAILED t.py::test_{n}" for n, _ in reports)]
    return "\n".join(
        [*lines, f"=== {len(reports)} failed, {300 - len(reports)} passed in 1.00s ==="]
    )


class Logged(Ran):
    """A job whose report is really read from this output."""

    def __init__(self, output, **more):
        super().__init__(failed={GEMM: ILLEGAL}, **more)
        self.output = output

    def report(self):
        log = joblog.report(failing(self.output), tests=(tests := LogTests()))
        return JobReport(log, KeptTests.of(tests.results()), RULES)


def native(name, code, error):
    frame = f'  File "/w/t.py", line 9, in test_{name}\n    {code}'
    return name, f"Traceback (most recent call last):\n{frame}\n{error}"


CHILDS = f"ProcessRaisedException: \n\n{native('gemm', 'synchronize()', ILLEGAL)[1]}"


def some_victims(seed):
    chance = random.Random(seed)
    return [report(n) for n in sorted(chance.sample(range(60), chance.randint(1, 30)))]


def test_other_victims_each_night_are_no_news(story):
    night(story)
    for seed in range(6):
        night(story, failing(session(report("gemm"), *(taken := some_victims(seed)))))
    assert (statuses(story), story.comments) == ({GEMM: "known"}, [])
    assert f"it took {len(taken)} tests with it" in story.issue.body
    night(story)
    assert (statuses(story), story.issue.state) == ({GEMM: "fixed"}, "closed")


@pytest.mark.parametrize(
    "second",
    [report("norm", worker=1), report("norm", error=ASSERTED), report("norm", error=SLIP)],
    ids=["on another worker", "with another lasting error", "with an error of its own"],
)
def test_a_second_breakage_is_still_news(story, second):
    night(story)
    night(story, failing(session(report("gemm"), *some_victims(0))))
    night(story, failing(session(report("gemm"), *some_victims(1), second)))
    assert statuses(story) == {GEMM: "known", NORM: "new"}
    assert ["test_norm" in lead(one) for one in story.comments] == [True]


def test_a_known_failure_is_neither_fixed_nor_changed_as_a_victim(story):
    known = report("norm", worker=1, error=SLIP)
    for norm in (known, report("norm"), known):
        night(story, failing(session(report("gemm"), norm)))
        assert "fixed" not in statuses(story).values()
    assert (statuses(story), story.comments) == ({GEMM: "known", NORM: "known"}, [])


def test_a_victim_has_not_passed_in_a_job_that_ignores_its_tests():
    known = Logged(session(report("gemm"), report("norm", worker=1, error=SLIP)))
    ignored = Logged(session(report("gemm"), report("norm")), green=True)
    assert "fixed" not in [one.status for one in failures([[Ran()], [known], [ignored]])]


def test_a_kernel_that_many_tests_use_is_told_once(story):
    night(story)
    for first in (1, 2, 3, 1):
        rest = (report(n, worker=1) for n in (1, 2, 3) if n != first)
        night(story, failing(session(report(0), report(first, worker=1), *rest)))
    assert (list(statuses(story).values()), story.comments) == (["known"] * 4, [])


def test_a_test_that_was_never_a_victim_is_news_when_it_spoils_the_gpu(story):
    night(story)
    for name in ("norm", "norm", "gemm"):
        stopped = "!!!!!! stopping after 1 failures !!!!!!\n=== 1 failed"
        night(story, failing(session(report(name)).replace("=== 1 failed", stopped)))
    assert ["test_gemm" in lead(one) for one in story.comments] == [True]


def test_a_sessions_teardown_does_not_blame_its_last_test():
    _, text = report("last")
    errors = f"=== ERRORS ===\n___ ERROR at teardown of test_last ___\n{text}\n=== FAILURES"
    text = session(report("gemm"), report("norm")).replace("=== FAILURES", errors)
    text = text.replace("=== 2 failed,", "ERROR t.py::test_last\n=== 2 failed, 1 error,")
    assert spoilers(text) == ["", GEMM, GEMM]


def test_victims_that_pass_on_a_retry_are_no_flakes_while_the_spoiler_fails():
    passes = "rootdir: /w\nt.py::test_add PASSED [ 50%]"
    retry = "\nRetrying\n" + session(report("gemm")).replace("rootdir: /w", passes)
    found = failures([[Logged(session(report("gemm"), report("add")) + retry)]])
    assert [one.lead.symptom.test for one in found] == [GEMM]


def test_a_victim_knows_its_spoiler_by_the_name_that_the_report_gives_it():
    joblog.report(failing(session(report("gemm"), report("norm"))), tests=(tests := LogTests()))
    written = junit({f"tests/{name}": ILLEGAL for name in (GEMM, NORM)})
    merged = prefer(read_junit(BytesIO(written.encode()), "r.xml"), tests.results())
    assert [test.spoiled_by for test in merged.failed] == ["", "tests.t::test_gemm"]


def test_the_victims_of_several_workers_are_added_up(story):
    night(story, failing(session(*(report(n, worker=n % 3) for n in range(8)))))
    assert "they took 5 tests with them" in story.issue.body


def test_a_victim_that_fails_in_a_later_session_counts(story):
    later = session(report("norm", error=SLIP))
    night(story, failing(session(report("gemm"), report("norm")) + "\n" + later))
    assert set(statuses(story)) == {GEMM, NORM}


def test_only_the_spoiler_is_flaky_if_all_pass_on_a_retry():
    passes = "".join(f"t.py::test_{name} PASSED [100%]\n" for name in ("gemm", "add"))
    retry = f"Retrying\n=== test session starts ===\nrootdir: /w\n{passes}=== 2 passed in 1.00s ==="
    found = failures([[Logged(session(report("gemm"), report("add")) + "\n" + retry)]])
    assert [one.lead.symptom.test for one in found if one.status == "flaky"] == [GEMM]


@pytest.mark.parametrize(("error", "blamed"), [(ILLEGAL, 0), (SLIP, 1)])
def test_a_fix_is_not_blamed_for_a_victim_that_still_has_the_error(error, blamed):
    base, fixed = session(report("gemm"), report("norm")), session(report("norm", error=error))
    good, base, fixed = in_hand([[Ran()], [Logged(base)], [Logged(fixed)]]).attempts
    assert len(newly_failing([fixed], [base, good])) == blamed


@pytest.mark.parametrize(
    ("worker", "verdict"),
    [(0, "Not this change, as far as it was judged"), (1, "Probably this change")],
)
def test_a_pull_request_answers_only_for_a_process_that_it_spoils(story, worker, verdict):
    def job(*reports):
        return Job("test", failed_step="Run tests", log=failing(session(*reports)).decode())

    begin(story, job(report("gemm[bf16]")))
    pull = opened(story, job(report("gemm[bf16]"), report("gemm[fp8]", worker)))
    story.poll_once()
    assert verdict in said(pull)


@pytest.mark.parametrize(
    "text",
    [
        session(report("gemm"), report("norm"), plugins="xdist-3.6.1, forked-1.6.0"),
        session(*(report(name, code="raise self._value") for name in ("gemm", "norm"))),
        session(*(report(name, error=f"AssertionError: {ILLEGAL}") for name in ("gemm", "norm"))),
        session(
            *(report(name, error=f"Failed: a\nE       {ILLEGAL}") for name in ("gemm", "norm"))
        ),
        session(*(report(name, error="OSError: misaligned address") for name in ("gemm", "norm"))),
        session(*(native(name, "raise self._value", ILLEGAL) for name in ("gemm", "norm"))),
        session(*(native(name, "spawn(work)", CHILDS) for name in ("gemm", "norm"))),
        session(report("gemm")) + "\n" + session(report("norm")),
        session(report("gemm"), report("norm")).replace("rootdir", "no header"),
    ],
    ids=[
        "a plugin that forks",
        "a pool's error",
        "a quoted error",
        "a child's output",
        "no GPU",
        "a pool's error, in Python's own traceback",
        "a child's traceback, in Python's own",
        "two sessions",
        "nothing shows the options",
    ],
)
def test_tests_in_processes_of_their_own_fail_by_themselves(story, text):
    night(story, failing(text))
    assert set(statuses(story)) == {GEMM, NORM}


def test_the_flag_shows_that_a_quiet_session_forks(story):
    text = failing(session(report("gemm"), report("norm"))).decode()
    text = text.replace("##[group]Run ", "##[group]Run pytest -q --forked && ")
    story.night(jobs=[Job(failed_step="Run tests", log=text)])
    story.poll_once()
    assert set(statuses(story)) == {GEMM, NORM}


SUITE = """
import pytest
spoiled = []
def gpu():  # like a call into C++, it shows no `raise`
    if spoiled:
        (_ for _ in ()).throw(RuntimeError("HIP error: an illegal memory access was encountered"))
def assert_close():
    try:
        gpu()
    except RuntimeError as error:
        raise RuntimeError("Comparing resulted in an unexpected exception") from error
@pytest.fixture(autouse=True)
def device():
    {setup}
    yield
    {teardown}
def test_before(): gpu()
def test_gemm(): spoiled.append(1); {call}
def test_norm(): gpu()
def test_add(): gpu()
"""


@pytest.mark.parametrize(
    ("options", "setup", "call", "teardown"),
    [
        ("-v", "", "gpu()", ""),
        ("-q --tb=short", "", "assert_close()", ""),
        ("-n1", "gpu()", "gpu()", ""),
        ("-q --tb=native", "", "assert_close()", ""),
        ("-n1 --tb=native", "gpu()", "gpu()", ""),
        ("--tb=line", "", "assert_close()", ""),
        ("-n1 --tb=line", "", "gpu()", ""),
        ("-q", "", "", "gpu()"),
        ("-q", "", "gpu()", "gpu()"),
    ],
)
def test_real_output_with_or_without_its_report(tmp_path, options, setup, call, teardown):
    (tmp_path / "t.py").write_text(SUITE.format(setup=setup, call=call, teardown=teardown))
    command = ["pytest", "t.py", "--junitxml=r.xml", *options.split()]
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=tmp_path, text=True, capture_output=True, check=False
    )
    log = joblog.job(joblog.step(" ".join(command), done.stdout, code=1))
    joblog.report(log, tests=(tests := LogTests()))
    with (tmp_path / "r.xml").open("rb") as file:
        logged, reported = tests.results(), read_junit(file, "r.xml")
    for results in (logged, prefer(reported, logged), reported):
        found = {same_test(test.name): same_test(test.spoiled_by) for test in results.failed}
        assert found == {
            "t.test_gemm": "",
            "t.test_norm": "t.test_gemm",
            "t.test_add": "t.test_gemm",
        }


def spoilers(output):
    joblog.report(failing(output), tests=(tests := LogTests()))
    return [test.spoiled_by for test in tests.results().failed]


@pytest.mark.parametrize("options", [[], ["-v"]])
def test_real_output_of_unittest(tmp_path, options):
    tests = "".join(f"    def test_{name}(self): spoiled.append(1); gpu()\n" for name in "abc")
    source = SUITE.partition("@")[0] + f"import unittest\nclass T(unittest.TestCase):\n{tests}"
    (tmp_path / "t.py").write_text(source)
    command = [sys.executable, "-m", "unittest", "t", *options]
    done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, check=False)
    assert [name.partition(" ")[0] for name in spoilers(done.stderr)] == ["", "test_a", "test_a"]


def test_a_pools_error_on_one_line_spoils_nothing():
    lines = f"/usr/lib/python3.11/multiprocessing/pool.py:774: {ILLEGAL}\n" * 2
    text = session(report("gemm"), report("norm"))
    text = text[: text.index("______")] + lines + text[text.index("=== short") :]
    assert (spoilers(text), spoilers(text.replace("multiprocessing/", ""))) == (
        ["", ""],
        ["", GEMM],
    )


def test_explain_names_only_the_spoiler(story, tmp_path):
    (path := tmp_path / "job.log").write_bytes(failing(session(report("gemm"), report("norm"))))
    listed = story.cli("explain", str(path)).out.partition("│")[0]
    assert ("took 1 test with it" in listed, NORM in listed) == (True, False)
    assert story.cli("explain", str(path), "--json").json["spoiled_by"] == {NORM: GEMM}


@pytest.mark.parametrize("place", [f"{'/src' * 40}/a.cu:2 in run: CUDA error:", "[/cuda/a.cu:2]"])
def test_a_path_does_not_hide_pythons_gpu_error(place):
    error = f"RuntimeError: {place} {ILLEGAL[26:]}"
    assert spoilers(session(report("gemm", error=error), report("norm"))) == ["", GEMM]
