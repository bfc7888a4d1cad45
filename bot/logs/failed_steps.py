"""Keeps the scripts of the steps in which a job's tests failed, or its cause was printed."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from mmap import mmap

from bot.core.redact import clean
from bot.logs.checksums import checksums
from bot.logs.lines import plain_lines, safe_text, without_keys
from bot.logs.records import Cause, FailedStep, RunnerFailures
from bot.logs.tests.failure import in_checkout
from bot.logs.tests.outcomes import Outcomes
from bot.logs.tests.shell import without_secrets

MAX_SCRIPT = 6000  # characters
MAX_STEPS = 20  # that are kept of one job
MAX_RUNNERS = 50  # of one step; each folder or task counts as one
MAX_VARIABLES = 60  # names that are kept of one step

_ECHO_BYTES = 32 * 1024
_MAX_ECHOES = 1000
_HEADER, _END, _COLOUR = b"##[group]Run ", b"##[endgroup]", b"[36;1m"
_SETTINGS = (b"shell: ", b"with:", b"env:", _END)
_VARIABLE = re.compile(rb"(?m)^  ([A-Z_][A-Z\d_]*):(?: |$)")


@dataclass
class _Start:
    place: int  # in bytes from the log's start
    line: int
    echo: bytes = b""  # GitHub begins a step by printing its script and its settings
    failed: bool = False


class StepEchoes:
    """Is told where each step of a log begins, and given each block."""

    def __init__(self) -> None:
        self._starts = [_Start(0, 1)]
        self._echoing = False

    def begin(self, place: int, line: int, *, echoed: bool) -> None:
        if len(self._starts) <= _MAX_ECHOES:
            self._starts.append(_Start(place, line))
        self._echoing = echoed and len(self._starts) <= _MAX_ECHOES

    def add(self, block: bytes, start: int = 0) -> None:
        if self._echoing:
            step = self._starts[-1]
            echo, end, _ = block[start : start + _ECHO_BYTES - len(step.echo)].partition(_END)
            step.echo += echo + end
            self._echoing = not end and len(step.echo) < _ECHO_BYTES

    def note_failure(self) -> None:
        self._starts[-1].failed = True

    def failed_steps(self, cause: Cause | None, tests: Outcomes) -> tuple[FailedStep, ...]:
        """The step that failed the job, if the log shows it, and those in which tests failed."""
        starts = self._starts
        named: dict[int, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
        if cause:
            blamed = bisect_right(starts, cause.line, key=lambda one: one.line) - 1
        else:
            blamed = next((n for n, one in enumerate(starts) if one.failed), -1)
        for session in (one for one in tests.stretches if one.exact_names):
            place = session.reports[0][1] if session.reports else max(session.end - 1, 0)
            step = bisect_right(starts, place, key=lambda one: one.place) - 1
            named[step][session.runner, session.home].update(session.exact_names)
        return tuple(
            replace(self._echoed(n), has_the_cause=n == blamed, runners=_runners(named[n]))
            for n in islice(dict.fromkeys((blamed, *named)), MAX_STEPS)
            if n >= 0 and (starts[n].echo or named[n])
        )

    def _echoed(self, step: int) -> FailedStep:
        """A runner on Kubernetes starts each script through a hook, which is echoed after it."""
        echo = self._starts[step].echo
        is_a_hook = b"".join(plain_lines(echo + b"\n")[1:2]).startswith(b"shell: ")
        start = self._starts[step - 1 if is_a_hook and _COLOUR not in echo else step]
        return replace(_step(start.echo), place=start.place)


def printed_variables(log: bytes | mmap, step: FailedStep) -> dict[str, str] | None:
    """The step's `env:` with its values, which may be secret. None if its echo is cut short."""
    echo, end, _ = log[step.place : step.place + _ECHO_BYTES].partition(_END)
    settings = b"\n".join(plain_lines(echo)).partition(b"\nshell: ")[2]
    lines = settings.partition(b"\nenv:\n")[2].decode(errors="replace").splitlines()
    pairs = (line.removeprefix("  ").partition(":") for line in lines)
    return {name: value.removeprefix(" ") for name, _, value in pairs} if end and settings else None


def _runners(named: dict[tuple[str, str], set[str]]) -> tuple[RunnerFailures, ...]:
    return tuple(
        RunnerFailures(runner, checksums(names), _from_the_checkout(home))
        for (runner, home), names in islice(named.items(), MAX_RUNNERS)
    )


def _from_the_checkout(home: str) -> str:
    return home and clean(in_checkout(f"{home}/").removesuffix("/") or ".")


def _step(echo: bytes) -> FailedStep:
    """Reads an echo. The values of its `env:` and `with:` are left out, as any may be secret."""
    is_whole = echo.endswith(_END)
    raw = echo.split(b"\n")[: None if is_whole else -1]
    if not raw:
        return FailedStep()
    header, *lines = without_keys(plain_lines(b"\n".join(raw) + b"\n"))
    # The script is in colour. Where a tool has taken that out, the first setting ends it.
    length = sum(1 for _ in takewhile(lambda line: _COLOUR in line, raw[1:])) or sum(
        1 for _ in takewhile(lambda line: not line.startswith(_SETTINGS), lines)
    )
    if not length:
        return FailedStep(action=safe_text(header.removeprefix(_HEADER), 200))
    script = without_secrets(safe_text(b"\n".join(lines[:length]), _ECHO_BYTES)).rstrip()
    settings = b"\n".join(lines[length:])
    shell = re.match(rb"shell: (.*)", settings)
    names = _VARIABLE.findall(settings.partition(b"\nenv:")[2])[:MAX_VARIABLES]
    return FailedStep(
        script=script[:MAX_SCRIPT],
        is_cut=len(script) > MAX_SCRIPT or (not is_whole and length == len(lines)),
        shell=safe_text(shell[1], 200) if shell else "",
        variables=tuple(safe_text(name, 200) for name in names),
    )
