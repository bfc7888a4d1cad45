"""Tells the test that spoiled its process's GPU from those that only ran there after it.

After a kernel has made an illegal access, each later GPU call of its process fails with that
error. Under xdist, other tests meet this each night.
"""

import re
from collections.abc import Iterable

from bot.logs.tests.records import FailedTest

_LASTING = re.compile(
    r"(?!Assertion)[\w.]*(?:Error|Exception): .{0,80}?(illegal (?:memory access|instruction) was"
    r"|device-side assert triggered|unspecified launch failure|misaligned address)"
)


def lasting_error(test: FailedTest, report: str) -> str:
    """The words for such an error, if the test's own process had it. A child's ends with it."""
    if not (found := _LASTING.match(test.error)) or not test.statements:
        return ""
    is_passed_on = any(code.startswith("raise") for code in test.statements)
    return "" if is_passed_on or "Traceback (most recent call last)" in report else found[1]


def victims(tests: Iterable[FailedTest]) -> dict[str, str]:
    """The name of each test that met a spoiled GPU, with that of the test that spoiled it.

    The cases of one test may spoil several processes. The first case stands for them all.
    """
    found = {}
    by_process: dict[tuple[str, str], str] = {}
    by_function: dict[tuple[str, str], str] = {}
    for test in tests:
        if not (spoiled := test.spoiled):
            continue
        if spoiled not in by_process:
            function = spoiled[0], test.name.partition("[")[0]
            by_process[spoiled] = by_function.setdefault(function, test.name)
        if by_process[spoiled] != test.name:
            found[test.name] = by_process[spoiled]
    return found
