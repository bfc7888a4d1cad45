"""Makes a failed test's record: its error line and its traceback's files."""

import re
from dataclasses import replace
from functools import lru_cache

from bot.core.redact import clean
from bot.logs.tests.children import childs_error_lines
from bot.logs.tests.records import EXPECTS_A_CLEAN_EXIT, FailedTest

MAX_ERROR = 500  # characters
MAX_STATEMENT = 120
MAX_FILES = 20

_PYTEST_ERROR = re.compile(r"\nE  .*(?:\nE(?: .*)?(?=\n|$))*")
_EXCEPTION = re.compile(r"(?:[\w.]*(?:Error|Exception|Failed|Exit|Interrupt)\w*(?::|$)|assert )")
_TRACEBACK = "Traceback (most recent call last):"
_AFTER_FRAMES = re.compile(r'\n( *)  File ".*(?:\n\1 .*|\n *(?=\n))*+\n\1(\S.*)')
_GOOGLETEST = re.compile(r"(?:: Failure|\): error:)\s((?:.+\n?){1,8})")
_DOCTEST = re.compile(
    r"\nExpected(?::| nothing)\n(?:    .*\n){0,20}Got(?: nothing|:(?:\n    .*){1,3})"
)
_GOOGLETEST_NEXT = re.compile(r"\n(?:.*: Failure$|\[|Stack trace:|Google Test trace:)", re.M)
_RUST_PANIC = re.compile(r" panicked at (?:\S+:\n\s*(.+(?:\n +left: .*\n *right: .*)?)|(.+))")
_GO_MESSAGE = re.compile(r"\.go:\d+: ?(.*(?:\n {8,}(?!\S+\.go:\d|---)\S.*){0,6})")
_TESTIFY = re.compile(r"\tError: +\t(.*(?:\n\s+\t {12}\t.*){0,3})")
_COMMAND = re.compile(r"\s*(?:# )?(?:RUN:|\+ |\$ |executed command|error: command failed)")
# The first group of these words that any line has picks the line.
_TELLING = (
    (
        "error: ",
        "ERROR: ",
        "Error: ",
        "panic: ",
        "FATAL: ",
        "Exception: ",
        "what(): ",
        "Assertion",
        "Fatal ",
    ),
    ("Segmentation fault", "Aborted", "core dumped", "Timed out", "timed out", "FAILED:"),
)
_QUOTED_BY_LIT = re.compile(r"\n# \| (.*)")
_FIRST_FRAME = re.compile(r"(?m)^\s*(?:at \S|\u276f |>? *\d+ \||[+] expected - actual)")
_MATCHER = re.compile(r"(?:[Ee]rror: )?expect\(")
_VALUE = re.compile(r"(?:Expected|Received)[\w ]*: |[-+] (?!Expected |Received )")
_COMPLAINT = re.compile(r"(?i)error|fail|expect|want|got\b")
_SOURCE_END = re.compile(
    r"\.(?:pyx?|go|rs|cc?|cpp|cxx|cuh?|hip|h|hpp|java|kt|[cm]?[jt]sx?|ll|mlir)(?=\", line |[:(]\d)"
)
# The line that pytest or Jest marks, or the one below a frame of Python's or of `--tb=short`.
_STATEMENT = re.compile(
    r'\n(?:>   | *> +\d+ \||(?: *File ".*", line \d+,|\S+\.py:\d+:) in .*\n {4}) *(\S.*)'
)
_LINE_OF_A_TEST = re.compile(r'(?:[Tt]est|spec)[\w-]{0,80}\.[a-z]{1,4}(?:", line |[:(])(\d+)')
_PATH_BACKWARDS = re.compile(r"[\w./\\@+~-]+(?::[A-Z]\b)?")
_WORKSPACE = re.compile(r"^(?:.*?/(?:_?work|__w)|[A-Z]:/a)/([^/]+)/\1/|^\./")
_MACHINERY = re.compile(
    r"/(?:_pytest|pluggy|xdist|rustc|src/(?:testing|runtime))/|-packages/pytest_\w+\.py"
    r"|/[Ll]ib/(?:python[\d.]+/)(?!\w+-packages/)|(?:^|/)node_modules/"
)


def failed_test(name: str, output: str = "", error: str = "", otherwise: str = "") -> FailedTest:
    """The record of a test that printed `output`.

    Its error is `error` if that is given, else the best line of the output, else `otherwise`.
    """
    at, others = statements(output), list[str]()
    if not error and any(map(EXPECTS_A_CLEAN_EXIT.search, at)):
        error, *others = childs_error_lines(_message_of_the_assertion(output)) or [""]
    error = error or error_line(output) or otherwise
    return FailedTest(
        name, one_line(error), source_files(output), at, other_errors=tuple(map(one_line, others))
    )


def with_childs_error(test: FailedTest, stderr: str) -> FailedTest:
    """The test with the error that its child printed, if there is one."""
    if not (errors := tuple(map(one_line, childs_error_lines(stderr)))):
        return test
    files = tuple(dict.fromkeys((*test.files, *source_files(stderr))))[-MAX_FILES:]
    return replace(
        test, error=errors[0], files=files, own_error=test.error, other_errors=errors[1:]
    )


def one_line(error: str) -> str:
    """An error as it is kept: on one short line, and without secrets."""
    return _redacted(" ".join(error[: 8 * MAX_ERROR].split()))[:MAX_ERROR]


def error_line(output: str) -> str:
    """What says best why a test failed, or nothing. It may span a few lines."""
    output = "\n" + output
    if blocks := _PYTEST_ERROR.findall(output):
        return _pytest_error(blocks[-1].replace("\nE", "\n"))  # earlier ones were handled
    if match := _GOOGLETEST.search(output):
        return _GOOGLETEST_NEXT.split(match[1])[0]
    if match := _RUST_PANIC.search(output):
        return match[1] or match[2]
    if match := _DOCTEST.search(output):
        return match[0]
    return _python_error(output) or _go_error(output) or _telling_line(output)


def message_line(report: str) -> str:
    """The error of a report that begins with it, as those of JavaScript and Java do."""
    message = _FIRST_FRAME.split(report, 1)[0]
    lines = [line for line in map(str.strip, message.split("\n")) if line][:40]
    if not lines:
        return ""
    if _MATCHER.match(lines[0]):  # it is the same for every failure, so the values are added
        return " ".join([lines[0].partition(" //")[0], *filter(_VALUE.match, lines[1:])][:3])
    return " ".join(lines[:3]) if lines[0].endswith(":") else lines[0]


def source_files(output: str) -> tuple[str, ...]:
    """The files that a traceback names, from the checkout's root where that can be told."""
    paths: dict[str, None] = {}
    for match in _SOURCE_END.finditer(output):
        backwards = output[max(match.start() - 300, 0) : match.end()][::-1]
        if path := _PATH_BACKWARDS.match(backwards):
            paths[path[0]] = None
    return tuple(dict.fromkeys(filter(None, (_source(path[::-1]) for path in paths))))[-MAX_FILES:]


def statements(output: str) -> tuple[str, ...]:
    """The code at which a traceback begins, and that at which it ends.

    The test's line is added unless pytest's listing shows that the test has that code only once.
    """
    found = _STATEMENT.findall("\n" + output)
    is_listed = "\n>   " in output and found and output.count(f"  {found[0]}\n") <= 1
    line = [] if is_listed else _LINE_OF_A_TEST.findall(output)[-1:]
    kept = (one_line(code)[:MAX_STATEMENT] for code in found[:1] + found[-1:] + line)
    return tuple(dict.fromkeys(kept))


def in_checkout(path: str) -> str:
    return _WORKSPACE.sub("", path.replace("\\", "/"))


@lru_cache(maxsize=4096)
def _source(path: str) -> str:
    path = in_checkout(path)
    return "" if _MACHINERY.search(path) else clean(path)


@lru_cache(maxsize=4096)  # many tests fail in the same words, and redacting is slow
def _redacted(text: str) -> str:
    return clean(text)


def _pytest_error(block: str) -> str:
    """An exception that only wraps another process's traceback gives way to that one's error."""
    lines = [line.strip() for line in block.split("\n") if line.strip()] or [""]
    first = next((n for n, line in enumerate(lines) if _EXCEPTION.match(line)), 0)
    if lines[0].startswith("File ") or not first:
        lines = lines[first:]
    return _python_error(block) or _with_its_sequel(lines)


def _message_of_the_assertion(output: str) -> str:
    """What pytest shows after `assert ...,`, which tends to be a child's output."""
    block = "".join(_PYTEST_ERROR.findall("\n" + output)[-1:]).replace("\nE", "\n").strip()
    if not block.startswith("AssertionError: "):
        return ""
    return re.split(r"(?m)^ *assert ", block.removeprefix("AssertionError: "))[0]


def _python_error(output: str) -> str:
    _, found, traceback = output.rpartition(_TRACEBACK)
    match = _AFTER_FRAMES.search(traceback) if found else None
    if not match:
        return ""
    return _with_its_sequel([line for line in traceback[match.start(2) :].split("\n", 4) if line])


def _with_its_sequel(lines: list[str]) -> str:
    """The first line, and the second too if the message only begins there."""
    continues = lines[0].rstrip().endswith(":") and len(lines) > 1 and lines[1].strip("-= \n")
    return " ".join(lines[:2]) if continues else lines[0]


def _go_error(output: str) -> str:
    """Go prints a test's notes and its errors alike, so the wording decides."""
    if match := _TESTIFY.search(output):
        return match[1]
    messages: list[str] = [] if "\npanic: " in output else _GO_MESSAGE.findall(output)
    return next(filter(_COMPLAINT.search, messages), messages[-1] if messages else "")


def _telling_line(output: str) -> str:
    output = "\n".join(_QUOTED_BY_LIT.findall(output)) or output
    for words in _TELLING:
        present = [word for word in words if word in output]  # far quicker than one regex
        lines = output.split("\n") if present else []
        for line in lines:
            if any(word in line for word in present) and not _COMMAND.match(line):
                return line
    return ""
