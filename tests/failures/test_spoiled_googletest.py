"""Which of GoogleTest's failures only met a GPU that an earlier test had spoiled."""

from io import BytesIO
from xml.sax.saxutils import quoteattr

import pytest

from bot.logs.tests.junit import read_junit
from tests.failures.test_spoiled_gpu import ILLEGAL, spoilers


@pytest.mark.parametrize(
    ("check", "spoiler"), [("", "Gemm.A"), ("a.cc:9: Failure\nThe child exited with 1\n", "")]
)
def test_googletests_exceptions_unless_they_are_a_childs(check, spoiler):
    thrown = f'C++ exception with description "{ILLEGAL[14:]}" thrown in the test body.'
    reports = "".join(
        f"[ RUN      ] {name}\nunknown file: Failure\n{thrown}\n{check}[  FAILED  ] {name} (1 ms)\n"
        for name in ("Gemm.A", "Gemm.B")
    )
    assert spoilers(f"[==========] Running 2 tests from 1 test suite.\n{reports}") == ["", spoiler]


@pytest.mark.parametrize(("own", "spoiler"), [('result="completed"', "Gemm::A"), ("", "")])
def test_only_googletests_own_report_is_of_one_process(own, spoiler):
    thrown = f"C++ exception with description &quot;{ILLEGAL[14:]}&quot; thrown in the test body."
    failure = f'<failure message="unknown file&#x0A;{thrown}"/>'
    cases = "".join(
        f'<testcase classname="Gemm" name="{n}" {own}>{failure}</testcase>' for n in "AB"
    )
    found = read_junit(BytesIO(f"<testsuite>{cases}</testsuite>".encode()), "r.xml")
    assert [test.spoiled_by for test in found.failed] == ["", spoiler]


def compared(status, success="cudaSuccess"):
    lines = ["Expected equality of these values:", "  sync()", f"    Which is: {status}"]
    return "\n".join([*lines, f"  {success}", "    Which is: 0"])


WRAPPED = "Expected: launch() doesn't generate new fatal failures in the current thread."


@pytest.mark.parametrize(
    ("checks", "lasts"),
    [
        ([compared(700)], True),
        ([compared("hipErrorLaunchFailure", "hipSuccess")], True),
        ([f"Value of: e == cudaSuccess\n  Actual: false\nExpected: true\n{ILLEGAL[14:]}"], True),
        ([compared(700), WRAPPED], True),
        ([compared(700), compared(3, "rows"), compared(700)], True),
        ([compared(700), compared(3, "rows")], True),
        ([f"Failed\n{ILLEGAL[14:]}"], True),
        ([f'C++ exception with description "CUDA error at: {"/src" * 30}: {ILLEGAL[26:]}"'], True),
        ([f"{compared(1, '0')}\nCheck failed: e == cudaSuccess {ILLEGAL[26:]}"], False),
        ([f"Death test: run()\n[  DEATH   ] Check failed: e == cudaSuccess {ILLEGAL[26:]}"], False),
        ([f"{compared(700)}\n[ INFO ] Gemm (PID: 7) failed", "Value of: passed"], False),
        ([compared(700), compared(256, "0").replace("sync()", "status")], False),
        ([compared(700), "Value of: RunInSubprocess()"], False),
        ([f"Failed\nthe child has died: {ILLEGAL[14:]}"], False),
        ([f"{compared(700)}\nin /src/process/exit.cu", compared(700)], True),
        ([f'C++ exception with description "{ILLEGAL[14:]} (pid 41)"'], True),
        ([compared(2)], False),  # out of memory, which passes
        ([compared(7001)], False),
        ([compared(700, "rows")], False),
        ([compared(700), "The child exited with 1"], False),
        ([compared(3, "rows"), compared(700)], False),
    ],
)
def test_googletests_checks_of_a_status(checks, lasts):
    printed = "".join(f"a.cc:9: Failure\n{one}\n" for one in checks)
    log = "".join(f"[ RUN      ] G.{n}\n{printed}[  FAILED  ] G.{n} (1 ms)\n" for n in "AB")
    assert spoilers(f"[==========] Running 2 tests from 1 test suite.\n{log}") == [
        "",
        "G.A" * lasts,
    ]
    messages = (quoteattr(f"a.cc:9\n{one}") for one in checks)
    failed = "".join(f"<failure message={one}/>" for one in messages)
    cases = (f'<testcase classname="G" name="{n}" result="">{failed}</testcase>' for n in "AB")
    found = read_junit(BytesIO(f"<testsuite>{''.join(cases)}</testsuite>".encode()), "r.xml")
    assert [test.spoiled_by for test in found.failed] == ["", "G::A" * lasts]


@pytest.mark.parametrize(("iteration", "spoiler"), [(2, "G.B"), (1, "")])
def test_googletests_rounds_share_a_process(iteration, spoiler):
    def round_(number, name):
        return (
            f"Repeating all tests (iteration {number}) . . .\n\n"
            "[==========] Running 1 test from 1 test suite.\n"
            f"[ RUN      ] {name}\na.cc:9: Failure\n{compared(700)}\n[  FAILED  ] {name} (1 ms)\n"
            "[==========] 1 test from 1 test suite ran. (1 ms total)\n"
        )

    assert spoilers(round_(1, "G.B") + round_(iteration, "G.A")) == ["", spoiler]
