"""After an illegal access, each later test in the same process fails with the same error."""

import random
import subprocess
import sys

import pytest

from bot.demo.standin import Job
from bot.logs.tests.junit import read_junit
from bot.logs.tests.log import LogTests
from bot.logs.tests.records import prefer
from bot.logs.tests.spoiled_gpu import victims
from tests.failures.suites import lead, statuses
from tests.failures.test_beside_tests import SLIP, night
from tests.logs import joblog
from tests.logs.joblog import failing

ILLEGAL = "RuntimeError: CUDA error: an illegal memory access was encountered"
ASSERTED = "torch.AcceleratorError: HIP error: device-side assert triggered"
GEMM, NORM = "t.py::test_gemm", "t.py::test_norm"


def report(name, worker=0, error=ILLEGAL, code="x = torch.randn(8, device='cuda')"):
    where = f"[gw{worker}] linux -- Python 3.11.7 /opt/venv/bin/python3"
    return name, f"{where}\n\n    def test():\n>       {code}\nE       {error}\n\nt.py:9: Error"


def session(*reports, plugins="xdist-3.6.1"):
    lines = ["=== test session starts ===", f"plugins: {plugins}", "=== FAILURES ==="]
    lines += [f"______ test_{name} ______\n{text}" for name, text in reports]
    lines += ["=== short test summary info ===", *(f"FAILED t.py::test_{n}" for n, _ in reports)]
    return "\n".join(
        [*lines, f"=== {len(reports)} failed, {300 - len(reports)} passed in 1.00s ==="]
    )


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


def test_the_first_case_of_a_test_stands_for_those_that_spoil_other_workers(story):
    for case in (7, 9, 8):
        reports = report("gemm[0]"), report(f"gemm[{case}]", 1), report(f"norm[{case}]", 1)
        night(story, failing(session(*reports)))
    assert (statuses(story), story.comments) == ({f"{GEMM}[0]": "known"}, [])


@pytest.mark.parametrize(
    "text",
    [
        session(report("gemm"), report("norm"), plugins="xdist-3.6.1, forked-1.6.0"),
        session(*(report(name, code="raise self._value") for name in ("gemm", "norm"))),
        session(*(report(name, error=f"AssertionError: {ILLEGAL}") for name in ("gemm", "norm"))),
        session(report("gemm")) + "\n" + session(report("norm")),
    ],
    ids=["a plugin that forks", "a pool's error", "a quoted error", "two sessions"],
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
spoiled = []
def gpu():  # like a call into C++, it shows no `raise`
    if spoiled:
        (_ for _ in ()).throw(RuntimeError("HIP error: an illegal memory access was encountered"))
def test_before(): gpu()
def test_gemm(): spoiled.append(1); gpu()
def test_on_the_cpu(): pass
def test_norm(): gpu()
"""


@pytest.mark.parametrize("options", ["-v", "-q --tb=short", "-n1"])
def test_real_output_with_or_without_its_report(tmp_path, options):
    (tmp_path / "t.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "t.py", "--junitxml=r.xml", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, check=False)
    joblog.report(failing(done.stdout), tests=(tests := LogTests()))
    with (tmp_path / "r.xml").open("rb") as file:
        logged, reported = tests.results(), read_junit(file, "r.xml")
    assert victims(logged.failed) == victims(prefer(reported, logged).failed) == {NORM: GEMM}
