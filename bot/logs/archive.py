"""Finds the wanted files in an artifact, which is a zip or one raw file.

Archives inside it are opened too. A file is copied to an unnamed temporary file, so its path
is only ever a label.
"""

import gzip
import io
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, BinaryIO, cast

from bot.core.errors import BadFile
from bot.core.globs import matches_path, path_parts
from bot.core.redact import clean

MAX_UNPACKED_BYTES = 2 * 1024**3  # of the wanted files and the archives around them
MAX_FILES = 100_000  # wanted or not
MAX_NESTING = 4  # archives inside one another, the artifact included; a .tar.gz counts once

_MAX_INDEX_BYTES = 32 * 1024**2  # a zip's list of files, which Python loads whole
_CHUNK_BYTES = 1024**2
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    NotImplementedError,
)

Member = tuple[str, BinaryIO]


def members(file: BinaryIO, name: str, wanted: Sequence[str]) -> Iterator[Member]:
    """The path and content of each file of the artifact `name` that matches a glob in `wanted`.

    `file` must be seekable, and so is each content. Read one before taking the next. A file in
    an inner archive is called `inner.zip/file.xml`, and `file.xml.gz` is called `file.xml`.
    Raises BadInput, perhaps after some files, for a damaged archive or one past a limit.
    """
    search = _Search(name, wanted)
    try:
        if _kind(file):
            yield from search.unpack(file, name, folder="", depth=1)
        elif _is_wanted_alone(name, wanted):
            yield name, file
        elif name.lower().endswith(_ARCHIVES) or not file.read(1):
            raise BadFile(name, None, "is empty, or is not the archive that it should be")
    except _DAMAGE as error:
        raise BadFile(name, None, f"is damaged or cut short ({clean(str(error))[:200]})") from None


def _is_wanted_alone(name: str, wanted: Sequence[str]) -> bool:
    """A file that is uploaded by itself loses its folders, so a glob's folders are ignored."""
    file_name = "".join(path_parts(name)[-1:])
    return any(matches_path(file_name, "".join(path_parts(glob)[-1:])) for glob in wanted)


def _kind(file: BinaryIO) -> str | None:
    """What sort of archive a file is, judged by its first bytes. Leaves it at its start."""
    file.seek(0)
    head = file.read(512)
    file.seek(0)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    return "tar" if head[257:263] in (b"ustar\0", b"ustar ") else None


@dataclass
class _Search:
    """One walk through an artifact, and how much of the limits it has used."""

    artifact: str
    wanted: Sequence[str]
    files: int = 0
    unpacked_bytes: int = 0

    def unpack(self, file: BinaryIO, path: str, folder: str, depth: int) -> Iterator[Member]:
        """The wanted files of the archive at `path`, each named with `folder` before it."""
        if depth > MAX_NESTING:
            raise self._refusal(f"has archives nested more than {MAX_NESTING} deep")
        kind = _kind(file)
        if kind == "gzip":
            with gzip.open(file) as packed, self._copy(cast(IO[bytes], packed)) as content:
                if inner := _kind(content):
                    yield from self.unpack(content, path, folder, depth + (inner != "tar"))
                elif depth > 1 or _is_wanted_alone(_without_gz(path), self.wanted):
                    yield _without_gz(path), content
            return
        for inner_path, stream in self._zipped(file) if kind == "zip" else self._tarred(file):
            with stream, self._copy(stream) as content:
                full_path = folder + inner_path
                if _kind(content):
                    yield from self.unpack(content, full_path, f"{full_path}/", depth + 1)
                elif self._is_wanted(inner_path):
                    yield full_path, content

    def _zipped(self, file: BinaryIO) -> Iterator[tuple[str, IO[bytes]]]:
        if _index_bytes(file) > _MAX_INDEX_BYTES:
            raise self._refusal(f"holds too many files; the limit is {MAX_FILES:,}")
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            self._count(len(entries))
            entries = [entry for entry in entries if self._is_worth_opening(entry.filename)]
            self._check_room(sum(entry.file_size for entry in entries))
            for entry in entries:
                if entry.flag_bits & 1:
                    raise self._refusal("is protected by a password")
                # Python unpacks the other methods with no bound on memory.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise self._refusal("is a zip with a compression other than deflate")
                yield _label(entry.filename), archive.open(entry)

    def _tarred(self, file: BinaryIO) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            for entry in archive:
                self._count(1)
                worth_it = entry.isfile() and self._is_worth_opening(entry.name)
                if worth_it and (stream := archive.extractfile(entry)):
                    self._check_room(entry.size)
                    yield _label(entry.name), stream

    def _is_wanted(self, path: str) -> bool:
        return any(matches_path(path, glob) for glob in self.wanted)

    def _is_worth_opening(self, path: str) -> bool:
        if path.rpartition("/")[2].startswith("._"):  # macOS keeps a file's attributes there
            return False
        is_archive = path.lower().endswith(_ARCHIVES)
        return is_archive or self._is_wanted(path) or self._is_wanted(_without_gz(path))

    def _copy(self, stream: IO[bytes]) -> BinaryIO:
        copy = tempfile.SpooledTemporaryFile(8 * _CHUNK_BYTES)  # noqa: SIM115
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                self._check_room(len(chunk))
                self.unpacked_bytes += copy.write(chunk)
        except BaseException:
            copy.close()
            raise
        return cast(BinaryIO, copy)

    def _count(self, files: int) -> None:
        self.files += files
        if self.files > MAX_FILES:
            raise self._refusal(f"holds too many files; the limit is {MAX_FILES:,}")

    def _check_room(self, size: int) -> None:
        if self.unpacked_bytes + size > MAX_UNPACKED_BYTES:
            raise self._refusal(f"unpacks to more than {MAX_UNPACKED_BYTES // 1024**2:,} MiB")

    def _refusal(self, problem: str) -> BadFile:
        return BadFile(self.artifact, None, problem)


def _index_bytes(file: BinaryIO) -> int:
    """The size of a zip's list of files, as the record at its end gives it."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 66_000))
    _, found, record = file.read().rpartition(b"PK\x05\x06")
    size = int.from_bytes(record[8:12], "little")
    return size if found and size != 0xFFFFFFFF else 0  # that value means "see the zip64 record"


def _without_gz(path: str) -> str:
    return path[:-3] if path.lower().endswith(".gz") else path


def _label(path: str) -> str:
    return clean("/".join(path_parts(path)))
