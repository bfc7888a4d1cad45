"""The kinds of trouble. Each writes itself into a history from a night on, and returns its end."""

from dataclasses import replace

from benchmarks.failures.history import (
    BUILD,
    DOCS,
    LINUX,
    MI300,
    MI355,
    OPS,
    SUITES,
    UNIT,
    WINDOWS,
    History,
    Trouble,
    family,
)

MACHINE_FAULTS = (
    "RuntimeError: No HIP GPUs are available",
    "OSError: [Errno 28] No space left on device",
)
VOLATILE_PARAMETERS = (
    "/tmp/tmp{letters}/model.bin",
    "/tmp/pytest-of-runner/pytest-{night}/data0/model.bin",
    "{uuid}",
    "127.0.0.1:{port}",
    "<Engine object at 0x7f{digits}>",
    "{time}",
)


def span(history: History, start: int, shortest: int, longest: int) -> range:
    return range(start, start + history.dice.randint(shortest, longest))


def break_tests(
    history: History, kind: str, nights: range, count: int = 1, suite: str | None = None
) -> int:
    """Breaks new tests in every leg of a suite, with one error for all or with one each."""
    suite = suite or history.dice.choice(list(SUITES))
    shared = history.new_error() if history.dice.random() < 0.5 else None
    for _ in range(count):
        test, trouble = history.new_test(suite), Trouble(shared or history.new_error(), kind)
        for leg in SUITES[suite]:
            history.fail(test, leg, nights, trouble)
    return nights.stop


def some_test(history: History, **traits) -> tuple[str, str]:
    """A new test, and a leg that runs it. The shards are left out, since they hide results."""
    leg = history.dice.choice((MI300, MI355) if traits.get("retries") else (UNIT, MI300, MI355))
    return history.new_test(family(leg), **traits), leg


def now_and_then(history: History, nights: range, rate: float) -> list[int]:
    return [nights.start, *(night for night in nights[1:] if history.dice.random() < rate)]


def breakage(history: History, start: int) -> int:
    count = history.dice.choice((1, 1, 1, 2, 3, 14))
    return break_tests(history, "breakage", span(history, start, 1, 10), count)


def comeback(history: History, start: int) -> int:
    """A test is fixed, and breaks again with the same error."""
    first = span(history, start, 2, 4)
    second = span(history, first.stop + history.dice.randint(1, 4), 2, 4)
    history.fail(*some_test(history), [*first, *second], Trouble(history.new_error(), "comeback"))
    return second.stop


def broken_build(history: History, start: int) -> int:
    """The build fails, which hides every test."""
    nights = span(history, start, 2, 3)
    if history.reserve(BUILD, nights):
        error = history.new_error("src/ring.cpp:41:9: error")
        history.fail(BUILD, BUILD, nights, Trouble(error, "broken_build"))
    return nights.stop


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


def changed_error(history: History, start: int) -> int:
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


def volatile_name(history: History, start: int) -> int:
    nights, pattern = span(history, start, 3, 7), history.dice.choice(VOLATILE_PARAMETERS)
    trouble = Trouble(history.new_error(), "volatile_name")
    history.fail(*some_test(history, volatile=pattern), nights, trouble)
    return nights.stop


def varying_job(history: History, start: int) -> int:
    """A job fails every second or third night for varying reasons. The last one may stay."""
    dice, nights = history.dice, span(history, start, 12, 20)
    stays = range(nights.stop + 1, nights.stop + dice.choice((1, 4)))
    if history.reserve(DOCS, range(start, stays.stop)):
        for night in nights[:: dice.randint(2, 3)]:
            history.fail(DOCS, DOCS, [night], Trouble(history.new_error(), "varying_job", False))
        history.fail(DOCS, DOCS, stays, Trouble(history.new_error(), "varying_job"))
    return stays.stop


def renamed_job(history: History, start: int) -> int:
    nights, suite = span(history, start, 4, 8), history.dice.choice(list(SUITES))
    history.night(history.dice.choice(nights[1:])).renamed = suite
    return break_tests(history, "renamed_job", nights, history.dice.choice((1, 3, 12)), suite)


def moved_file(history: History, start: int) -> int:
    nights, suite = span(history, start, 4, 8), history.dice.choice(list(SUITES))
    history.night(history.dice.choice(nights[1:])).moved = suite
    return break_tests(history, "moved_file", nights, history.dice.choice((1, 3, 12)), suite)


def lost_database(history: History, start: int) -> int:
    nights = span(history, start, 3, 6)
    history.night(history.dice.choice(nights)).database_lost = True
    return break_tests(history, "lost_database", nights)


def late_start(history: History, start: int) -> int:
    """The bot first runs when a test has failed for more than 30 nights, and GitHub is slow."""
    history.first_start = min(start + history.dice.randint(31, 36), history.length)
    return break_tests(history, "late_start", range(start, history.first_start + 3))


KINDS = {
    kind.__name__: kind
    for kind in (
        *(breakage, comeback, changed_error, other_gpu, spreads),
        *(flaky, rerun, retried, flaky_breaks, retried_breaks, varying_job, machine_fault),
        *(broken_build, shards, dead_leg, late_report, computed_matrix),
        *(volatile_name, renamed_job, moved_file, lost_database, late_start),
    )
}
