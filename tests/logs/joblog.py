"""Builds logs as GitHub's runner writes them."""

from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.records import Diagnosis, LogReport

TIME = "2026-01-02T03:04:05.1234567Z "


def step(command: str, output: str = "", *, code: int = 0) -> str:
    lines = [
        f"##[group]Run {command.splitlines()[0]}",
        *(f"\x1b[36;1m{line}\x1b[0m" for line in command.splitlines()),
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
        *output.splitlines(),
    ]
    return "\n".join(lines + [f"##[error]Process completed with exit code {code}."] * bool(code))


def job(*steps: str) -> bytes:
    text = "\n".join([*steps, "Post job cleanup.", "Cleaning up orphan processes"])
    return ("\ufeff" + "".join(f"{TIME}{line}\n" for line in text.split("\n"))).encode()


def failing(output: str, code: int = 1) -> bytes:
    return job(step("./ci.sh", output, code=code), step("./tidy.sh", "rm: cannot remove 'x'"))


def report(log: bytes, **options) -> LogReport:
    return read_log([log], load_rules(), **options)


def diagnosis(log: bytes, **options) -> Diagnosis:
    return report(log, **options).diagnosis


def cause(log: bytes, **options) -> str | None:
    found = diagnosis(log, **options).cause
    return found and found.text
