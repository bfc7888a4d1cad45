"""Kinds in which a test, a job or a machine fails by chance."""

from dataclasses import replace

from benchmarks.failures.history import (
    DOCS,
    MI300,
    MI355,
    History,
    Trouble,
)
from benchmarks.failures.kinds.parts import break_tests, now_and_then, some_test, span

MACHINE_FAULTS = (
    "RuntimeError: No HIP GPUs are available",
    "OSError: [Errno 28] No space left on device",
)


def flaky(history: History, start: int) -> int:
    nights, flake = span(history, start, 20, 30), Trouble(history.new_error(), "flaky", real=False)
    rate = history.dice.uniform(0.15, 0.35)
    history.fail(*some_test(history), now_and_then(history, nights, rate), flake)
    return nights.stop


def rerun(history: History, start: int) -> int:
    """A test fails now and then, and mostly passes when a person runs its job again."""
    nights, flake = span(history, start, 6, 14), Trouble(history.new_error(), "rerun", real=False)
    test, leg = some_test(history)
    for night in now_and_then(history, nights, 0.25):
        undone_by = "rerun" if history.dice.random() < 0.7 else None
        history.fail(test, leg, [night], replace(flake, undone_by=undone_by))
    return nights.stop


def retried(history: History, start: int) -> int:
    """A test uses up its retries once. After that it often needs one, in a job that is green."""
    nights, flake = span(history, start, 8, 20), Trouble(history.new_error(), "retried", real=False)
    test, leg = some_test(history, retries=True)
    history.fail(test, leg, now_and_then(history, nights, 0.5), replace(flake, undone_by="retry"))
    history.fail(test, leg, [start], flake)
    return nights.stop


def flaky_breaks(history: History, start: int) -> int:
    """A flaky test breaks for good, mostly with the error that it flaked with."""
    dice, flake = history.dice, Trouble(history.new_error(), "flaky_breaks", real=False)
    before, (test, leg) = span(history, start, 8, 14), some_test(history)
    history.fail(test, leg, now_and_then(history, before, dice.uniform(0.2, 0.5)), flake)
    error = flake.error if dice.random() < 0.7 else history.new_error()
    broken = span(history, before.stop, 8, 12)
    for_weeks = dice.random() < 0.15  # Long enough for its flakes to leave the last 30 runs.
    nights = range(broken.start, broken.stop + 25 * for_weeks)
    history.fail(test, leg, nights, Trouble(error, flake.kind))
    return broken.stop


def retried_breaks(history: History, start: int) -> int:
    """A test is retried once, and breaks for good much later."""
    trouble = Trouble(history.new_error(), "retried_breaks")
    test, leg = some_test(history, retries=True)
    history.fail(test, leg, [start], replace(trouble, real=False, undone_by="retry"))
    beside = Trouble(
        history.new_error(), trouble.kind
    )  # It makes the log with the retry a red one.
    history.fail(history.new_test("gpu"), leg, [start], beside)
    broken = span(history, start + history.dice.randint(4, 16), 7, 9)
    history.fail(test, leg, broken, trouble)
    return broken.stop


def varying_job(history: History, start: int) -> int:
    """A job fails every second or third night for varying reasons. The last one may stay."""
    dice, nights = history.dice, span(history, start, 12, 20)
    stays = range(nights.stop + 1, nights.stop + dice.choice((1, 4)))
    if history.reserve(DOCS, range(start, stays.stop)):
        for night in nights[:: dice.randint(2, 3)]:
            history.fail(DOCS, DOCS, [night], Trouble(history.new_error(), "varying_job", False))
        history.fail(DOCS, DOCS, stays, Trouble(history.new_error(), "varying_job"))
    return stays.stop


def machine_fault(history: History, start: int) -> int:
    """A machine takes all of a job's tests with it. Later one of them breaks for good."""
    dice = history.dice
    leg, error, rerun = (
        dice.choice((MI300, MI355)),
        dice.choice(MACHINE_FAULTS),
        dice.random() < 0.6,
    )
    nights = span(history, start, 1, 1 if rerun else 3)
    if history.reserve("machine", nights):
        fault = Trouble(error, "machine_fault", not rerun, "rerun" if rerun else None)
        history.fail("gpu", leg, nights, fault)
    later = span(history, nights.stop + dice.randint(0, 5), 2, 6)
    return break_tests(history, "machine_fault", later, suite="gpu")
