"""The labelled logs, the part of them that is set aside, and their other forms."""

import gzip
import hashlib
import json
import re
from collections import Counter
from pathlib import Path

_STAMP = re.compile(rb"(?m)^(?:[^\t\n]*\t[^\t\n]*\t)?(?:\xef\xbb\xbf)?[-\d]{10}T[\d:.]+Z ?")
_RUNNERS_OWN = re.compile(
    rb"(?m)^(?:##\[error\]Process completed|Post job cleanup|Cleaning up orph).*\n?"
)
_MARKER = re.compile(rb"(?m)^##\[\w+\]")
_CLOSING = b'\nThe command "./ci.sh" exited with %d.\n\nDone. Your build exited with %d.\n'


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


def split(logs: list[dict]) -> tuple[list[dict], list[dict]]:
    """The logs that the rules learn from, and those that are set aside."""
    projects = set_aside([label for label in logs if label["id"].startswith("wild-")])
    aside = [label for label in logs if label["project"] in projects]
    return [label for label in logs if label not in aside], aside


def content(label: dict) -> bytes:
    data = label["path"].read_bytes()
    return gzip.decompress(data) if label["path"].suffix == ".gz" else data


def unmarked(log: bytes) -> bytes:
    """Without GitHub's times, markers and closing lines. Later steps' output stays."""
    return _MARKER.sub(b"", _RUNNERS_OWN.sub(b"", _STAMP.sub(b"", log)))


def from_another_service(log: bytes, code: int = 1) -> bytes:
    return unmarked(log) + _CLOSING % (code, code)


def green_part(log: bytes) -> bytes:
    """The steps before the first that failed, as a job that passed. Empty if there are none."""
    end = log.rfind(b"##[group]Run ", 0, max(log.find(b"##[error]"), 0))
    steps = log[: log.rfind(b"\n", 0, max(end, 0)) + 1]
    return steps + b"Cleaning up orphan processes\n" if b"##[group]Run " in steps else b""
