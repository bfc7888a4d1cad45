"""Jobs that run pytest, with the log and the JUnit report that it would write."""

import re
from xml.sax.saxutils import quoteattr

from bot.demo.standin import Job
from tests.story import log

RING, MOE, IO = (
    "tests/test_ring.py::test_allreduce",
    "tests/moe/test_gate.py::test_top2",
    "tests/test_io.py::test_load",
)
LOST_PEER = "RuntimeError: rank 3 lost its peer"


def pytest_job(failed=(), name="test", *, passed=100, before=(), progress=(), **more):
    """`failed` holds the failed tests, or maps them to their errors."""
    errors = failed if isinstance(failed, dict) else dict.fromkeys(failed, "assert 1 == 2")
    counts = f"{len(errors)} failed, " * bool(errors) + f"{passed} passed"
    lines = [*before, "=== test session starts ===", f"collected {passed + len(errors)} items"]
    lines += progress
    lines += ["=== short test summary info ==="] * bool(errors)
    lines += [f"FAILED {test} - {error}" for test, error in errors.items()]
    text = log(*lines, f"=== {counts} in 12.34s ===", step="pytest")
    if not errors:
        return Job(name, log=text.replace("##[error]", ""), **more)
    return Job(name, failed_step="Run tests", log=text, **more)


def junit(failed=(), passed=()):
    def case(test, inside=""):
        path, name = test.split("::")
        module = path.removesuffix(".py").replace("/", ".")
        return f'<testcase classname="{module}" name="{name}">{inside}</testcase>'

    cases = [case(test, f"<failure message={quoteattr(failed[test])}/>") for test in failed]
    return f'<testsuite name="pytest">{"".join([*cases, *map(case, passed)])}</testsuite>'


def lead(text):
    """What an issue or a comment shows before its first fold, with links reduced to their text."""
    return plain(text.partition("-->")[2].partition("<details>")[0]).strip()


def plain(text):
    return re.sub(r"\[([^]]*)\]\(http[^)]*\)", r"\1", text)


def statuses(story):
    """Each failure's status as `bot failures` gives it, by its test or else its cause."""
    listed = story.cli("failures", "--json").json["failures"]
    return {one["test"] or one["cause"]: one["status"] for one in listed}
