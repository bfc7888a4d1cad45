"""Reads JUnit XML reports, one at a time or all those in an artifact."""

import re
from collections.abc import Sequence
from typing import BinaryIO
from xml.parsers import expat

import webencodings

from bot.core.errors import BadFile, BadInput
from bot.core.redact import clean
from bot.logs.archive import members
from bot.logs.tests.junit_cases import Case, Cases
from bot.logs.tests.records import TestResults, merge
from bot.logs.tests.tail import EXCERPT_BYTES

MAX_BYTES = 2 * 1024**3
MAX_DEPTH = 100  # elements inside one another
MAX_TAG_BYTES = 32 * 1024**2  # one tag with its attributes, which the parser holds whole
MAX_PROBLEMS = 20  # that are named for one artifact

_CHUNK_BYTES = 1024**2
_ROOTS = ("testsuites", "testsuite")
_START = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)\s*)*+<testsuite", re.S
)
_OUTCOMES = ("failure", "error", "flakyFailure", "flakyError", "skipped")


class NotJUnit(BadFile):
    """The file is XML of some other kind."""


def looks_like_junit(head: bytes) -> bool:
    """Whether a file that begins with these bytes is a JUnit report. Give it a few KiB."""
    return bool(_START.match(_markup(head)))


def _markup(data: bytes) -> str:
    """Text that is good enough to tell tags by. The parser decodes the report itself."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\0", "")


def read_junit(file: BinaryIO, name: str) -> TestResults:
    """The tests of one report. Raises BadInput if it is broken, empty or not JUnit."""
    report = _Report(name)
    chunk = file.read(_CHUNK_BYTES)
    if not _markup(chunk).strip():
        raise BadFile(name, None, "is empty")
    if chunk.lstrip().startswith(b"<?"):  # XML allows nothing before its declaration
        chunk = chunk.lstrip()
    size = 0
    try:
        while chunk:
            report.parser.Parse(chunk)
            size += len(chunk)
            if size > MAX_BYTES:
                raise report.refusal(f"is larger than {MAX_BYTES // 1024**2:,} MiB")
            if size - report.parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise report.refusal(f"has a tag longer than {MAX_TAG_BYTES // 1024**2} MiB")
            chunk = file.read(_CHUNK_BYTES)
        report.parser.Parse(b"", True)
    except expat.ExpatError as error:
        problem = "is not well-formed XML" if chunk else "is cut short"
        raise BadFile(name, error.lineno, f"{problem}: {expat.ErrorString(error.code)}") from None
    except (LookupError, ValueError) as error:
        raise BadFile(name, 1, f"has an encoding that cannot be read: {error}") from None
    return report.cases.results()


def read_reports(
    file: BinaryIO, name: str, wanted: Sequence[str]
) -> tuple[TestResults | None, tuple[str, ...]]:
    """The tests of all the reports in an artifact, and a sentence for each one that is unreadable.

    With any such problem the results are not `complete`. XML of another kind, such as a coverage
    report, is a problem only if the artifact holds no JUnit report at all.
    """
    reports: list[TestResults] = []
    problems: list[str] = []
    others: list[str] = []
    try:
        for path, content in members(file, name, wanted):
            try:
                reports.append(read_junit(content, path if path == name else f"{name}/{path}"))
            except BadInput as error:
                (others if isinstance(error, NotJUnit) else problems).append(str(error))
    except BadInput as error:
        problems.insert(0, str(error))
    if not reports and not problems:
        problems = others or [f"{name}: holds no file that matches {', '.join(wanted)}"]
    if reports and problems:
        reports.append(TestResults(complete=False, sessions=0))
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"{name}: and {len(problems) - MAX_PROBLEMS:,} more files"]
    return merge(*reports), tuple(map(clean, problems))


class _Report:
    """Turns the parser's events into test cases."""

    def __init__(self, name: str) -> None:
        self.cases = Cases()
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.EntityDeclHandler = self._refuse_entity
        self._name = name
        self._depth = 0
        self._case: Case | None = None

    def refusal(self, problem: str) -> BadFile:
        return BadFile(self._name, self.parser.CurrentLineNumber, problem)

    def _refuse_entity(self, *_: object) -> None:
        raise self.refusal("declares an XML entity, and those are not expanded")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._depth and tag not in _ROOTS:
            problem = f"is not a JUnit report: it begins with <{tag[:50]}>, not <testsuites>"
            raise NotJUnit(self._name, None, problem)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.refusal(f"has elements nested more than {MAX_DEPTH} deep")
        if tag == "testcase":
            self._case = Case(attributes)
        elif tag in _ROOTS:
            self.cases.begin_suite(attributes)
        elif not (case := self._case):
            if tag in ("failure", "error"):  # a whole suite could not be set up
                self.cases.complete = False
        elif tag in _OUTCOMES:
            is_first = not case.has_failed()
            case.messages.setdefault(tag, attributes.get("message") or attributes.get("type", ""))
            case.ends = (*case.ends[:1], attributes.get("message", ""))
            if is_first and tag != "skipped":
                case.text = ""
                self.parser.CharacterDataHandler = self._keep_text
        elif tag.startswith("system-") and case.has_failed() and not case.text.strip():
            case.is_output = True  # CTest gives only this
            self.parser.CharacterDataHandler = self._keep_text

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self.parser.CharacterDataHandler = None
        if tag == "testcase" and self._case:
            self.cases.add(self._case)
            self._case = None

    def _keep_text(self, text: str) -> None:
        """A long text loses its middle, since an error stands at one end or the other."""
        if case := self._case:
            case.text += text
            if len(case.text) > 2 * EXCERPT_BYTES:
                head = case.text[:EXCERPT_BYTES].rpartition("\n")[0]
                case.text = head + "\n" + case.text[-EXCERPT_BYTES:].partition("\n")[2]
