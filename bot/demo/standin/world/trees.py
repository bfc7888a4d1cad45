"""A commit's files as a flat map from path to content, and the ids that Git gives them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha1
from typing import NamedTuple

Tree = Mapping[str, bytes]
PLAIN, EXECUTABLE, SYMLINK, SUBMODULE, FOLDER = "100644", "100755", "120000", "160000", "040000"


class WithMode(bytes):
    """The content of anything but a plain file. Another mode makes it unequal."""

    mode: str

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, WithMode) and other.mode == self.mode and bytes(self) == bytes(other)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()


def with_mode(mode: str, content: str | bytes) -> bytes:
    data = content.encode() if isinstance(content, str) else bytes(content)
    if mode == PLAIN:
        return data
    special = WithMode(data)
    special.mode = mode
    return special


def executable(content: str | bytes) -> bytes:
    return with_mode(EXECUTABLE, content)


def symlink(target: str) -> bytes:
    return with_mode(SYMLINK, target)


def submodule(commit: str) -> bytes:
    return with_mode(SUBMODULE, commit)


def mode_of(content: bytes) -> str:
    return content.mode if isinstance(content, WithMode) else PLAIN


def blob_sha(content: bytes) -> str:
    return sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def differing(before: Tree, after: Tree) -> list[str]:
    """The paths that were added, changed or removed, in order."""
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


class Entry(NamedTuple):
    name: str
    mode: str
    sha: str


@dataclass
class Objects:
    """The blobs and trees that the API has been asked about, by Git's own ids."""

    blobs: dict[str, bytes] = field(default_factory=dict)
    trees: dict[str, Tree] = field(default_factory=dict)
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # of each tree, one level deep

    def add_blob(self, content: bytes) -> str:
        self.blobs[sha := blob_sha(content)] = bytes(content)
        return sha

    def add_tree(self, tree: Tree) -> str:
        folders: dict[str, dict[str, bytes]] = defaultdict(dict)
        entries = []
        for path, content in tree.items():
            name, slash, rest = path.partition("/")
            if slash:
                folders[name][rest] = content
            elif (mode := mode_of(content)) == SUBMODULE:
                entries.append(Entry(name, mode, content.decode()))
            else:
                entries.append(Entry(name, mode, self.add_blob(content)))
        entries += [Entry(name, FOLDER, self.add_tree(inside)) for name, inside in folders.items()]
        entries.sort(key=lambda one: one.name + "/" * (one.mode == FOLDER))
        body = b"".join(
            f"{one.mode.lstrip('0')} {one.name}\0".encode() + bytes.fromhex(one.sha)
            for one in entries
        )
        sha = sha1(b"tree %d\0%b" % (len(body), body)).hexdigest()
        self.trees[sha], self.entries[sha] = tree, entries
        return sha
