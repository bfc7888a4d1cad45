"""Compiles RE2 patterns, which take linear time on any line of any log."""

from collections.abc import Iterable
from typing import Any

import re2

OPTIONS = re2.Options()
OPTIONS.encoding = re2.Options.Encoding.LATIN1  # in UTF-8 mode, `.` stops at an invalid byte
OPTIONS.never_nl = True
OPTIONS.log_errors = False
OPTIONS.max_mem = 32 * 1024 * 1024


def regex(pattern: bytes) -> Any:
    """Compiles a pattern in which `^` and `$` match at each line. Raises re2.error."""
    return re2.compile(b"(?m)" + pattern, OPTIONS)


def either(patterns: Iterable[bytes]) -> bytes:
    """One pattern that matches where any of these does."""
    return b"|".join(b"(?:%b)" % pattern for pattern in patterns)
