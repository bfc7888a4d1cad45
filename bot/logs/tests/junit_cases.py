"""Works out what happened to each test from the `<testcase>` elements of one JUnit report.

The totals in a report's headers are often wrong, so the elements are counted.
"""

import re
from dataclasses import dataclass, field, replace

from bot.logs.tests.failure import error_line, failed_test, one_line, source_files, statements
from bot.logs.tests.records import FailedTest, TestResults
from bot.logs.tests.sessions import MAX_NAMED, Session
from bot.logs.tests.spoiled_gpu import gpu_error, with_its_gpu_status
from bot.logs.tests.tally import Tally

_ONLY_A_PLACE = re.compile(r"\S+:(?:\d+|\*)|unknown file")
_TRACED = re.compile(r"\nE  |Traceback| panicked at ")
_NOT_RUN = ("disabled", "notrun", "skipped")
# CTest writes these as skipped, though it counts them as failed.
_COULD_NOT_START = ("Unable to find executable", "Required Files Missing", "Fixture dependency")
_HIDE_TESTS = ("collection failure", "internal error", "Build error", "Runtime error")


@dataclass(slots=True)
class Case:
    """One `<testcase>` element."""

    attributes: dict[str, str]
    messages: dict[str, str] = field(default_factory=dict)  # by the tag of each child
    text: str = ""  # of its first failure
    ends: tuple[str, ...] = ()  # the messages of its first failure and its last
    is_output: bool = False  # that failure had no text, so `text` is what the test printed

    def name(self) -> str:
        group, test = self.attributes.get("classname", ""), self.attributes.get("name", "")
        return f"{group}::{test}" if group and test and group != test else test or group

    def has_failed(self) -> bool:
        return "failure" in self.messages or "error" in self.messages

    def as_failure(self, name: str) -> FailedTest:
        message = next((text for tag, text in self.messages.items() if tag != "skipped"), "")
        message = message or self.messages.get("skipped", "")
        error = self._error(message.strip()) or error_line(self.text)
        return FailedTest(name, one_line(error), source_files(self.text), statements(self.text))

    def _error(self, message: str) -> str:
        """A message that says something beats a line that we pick, unless there is a traceback."""
        text = self.text.strip() or message
        first_line, _, rest = (message or text).partition("\n")
        if _ONLY_A_PLACE.fullmatch(first_line) and rest:  # GoogleTest's, with the error below
            return rest.partition("\nStack trace:")[0].partition("\nGoogle Test trace:")[0]
        if first_line.startswith("Expected: ") and rest.lstrip().startswith("but: "):  # Hamcrest
            return message
        if " " in first_line and message and not (rest or self.is_output or _TRACED.search(text)):
            return message
        is_telling = message or not self.is_output  # a program's first line is only its banner
        return error_line(text) or error_line(message) or (first_line if is_telling else "")


class Cases:
    """The elements of one report, in order. A test can have several."""

    def __init__(self) -> None:
        self.complete = True
        self._session = Session()
        self._suites = 0
        self._failed_in: dict[str, tuple[int, str | None]] = {}  # a test's suite and file
        self._is_pytest = False
        self._promised = False  # a header counts some tests
        self._passed_again = 0
        self._last = ""

    def begin_suite(self, attributes: dict[str, str]) -> None:
        self._suites += 1
        self._is_pytest |= attributes.get("name") in ("pytest", "pytest tests")
        self._promised |= attributes.get("tests", "0") != "0"

    def add(self, case: Case) -> None:
        session, messages = self._session, case.messages
        if not (name := case.name()):  # pytest leaves such an element when it is interrupted
            self.complete = False
            return
        place = (self._suites, case.attributes.get("file"))
        if case.has_failed() or messages.get("skipped", "").startswith(_COULD_NOT_START):
            test = case.as_failure(name)
            if self._is_pytest:
                test = replace(test, gpu_error=gpu_error(case.text))
            elif "result" in case.attributes:  # only GoogleTest writes that
                test = with_its_gpu_status(test, [one.partition("\n")[2] for one in case.ends])
            session.fail(test)
            if name in session.failed:
                self._failed_in[name] = place
            self.complete &= not messages.get("error", "").startswith(_HIDE_TESTS)
        elif "skipped" in messages or case.attributes.get("status") in _NOT_RUN:
            session.add_skipped([name])
        else:
            self._add_pass(case, name, place)
        self._last = name

    def _add_pass(self, case: Case, name: str, place: tuple[int, str | None]) -> None:
        session = self._session
        if case.messages:  # Surefire and nextest note the failed attempts inside the element
            session.retried[name] = case.as_failure(name)
        elif self._failed_in.get(name) == place and not self._is_pytest:
            session.retried[name] = session.failed.pop(name)
            del self._failed_in[name]
        elif name in session.passed and self._is_pytest:
            # pytest-rerunfailures writes a failed attempt as an empty element.
            session.retried[name] = failed_test(name)
        elif name in session.passed:
            self._passed_again += 1
        if len(session.passed) < MAX_NAMED:
            session.passed.add(name)
        else:
            self._passed_again += 1

    def results(self) -> TestResults:
        session = self._session
        session.passed_count = len(session.passed.difference(session.failed)) + self._passed_again
        # A report does not mention `-x`, but this is how one ends that it stopped.
        may_have_stopped = self._is_pytest and list(session.failed) == [self._last]
        lacks_cases = self._promised and not self._last
        session.complete &= self.complete and not may_have_stopped and not lacks_cases
        tally = Tally()
        tally.add(session)
        return tally.results() or TestResults()
