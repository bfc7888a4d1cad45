"""What reads other people's text takes time in proportion to its length."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_no_repeated_opening_makes_a_parser_hang():
    """Each takes a blink if the time is linear, and minutes if it is quadratic."""
    program = r"""
from contextlib import suppress
from bot.core.durations import parse_duration
from bot.render.markdown import escape, without_backlinks
from bot.core.redact import clean
from bot.issues.section import split
for piece in ("eyJ-", "ghp_", "://a:", "token=", "token: ", "bearer ", "-----BEGIN ", "\x1b]", "a.",
              "\x1b[", "sk-", "-----BEGIN PRIVATE KEY-----", "1", "<!-- nightly-health-bot {",
              "curl ", "login ", "://", "?a", "password: ", "_", "%3A", "_AKIA"):
    print(repr(piece), flush=True)
    text = piece * (200_000 // len(piece))
    split(text), without_backlinks(escape(clean(text)), "https://github.com")
    with suppress(ValueError):
        parse_duration(text)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
