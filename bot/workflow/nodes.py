"""A place in a YAML document, read as the shape that a workflow needs there."""

from dataclasses import dataclass
from typing import Any

from bot.core.errors import BadFile
from bot.core.yaml import Document, Location


@dataclass(frozen=True)
class Node:
    """A value in a workflow file. A missing one is empty; a wrong shape raises BadFile."""

    document: Document
    value: Any
    at: Location = ()

    def __getitem__(self, key: str) -> "Node":
        return Node(self.document, self._shaped(dict, "a mapping").get(key), (*self.at, key))

    def entries(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self._shaped(dict, "a mapping")}

    def items(self) -> list["Node"]:
        values = self._shaped(list, "a list")
        return [Node(self.document, value, (*self.at, i)) for i, value in enumerate(values)]

    def text(self) -> str:
        return str(self._shaped(str, "a single value"))

    def texts(self) -> tuple[str, ...]:
        """A list, or one value standing for a list of one."""
        if isinstance(self.value, str):
            return (self.value,)
        return tuple(item.text() for item in self.items())

    def is_expression(self) -> bool:
        return isinstance(self.value, str) and "${{" in self.value

    def error(self, problem: str) -> BadFile:
        return self.document.error(self.at, problem)

    def _shaped(self, shape: type, name: str) -> Any:
        if self.value is None:
            return shape()
        if not isinstance(self.value, shape):
            place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in self.at)
            raise self.error(f"{place[1:] or 'a workflow file'} must be {name}")
        return self.value
