"""Takes secrets and terminal controls out of text before it is stored, posted or printed."""

import re
from functools import cache
from typing import Any

MASK = "***"

_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9_]{16,}(?:[.-][\w-]+)*",  # GitHub; ghs_ may end in a JWT
    r"github_pat_\w{20,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:xox[abeprs]-|glpat-|pypi-AgE|sk-(?:proj|ant)-|dckr_pat_|nvapi-|AIza)[\w-]{16,}",
    r"(?:npm_|sk-)[A-Za-z0-9]{32,}",
)
_JWT = r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
_SECRETS = re.compile(
    rf"""
      # A token starts a word or follows an escape. After `_`, it must not read as a name.
      (?: \b | (?<=%[0-9A-Fa-f]{{2}}) | (?<=\\[nrt]) | (?<=_) (?=[\w-]{{0,11}}[A-Za-z0-9]{{20}}) )
      (?: {"|".join(_SHAPES)} | (?<![_-]) {_JWT} )
    | -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY----- (?s:.*?) (?:-----END\ [A-Z\ ]*KEY-----|\Z)
    | (?<=hooks\.slack\.com/services/) [\w/]+
    """,
    re.VERBOSE,
)
_PASSWORD = r"(?:password|passwd)"
_LABEL = rf"(?:{_PASSWORD}|secret|token|(?:api|access|secret|account|private)[_-]?key)"
_VARIABLE = r"[A-Z0-9]_(?:PASS|PASSPHRASE|PWD|KEY|AUTH|CREDENTIALS?)"
_VALUE = r"""[^\s"'`]"""
_QUOTED = r"""["']? \s{0,40} [:=] \s{0,3} ["']"""
_OPAQUE = r"(?=[\w+/=-]{0,60}\d) (?=[\w+/=-]{12})"  # as against a word, which a token may also be
# In each, the first group names the secret and stays.
_LABELLED = tuple(
    re.compile(pattern, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        r"(:// [^\s/:@]{0,100} :) [^\s/]{1,500} (?=@)",
        r"(://) [\w-]{20,500} (?=@)",
        rf"""([?&] (?:[\w-]{{0,40}} (?:{_LABEL}|signature|credential) | sig) =) [^\s"'`&]+""",
        rf"""
        ( \b authorization ["']? \s{{0,3}} [:=] \s{{0,3}} ["']?
          (?:(?:bearer|basic|token) \s{{1,3}} | {_OPAQUE})
        | \b bearer \s (?=[\w.~+/=-]{{20}})
        | (?:{_LABEL} | (?-i:{_VARIABLE})) =["']? (?!\*\*\*) (?={_VALUE}{{6}})
        | {_LABEL} (?:{_QUOTED} | ["']?:\s | \s{{1,40}}=\s) {_OPAQUE}
        | {_PASSWORD} (?:{_QUOTED} (?={_VALUE}{{6}}) | :\s (?={_VALUE}{{0,60}}\d) (?={_VALUE}{{8}}))
        | --(?:password|token|api-key) (?:\s | ["'],\s?["']) (?=[^\s-]\S{{5}})
        | \b curl \s [^\n]{{0,200}}? (?<!\S) (?:-u|--user) \s ["']? [^\s:]{{1,100}} :
        | \b login \s [^\n]{{0,200}}? (?<!\S) -p \s ["']?
        )
        {_VALUE}+
        """,
    )
)
# Every pattern above needs one of these signs. RE2 rules them out many times faster.
_SIGNS = (
    *_SHAPES,
    _JWT,
    "-----BEGIN|://|hooks.slack",
    f"{_VARIABLE}=",
    rf"(?i:(?:{_LABEL}|sig|signature|credential|authorization|bearer|curl|login)[^\w|./\[\]-])",
)
_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_known: frozenset[str] = frozenset()


def keep_secret(value: str) -> None:
    """Mask this value from now on, whatever its shape. One under 8 characters would mask prose."""
    global _known
    if len(value) >= 8 and not _SECRETS.fullmatch(value):
        _known |= {value}


@cache
def _signs() -> Any:
    import re2  # here, so that commands which redact nothing start sooner

    return re2.compile("|".join(_SIGNS).encode())


def _mask_known(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def mask_tokens(text: str) -> str:
    """Only what is a secret by its shape or is known to be one. Safe on finished Markdown."""
    return _SECRETS.sub(MASK, _mask_known(text))


def redact(text: str) -> str:
    """Also whatever follows a label such as `password=`."""
    if not _signs().search(text.encode(errors="replace")):
        return _mask_known(text)
    text = mask_tokens(text)
    for pattern in _LABELLED:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def clean(text: str) -> str:
    """Redacted, and without escape sequences or control characters but tab and newline."""
    return redact(_CONTROLS.sub("", text))


def is_surely_clean(line: str) -> bool:
    """A quick test that `clean` would change nothing. It may say no for a harmless line."""
    return (
        line.isprintable()
        and not any(value in line for value in _known)
        and not _signs().search(line.encode())
    )
