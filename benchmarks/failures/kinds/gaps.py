"""Kinds in which results are hidden or late, or the bot was not there to see them."""

from benchmarks.failures.history import BUILD, LINUX, MI355, OPS, WINDOWS, History, Trouble
from benchmarks.failures.kinds.parts import break_tests, now_and_then, span


def broken_build(history: History, start: int) -> int:
    """The build fails, which hides every test."""
    nights = span(history, start, 2, 3)
    if history.reserve(BUILD, nights):
        error = history.new_error("src/ring.cpp:41:9: error")
        history.fail(BUILD, BUILD, nights, Trouble(error, "broken_build"))
    return nights.stop


def shards(history: History, start: int) -> int:
    """Failing tests move between the shards, which stop at their first failure on one night."""
    nights = span(history, start, 5, 9)
    if history.reserve(OPS, nights):
        *moves, stop = history.dice.sample(nights[1:], 3)
        history.night(stop).stops_early = True
        for night in moves:
            history.night(night).reshuffled = True
    return break_tests(history, "shards", nights, history.dice.randint(2, 4), "ops")


def dead_leg(history: History, start: int) -> int:
    """One leg gets no runner, so each run cancels the one before. A test breaks meanwhile."""
    nights = span(history, start, 4, 7)
    if history.reserve("runner", nights):
        for night in nights:
            history.night(night).dead_leg = MI355
    broken = span(history, history.dice.choice(nights[:-1]), 2, 4)
    return max(nights.stop, break_tests(history, "dead_leg", broken))


def late_report(history: History, start: int) -> int:
    """A test breaks in the job that only its report speaks for, and GitHub lists that late."""
    nights = span(history, start, 2, 5)
    for night in now_and_then(history, nights, 0.2):
        history.night(night).late_reports = True
    return break_tests(history, "late_report", nights, suite="unit")


def computed_matrix(history: History, start: int) -> int:
    """A leg fails, and the matrix then leaves it out for some nights."""
    failing = span(history, start, 1, 2)
    absent = span(history, failing.stop, 1, 4)
    nights = range(start, span(history, absent.stop, 0, 2).stop)
    if history.reserve("wheel", range(start, nights.stop + 1)):
        trouble = Trouble(history.new_error("RuntimeError"), "computed_matrix")
        history.fail("wheel", LINUX, nights, trouble)
        for night in (*failing, *absent):
            history.night(night).wheels = (LINUX,) if night in failing else (WINDOWS,)
    return nights.stop


def lost_database(history: History, start: int) -> int:
    nights = span(history, start, 3, 6)
    history.night(history.dice.choice(nights)).database_lost = True
    return break_tests(history, "lost_database", nights)


def late_start(history: History, start: int) -> int:
    """The bot first runs when a test has failed for more than 30 nights, and GitHub is slow."""
    history.first_start = min(start + history.dice.randint(31, 36), history.length)
    return break_tests(history, "late_start", range(start, history.first_start + 3))
