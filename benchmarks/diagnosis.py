"""Measures how often the cause line is right, and how fast `bot explain` finds it.

Usage: python -m benchmarks.diagnosis CORPUS [--set-aside] [--no-speed] [--runs N] [--huge]

CORPUS holds the folders `logs` and `cases`, each with a `labels.jsonl`. A line has `cause_any_of`,
and either `project` and `id`, for `ID.log.gz`, or `file`. A diagnosis is right if its cause line
contains any of those texts. `transient`, where a line has it, says whether a retry could help.
"""

import argparse
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.records import Diagnosis
from bot.logs.sources import open_logs

MB = 1_000_000
EXPLAIN = [str(Path(sys.executable).with_name("bot")), "explain", "--json"]
CAUSE_ALONE = [
    sys.executable,
    "-c",
    "import sys; from bot.logs.diagnosis.rules import load_rules;"
    "from bot.logs.read import read_log; from bot.logs.sources import open_logs;"
    " [read_log(log, load_rules(), environment=False) for _, log in open_logs(sys.argv[1])]",
]
GREP = ["grep", "-ciE", "error|fail|exception"]

# A child's peak memory starts from its parent's, so a small process does the measuring.
# Output goes to a pipe, since grep stops at its first match if that is /dev/null.
MEASURE = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def set_aside(labels: list[dict]) -> set[str]:
    """Whole projects, in the order of their names' hashes, until they make up a third.

    A project with over a tenth of the logs is passed over, or the score would be mostly its own.
    """
    sizes = Counter(label["project"] for label in labels)
    room = len(labels) // 3
    projects = set()
    for project in sorted(sizes, key=lambda name: hashlib.sha256(name.encode()).digest()):
        if sizes[project] <= min(room, len(labels) // 10):
            projects.add(project)
            room -= sizes[project]
    return projects


def read_labels(folder: Path) -> list[dict]:
    """The folder's labels, each with the `path` of its log."""
    labels = map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines())
    return [x | {"path": folder / (x.get("file") or f"{x['id']}.log.gz")} for x in labels]


def diagnosed(path: Path) -> Diagnosis:
    found = [read_log(chunks, load_rules()).diagnosis for _, chunks in open_logs(str(path))]
    return next((each for each in found if each.cause), Diagnosis())


def score(title: str, labels: list[dict], *, show_misses: bool = True) -> None:
    """Prints how many causes are right, and how the flag `transient` agrees with its labels."""
    right = 0
    flags: Counter[tuple[bool | None, bool]] = Counter()
    for label in labels:
        found = diagnosed(label["path"])
        text = found.cause.text if found.cause else ""
        is_right = any(wanted in text for wanted in label["cause_any_of"])
        right += is_right
        flags[label.get("transient"), found.transient] += 1
        if show_misses and not is_right:
            print(f"  wrong: {label['path'].name}: {text[:120]!r}")
    print(f"{title}: {right} of {len(labels)} right")
    print(
        f"  transient: {flags[True, True]} found, {flags[True, False]} missed,"
        f" {flags[False, True]} false alarms, {flags[None, True]} flagged with no label"
    )


def split(logs: list[dict]) -> tuple[list[dict], list[dict]]:
    """The logs that the rules learn from, and those that are set aside."""
    projects = set_aside([label for label in logs if label["id"].startswith("wild-")])
    aside = [label for label in logs if label["project"] in projects]
    return [label for label in logs if label not in aside], aside


def measured(command: list[str]) -> tuple[float, float]:
    """CPU seconds and peak MiB of a whole process."""
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], env=os.environ | {"LC_ALL": "C"}
    )
    code, cpu, peak = map(float, output.split())
    if code:
        sys.exit(f"{' '.join(command)} exited with {code:.0f}")
    return cpu, peak / (1024**2 if sys.platform == "darwin" else 1024)


def race(title: str, unit: bytes, size: int, runs: int, end: bytes = b"") -> None:
    """Times the whole command, the search for the cause alone, and grep on one file."""
    with tempfile.NamedTemporaryFile(suffix=".log") as file:
        while file.tell() < size:
            file.write(unit)
        file.write(end)
        file.flush()
        rounds = [
            [measured([*command, file.name]) for command in (EXPLAIN, CAUSE_ALONE, GREP)]
            for _ in range(runs)
        ]
        title = f"{title}, {file.tell() // MB} MB"
    explain, alone, grep = (sorted(each)[runs // 2] for each in zip(*rounds, strict=True))
    print(f"{title}: grep {grep[0]:.2f} s")
    for name, (cpu, peak) in {"bot explain": explain, "the cause alone": alone}.items():
        print(f"  {name}: {cpu:.2f} s, {cpu / grep[0]:.1f} times, {peak:.0f} MiB")


def speed(labels: list[dict], runs: int, *, huge: bool) -> None:
    logs = b"".join(gzip.decompress(label["path"].read_bytes()) for label in labels)
    failure = b"\nValueError: the end\n##[error]Process completed with exit code 1.\n"
    race("the corpus repeated", logs, 200 * MB, runs)
    one_step = re.sub(
        rb"##\[group\]Run |##\[error\]|Post job cleanup|Cleaning up orphan", b"", logs
    )
    race("the same as a single step", one_step, 200 * MB, runs, failure)
    errors = b"".join(b"a.c:%d:2: error: expected x%d\n" % (n, n) for n in range(10_000))
    race("nothing but errors", errors, 200 * MB, runs, failure)
    race("a single line", b"error " * (MB // 6 + 1), 100 * MB, runs, failure)
    if huge:
        race("the corpus repeated", logs, 2000 * MB, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set-aside", action="store_true", help="also score the logs set aside")
    parser.add_argument("--no-speed", action="store_true", help="measure accuracy only")
    parser.add_argument("--huge", action="store_true", help="also time a 2 GB log")
    parser.add_argument("--runs", type=int, default=3, help="of each timing; the median counts")
    options = parser.parse_args()
    try:
        logs, cases = (read_labels(options.corpus / name) for name in ("logs", "cases"))
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing")
    development, aside = split(logs)
    score("development", development)
    score("cases", cases)
    if options.set_aside:  # whoever sees their misses can no longer call them unseen
        score("set aside", aside, show_misses=False)
    if not options.no_speed:
        speed(development, options.runs, huge=options.huge)


if __name__ == "__main__":
    main()
