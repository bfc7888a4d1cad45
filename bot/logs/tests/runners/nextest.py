"""Reads the output of cargo-nextest."""

import re
from functools import partial

from bot.logs.tests.failure import failed_test
from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.base import Runner, counts

_BEGINS = re.compile(r" *Starting \d+ tests? across ")
_ENDS = re.compile(r" *Summary \[.*?\] +(\d+/)?\d+ tests? run: (.*)")
_TIMED = r" \[[ \d.]+s\] (?:\[[ \d/]+\] )?(?:\([ \d/─]+\) )?(\S+ .+)"
_RESULT = re.compile(r" *(TRY \d+ )?([A-Z][A-Z\d +/-]*?)" + _TIMED)
# Any other status is a failure, since nextest has one for each signal and keeps adding more.
_PASSES = ("PASS", "LEAK", "TIMEOUT-PASS", "TMPASS", "SLOW+TMPASS")
_NO_RESULTS = ("SLOW", "START", "SKIP", "SETUP", "RETRY", "DELAY", "FLAKY")
_FIRST_PRINTED = re.compile(r" stdout ----\n\s*(.+)")


class Nextest(Runner):
    signs = (r" tests? across ",)
    lines = (*signs, r" run: \S", r" \[ *\d+\.\d{3}s\] ")
    repeats_others = True  # each test's output is that of `cargo test`

    def read_line(self, line: str) -> None:
        if _BEGINS.match(line):
            self.interrupt("")
            self.current()
        elif not (session := self.session):
            return
        elif match := _ENDS.fullmatch(line):
            self.end_report()
            totals = counts(re.sub(r"\(.*?\)", "", match[2]))
            failed = sum(totals.get(word, 0) for word in ("failed", "timed", "exec"))
            passed, skipped = totals.get("passed", 0), totals.get("skipped", 0)
            session.set_totals(passed=passed, failed=failed, skipped=skipped)
            self.end(complete=not match[1])
        elif (match := _RESULT.fullmatch(line)) and match[2] in _PASSES:
            self.end_report()
            session.add_passed([match[3]])
            if match[1]:
                session.recover(match[3])
        elif match and not match[2].startswith(_NO_RESULTS):
            self.begin_report(partial(_describe, match[3], match[2]))


def _describe(name: str, status: str, report: str) -> FailedTest:
    printed = match[1] if (match := _FIRST_PRINTED.search(report)) else ""
    return failed_test(name, report, otherwise=printed or ("" if status == "FAIL" else status))
