"""Fails every test of a project, reads that log, and checks that each command runs just its test.

Usage: python -m benchmarks.commands [RUNNER...]. A runner that is not on the PATH is left out.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.commands.projects import PROJECTS, Project
from bot.core.runs import RunRef
from bot.failures.records import Leg, Symptom
from bot.failures.reproduction import reproduction
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.tests.log import LogTests

_RUN = RunRef(1, 1, 1, "", "", datetime.now(UTC))


def _run(command: str, folder: Path) -> tuple[str, list[str]]:
    """What a command prints, and the numbers of the tests that it ran."""
    (ran := folder / "ran").write_text("")
    done = subprocess.run(
        ["sh", "-c", f"exec 2>&1; {command}"],
        cwd=folder,
        env=os.environ | {"RAN": str(ran)},
        capture_output=True,
        text=True,
    )
    return done.stdout, ran.read_text().split()


def _check(project: Project, folder: Path) -> Counter[str]:
    for name, text in project.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if "package.json" in project.files and project.needs != "bun":
        (folder / "node_modules").symlink_to(Path(shutil.which(project.needs) or "").parents[1])
    _run(project.build, folder)
    output, every = _run(project.script, folder)
    echo = f"##[group]Run {project.script}\n{project.script}\nshell: sh\n##[endgroup]\n"
    text = f"{echo}{output}\n##[error]Process completed with exit code 1.\n"
    log = read_log([text.encode()], load_rules(), failed_step="", tests=(tests := LogTests()))
    if not every:
        print(output[-2000:])
    counts, chosen = Counter({"tests": len(every)}), set()
    for test in results.failed if (results := tests.results()) else ():
        leg = Leg("job", "", Symptom(test.name, files=test.files), "new", _RUN, _RUN)
        command = reproduction("", leg, None, log).command
        if not command or not command.line:
            print(f"  no command for {test.name}")
            continue
        _, ran = _run(command.line, folder)
        is_right = command.from_script and len(ran) == 1 and ran[0] not in chosen
        is_right &= "number" not in test.error or f"number {ran[0] if ran else ''}" in test.error
        chosen.update(ran[:1])
        counts["right" if is_right else "wrong"] += 1
        if not is_right:
            print(f"  {command.line} ran {ran} for {test.name}: {test.error}")
    return counts


def main(names: list[str]) -> int:
    total: Counter[str] = Counter()
    for name in names or PROJECTS:
        if not shutil.which(PROJECTS[name].needs):
            print(f"{name}: not installed")
            continue
        with tempfile.TemporaryDirectory() as home:
            (folder := Path(home, "work/ring/ring")).mkdir(parents=True)
            total += (counts := _check(PROJECTS[name], folder))
        print(f"{name}: {counts['tests']} tests, {counts['right']} right, {counts['wrong']} wrong")
    print(f"In all: {total['tests']} tests, {total['right']} right, {total['wrong']} wrong")
    return int(total["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
