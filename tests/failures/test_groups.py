"""Files, classes and hooks fail by name, but no runner ever lists one as passed."""

import subprocess
import sys

import pytest

from bot.demo.standin import Job
from tests.failures.histories import ERRORS, Ran, failures, standing
from tests.failures.suites import statuses
from tests.story import log

CASE = "import unittest\n{}\nclass T(unittest.TestCase):\n  def test_a(self): pass\n  {}\n"


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
@pytest.mark.parametrize(
    "broken",
    [
        CASE.format("import no_such_kernels", ""),
        CASE.format("def setUpModule(): {}['k']", ""),
        CASE.format("", "setUpClass = classmethod(lambda _: {}['k'])"),
    ],
    ids=["an import", "setUpModule", "setUpClass"],
)
def test_it_has_passed_once_its_tests_run(story, tmp_path, runner, broken):
    (folder := tmp_path / "project").mkdir()
    for source in (broken, CASE.format("", "")):
        (folder / "test_gemm.py").write_text(source)
        command = [sys.executable, "-B", "-m", runner, "-v"]
        done = subprocess.run(command, cwd=folder, text=True, capture_output=True, check=False)
        text = log(*(done.stdout + done.stderr).splitlines())
        red, green = Job(failed_step="Run tests", log=text), Job(log=text.replace("##[error]", ""))
        story.night(jobs=[red if done.returncode else green])
        story.poll_once()
    assert (story.issue.state, list(statuses(story).values())) == ("closed", ["fixed"])


@pytest.mark.parametrize(
    ("group", "test", "status"),
    [
        ("tests/ops", "tests/ops/test_a.py::B::test_c[x.y]", "fixed"),
        ("tests/ops/test_a.py::B", "tests/ops/test_a.py::B::test_c", "fixed"),
        ("src/a.test.js", "src/a.test.js > cart > adds items", "fixed"),
        ("example.org/ring", "example.org/ring::TestSum", "fixed"),
        ("org.acme.RingTest", "org.acme.RingTest.sums", "fixed"),
        ("org.acme.RingTest.initializationError", "org.acme.RingTest.sums", "fixed"),
        ('Cart > "before all" hook for "adds"', "Cart > adds", "fixed"),
        ('"before all" hook in "{root}"', "Cart > adds", "fixed"),
        ("tests/test_a.py", "tests/test_ab.py::test_c", "known"),
        ("a.test.js > cart > adds", "a.test.js > cart > adds items", "known"),
        ("tests/test_a.py::test_c", "tests/test_a.py::test_c[x.y]", "known"),
    ],
)
def test_only_what_holds_a_test_has_passed_with_it(group, test, status):
    nights = [[Ran(failed={group: ERRORS["A"]}, passed=["other"])], [Ran(passed=[test])]]
    assert [one.status for one in failures(nights)] == [status]


def test_a_file_is_imported_even_if_its_only_test_fails():
    red = Ran(failed={"a.py::test_b": ERRORS["B"]}, passed=["c.py::test_d"])
    found = failures([[red], [Ran(failed={"a.py": ERRORS["A"]})], [red]])
    assert [standing(one.lead) for one in found if one.key == "a"] == [("fixed", 2, 1)]


def test_a_hook_has_not_passed_if_its_class_is_skipped_or_gone():
    hook, other = "setUpClass (m.Gemm)", "test_b (m.Norm.test_b)"
    nights = [[Ran(failed={hook: ERRORS["A"]}, passed=[other])], [Ran(passed=[other])]]
    assert [one.status for one in failures(nights)] == ["known"]


def test_a_file_that_imports_again_is_fixed_in_every_shard():
    green = [Ran(f"test ({n})", passed=[f"{file}.py::test"]) for n, file in enumerate("ab")]
    red = [Ran(one.name, failed={"a.py": ERRORS["A"]}, passed=[]) for one in green]
    assert [one.status for one in failures([green, red, green])] == ["fixed"]
