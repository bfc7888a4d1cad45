"""Lines are read alike one by one and in bulk."""

from itertools import product

import pytest

from bot.logs.lines import LINE_BYTES, plain, plain_lines, without_keys

TIME = b"2026-01-05T03:00:00.1234567Z"


def test_lines_in_bulk_are_as_plain_as_each_alone():
    starts = (b"", TIME, TIME + b" ", b"\xef\xbb\xbf" + TIME + b" ", b"job\tstep\t" + TIME + b" ")
    texts = (b"", b"a\tb", b"\x1b[31mred^[[0m", b"10%\r100%", TIME, b"word " * LINE_BYTES)
    lines = [b"".join(parts) for parts in product(starts, texts, (b"", b" \r"))]
    assert plain_lines(b"\n".join(lines) + b"\n") == [plain(line) for line in lines]


@pytest.mark.parametrize("label", [b"", b" ", b"[rank0]: ", b"[rank0]:"])
def test_the_shortest_line_of_a_key_is_masked_without_its_heading(label):
    assert without_keys([label + b"Ab1+" * 16]) == [b"***"]
