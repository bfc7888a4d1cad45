"""Splits a shell script into commands and words. A word keeps its quotes, as it was written."""

import re
import shlex
from collections.abc import Iterator

from bot.core.redact import MASK

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*+\""""
_EXPANSION = r"\$\{\{.*?\}\}|\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`"
_WORD = rf"""(?:{_QUOTED}|{_EXPANSION}|\\.|[^\s;&|()<>])++"""
_TOKEN = re.compile(
    rf"\#[^\n]*|[\d&]?[<>]+&?[ ]*(?:{_WORD})?|(?P<end>&&|\|\||[;&|()\n])|(?P<word>{_WORD})",
    re.DOTALL,
)
_HERE_DOCUMENT = re.compile(r"""(?s)(?<!<)<<-? *['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.M)
_ON_ANY_MACHINE = re.compile(
    r"\$\((?:pwd|nproc)\)|\$(\{)?(?:PWD|HOME|(?:PYTHON|LD_LIBRARY_)?PATH)\b(?(1)\})"
)
_SECRET_BY_NAME = re.compile(
    r"((?:\b|_)(?:key|token|secret|credential|auth|pass|passphrase|pwd)s?=|passw(?:or)?d=)"
    rf"""(?!["']?\$)(?:{_QUOTED}|[^\s;&|()<>"'])+""",
    re.IGNORECASE,
)


def commands(script: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words and the operator that ends it, without comments and redirections."""
    words: list[str] = []
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", script).replace("\\\n", " ") + "\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["end"]:
            yield words, token["end"]
            words = []


def without_secrets(script: str) -> str:
    """Masks what is assigned to a name such as DB_PASS, even where GitHub has printed it."""
    return _SECRET_BY_NAME.sub(rf"\1{MASK}", script)


def can_be_carried(word: str) -> bool:
    """Whether a word means the same outside its script, and holds no secret."""
    if MASK in word or "${{" in word:
        return False
    expanded = re.sub(_QUOTED, lambda part: part[0] if part[0][0] == '"' else "", word)
    has_a_lone_quote = re.search("""['"]""", re.sub(_QUOTED, "", word))
    return not (has_a_lone_quote or re.search(r"[$`\\]|%\w+%", _ON_ANY_MACHINE.sub("", expanded)))


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
