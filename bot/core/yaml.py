"""Reads YAML into plain data, with a line for every value and a bound on its size.

Scalars stay the text that was typed, so `3.10`, `on` and `22:30` survive; only null is converted.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from bot.core.errors import BadFile

MAX_DEPTH = 40
MAX_VALUES = 200_000  # with every alias expanded

Location = tuple[str | int, ...]


class QuotedBoolean(str):
    """`'true'` or `'false'` in quotes, which a workflow's expressions take as text."""

    __slots__ = ()


@dataclass(frozen=True)
class Document:
    source: str
    data: Any
    lines: dict[Location, int]

    def error(self, location: Sequence[str | int], problem: str) -> BadFile:
        """An error on the line of that value, or of the nearest one around it."""
        around = (tuple(location[:size]) for size in range(len(location), -1, -1))
        line = next((self.lines[place] for place in around if place in self.lines), None)
        return BadFile(self.source, line, problem)


def parse_yaml(text: str, source: object) -> Document:
    """Raises BadFile."""
    builder = _Builder(str(source), YAML(typ="safe", pure=True).parse(text))
    try:
        return builder.document()
    except MarkedYAMLError as error:
        # A tab after text is legal, but ruamel takes it only in quotes and blocks.
        if "\t" in text and (spaced := re.sub(r"(?<=\S)[ \t]*\t", " ", text)) != text:
            return parse_yaml(spaced, source)
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else None
        raise BadFile(source, line, f"not valid YAML: {_explain(error, text)}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadFile(source, line, "not valid YAML: it holds a control character") from None
    except (AssertionError, ValueError, OverflowError):  # ruamel on odd directives and escapes
        raise BadFile(source, None, "not valid YAML") from None


def _explain(error: MarkedYAMLError, text: str) -> str:
    problem = str(error.problem)
    at = error.problem_mark.index if error.problem_mark else 0
    if text[at : at + 1] == "\t":
        return "a tab; indent with spaces"
    if text.startswith("```", at):
        return "a Markdown fence; remove the lines of ```"
    if "alias" in str(error.context):
        return "a value that starts with * needs quotes"
    if "mapping values are not allowed" in problem:
        return "check the indentation and the space after each colon, or quote a value with ': '"
    if "that cannot start any token" in problem:
        return f"a value that starts with {text[at : at + 1]} needs quotes"
    if "unknown escape character" in problem:
        return "a backslash in double quotes; use single quotes"
    if "expected <block end>" in problem and error.context_mark:
        begun = error.context_mark.line + 1
        return f"this does not fit the block from line {begun}; check its indentation and quotes"
    if (
        error.context_mark
        and error.problem_mark
        and error.context_mark.line < error.problem_mark.line
    ):
        return f"{problem} ({error.context} from line {error.context_mark.line + 1})"
    return problem


def _joined(text: str) -> str:
    """JSON writes an emoji as two escapes, which ruamel leaves as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Builder:
    def __init__(self, source: str, stream: Iterator[Any]) -> None:
        self._source = source
        self._stream = stream
        self._lines: dict[Location, int] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # a value, its size and its height
        self._values = 0
        self._deepest = 0  # within the value being read

    def document(self) -> Document:
        data = None
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                value = self._value(event, ())
                if data is not None and value is not None:
                    raise self._error(event, "a second YAML document starts here; keep one")
                data = data if value is None else value
        return Document(self._source, data, self._lines)

    def _value(self, event: Any, at: Location) -> Any:
        self._lines.setdefault(at, event.start_mark.line + 1)
        before, outer = self._values, self._deepest
        self._values += 1
        self._deepest = 0
        self._reach(event, len(at))
        if str(getattr(event, "tag", "")).startswith("!") and event.tag != "!":
            raise self._error(event, "a value that starts with ! needs quotes")
        value: Any
        if isinstance(event, events.AliasEvent):
            value = self._alias(event, at)
        elif isinstance(event, events.ScalarEvent):
            is_null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            value = None if is_null else _joined(event.value)
            if event.style and event.value.lower() in ("true", "false"):
                value = QuotedBoolean(value)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*at, i)) for i, item in enumerate(self._children())]
        else:
            value = self._mapping(at)
        if event.anchor and not isinstance(event, events.AliasEvent):
            self._anchors[event.anchor] = (value, self._values - before, self._deepest - len(at))
        self._deepest = max(self._deepest, outer)
        return value

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep")
        self._deepest = max(self._deepest, depth)

    def _alias(self, event: Any, at: Location) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "an unknown alias; a value that starts with * needs quotes")
        value, size, height = self._anchors[event.anchor]
        self._reach(event, len(at) + height)
        self._values += size
        if self._values > MAX_VALUES:
            raise self._error(event, f"aliases expand to more than {MAX_VALUES:,} values")
        return value

    def _mapping(self, at: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, events.ScalarEvent):
                raise self._error(key, "a value that starts with {{ or [ needs quotes")
            key.value = _joined(key.value)
            place = (*at, key.value)
            if key.value in own:
                raise self._error(key, f"{key.value!r} is already set on line {self._lines[place]}")
            self._lines[place] = key.start_mark.line + 1
            value = self._value(next(self._stream), place)
            if key.value != "<<":
                own[key.value] = value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._error(key, "<< merges mappings only")
                merged = part | merged
        return merged | own

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _error(self, event: Any, problem: str) -> BadFile:
        return BadFile(self._source, event.start_mark.line + 1, problem)
