"""Learns the prefixes that a log repeats, such as a logger's time or a sub-project's name."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bot.logs.lines import LABEL, STAMP, as_printed, line_at, without_labels

MAX_PREFIXES = 500
_PREFIX_BYTES = 200
_MAX_PLAIN_WORDS = 3  # more words in a row than this are a sentence
_WITNESSES = 2  # how many neighbours must share a prefix

_BRACKETED = rb"\[[^\]]{0,100}+\]|\([^)]{0,100}+\)"
_WORD = re.compile(rb"(?:[^\s\[(]+|%b|\S)++" % _BRACKETED)
_VARYING = re.compile(rb"%b|\d+" % _BRACKETED)
# A prefix ends in punctuation, a time of day or a logger's level.
_ENDS_A_PREFIX = re.compile(rb"(?:[\])}:|>]|^-|\d:\d\d(?:[.,]\d+)?Z?|^INFO)$")
_VERDICT = re.compile(rb"(?i)error|exception|fail|fatal|warn|panic|assert")
# The message has begun at pytest's mark, a failed test, a stack frame or a source line.
_NO_PREFIX = re.compile(rb"\s*(?:E |FAIL|File |at |[+>$] |\S+\.\w+(?::\d+)+:|##\[)")

_MAX_REMOVED = 30  # kinds of prefix that a Cleaner takes off
_MAX_TRIES = 3  # at proving one prefix
_SIGHT_BYTES = 4096  # how far from a line a Cleaner looks for that proof
# No sentence goes on with nothing, with a rule across the page, or with a lone brace.
_PROOF = rb"(?: *$| +(?:[=_-]{3}|\[[=-]{3}|\|[-:]{3}|[#{}]$))"
_NAMES_A_SOURCE = re.compile(rb"[A-Za-z]|\d:\d|\d\]")  # unlike the `12 |` before a line of code
_BETWEEN = b"\n\0\n"  # parts lines that are cleaned together
_MAY_BE_PREFIXED = re.compile(rb"[\])}:|>] |\d:\d\d|INFO ")


class Cleaner:
    """Gives the tests' and the numbers' readers whole lines as the tool itself printed them.

    Indentation stays. The known labels go, and so does each prefix that `learn` has proved.
    """

    def __init__(self) -> None:
        self._labels = [LABEL]
        self._pattern = _at_each_line(LABEL)
        self._tries: dict[bytes, int] = {}

    def clean(self, data: bytes) -> bytes:
        return as_printed(data, self._pattern)

    def text(self, data: bytes) -> str:
        return self.clean(data).decode(errors="replace")

    def lines(self, lines: list[bytes]) -> list[str]:
        """What a terminal would show of each line. It is quicker to clean them all together."""
        joined = _BETWEEN.join([line.replace(b"\0", b"") for line in lines])
        texts = self.text(joined).split(_BETWEEN.decode()) if lines else []
        return [text.rstrip().rpartition("\n")[2] for text in texts]

    def learn(self, block: bytes, position: int) -> None:
        """Looks for an unknown prefix on the line at this place, where a reader has found its tool.

        A wrong guess would cut a test's name, so it asks for more proof than `Prefixes` does.
        """
        start, end = line_at(block, position)
        line = self.clean(block[start : min(end, start + 4 * _PREFIX_BYTES)])
        if not _MAY_BE_PREFIXED.search(line, 0, _PREFIX_BYTES):
            return
        for size in sorted(_possible_ends(line), reverse=True):
            prefix = re.sub(rb"\d+", rb"\\d++", re.escape(line[:size]))
            if _NAMES_A_SOURCE.search(line, 0, size) and self._may_try(prefix):
                near = self.clean(block[max(start - _SIGHT_BYTES, 0) : end + _SIGHT_BYTES])
                if _is_proved(prefix, near):
                    self._labels.insert(0, prefix + rb"(?:\ |$)")
                    self._pattern = _at_each_line(b"|".join(self._labels))
                    return

    def _may_try(self, prefix: bytes) -> bool:
        if len(self._labels) > _MAX_REMOVED or len(self._tries) >= MAX_PREFIXES:
            return False
        self._tries[prefix] = self._tries.get(prefix, 0) + 1
        return self._tries[prefix] <= _MAX_TRIES


def _at_each_line(labels: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"(?m)\n%b(?x:(?>%b))*+" % (STAMP, labels))


def _is_proved(prefix: bytes, lines: bytes) -> bool:
    """Whether several different lines begin with the prefix, and one shows where it ends."""
    rests = set(re.findall(rb"(?m)^%b( .*|$)" % prefix, lines))
    return len(rests) > _WITNESSES and any(re.match(_PROOF, rest) for rest in rests)


class Prefixes:
    """Gives the rules each line with and without its likely prefixes, so a wrong guess is harmless.

    A prefix is learned when nearby lines begin the same way and go on differently.

    Numbers and whatever stands in brackets may differ, so `[api] 12:00:01` is `[db] 12:00:07`.
    """

    def __init__(self) -> None:
        self._learned: set[bytes] = set()

    def forms(self, line: bytes, neighbours: Iterable[bytes]) -> tuple[bytes, ...]:
        """The plain line, and what is left of it after each prefix. The shortest form is last.

        `neighbours` are the plain lines around it. They are read only if they are needed.
        """
        shapes = {end: _shape(line[:end]) for end in _possible_ends(line)}
        if unknown := set(shapes.values()) - self._learned:
            self._learn(unknown, _shape(line), neighbours)
        rests = (line[end:].lstrip() for end, shape in shapes.items() if shape in self._learned)
        forms = {form for rest in (line, *rests) for form in (rest, without_labels(rest))}
        return tuple(sorted(forms, key=len, reverse=True))

    def _learn(self, prefixes: set[bytes], line: bytes, neighbours: Iterable[bytes]) -> None:
        others = [shape for shape in map(_shape, neighbours) if shape != line]
        for prefix in sorted(prefixes)[: MAX_PREFIXES - len(self._learned)]:
            if sum(other.startswith(prefix) for other in others) >= _WITNESSES:
                self._learned.add(prefix)


def _possible_ends(line: bytes) -> Iterator[int]:
    """The places in a line at which a prefix could end."""
    if _NO_PREFIX.match(line, 0, _PREFIX_BYTES):
        return
    plain_words = 0
    for word in _WORD.finditer(line, 0, _PREFIX_BYTES):
        verdict = _VERDICT.search(word[0])
        if verdict and word[0].endswith(b":"):
            return
        if not verdict and _ENDS_A_PREFIX.search(word[0]):
            plain_words = 0
            yield word.end()
        elif (plain_words := plain_words + 1) > _MAX_PLAIN_WORDS:
            return


@lru_cache(maxsize=64)  # a line is the neighbour of several others
def _shape(text: bytes) -> bytes:
    return b" ".join(_VARYING.sub(b"\0", text[:_PREFIX_BYTES]).split())
