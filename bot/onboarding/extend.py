"""Adds entries to an existing config as lines of text, so that every other line stays as it is."""

import re
import shutil
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

from bot.config import load_config
from bot.config.file import ConfigReading
from bot.core.errors import BadFile
from bot.core.files import encoded_like, read_text


def extended(path: Path, reading: ConfigReading, entries: Sequence[str]) -> str:
    """The file's text, with these entries at the end of `watches`. Raises BadFile."""
    lines, places = read_text(path).rstrip("\n").split("\n"), reading.document.lines
    start = places.get(("watches",), 1)
    first = next((line for line in lines[start:] if line.strip()[:1] not in ("", "#")), "")
    dash = re.match(r"( *)-(?: |$)", first)
    if not dash or not re.fullmatch(r" *[\"']?watches[\"']? *: *(&\S+ *)?(#.*)?", lines[start - 1]):
        problem = "`watches` is not a list with a dash before each entry; add these by hand:\n\n"
        raise BadFile(path, start, problem + "\n".join(entries))
    later = [line - 1 for place, line in places.items() if len(place) == 1 and line > start]
    later += [n for n, line in enumerate(lines) if n > start and re.match(r"(---|\.\.\.)", line)]
    end = min(later, default=len(lines))
    # A comment at the margin, just above the next key, belongs to that key.
    while later and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
        end -= 1
    added = textwrap.indent(textwrap.dedent("\n".join(entries)), dash[1]).rstrip("\n")
    return "\n".join([*lines[:end], "", added, *lines[end:]]) + "\n"


def replace_config(path: Path, text: str) -> None:
    """Swaps the text in at once, if it loads. The file keeps its encoding and line endings."""
    before, real = path.read_bytes(), path.resolve()
    mark = "\ufeff" if before.startswith(encoded_like(before, "\ufeff")) else ""
    ending = "\r\n" if encoded_like(before, "\r\n") in before else "\n"
    data = encoded_like(before, mark + text.replace("\n", ending))
    # Paths in the config are relative to the file, or to the link that leads to it.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(data)
    try:
        load_config(Path(file.name))
        shutil.copymode(real, file.name)
        shutil.move(file.name, real)
    except BadFile as error:
        raise BadFile(
            path, None, f"is left alone, since the addition fails: {error.problem}"
        ) from None
    finally:
        Path(file.name).unlink(missing_ok=True)
