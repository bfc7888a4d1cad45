"""Reads the output of `go test -json`, in which the events of several packages are mixed."""

import json

from bot.logs.tests.failure import failed_test
from bot.logs.tests.runners.base import Runner
from bot.logs.tests.runners.go import DEATH, keep_leaves
from bot.logs.tests.sessions import Session
from bot.logs.tests.tail import EXCERPT_BYTES, LogTail
from bot.logs.tests.tally import Tally


class GoJson(Runner):
    signs = lines = (r'"Action":"(?:pass|fail|skip|run|output)","Package"',)

    def __init__(self, log: LogTail, tally: Tally) -> None:
        super().__init__(log, tally)
        self._packages: dict[str, Session] = {}
        self._running: dict[tuple[str, str], str] = {}  # a package and test: its latest output

    def read_line(self, line: str) -> None:
        try:
            event = json.loads(line[max(line.find("{"), 0) :])
            action, package, test = (
                event["Action"],
                str(event["Package"]),
                str(event.get("Test", "")),
            )
        except (ValueError, LookupError, TypeError, RecursionError):
            return
        session, name = (
            self._packages.setdefault(package, Session(self.log.line_start, runner="go")),
            f"{package}::{test}",
        )
        if not test:
            if action != "output":
                self._end_package(package, failed=action == "fail")
        elif action in ("run", "output"):
            output = self._running.get((package, test), "") + str(event.get("Output", ""))
            self._running[package, test] = output[-EXCERPT_BYTES:]
        elif action == "fail":
            output = self._running.pop((package, test), "")
            session.fail(failed_test(name, output))
            session.complete &= not DEATH.search(output)
        else:
            self._running.pop((package, test), None)
            (session.add_passed if action == "pass" else session.add_skipped)([name])

    def interrupt(self, crash: str) -> None:
        for package in list(self._packages):
            self._packages[package].complete = False
            self._end_package(package, failed=False)

    def is_waiting(self) -> bool:
        return bool(self._packages)

    def _end_package(self, package: str, *, failed: bool) -> None:
        session = self._packages.pop(package)
        for key in [key for key in self._running if key[0] == package]:
            session.complete &= not failed  # the program exited during this test
            if death := DEATH.search(output := self._running.pop(key)):
                session.fail(failed_test("::".join(key), output, death[0]))
                session.complete = False
        if failed:
            session.unnamed_failures += not session.failed
            session.complete &= bool(session.failed) and "-failfast" not in self.log.command()
        keep_leaves(session)
        session.end = self.log.line_end
        self.tally.add(session)
