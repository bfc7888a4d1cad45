"""Tries files at and past each limit of the numbers' readers, under a cap of 1 GiB of memory.

    python -m benchmarks.number_limits

Each must give its values or a refusal that names a limit.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MIB = 1024**2


def table(rows, columns, cell="1.25"):
    header = ",".join(["name", *(f"time {n}" for n in range(columns))])
    return "\n".join([header, *(",".join([f"k{n}", *[cell] * columns]) for n in range(rows))])


def records(count, **more):
    return json.dumps([{"name": f"k{n}", "value": n, "unit": "ms"} | more for n in range(count)])


def history(count):
    benches = [{"name": f"k{n}", "value": 1, "unit": "ms", "extra": "x" * 200} for n in range(900)]
    entries = [{"tool": "go", "benches": benches}] * (count // 900)
    return "window.BENCHMARK_DATA = " + json.dumps({"entries": {"all": entries}})


FILES = {
    "wide.csv": lambda: table(35_000, 300),
    "most-cells.csv": lambda: table(1_650, 300),
    "most-values.csv": lambda: table(660, 300),
    "one-row.csv": lambda: table(1, 400_000),
    "long.csv": lambda: table(4_000_000, 1),
    "long-cells.csv": lambda: table(600, 1, "\N{GRINNING FACE}" + "x" * 100_000),
    "blank-lines.csv": lambda: table(1, 1) + "\n" * 60 * MIB,
    "many.json": lambda: records(1_100_000),
    "most-objects.json": lambda: records(990_000),
    "most-values.json": lambda: records(200_000, extra="\N{GRINNING FACE}" + "x" * 250),
    "keys.json": lambda: json.dumps({f"{n:x}": 1.5 for n in range(3_900_000)}),
    "nested.json": lambda: json.dumps({f"g{n}": {"a": 1, "b": 2, "c": 3} for n in range(199_000)}),
    "samples.json": lambda: json.dumps({"mean_ttft_ms": 1, "itls": [0.0123456789] * 3_900_000}),
    "empty-objects.json": lambda: "[" + "{}," * 20_000_000 + "{}]",
    "deep.json": lambda: '{"a":' * 500_000,
    "large.json": lambda: " " * 65 * MIB,
    "lines.log": lambda: "".join(f"BenchmarkK{n}-8 10 5 ns/op\n" for n in range(2_000_000)),
    "printed.log": lambda: '{"name": "a", "value": 1, "x": [[], [], [], [], [], []]}\n' * 900_000,
    "data.js": lambda: history(500_000),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))


def attempt(path):
    command = [sys.executable, "-m", "bot", "metrics", path.name, "--only", "k10*"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(
        command,
        cwd=path.parent,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=cap_memory,
    ) as process:
        said = process.stderr.read().strip().splitlines() or ["read"]
        usage = os.wait4(process.pid, 0)[2]
    cost = f"{usage.ru_utime + usage.ru_stime:4.1f} s {usage.ru_maxrss / 1024:4.0f} MiB"
    print(f"{path.name:19} {path.stat().st_size / MIB:4.0f} MiB: {cost}  {said[-1][:110]}")


if __name__ == "__main__":
    if len(sys.argv) == 2:  # a process of its own, so that no attempt starts with its memory
        Path(sys.argv[1]).write_text(FILES[Path(sys.argv[1]).name](), encoding="utf-8")
        sys.exit()
    for name in FILES:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-m", __spec__.name, f"{folder}/{name}"], check=True)
            attempt(Path(folder, name))
