"""Reads one source of numbers: a job's log or duration, a file, or the files of an artifact.

No content makes these raise. What could not be read is told in the `Reading`.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import BinaryIO

from bot.config.metrics import MetricSource
from bot.core.errors import BadInput
from bot.core.files import as_text
from bot.core.redact import clean
from bot.core.runs import Job
from bot.logs.archive import members
from bot.logs.stream import BLOCK_BYTES, blocks, in_utf8
from bot.numbers.readers.documents import parse_json, read_documents
from bot.numbers.readers.logs import FormatScanner, PatternScanner
from bot.numbers.readers.names import stable_name
from bot.numbers.readers.selection import Collected, TooMany, Unreadable, shortened
from bot.numbers.readers.sheets import read_sheet
from bot.numbers.records import Reading, Value

MAX_DOCUMENT_BYTES = 64 * 1024**2  # JSON and CSV are read whole; other text streams
_LONGEST_LINE = 8 * 1024**2  # of such text
_JSON, _SHEETS = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
DEFAULT_FILES = tuple(
    f"**/*{ending}" for ending in (*_JSON, *_SHEETS, ".txt", ".log", ".out", ".md")
)


def _scanner(options: MetricSource) -> PatternScanner | FormatScanner:
    return PatternScanner(options.match, options.name) if options.match else FormatScanner()


class LogNumbers:
    """Reads a job's log while it downloads. Give `add` to `read_log` as one of its `readers`."""

    def __init__(self, options: MetricSource) -> None:
        self._options = options
        self._scanner: PatternScanner | FormatScanner | None = _scanner(options)

    def add(self, block: bytes) -> None:
        """Takes the next whole lines."""
        try:
            if self._scanner:
                self._scanner.add(block)
        except TooMany:
            self._scanner = None

    def reading(self, source: str = "the log") -> Reading:
        """What the log held. Call it once, at the end. `source` names the log in any problem."""
        collected = Collected(self._options)
        try:
            if not self._scanner:
                raise TooMany
            self._scanner.finish(collected)
        except TooMany as error:
            return _refused(source, error)
        return collected.reading(source)


def read_duration(job: Job, source: MetricSource) -> Reading:
    """How long a job ran, without its time in the queue. Only a job that succeeded has a value."""
    if job.conclusion != "success" or not job.started_at or not job.completed_at:
        return Reading(problems=shortened([f"{job.name} did not succeed, so it has no duration"]))
    seconds = (job.completed_at - job.started_at).total_seconds()
    return Reading((Value(source.name or "duration", seconds, "s", source.better or "lower"),))


def read_file(file: BinaryIO, name: str, options: MetricSource) -> Reading:
    """Reads one seekable file of any known format. Its name is no part of the values' names."""
    return _read([(name, "", file)], name, options)


def read_artifact(
    file: BinaryIO, name: str, source: MetricSource, marks: Sequence[str] = ()
) -> Reading:
    """Reads a downloaded artifact. `marks` are as for `stable_name`."""
    return read_files(members(file, name, source.files or DEFAULT_FILES), name, source, marks)


def read_files(
    files: Iterable[tuple[str, BinaryIO]],
    name: str,
    options: MetricSource,
    marks: Sequence[str] = (),
) -> Reading:
    """Reads the files of an artifact or a folder. Each value's name begins with its file's path."""
    labelled = (
        (path, stable_name(clean(path.removesuffix(PurePosixPath(path).suffix)), marks), file)
        for path, file in files
    )
    return _read(labelled, name, options)


def _read(files: Iterable[tuple[str, str, BinaryIO]], name: str, options: MetricSource) -> Reading:
    collected, any_file = Collected(options), False
    try:
        for path, label, file in files:
            any_file = True
            try:
                _read_one(file, path, label, collected)
            except Unreadable as error:
                collected.problems.append(f"{path} {error}")
    except TooMany as error:
        return _refused(name, error)
    except BadInput as error:
        return Reading(problems=shortened([str(error)]))
    return (
        collected.reading(name) if any_file else _refused(name, "has no file to read; see `files`")
    )


def _refused(source: str, reason: object) -> Reading:
    return Reading(problems=shortened([f"{source} {reason}"]))


def _read_one(file: BinaryIO, path: str, label: str, collected: Collected) -> None:
    ending = PurePosixPath(path).suffix.lower()
    if not collected.options.match and ending in _JSON + _SHEETS:
        text = whole_text(file)
        if ending in _SHEETS:
            collected.add(read_sheet(text), label)
        else:
            _read_json(text, label, collected)
        return
    scanner = _scanner(collected.options)
    for block in _blocks(file):
        scanner.add(block)
    before = collected.found
    scanner.finish(collected, label)
    if collected.found == before and not collected.options.match and ending not in (".log", ".md"):
        _read_unmarked(file, label, collected)


def _read_json(text: str, label: str, collected: Collected) -> None:
    documents, fault = parse_json(text)
    for table in read_documents(documents):
        collected.add(table, label)
    if fault:
        raise Unreadable(fault)


def _read_unmarked(file: BinaryIO, label: str, collected: Collected) -> None:
    """Tries a file whose ending says nothing as JSON, or as CSV with a name and a value."""
    with suppress(Unreadable):
        text = whole_text(file).lstrip()
        if text.startswith(("{", "[")):
            _read_json(text, label, collected)
        elif re.search(r"(?i)\bvalue\b", text[:500]):
            collected.add(read_sheet(text), label)


def whole_text(file: BinaryIO, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """All of a file, with plain newlines. Raises Unreadable."""
    if file.seek(0, io.SEEK_END) > limit:
        raise Unreadable(f"is larger than the limit of {limit // 1024**2} MiB")
    file.seek(0)
    try:
        return as_text(file.read(), "")
    except BadInput:
        raise Unreadable("is not UTF-8 text; save it as UTF-8") from None


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return blocks(in_utf8(iter(lambda: file.read(BLOCK_BYTES), b"")), longest_line=_LONGEST_LINE)
