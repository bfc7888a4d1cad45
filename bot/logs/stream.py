"""Turns chunks of any size and encoding into blocks of whole UTF-8 lines, in bounded memory."""

import time
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from bot.logs.lines import LINE_BYTES, clipped

BLOCK_BYTES = 512 * 1024

_GZIP = b"\x1f\x8b"
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])


class StopReading(Exception):
    """Ends a stream early. Each stage hands on what it holds before it passes this up."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def peek(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """The first `size` bytes, and the whole stream again."""
    rest = iter(chunks)
    head = bytearray()
    try:
        while len(head) < size and (chunk := next(rest, None)) is not None:
            head += chunk
    except StopReading as unread:
        rest = _raising(unread)
    return bytes(head[:size]), chain([bytes(head)], rest)


def _raising(unread: StopReading) -> Iterator[bytes]:
    yield b""
    raise unread


def until(chunks: Iterable[bytes], deadline: float) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk
        if time.monotonic() >= deadline:
            raise StopReading("time")


def at_most(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:size]
        size -= len(chunk)
        if size < 0:
            raise StopReading("size")


def decoded(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Without gzip, and in UTF-8."""
    head, chunks = peek(chunks, len(_GZIP))
    yield from in_utf8(_gunzipped(chunks) if head == _GZIP else chunks)


def in_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A log is searched as bytes, so one that is UTF-8 already is passed on as it is."""
    head, chunks = peek(chunks, 3)
    if webencodings.decode(head, "utf-8")[1] is webencodings.UTF8:
        return chunks
    return (text.encode() for text in webencodings.iter_decode(chunks, "utf-8")[0])


def _gunzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    member = zlib.decompressobj(wbits=31)
    for data in _pieces(chunks, 16 * 1024):  # small, since zlib drops a damaged piece whole
        while data:
            if member.eof:
                if not (data := data.lstrip(b"\0")):  # padding
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                yield member.decompress(data, BLOCK_BYTES)
            except zlib.error:
                raise StopReading("broken") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
    if not member.eof:
        raise StopReading("broken")


def blocks(chunks: Iterable[bytes], longest_line: int = 2 * LINE_BYTES) -> Iterator[bytes]:
    """Whole lines, cut at the same places however the stream was chunked."""
    open_line = b""
    newline = None
    try:
        for piece in _pieces(chunks, BLOCK_BYTES):
            newline = newline or (b"\r" if b"\r" in piece and b"\n" not in piece else b"\n")
            piece = piece.replace(newline, b"\n") if newline == b"\r" else piece
            if end := piece.rfind(b"\n") + 1:
                yield open_line + memoryview(piece)[:end]
                open_line = piece[end:]
            else:
                open_line = clipped(open_line + piece, longest_line // 2)
    except StopReading:
        yield open_line + b"\n"
        raise
    if open_line:
        yield open_line + b"\n"


def _pieces(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    held = bytearray()
    try:
        for chunk in chunks:
            if not held and len(chunk) == size:
                yield chunk
                continue
            held += chunk
            while len(held) >= size:
                yield bytes(held[:size])
                del held[:size]
    except StopReading:
        yield bytes(held)
        raise
    yield bytes(held)


def text_only(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Stops at a stream that is no log at all. A log into which a job printed binary is read.

    Zero bytes are dropped, as a terminal does. Windows tools print them between letters.
    """
    head, chunks = peek(chunks, BLOCK_BYTES)
    if _is_binary(head[:2048]) and _is_binary(head[-2048:]) and b"##[error]" not in head:
        raise StopReading("binary")
    for chunk in chunks:
        yield chunk.replace(b"\0", b"") if b"\0" in chunk else chunk


def _is_binary(sample: bytes) -> bool:
    has_controls = len(sample.translate(None, _CONTROLS)) < 0.95 * len(sample)
    return has_controls or sample.count(0) > 0.6 * len(sample)
