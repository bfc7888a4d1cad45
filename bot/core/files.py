"""Reads the small text files that people write, however their editor saved them."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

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
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(source, line, "is not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise BadFile(source, None, "is not UTF-8 text; save the file as UTF-8")
    text = text.lstrip("\ufeff")  # some tools add a mark to a file that has one
    return text.replace("\r\n", "\n").replace("\r", "\n")
