"""Reads `.env` and the App's key. No error here quotes what it has read."""

import base64
import io
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dotenv.parser import parse_stream

from bot.core.errors import BadFile
from bot.core.files import read_text

_PEM = re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.+?)(-----END [A-Z ]*KEY-----)", re.DOTALL)


class EnvEntry(NamedTuple):
    value: str
    line: int


def read_env_file(path: Path) -> tuple[dict[str, EnvEntry], list[BadFile]]:
    """Returns the entries of `.env` by name, and a fault for each line that is wrong.

    pydantic's own reader would take no UTF-16 and name no line.
    """
    try:
        bindings = parse_stream(io.StringIO(read_text(path)))
    except BadFile as fault:
        return {}, [fault]
    entries, faults, after_fault = {}, [], False
    for binding in bindings:
        text = binding.original.string
        line = binding.original.line + text[: -len(text.lstrip())].count("\n")
        wrong = binding.error or bool(binding.key and binding.value is None)
        if wrong and not after_fault:  # a key without its quotes is one fault, not 27
            faults.append(
                BadFile(path, line, "expected NAME=value; quote a value of several lines")
            )
        elif binding.key and binding.value is not None:
            entries[binding.key.lower()] = EnvEntry(binding.value, line)
        after_fault = wrong
    return entries, faults


def private_key(text: str, source: object) -> str:
    """Restores a key to PEM form, whatever became of its line breaks. Raises BadFile."""
    if "-----" not in text:
        with suppress(ValueError):  # secret stores often hold the whole file in base64
            text = base64.b64decode("".join(text.split()), validate=True).decode()
    if re.search(r"BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED", text):
        raise BadFile(source, None, "has a passphrase; use the .pem file as GitHub gave it")
    if match := _PEM.search(text.replace("\\r", "").replace("\\n", "\n")):
        return "\n".join([match[1], *match[2].split(), match[3], ""])
    if "PRIVATE KEY-----" in text:
        raise BadFile(source, None, "holds only part of a key; copy it from BEGIN to END")
    if text.strip().endswith(".pem"):
        raise BadFile(source, None, "holds a path; that goes in BOT_APP_PRIVATE_KEY_FILE")
    raise BadFile(source, None, "holds no private key; use the .pem file from GitHub")
