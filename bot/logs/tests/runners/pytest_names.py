"""Matches what pytest says about one failure in different places.

A traceback's heading has no file, and the short summary has the whole name but a cut error.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.logs.tests.failure import failed_test, in_checkout, with_childs_error
from bot.logs.tests.records import FailedTest, GpuError
from bot.logs.tests.runners.pytest_patterns import ONE_LINE
from bot.logs.tests.sessions import MAX_FAILED
from bot.logs.tests.spelling import without_installation
from bot.logs.tests.spoiled_gpu import gpu_error, with_its_gpu_error

_FRAME = re.compile(r'File "(.+\.py)", line \d+,? in (test\w*)')
_FIRST_FRAME = re.compile(r"(?m)^(\S+\.py):\d+:(?: in (\w+))?")
_WORKER_CRASH = re.compile(r"(?m)^worker '\w+' crashed while running ['\"](.+)['\"]$")
_WORKER = re.compile(r"\A(?:\[gw\d+\] )?\w+ -- Python .*\s*")  # xdist says where the test ran
_FORKED_CRASH = re.compile(r".*: (running the test CRASHED with signal \d+)")
_POOL = re.compile(r"/(?:multiprocessing|concurrent)/")  # these raise a child's error again
_SUBTEST = re.compile(r" [\[(].*")
_STARTED = re.compile(r"(?m)^(\S+\.py)(::[^\s\[]+(?:\[.*?\](?=\s))?)? ")


@dataclass
class Failures:
    """The failures of one kind in a session: FAILED, ERROR or RERUN."""

    tracebacks: list[FailedTest] = field(default_factory=list)  # named by their headings
    listed: dict[str, str] = field(default_factory=dict)  # a node id: the summary's message
    mentions: int = 0  # the lines of the summary; a test with subtests may have several
    summarised: set[str] = field(default_factory=set)
    one_liners: list[FailedTest] = field(default_factory=list)  # of `--tb=line`, with no names
    homes: dict[int, str] = field(default_factory=dict)  # a traceback's index: its test's file

    def add_traceback(self, heading: str, text: str, met: GpuError | None) -> None:
        if len(self.tracebacks) >= MAX_FAILED:
            return
        if crash := _WORKER_CRASH.search(text, 0, 4096):  # it is headed by the file alone
            self.homes[len(self.tracebacks)] = crash[1].partition("::")[0]
            error = "The xdist worker crashed while it ran this test"
            self.tracebacks.append(failed_test(heading_of(crash[1]), error=error))
        else:
            if home := _home(heading, text):
                self.homes[len(self.tracebacks)] = home
            test = _reported(heading, text)
            self.tracebacks.append(replace(test, gpu_error=met) if met else test)

    def add_one_liners(self, text: str, *, may_fork: bool) -> None:
        """Reads what `--tb=line` prints. Newer versions put chained errors before each line."""
        parts = ONE_LINE.split(text, MAX_FAILED)
        for chain, file, error in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            test = failed_test("", error=error)
            if not (may_fork or _POOL.search(file)):
                test = with_its_gpu_error(replace(test, gpu_error=gpu_error(chain.lstrip())))
            self.one_liners.append(test)
        del self.one_liners[MAX_FAILED:]

    def add_from_summary(self, node_id: str, message: str) -> None:
        self.add_name(node_id, message)
        self.mentions += 1
        if node_id in self.listed:
            self.summarised.add(node_id)

    def drop_false_names(self, total: int) -> None:
        """With `-s`, a test may print what looks like its outcome. A whole summary knows better."""
        if self.mentions >= total:
            self.listed = {
                name: text for name, text in self.listed.items() if name in self.summarised
            }

    def add_name(self, node_id: str, message: str = "") -> None:
        if len(self.listed) < MAX_FAILED and not self.listed.get(node_id):
            self.listed[node_id] = message

    def count(self) -> int:
        return max(len(self.tracebacks), len(self.listed), min(self.mentions, MAX_FAILED))

    def tests(self) -> Iterator[FailedTest]:
        """Each failure under its node id, or as much of it as pytest printed."""
        by_heading: dict[str, deque[FailedTest]] = defaultdict(deque)
        for test in self.tracebacks:
            by_heading[_without_subtest(test.name)].append(test)
        claimed = set()
        one_liners = iter(self.one_liners if len(self.one_liners) == len(self.listed) else ())
        for name, message in self.listed.items():
            path = without_installation(name.partition("::")[0])
            heading = heading_of(name)
            claimed |= {heading, path, name.partition("::")[0]}
            found = next(one_liners, None) or _take(by_heading[heading], path)
            if found and found.error:
                yield replace(found, name=name)
            else:
                yield failed_test(name, error=message)
        if self.mentions < len(self.tracebacks) > len(self.listed):
            for index, test in enumerate(self.tracebacks):
                if (heading := _without_subtest(test.name)) not in claimed:
                    yield replace(test, name=_node_id(self.homes.get(index), heading))
        owners = Counter(map(heading_of, self.listed) if any(by_heading.values()) else ())
        for name in self.listed if owners else ():
            if owners[heading := heading_of(name)] == 1:  # its further subtests
                subtests = (one for one in by_heading[heading] if one.name != heading)
                yield from (replace(one, name=name) for one in subtests)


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


def _reported(heading: str, text: str) -> FailedTest:
    """The failure in one report. Not every report has a traceback."""
    bare = _WORKER.sub("", text.strip(), 1)
    if crash := _FORKED_CRASH.match(bare):
        stderr = bare.partition("- captured stderr -")[2]
        return with_childs_error(failed_test(heading, error=crash[1]), stderr)
    return failed_test(heading, text, otherwise="" if "\n" in bare else bare)


def _home(heading: str, traceback: str) -> str:
    """The file of a traceback's first frame, if that frame is the test itself."""
    function = _without_subtest(heading).partition("[")[0].rpartition(".")[2]
    frame = _FIRST_FRAME.search(traceback)
    if frame and (frame[2] == function or f"def {function}(" in traceback[: frame.start()]):
        return frame[1]
    return ""


def _node_id(path: str | None, heading: str) -> str:
    name, bracket, parameters = heading.partition("[")
    return (
        (f"{in_checkout(path)}::{name.replace('.', '::')}{bracket}{parameters}")
        if path
        else heading
    )


def heading_of(node_id: str) -> str:
    """The shorter name that stands above a test's traceback."""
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
