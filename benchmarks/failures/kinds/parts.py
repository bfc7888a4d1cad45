"""The pieces that the kinds are made of."""

from benchmarks.failures.history import MI300, MI355, SUITES, UNIT, History, Trouble, family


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
