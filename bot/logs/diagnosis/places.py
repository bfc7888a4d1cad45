"""Finds where in the log a line of a step's last output lies, by the line's number."""

from collections import deque
from itertools import accumulate


class Places:
    """The diagnosis counts lines, while the tests' readers count bytes."""

    def __init__(self, size: int) -> None:
        """It answers for about the last `size` bytes."""
        self._size = size
        self._pieces: deque[tuple[int, int, bytes]] = deque()  # a first line, its place, the lines
        self._lengths: dict[int, list[int]] = {}

    def add(self, first_line: int, place: int, lines: bytes) -> None:
        self._pieces.append((first_line, place, lines))
        while len(self._pieces) > 1 and place - self._pieces[1][1] > self._size:
            self._pieces.popleft()

    def of(self, number: int) -> int:
        """The place of a line's start, or -1 if it is too far back."""
        for first_line, place, lines in reversed(self._pieces):
            if first_line <= number:
                if place not in self._lengths:
                    self._lengths[place] = [0, *accumulate(map(len, lines.split(b"\n")))]
                return place + self._lengths[place][number - first_line] + number - first_line
        return -1
