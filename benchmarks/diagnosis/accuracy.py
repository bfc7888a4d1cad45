"""Scores what `bot explain` says of labelled logs, in this checkout and in earlier ones."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.diagnosis.corpus import content, from_another_service, green_part, unmarked

FORMS = {
    "as they are": lambda log: log,
    "from another service": from_another_service,
    "with no closing lines": unmarked,
}
GREEN_FORMS = FORMS | {"from another service": lambda log: from_another_service(log, code=0)}


def explained(checkout: Path, logs: list[bytes]) -> list[dict]:
    """For each log, the first of its jobs that has a cause."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.log") for number in range(len(logs))]
        for path, log in zip(paths, logs, strict=True):
            path.write_bytes(log)
        command = [sys.executable, "-m", "bot", "explain", "--json", *map(str, paths)]
        jobs = map(json.loads, subprocess.check_output(command, cwd=checkout).splitlines())
        found = {job["source"].partition(" (")[0]: job for job in [*jobs][::-1] if job["cause"]}
    return [found.get(str(path), {}) for path in paths]


def score(title: str, labels: list[dict], versions: dict[str, Path], *, show_misses: bool) -> None:
    """Prints how many causes are right, and how the flag `transient` agrees with its labels."""
    for form, reshape in FORMS.items():
        logs = [reshape(content(label)) for label in labels]
        for version, checkout in versions.items():
            counts: Counter[str] = Counter()
            for label, job in zip(labels, explained(checkout, logs), strict=True):
                lines = [job["cause"], *job.get("other_causes", ())] if job else []
                right = [
                    any(text in one["text"] for text in label["cause_any_of"]) for one in lines
                ]
                counts.update(first=any(right[:1]), three=any(right), none=not job)
                counts.update(others=len(lines) > 1)
                counts[f"{label.get('transient')} {job.get('transient', False)}"] += 1
                if show_misses and version == "this" and not any(right[:1]):
                    print(f"    wrong: {label['path'].name}: {[one['text'][:90] for one in lines]}")
            print(
                f"{title} ({len(labels)}), {form}, {version}: {counts['first']} right,"
                f" {counts['three']} among three, {counts['none']} with no cause,"
                f" {counts['others']} with other causes; transient: {counts['True True']} found,"
                f" {counts['True False']} missed, {counts['False True']} false alarms,"
                f" {counts['None True']} flagged with no label"
            )


def score_green(labels: list[dict], versions: dict[str, Path]) -> None:
    """Prints how many green logs are given a cause all the same."""
    greens = list(filter(None, (green_part(content(label)) for label in labels)))
    for form, reshape in GREEN_FORMS.items():
        for version, checkout in versions.items():
            blamed = sum(map(bool, explained(checkout, list(map(reshape, greens)))))
            print(f"green ({len(greens)}), {form}, {version}: {blamed} given a cause")
