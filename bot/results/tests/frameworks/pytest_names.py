"""Matches what pytest says about one failure in different places.

A traceback's heading has no file, and the short summary has the whole name but a cut error.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.model.tests import FailedTest
from bot.results.tests.failure import failed_test, in_checkout
from bot.results.tests.sessions import MAX_FAILED

_FRAME = re.compile(r'File "(.+\.py)", line \d+,? in (test\w*)')
_SUBTEST = re.compile(r" [\[(].*")
_STARTED = re.compile(r"(?m)^(\S+\.py)(::[^\s\[]+(?:\[.*?\](?=\s))?)? ")


@dataclass
class Failures:
    """The failures of one kind in a session: FAILED, ERROR or RERUN."""

    tracebacks: list[FailedTest] = field(default_factory=list)  # named by their headings
    listed: dict[str, str] = field(default_factory=dict)  # a node id: the summary's message
    mentions: int = 0  # the lines of the summary; a test with subtests may have several

    def add_traceback(self, heading: str, text: str) -> None:
        if len(self.tracebacks) < MAX_FAILED:
            first_line = text.strip().partition("\n")[0]
            alone = first_line if "\n" not in text.strip() else ""
            self.tracebacks.append(failed_test(heading, text, otherwise=alone))

    def add_name(self, node_id: str, message: str = "") -> None:
        if len(self.listed) < MAX_FAILED and not self.listed.get(node_id):
            self.listed[node_id] = message

    def count(self) -> int:
        return max(len(self.tracebacks), len(self.listed), min(self.mentions, MAX_FAILED))

    def tests(self) -> Iterator[FailedTest]:
        """Each failure under its node id or, if pytest printed none, under its heading."""
        by_heading: dict[str, deque[FailedTest]] = defaultdict(deque)
        for test in self.tracebacks:
            by_heading[_without_subtest(test.name)].append(test)
        claimed = set()
        for node_id, message in self.listed.items():
            name = failed_test(node_id).name
            path = name.partition("::")[0]
            heading = _heading(name)
            claimed |= {heading, path}  # a crashed worker's traceback is headed by the file
            found = _take(by_heading[heading], path)
            if found and found.error:
                yield replace(found, name=name)
            else:
                yield failed_test(name, error=message)
        if self.mentions < len(self.tracebacks) > len(self.listed):
            for heading, tests in by_heading.items():
                if tests and heading not in claimed:
                    yield replace(tests[0], name=heading)


def running_test(before: str, stack: str, root: str) -> str | None:
    """The test that was running when the process died, from its last lines and dumped stack."""
    started = _STARTED.findall(before)
    path, test = started[-1] if started else ("", "")
    frames = _FRAME.findall(stack)
    if not frames:
        return None
    file, function = frames[-1 if "most recent call first" in stack else 0]
    if test.partition("[")[0].endswith(f"::{function}"):
        return str(path + test)
    file = file.replace("\\", "/")
    if not (path and file.endswith(path)):
        path = in_checkout(file.removeprefix(root.replace("\\", "/") + "/") if root else file)
    return f"{path}::{function}"


def _heading(node_id: str) -> str:
    name, bracket, parameters = node_id.partition("[")
    path, _, test = name.partition("::")
    return (test.replace("::", ".") or path) + bracket + parameters


def _without_subtest(heading: str) -> str:
    return heading if "[" in heading.partition(" ")[0] else _SUBTEST.sub("", heading)


def _take(tracebacks: deque[FailedTest], path: str) -> FailedTest | None:
    """Of the tracebacks with one heading, one that passes through this file, or else the first."""
    for test, _ in zip(tracebacks, range(50), strict=False):
        if any(file.endswith(path) for file in test.files):
            tracebacks.remove(test)
            return test
    return tracebacks.popleft() if tracebacks else None
