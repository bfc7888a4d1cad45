"""Reads one source of numbers: a job's log or duration, a file, or the files of an artifact.

No content makes these raise. What could not be read is told in the `Reading`.
"""

import io
import logging
import re
from collections.abc import Iterable, Iterator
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
from bot.numbers.readers.documents import read_documents
from bot.numbers.readers.json_text import parse_json
from bot.numbers.readers.limits import MAX_DOCUMENT_BYTES, PastLimit, TooMany, Unreadable
from bot.numbers.readers.logs import FormatScanner
from bot.numbers.readers.names import NO_MARKS, RunMarks
from bot.numbers.readers.patterns import PatternScanner
from bot.numbers.readers.selection import FoundValues, shortened
from bot.numbers.readers.sheets import read_sheet
from bot.numbers.readers.tools import is_working_file
from bot.numbers.readings import Reading, Value

_LONGEST_LINE = 8 * 1024**2  # of text that is streamed
_JSON, _SHEETS = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
DEFAULT_FILES = tuple(
    f"**/*{ending}" for ending in (*_JSON, *_SHEETS, ".txt", ".log", ".out", ".md")
)

log = logging.getLogger(__name__)


def _scanner(options: MetricSource) -> PatternScanner | FormatScanner:
    return PatternScanner(options.match, options.name) if options.match else FormatScanner()


class LogNumbers:
    """Reads a job's log while it downloads. Give `add` to `read_log` as one of its `readers`."""

    def __init__(self, options: MetricSource, marks: RunMarks = NO_MARKS) -> None:
        self._scanner, self._found = _scanner(options), FoundValues(options, marks)
        self._error: Exception | None = None

    def add(self, block: bytes) -> None:
        """Takes the next whole lines."""
        try:
            if not self._error:
                self._scanner.add(block)
        except Exception as error:  # the log is still needed for its cause and its tests
            self._error = error

    def reading(self, source: str = "the log") -> Reading:
        """What the log held. Call it once, at the end. `source` names the log in any problem."""
        try:
            if self._error:
                raise self._error
            self._scanner.finish(self._found)
            return self._found.reading(source)
        except Exception as error:
            return _refused(source, error)


def read_duration(job: Job, source: MetricSource) -> Reading:
    """How long a job ran, without its time in the queue. Only a job that succeeded has a value."""
    if job.conclusion != "success" or not job.started_at or not job.completed_at:
        return Reading(problems=shortened([f"{job.name} did not succeed, so it has no duration"]))
    seconds = (job.completed_at - job.started_at).total_seconds()
    return Reading((Value(source.name or "duration", seconds, "s", source.better or "lower"),))


def read_file(file: BinaryIO, name: str, options: MetricSource) -> Reading:
    """Reads one seekable file of any known format. Its name is no part of the values' names."""
    return _read([(name, "", file)], name, FoundValues(options))


def read_artifact(
    file: BinaryIO, name: str, source: MetricSource, marks: RunMarks = NO_MARKS
) -> Reading:
    """Reads a downloaded artifact."""
    return read_files(members(file, name, source.files or DEFAULT_FILES), name, source, marks)


def read_files(
    files: Iterable[tuple[str, BinaryIO]],
    name: str,
    options: MetricSource,
    marks: RunMarks = NO_MARKS,
) -> Reading:
    """Reads the files of an artifact or a folder. Each value's name begins with its file's path."""
    labelled = ((path, clean(path), file) for path, file in files if not is_working_file(path))
    return _read(labelled, name, FoundValues(options, marks))


def _read(files: Iterable[tuple[str, str, BinaryIO]], name: str, found: FoundValues) -> Reading:
    any_file = False
    try:
        for path, label, file in files:
            any_file = True
            try:
                _read_one(file, path, label, found)
            except Unreadable as error:
                found.problems.append(f"{path} {error}")
                found.is_whole &= not isinstance(error, PastLimit)
        if any_file:
            return found.reading(name)
    except Exception as error:
        return _refused(name, error)
    return Reading(problems=shortened([f"{name} has no file to read; see `files`"]))


def _refused(source: str, error: Exception) -> Reading:
    """The reading of a source that could not be read at all, for whatever reason."""
    if isinstance(error, BadInput):
        problem = str(error)
    elif isinstance(error, TooMany):
        problem = f"{source} {error}"
    else:
        log.error("%s could not be read", source, exc_info=error)
        problem = (
            f"{source} could not be read ({type(error).__name__}); please report the bot's log"
        )
    return Reading(problems=shortened([problem]), is_whole=False)


def _read_one(file: BinaryIO, path: str, label: str, found: FoundValues) -> None:
    ending = PurePosixPath(path).suffix.lower()
    if not found.options.match and ending in _JSON + _SHEETS:
        text = whole_text(file)
        if ending in _SHEETS:
            found.add(read_sheet(text, PurePosixPath(path).stem), label)
        else:
            _read_json(text, label, found)
        return
    scanner = _scanner(found.options)
    for block in _blocks(file):
        scanner.add(block)
    before = found.count
    scanner.finish(found, label)
    if found.count == before and not found.options.match and ending not in (".log", ".md"):
        _read_unmarked(file, label, found)


def _read_json(text: str, label: str, found: FoundValues) -> None:
    documents, fault = parse_json(text)
    for table in read_documents(documents):
        found.add(table, label)
    if fault:
        raise fault


def _read_unmarked(file: BinaryIO, label: str, found: FoundValues) -> None:
    """Tries a file whose ending says nothing as JSON, or as CSV with a name and a value."""
    with suppress(Unreadable):
        text = whole_text(file).lstrip()
        if text.startswith(("{", "[")):
            _read_json(text, label, found)
        elif re.search(r"(?i)\bvalue\b", text[:500]):
            found.add(read_sheet(text), label)


def whole_text(file: BinaryIO, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """All of a file, with plain newlines. Raises Unreadable."""
    if file.seek(0, io.SEEK_END) > limit:
        raise PastLimit(f"is larger than the limit of {limit // 1024**2} MiB")
    file.seek(0)
    try:
        return as_text(file.read(), "")
    except BadInput:
        raise Unreadable("is not UTF-8 text; save it as UTF-8") from None


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return blocks(in_utf8(iter(lambda: file.read(BLOCK_BYTES), b"")), longest_line=_LONGEST_LINE)
