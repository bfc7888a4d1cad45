"""The files that a run uploads."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

Stream = Callable[[], Iterator[bytes]]
Upload = Mapping[str, str | bytes] | str | bytes | Stream


class _Unseekable(BytesIO):
    def seek(self, *_: int) -> int:
        raise OSError


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    """A zip written as GitHub writes it: as a stream, so that its local headers lack sizes."""
    stream = _Unseekable()
    with ZipFile(stream, "w") as archive:
        for path, content in files.items():
            archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)
    return stream.getvalue()


def stored(upload: Upload) -> bytes | Stream:
    """What storage holds for an upload: a zip of several files, or one file as it is."""
    if isinstance(upload, Mapping):
        return zipped(upload)
    return upload.encode() if isinstance(upload, str) else upload


@dataclass(eq=False)
class Artifact:
    id: int
    name: str
    content: bytes | Stream = field(repr=False)
    created_at: datetime
    expires_at: datetime
    deleted: bool = False
    size: int = 0  # As listed. A script may change it, since older uploads list another figure.
    digest: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.content, bytes):
            self.size, self.digest = len(self.content), f"sha256:{sha256(self.content).hexdigest()}"

    @property
    def is_zip(self) -> bool:
        return isinstance(self.content, bytes) and self.content.startswith(b"PK")

    def expire(self) -> None:
        """End its retention now. It stays in listings, and its download answers 410."""
        self.expires_at = self.created_at

    def delete(self) -> None:
        self.deleted = True
