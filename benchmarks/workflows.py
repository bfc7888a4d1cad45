"""Compares the bot's reading of workflow files with that of GitHub's own parser.

Usage: python -m benchmarks.workflows FOLDER

FOLDER holds workflow files and an expected.json, which maps each file's relative path to its
events, schedules and inputs, or to {"invalid": true}. Exits 1 unless all agree.
"""

import argparse
import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

from bot.core.errors import BadFile
from bot.core.files import read_text
from bot.workflow import parse_workflow


def reading(path: Path) -> dict:
    text = read_text(path)
    try:
        file = parse_workflow(text, path.name)
    except BadFile:
        return {"invalid": True}
    inputs = {
        name: {
            "type": i.type,
            "required": i.required,
            "default": i.default,
            "options": [*i.options],
        }
        for name, i in file.inputs.items()
    }
    schedules = [asdict(schedule) for schedule in file.schedules]
    return {"events": list(file.events), "schedules": schedules, "inputs": inputs}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds the workflow files and expected.json")
    folder = parser.parse_args().folder
    expected = json.loads(read_text(folder / "expected.json"))
    started = time.perf_counter()
    actual = {name: reading(folder / name) for name in expected}
    each = (time.perf_counter() - started) / len(expected)
    differing = [name for name in expected if actual[name] != expected[name]]
    for name in differing:
        print(f"{name}\n  expected {expected[name]}\n  read     {actual[name]}")
    agreeing = len(expected) - len(differing)
    print(f"{agreeing} of {len(expected)} files agree; {each * 1000:.0f} ms a file")
    return 1 if differing else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BadFile as error:
        sys.exit(str(error))
