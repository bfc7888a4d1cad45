"""One pass over a log, which gives its diagnosis, its tests and its environment."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from bot.logs.complaints import complaints, is_ended_by_its_runner
from bot.logs.diagnosis.cause import diagnose
from bot.logs.diagnosis.hosts import HEAD_BYTES, own_names
from bot.logs.diagnosis.rules import Rules
from bot.logs.diagnosis.steps import LogSteps
from bot.logs.environment import Inventory
from bot.logs.records import LogReport
from bot.logs.stream import StopReading, at_most, blocks, decoded, text_only, until
from bot.logs.tests.log import LogTests

MAX_BYTES = 4 * 1024**3


def read_log(
    chunks: Iterable[bytes],
    rules: Rules,
    *,
    failed_step: str | None = None,
    runner: str = "",
    max_bytes: int = MAX_BYTES,
    seconds: float | None = None,
    readers: Iterable[Callable[[bytes], None]] = (),
    environment: bool = True,
    tests: LogTests | None = None,
) -> LogReport:
    """Says why a log's job failed. No content makes this raise.

    What `chunks` raises is passed on.
    `failed_step` is the step's name as GitHub gives it. It also says that the job did fail.
    `runner` is the name of the job's runner.
    Each of `readers` is given the log too, in blocks of whole lines, so one download serves all.
    With `environment` off, packages and images are not read, which saves time.
    Pass a new `tests` to ask it for their results afterwards.
    """
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    text = text_only(at_most(decoded(until(chunks, deadline)), max_bytes))
    steps, inventory = LogSteps(rules, failed_step), Inventory()
    tests = tests or LogTests()
    unread, head = "", b""
    try:
        # The clock is read on both sides, since one chunk can unpack into many blocks.
        for block in until(blocks(text), deadline):
            head += block[: HEAD_BYTES - len(head)]
            numbers = steps.add(block)
            tests.add(block)
            if environment:
                inventory.add(block, numbers)
            for read in readers:
                read(block)
    except StopReading as stop:
        unread = stop.reason
    hosts = tuple(dict.fromkeys(filter(None, (runner, *own_names(head)))))
    found = replace(diagnose(steps, tests.outcomes(), hosts), hosts=hosts)
    failed_steps = steps.echoes.failed_steps(found.diagnosis.cause, tests.outcomes())
    if all(is_ended_by_its_runner(one) for one in failed_steps if one.runners):
        found = replace(found, before_tests=())  # whatever came before has not failed the step
    ran_on = inventory.environment(steps.failed_in)
    said = complaints(steps, found.diagnosis, tests.outcomes(), failed_steps)
    return replace(
        found, environment=ran_on, unread=unread, failed_steps=failed_steps, complaints=said
    )
