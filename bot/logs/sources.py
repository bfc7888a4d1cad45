"""Finds the job logs in a file: plain, gzip, `gh run view --log` output, or GitHub's zip."""

import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import IO

from bot.core.errors import BadFile
from bot.logs.lines import COLUMNS, safe_text
from bot.logs.read import MAX_BYTES
from bot.logs.stream import BLOCK_BYTES, StopReading, at_most, blocks, decoded, peek

Log = tuple[str, Iterator[bytes]]

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_NUMBERED = re.compile(r"(-?\d{1,9})_(.*)\.txt")
_FIRST_JOB = re.compile(rb"(?:\xef\xbb\xbf)?\s*" + COLUMNS)
_LOOKAHEAD_BYTES = 4 * 1024 * 1024


def open_logs(source: str) -> Iterator[Log]:
    """A name and the chunks of each log in a path, or in "-". Read each before taking the next.

    Raises BadFile.
    """
    with ExitStack() as stack:
        try:
            file = (
                sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
            )
        except OSError as error:
            raise _unreadable(source, error) from None
        head, chunks = peek(_chunks(file, source), 4)
        if head not in _ZIP:
            yield from _jobs(source, decoded(chunks))
            return
        try:
            if not file.seekable():  # a zip's index is at its end
                file = stack.enter_context(tempfile.TemporaryFile())
                file.writelines(at_most(chunks, MAX_BYTES))
            archive = stack.enter_context(zipfile.ZipFile(file))
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, StopReading):
            raise BadFile(source, None, "is not a whole zip file; download it again") from None
        if not (jobs := _members_by_job(archive.namelist())):
            raise BadFile(source, None, "holds no logs")
        for job, members in jobs.items():
            yield _name(source, job.encode(errors="replace")), _unzipped(archive, members)


def _unreadable(source: str, error: OSError) -> BadFile:
    return BadFile(source, None, f"cannot be read: {error.strerror}")


def _name(source: str, job: bytes) -> str:
    return f"{source} ({safe_text(job, 200)})"


def _chunks(file: IO[bytes], source: str) -> Iterator[bytes]:
    try:
        while chunk := file.read(BLOCK_BYTES):
            yield chunk
    except OSError as error:
        raise _unreadable(source, error) from None


def _jobs(source: str, chunks: Iterator[bytes]) -> Iterator[Log]:
    head, chunks = peek(chunks, 4096)
    if not (first := _FIRST_JOB.match(head)):
        yield source, chunks
        return
    head, chunks = peek(chunks, _LOOKAHEAD_BYTES)
    if len(head) < _LOOKAHEAD_BYTES and not _other_than(first[1]).search(head):
        yield source, chunks
        return
    for job, parts in groupby(_by_job(chunks, first[1]), key=itemgetter(0)):
        yield _name(source, job), _joined(parts)


def _other_than(job: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\n(?!%b\t)%b" % (re.escape(job), COLUMNS))


def _by_job(chunks: Iterator[bytes], job: bytes) -> Iterator[tuple[bytes, bytes | StopReading]]:
    lines = 0
    try:
        for block in blocks(chunks):
            block, start = b"\n" + block.removeprefix(b"\xef\xbb\xbf"), 1
            while other := _other_than(job).search(block, start - 1):
                yield job, block[start : other.start() + 1]
                lines += block.count(b"\n", start, other.start() + 1)
                job, start = other[1], other.start() + 1
                # Blank lines stand for the jobs before, so that line numbers are the file's.
                for done in range(0, lines, BLOCK_BYTES):
                    yield job, b"\n" * min(BLOCK_BYTES, lines - done)
            yield job, block[start:]
            lines += block.count(b"\n", start)
    except StopReading as unread:
        yield job, unread


def _joined(parts: Iterable[tuple[bytes, bytes | StopReading]]) -> Iterator[bytes]:
    for _, part in parts:
        if isinstance(part, StopReading):
            raise part
        yield part


def _members_by_job(names: list[str]) -> dict[str, list[str]]:
    """GitHub packs `0_job.txt`, `job/1_step.txt`, or both; either holds the whole log."""
    whole: dict[str, list[str]] = {}
    steps: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        path = PurePosixPath(name)
        numbered = _NUMBERED.fullmatch(path.name)
        if name.endswith("/") or path.name == "system.txt" or name.startswith("__MACOSX/"):
            continue
        if numbered and path.parent.name:
            steps.setdefault(path.parent.name, []).append((int(numbered[1]), name))
        elif not (numbered and numbered[1].startswith("-")):  # a negative number is the system's
            job = numbered[2] if numbered and numbered[2] not in whole else name
            whole[job] = [name]
    known = {job.strip() for job in whole}
    lone = (job for job in steps if job.strip() not in known)
    return whole | {job: [name for _, name in sorted(steps[job])] for job in lone}


def _unzipped(archive: zipfile.ZipFile, members: list[str]) -> Iterator[bytes]:
    for member in members:
        chunk = b"\n"
        try:
            with archive.open(member) as file:
                while more := file.read(BLOCK_BYTES):
                    yield (chunk := more)
        except Exception:  # each compression method has errors of its own
            raise StopReading("broken") from None
        if len(members) > 1 and not chunk.endswith(b"\n"):
            yield b"\n"
