"""Times `bot explain` on large logs, beside grep and earlier versions."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.diagnosis.corpus import content

MB = 1_000_000
EXPLAIN = [sys.executable, "-m", "bot", "explain", "--json"]
GREP = ["grep", "-ciE", "error|fail|exception"]

# A child's peak memory starts from its parent's, so a small process does the measuring.
# Output goes to a pipe, since grep stops at its first match if that is /dev/null.
MEASURE = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def measured(command: list[str], folder: Path | None = None) -> tuple[float, float]:
    """CPU seconds and peak MiB of a whole process. It may keep its bytecode, as when installed."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    cache = Path(tempfile.gettempdir(), "bot-benchmark-bytecode")
    environment |= {"LC_ALL": "C", "PYTHONPYCACHEPREFIX": str(cache)}
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], env=environment, cwd=folder
    )
    code, cpu, peak = map(float, output.split())
    if code:
        sys.exit(f"{' '.join(command)} exited with {code:.0f}")
    return cpu, peak / (1024**2 if sys.platform == "darwin" else 1024)


def race(title: str, unit: bytes, size: int, runs: int, versions: dict, end: bytes = b"") -> None:
    """The versions and grep take turns on one file, so that a busy machine slows them all alike."""
    with tempfile.NamedTemporaryFile(suffix=".log") as file:
        while file.tell() < size:
            file.write(unit)
        file.write(end)
        file.flush()
        entrants = [(GREP, None), *((EXPLAIN, checkout) for checkout in versions.values())]
        rounds = [
            [measured([*command, file.name], folder) for command, folder in entrants]
            for _ in range(runs)
        ]
        title = f"{title}, {file.tell() // MB} MB"
    grep, *others = (sorted(each)[runs // 2] for each in zip(*rounds, strict=True))
    print(f"{title}: grep {grep[0]:.2f} s")
    for name, (cpu, peak) in zip(versions, others, strict=True):
        print(f"  {name}: {cpu:.2f} s, {cpu / grep[0]:.1f} times, {peak:.0f} MiB")


def speed(labels: list[dict], runs: int, versions: dict[str, Path], *, huge: bool) -> None:
    logs = b"".join(map(content, labels))
    failure = b"\nValueError: the end\n##[error]Process completed with exit code 1.\n"
    race("the corpus once", logs, len(logs), runs, versions)
    race("the corpus repeated", logs, 200 * MB, runs, versions)
    early = b"".join(content(label) for label in labels if not label["id"].startswith("wild-"))
    race("its first collection repeated", early, 200 * MB, runs, versions)
    one_step = re.sub(
        rb"##\[group\]Run |##\[error\]|Post job cleanup|Cleaning up orphan", b"", logs
    )
    race("the corpus as a single step", one_step, 200 * MB, runs, versions, failure)
    errors = b"".join(b"a.c:%d:2: error: expected x%d\n" % (n, n) for n in range(10_000))
    race("nothing but errors", errors, 200 * MB, runs, versions, failure)
    race("a single line", b"error " * (MB // 6 + 1), 100 * MB, runs, versions, failure)
    if huge:
        race("the corpus repeated", logs, 2000 * MB, 1, versions)
