"""Reads the small text files that people write, however their editor saved them."""

import os
from contextlib import suppress
from pathlib import Path

import webencodings

from bot.core.errors import BadFile

MAX_BYTES = 1024 * 1024


def typed_path(text: object) -> Path:
    """With `~` and Windows' separators understood."""
    path = Path(str(text).strip().replace("\\", "/"))
    with suppress(RuntimeError):  # no such user, so it names no home
        return path.expanduser()
    return path


def yaml_path(text: object) -> Path:
    """As typed, or under its other ending if only that one is there."""
    path = typed_path(text)
    ending = {".yml": ".yaml", ".yaml": ".yml"}.get(path.suffix)
    spellings = [path, path.with_suffix(ending)] if ending else []
    return next(filter(os.path.exists, spellings), path)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise BadFile(path, None, f"cannot be read: {error.strerror}") from None


def decode(data: bytes, source: object) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Every line ends in a plain newline."""
    if len(data) > MAX_BYTES:
        raise BadFile(source, None, "is larger than the limit of 1 MiB")
    return as_text(data, source)


def as_text(data: bytes, source: object) -> str:
    """What `decode` gives, for a caller that has a limit of its own. Raises BadFile."""
    problem = "is not UTF-8 text; save the file as UTF-8"
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise BadFile(source, error.object.count(b"\n", 0, error.start) + 1, problem) from None
    text = text.rstrip("\0")  # a file may be padded to a whole block
    if "\0" in text:
        raise BadFile(source, None, problem)
    text = text.lstrip("\ufeff")  # some tools add a mark to a file that has one
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoded_like(data: bytes, text: str) -> bytes:
    """The text in the encoding of these bytes, without a byte-order mark."""
    encoded: bytes = webencodings.encode(text, webencodings.decode(data, "utf-8")[1])
    return encoded
