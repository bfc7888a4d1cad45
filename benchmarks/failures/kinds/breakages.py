"""Kinds in which tests break for real."""

from benchmarks.failures.history import MI300, MI355, History, Trouble
from benchmarks.failures.kinds.parts import break_tests, some_test, span


def breakage(history: History, start: int) -> int:
    """One test or many break, and are fixed some nights later."""
    count = history.dice.choice((1, 1, 1, 2, 3, 14))
    return break_tests(history, "breakage", span(history, start, 1, 10), count)


def comeback(history: History, start: int) -> int:
    """A test is fixed, and breaks again with the same error."""
    first = span(history, start, 2, 4)
    second = span(history, first.stop + history.dice.randint(1, 4), 2, 4)
    history.fail(*some_test(history), [*first, *second], Trouble(history.new_error(), "comeback"))
    return second.stop


def changed_error(history: History, start: int) -> int:
    """A known test goes on failing, with another error."""
    test, leg = some_test(history)
    for exception in ("NotImplementedError", "TypeError"):
        nights = span(history, start, 2, 6)
        history.fail(test, leg, nights, Trouble(history.new_error(exception), "changed_error"))
        start = nights.stop
    return start


def other_gpu(history: History, start: int) -> int:
    """A test is fixed on one GPU, and breaks on the other that night with another error."""
    test = history.new_test("gpu")
    for leg in history.dice.sample((MI300, MI355), 2):
        nights = span(history, start, 2, 6)
        history.fail(test, leg, nights, Trouble(history.new_error(), "other_gpu"))
        start = nights.stop
    return start


def spreads(history: History, start: int) -> int:
    """A known test starts to fail in a second job, and may be fixed in the first one sooner."""
    test, trouble = history.new_test("gpu"), Trouble(history.new_error(), "spreads")
    first = span(history, start, 4, 9)
    second = span(history, history.dice.choice(first[2:]), 3, 7)
    for leg, nights in zip(history.dice.sample((MI300, MI355), 2), (first, second), strict=True):
        history.fail(test, leg, nights, trouble)
    return max(first.stop, second.stop)
