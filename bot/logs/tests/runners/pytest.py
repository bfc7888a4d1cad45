"""Reads pytest's output, with or without xdist, rerunfailures and timeout."""

from collections import defaultdict
from dataclasses import replace

from bot.logs.tests.failure import failed_test, with_childs_error
from bot.logs.tests.records import ENDED, FailedTest
from bot.logs.tests.runners import pytest_patterns as patterns
from bot.logs.tests.runners.base import Runner, counts
from bot.logs.tests.runners.pytest_names import heading_of, running_test
from bot.logs.tests.runners.pytest_state import State
from bot.logs.tests.sessions import Session
from bot.logs.tests.spoiled_gpu import gpu_error, with_victims_marked
from bot.logs.tests.tail import LogTail
from bot.logs.tests.tally import Tally


class Pytest(Runner):
    signs, lines, turns = patterns.SIGNS, patterns.LINES, patterns.TURNS

    def __init__(self, log: LogTail, tally: Tally) -> None:
        super().__init__(log, tally)
        self._state = State()
        self._left_running = ""  # the test that had no outcome when the last session ended
        self._exit: tuple[FailedTest, int] | None = None  # a call of `pytest.exit`, and its place

    def read_line(self, line: str) -> None:
        state = self._state
        title = match[1] if (match := patterns.TITLE.search(line)) else ""
        if title == "test session starts":
            if self.session and not state.section:  # a killed one leaves its last line open
                self._read_verbose(self.session, line)
            self._begin()
        elif patterns.TOTALS.fullmatch(title or line):
            self._read_totals(counts(title or line))
        elif state.inner_sessions:
            return
        elif title:
            self._read_title(title)
        elif patterns.STOPPED.search(line):
            self._read_stop(line)
        elif state.section:
            self._read_heading(line)
        elif match := patterns.DEATH.search(line):
            self._read_death(match[1] or "Timeout")

    def read_between(self, raw: bytes) -> None:
        if self._state.death and (dead := patterns.REPORTED_DEAD.search(raw)):
            self.interrupt("")  # under `-q`, no header shows that the next session begins
            raw = raw[dead.end() :]
        state = self._state
        if state.section in patterns.SUMMARIES and not state.inner_sessions:
            self._read_summary(self.log.plain(raw))
        elif not state.section:
            self._read_progress(raw)
        elif state.section == "FAILURES" and not (
            state.heading or state.failures["FAILED"].tracebacks
        ):
            state.failures["FAILED"].add_one_liners(self.log.plain(raw), may_fork=state.may_fork)

    def interrupt(self, crash: str) -> None:
        state = self._state
        if crash and self._exit:
            (test, place), self._exit = self._exit, None
            if self._has_ended_the_step(place):
                self.fail(test)
        if self.session and not state.section:
            if state.death:
                self._blame(*state.death)
            elif crash and state.running:
                self.session.fail(failed_test(state.running, error=crash))
        # `-qq` prints no totals, so there pytest's exit code for failed tests has to do.
        has_ended = (
            state.reached_end and state.section in patterns.SUMMARIES and crash.endswith(" code 1")
        )
        self._finish(complete=has_ended)

    def _has_ended_the_step(self, place: int) -> bool:
        """Whether this place is in the step that is ending, with no other error after it."""
        if place <= (self.log.step_start() or 0):
            return False
        following = self.log.raw(place, self.log.line_start).partition(b"test session starts")[0]
        return b"error: " not in patterns.ECHO.sub(b"", following).lower()

    def _begin(self) -> None:
        state = self._state
        if state.section in (*patterns.SECTIONS, "PASSES") and not state.heading:
            state.inner_sessions += 1
        elif self.session and not (state.progressed or state.section or state.death):
            state.processes += 1
            state.lone_process = False
        else:
            killed = state.running if state.lone_process and not state.death else ""
            self.interrupt("")
            self.current()
            self._state.killed_before = killed

    def _read_stop(self, line: str) -> None:
        """`pytest.exit` may be reported after the totals. It is a failure if its step fails."""
        running = self._state.running if self.session else self._left_running
        self.current().complete = False
        if match := patterns.EXIT.search(line):
            test = failed_test(running or "pytest.exit()", error=match[1])
            self._exit = replace(test, is_guessed=not running), self.log.line_end
        elif match := patterns.EXIT_OF_A_WORKER.search(line):
            said = self.log.raw(self.current().start, self.log.line_start)
            if b"worker_internal_error" not in said:  # else a hook raised, in whichever test
                error = "The xdist worker exited while it ran this test"
                self.fail(failed_test(match[1], error=error))

    def _read_title(self, title: str) -> None:
        if title in patterns.SECTIONS or title in patterns.SUMMARIES:
            self.current()
        elif not self.session or not (self._state.section or title == "PASSES"):
            return  # a banner that a test printed
        elif title.startswith("xdist: "):  # too many workers crashed
            self.session.complete = False
        self._end_traceback()
        if title in (*patterns.SECTIONS, *patterns.SUMMARIES, "PASSES", "XFAILURES", "XPASSES"):
            self._state.section = title
        if title in patterns.SECTIONS:
            command = self.log.command()  # under `-q`, no header lists the plugins
            is_unseen = not self._state.root and "pytest" not in command
            self._state.may_fork |= is_unseen or "--forked" in command

    def _read_heading(self, line: str) -> None:
        if match := patterns.HEADING.fullmatch(line):
            self._end_traceback()
            if self._state.section in patterns.SECTIONS and not match[2].startswith("coverage: "):
                self._state.heading = (match[2], self.log.line_end)
                self._state.phase = "".join(patterns.PHASE.findall(line))
                self.current().complete &= not match[1]
                self.current().collected &= not match[1]
        elif line.startswith("-"):
            self._end_traceback(report_goes_on=True)
            if self._state.awaits_stderr and " Captured stderr call " in line:
                self._state.stderr_start = self.log.line_end

    def _end_traceback(self, *, report_goes_on: bool = False) -> None:
        state = self._state
        if state.heading:
            heading, start = state.heading
            failures = state.failures[patterns.SECTIONS[state.section]]
            text, opening = self.log.since(start), self.log.raw(start, start + 256)
            is_shared = not state.may_fork and state.section != "RERUNS"
            met = gpu_error(text, opening, state.phase) if is_shared else None
            failures.add_traceback(heading, text, met)
            state.reports.append((heading, start, self.log.line_start))
            state.heading = None
            last = failures.tracebacks[-1]
            if last.name == heading and last.blames_a_child:
                state.awaits_stderr = failures.tracebacks
        elif (tests := state.awaits_stderr) and state.stderr_start is not None:
            tests[-1] = with_childs_error(tests[-1], self.log.since(state.stderr_start))
        state.stderr_start = None
        if not report_goes_on:
            state.awaits_stderr = None

    def _read_death(self, how: str) -> None:
        self._state.death = self._state.death or (how, self.log.line_start)
        if not self.session and b"_pytest" in self.log.raw(self.log.line_end, self.log.end)[:16384]:
            self.current()
        if not self.session:
            self._state.death = None

    def _blame(self, how: str, start: int) -> None:
        stack = self.log.since(start)
        before = self.log.plain(self.log.raw(start - 16384, start)) + stack.partition("\n")[0]
        if name := running_test(before, stack, self._state.root):
            self.current().fail(failed_test(name, stack, error=how))

    def _read_progress(self, raw: bytes) -> None:
        state = self._state
        has_percent = b"%]" in raw
        if not self.session:
            percent = patterns.PERCENT.search(raw) if has_percent else None
            start = raw.rfind(b"\n", 0, percent.start()) + 1 if percent else len(raw)
            if not patterns.DOTS.search(self.log.plain(raw[start : start + 4096])):
                if not (stray := patterns.STRAY_FAILURE.search(raw) if b".py::" in raw else None):
                    return
                start = raw.rfind(b"\n", 0, stray.start()) + 1
                state.is_excerpt = True
            self.current().start -= len(raw) - start  # `-q` prints no header
        if not state.progressed:
            self._read_header(self.current(), self.log.plain(raw[:4096]))
        state.progressed |= has_percent
        state.reached_end |= has_percent and b"[100%]" in raw
        if has_percent and b"::" not in raw and (state.file or b".py " in raw):
            self._read_dots(self.current(), self.log.plain(raw))
        if b"::" in raw or (state.running and b"ED" in raw):
            self._read_verbose(self.current(), self.log.plain(raw))
            if state.is_excerpt:
                self._read_summary(self.log.plain(raw))

    def _read_header(self, session: Session, text: str) -> None:
        for python, root in patterns.HEADER.findall(text):
            self._state.root = root or self._state.root
            session.setting += "" if (python or root) in session.setting else python or root
        session.repeats_failures |= "run-last-failure: rerun previous" in text
        if match := patterns.SKIPPED_FILES.search(text):
            session.skipped_files = int(match[1])
        session.collected |= bool(patterns.COLLECTED.search(text))
        self._state.may_fork |= bool(patterns.FORKING_PLUGIN.search(text))
        if match := patterns.WORKERS.search(text):
            self._state.planned, session.collected = int(match[1]), True

    def _read_dots(self, session: Session, text: str) -> None:
        """Without `-v`, a file's dots show whether all its tests have run."""
        state = self._state
        for file, marks, percent in patterns.FILE_DOTS.findall(text):
            if file or not marks:
                session.whole_files.add(state.file)
                state.file = file
            if "s" in marks or "x" in marks:
                state.partial_files.add(state.file)
            if percent == "100":
                session.whole_files.add(state.file)

    def _read_verbose(self, session: Session, text: str) -> None:
        """With `-s` or live logs, a test's outcome comes some lines after its name."""
        running = self._state.running
        by_outcome = defaultdict(list)
        for name, outcome, leading, trailing_name in patterns.VERBOSE.findall("\n" + text):
            if outcome:
                by_outcome[outcome].append(name)
            elif leading and (trailing_name or running):
                by_outcome[leading].append(trailing_name or running)
            running = "" if outcome else name
        self._state.running = running
        self._state.progressed |= bool(by_outcome or running)
        session.add_passed(by_outcome["PASSED"] + by_outcome["XPASS"])
        session.add_skipped(by_outcome["SKIPPED"] + by_outcome["XFAIL"])
        for outcome in patterns.SECTIONS.values():
            for name in by_outcome[outcome]:
                self._state.failures[outcome].add_name(name)

    def _read_summary(self, text: str) -> None:
        session = self.current()
        for outcome, name, message in patterns.LISTED.findall(text):
            is_test = "::" in name
            if outcome in ("PASSED", "XPASS") and is_test:
                session.add_passed([name])
            elif outcome in ("SKIPPED", "XFAIL") and is_test:
                session.add_skipped([name])
            elif outcome in patterns.SECTIONS.values() and (is_test or outcome == "ERROR"):
                self._state.failures[outcome].add_from_summary(name, message)
                session.complete &= is_test  # else a file could not be collected
                session.collected &= is_test

    def _read_totals(self, totals: dict[str, int]) -> None:
        state = self._state
        if state.inner_sessions:
            state.inner_sessions -= 1
            return
        self._end_traceback()
        session = self.current()
        session.passed_count = totals.get("passed", 0) + totals.get("xpassed", 0)
        session.skipped_count = totals.get("skipped", 0) + totals.get("xfailed", 0)
        failed, errors = totals.get("failed", 0), totals.get("errors", totals.get("error", 0))
        session.complete &= session.size() + failed + errors >= state.planned
        if state.planned and not session.complete:  # xdist does not say which skips were files
            session.skipped_files = session.skipped_count
        state.processes -= 1
        state.progressed = True
        if not state.processes:
            if state.lone_process:
                state.failures["FAILED"].drop_false_names(failed)
                state.failures["ERROR"].drop_false_names(errors)
            session.unnamed_failures = max(failed - state.failures["FAILED"].count(), 0)
            session.unnamed_failures += max(errors - state.failures["ERROR"].count(), 0)
            passes = session.passed.difference(*(one.listed for one in state.failures.values()))
            too_many = state.lone_process and len(passes) > session.passed_count
            session.misread = too_many or bool(session.unnamed_failures)
            self._finish(complete=True)

    def _blame_the_killed_test(self, session: Session) -> None:
        """It is not to blame if this session is another rank's, or one that it ran itself."""
        killed = self._state.killed_before
        if not killed or killed in session.passed | session.skipped | session.failed.keys():
            return
        following = self.log.plain(self.log.raw(self.log.line_end, self.log.line_end + 16384))
        if not patterns.LONE_OUTCOME.search(following.partition("test session starts")[0]):
            session.fail(failed_test(killed, error=ENDED))

    def _finish(self, *, complete: bool) -> None:
        self._end_traceback()
        if session := self.session:
            failures = self._state.failures
            failed = (*failures["FAILED"].tests(), *failures["ERROR"].tests())
            for test in with_victims_marked(failed):
                session.fail(test)
            self._blame_the_killed_test(session)
            names = {heading_of(name): name for name in session.failed}
            session.reports = [
                (names[head], at, to) for head, at, to in self._state.reports if head in names
            ]
            session.retried = {test.name: test for test in failures["RERUN"].tests()}
            listed = {name for kind in failures.values() for name in kind.listed}
            session.guessed = (session.failed.keys() | session.retried.keys()) - listed
            for name in session.guessed & (session.failed.keys() - {self._state.running}):
                session.failed[name] = replace(session.failed[name], is_guessed=True)
            session.whole_files -= {"", *self._state.partial_files}
            if complete and session.complete:  # only `-v` says that they passed in the end
                session.passed.update(session.retried.keys() - session.skipped)
        self.end(complete=complete)
        self._left_running, self._state = self._state.running, State()
