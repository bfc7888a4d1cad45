"""Chooses where a package is pinned, words its line, and finds that line again."""

import re
from collections.abc import Sequence

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bot.config.fix import REQUIREMENT, PinFile
from bot.core.globs import matches_name
from bot.render.reasons import Mistake

# Both come from logs, and a shell may read the file. So neither can hold a space or a quote.
_NAME = re.compile(r"[A-Za-z0-9](?:[\w.-]{0,98}[A-Za-z0-9])?", re.ASCII)
_VERSION = re.compile(r"[A-Za-z0-9](?:(?:[\w+!-]|\.(?!\.)){0,98}[A-Za-z0-9])?", re.ASCII)
_EXTRAS = r"(?:\s*\[[^\]]*\])?"


def file_for(files: Sequence[PinFile], name: str, version: str | None = None) -> PinFile | None:
    """The first entry that is for this package. With a version, its line must take that too."""
    for entry in files:
        globs = map(canonicalize_name, entry.packages or ["*"])
        is_for_it = any(matches_name(canonicalize_name(name), glob) for glob in globs)
        if is_for_it and (version is None or can_pin(name, version, entry.line)):
            return entry
    return None


def are_plain(name: str, version: str) -> bool:
    """Whether both are safe to write into any file."""
    return bool(_NAME.fullmatch(name) and _VERSION.fullmatch(version))


def can_pin(name: str, version: str, line: str = REQUIREMENT) -> bool:
    """Whether the line can take them. After `==` only a release will do, and no commit."""
    needs_release = re.search(r"==\s*\{\{ version", line)
    return are_plain(name, version) and (not needs_release or _is_release(version))


def pin_line(name: str, version: str, line: str = REQUIREMENT) -> str:
    """The line that pins a package, with its version whole. Raises BadInput."""
    if not can_pin(name, version, line):
        raise Mistake("unpinnable", quoted=[name[:100], version[:100]])
    return line.replace("{{ name }}", name).replace("{{ version }}", version)


def pin_pattern(name: str, line: str) -> re.Pattern[str]:
    """Matches such a line as people write it too. Its group `version` is what it pins."""
    pieces = {
        "{{ name }}": _any_spelling(name) + _EXTRAS,
        "==": r"[\s(]*(?:[<>!~][^,;#]*,\s*)*===?\s*",  # perhaps after some ranges
        "=": r"(?:=|\s+=[ \t]*)[\"']?",
        '"': "[\"']?",
        "'": "[\"']?",
        " ": r"\s*",
    }
    tokens = re.findall(r"\{\{ \w+ \}\}|==|.", line.removeprefix("export "))
    first = tokens.index("{{ version }}")
    parts = [pieces.get(token, re.escape(token)) for token in tokens[:first]]
    # What follows the version may differ: a marker, a comment, a closing quote.
    following = "".join(tokens[first + 1 :]).partition("{{")[0].strip("\"' ")
    end = re.escape(following) if following else r"[\s;,)#\\\"']|$"
    return re.compile(rf"\s*(?:export\s+)?{''.join(parts)}(?P<version>\S*?)(?=\s*(?:{end}))")


def is_direct_reference(name: str, text: str) -> bool:
    """Whether a line takes the package from a URL, which no pinned version can go with."""
    spelt = _any_spelling(name)
    url = r"(?:-e\s*|--editable[\s=]+)?[\w+]+://\S*"
    named_in_it = rf"(?:[#&]egg={spelt}|/{spelt}(?:\.git|-\d[^/\s]*)?)(?![^@#&\[\s])"
    return bool(re.match(rf"\s*(?:{spelt}{_EXTRAS}\s*@|{url}{named_in_it})", text))


def excludes(name: str, version: str, text: str) -> bool:
    """Whether a line is a requirement that this release of the package does not meet."""
    try:
        required = Requirement(re.split(r"[;#\\]|\s--", text)[0].strip())
    except InvalidRequirement:
        return False
    is_for_it = canonicalize_name(required.name) == canonicalize_name(name) and _is_release(version)
    return is_for_it and not required.specifier.contains(version, prereleases=True)


def _any_spelling(name: str) -> str:
    return f"(?i:{'[-_.]+'.join(map(re.escape, canonicalize_name(name).split('-')))})"


def _is_release(version: str) -> bool:
    try:
        Version(version)
    except InvalidVersion:
        return False
    return True
