"""Kinds in which a failure's name changes."""

from benchmarks.failures.history import SUITES, History, Trouble
from benchmarks.failures.kinds.parts import break_tests, some_test, span

VOLATILE_PARAMETERS = (
    "/tmp/tmp{letters}/model.bin",
    "/tmp/pytest-of-runner/pytest-{night}/data0/model.bin",
    "{uuid}",
    "127.0.0.1:{port}",
    "<Engine object at 0x7f{digits}>",
    "{time}",
)


def volatile_name(history: History, start: int) -> int:
    nights, pattern = span(history, start, 3, 7), history.dice.choice(VOLATILE_PARAMETERS)
    trouble = Trouble(history.new_error(), "volatile_name")
    history.fail(*some_test(history, volatile=pattern), nights, trouble)
    return nights.stop


def renamed_job(history: History, start: int) -> int:
    nights, suite = span(history, start, 4, 8), history.dice.choice(list(SUITES))
    history.night(history.dice.choice(nights[1:])).renamed = suite
    return break_tests(history, "renamed_job", nights, history.dice.choice((1, 3, 12)), suite)


def moved_file(history: History, start: int) -> int:
    nights, suite = span(history, start, 4, 8), history.dice.choice(list(SUITES))
    history.night(history.dice.choice(nights[1:])).moved = suite
    return break_tests(history, "moved_file", nights, history.dice.choice((1, 3, 12)), suite)
