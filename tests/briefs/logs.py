"""Reads a log's text as a brief does."""

from datetime import UTC, datetime

from bot.briefs.quotes import quote_of
from bot.core.runs import RunRef
from bot.failures.records import Leg, Symptom
from bot.failures.reproduction import reproduction
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.tests.log import LogTests

RUN = RunRef(1, 1, 1, "sha", "", datetime(2026, 3, 1, tzinfo=UTC))


def read(text):
    tests = LogTests()
    return read_log([text.encode()], load_rules(), failed_step="", tests=tests), tests


def failed_tests(text):
    return read(text)[1].results().failed


def reproduced(text, test=None):
    return reproduction("id", Leg("job", "", Symptom(test), "new", RUN, RUN), None, read(text)[0])


def quoted(text, test=None, error=""):
    log, tests = read(text)
    return quote_of(Symptom(test, error), text.encode(), log.diagnosis, tests.outcomes())


def step(script, *output, fails=True):
    lines = [f"##[group]Run {script.splitlines()[0]}"]
    lines += [f"\x1b[36;1m{line}\x1b[0m" for line in script.splitlines()]
    lines += ["shell: bash -e {0}", "env:", "  NOTE: hidden", "##[endgroup]", *output]
    lines += ["##[error]Process completed with exit code 1."] * fails
    return "".join(f"2026-03-03T03:10:00.0000000Z {line}\n" for line in lines)


def session(name):
    return (
        "=== test session starts ===",
        "=== short test summary info ===",
        f"FAILED {name} - assert 1 == 2",
        "=== 1 failed in 1.00s ===",
    )
