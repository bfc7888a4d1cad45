"""Reads the packages, commits, images and machine that a log mentions."""

import re
from collections.abc import Callable

from bot.logs import clones, commits, machine, project
from bot.logs.line_search import LineSearch
from bot.logs.lines import plain, safe_text, without_labels
from bot.logs.project import spelled
from bot.logs.records import Environment
from bot.logs.script import HASH

MAX_PACKAGES = 2000
_MAX_REPLACED = 500

_NAME = rb"(?P<name>\w[\w.-]{0,99})"
_VERSION = rb"(?P<version>\d[\w.+!-]{0,99})"
_WHEEL = re.compile(rb" " + _NAME + rb"-(?P<version>\d[\w.+!]{0,99})(?!\S)")
_PINNED = re.compile(rb"(?:[+~] )?" + _NAME + rb"==" + _VERSION + rb"(?: \(from .*)?$")
# One space before the dash tells what uv has removed from an item of a YAML list.
_UV_REMOVED = re.compile(rb"(?:#\d+ [\d.]+ )? ?- " + _NAME + rb"==" + _VERSION)
_SATISFIED = re.compile(rb"Requirement already satisfied: %b.* \(%b\)$" % (_NAME, _VERSION))
# Poetry follows a version with the commit, folder or URL that it was built from, if there is one.
_POETRY = re.compile(
    rb"(?:-|\xe2\x80\xa2) (?:Install|Updat|Downgrad)ing %b \((?:.* -> )?%b(?: %b)?\)(?::|$)"
    % (_NAME, _VERSION, HASH)
)
_TABLE = re.compile(rb"Package +Version(?:$| +(?:Editable|Location))|#? ?Name +Version +Build")
_ROW = re.compile(_NAME + rb" +" + _VERSION + rb"(?: |$)")
_PLAN = re.compile(rb"The following .*packages will be |Package +Version +Build")
_CONDA = re.compile(_NAME + rb" .*(?:::(?P=name)-|--> )(?P<version>\d[\w.+!]{0,99})-\S+(?: None)?$")
_MAMBA = re.compile(rb"\+ " + _NAME + rb" +" + _VERSION)
_CONDA_REMOVED = re.compile(_NAME + rb"-(?P<version>\d[\w.+!]{0,99})-\w+(?: None)?$")
_MAMBA_REMOVED = re.compile(rb"- " + _NAME + rb" +" + _VERSION)
_RULE = "─".encode()
_SIGNS = (
    *(rb"Successfully (?:un)?installed ", rb"Requirement already", rb"==\d"),
    *(rb"Would (?:un)?install \d", rb"Version(?: +[BEL]|\s*$)"),
    *(rb" Installing \S+ \(", rb" Updating \S+ \(", rb" Downgrading \S+ \("),
    *(rb"INSTALLED:", rb"UPDATED:", rb"DOWNGRADED:", rb"REMOVED:"),
    *(*project.SIGNS, *commits.SIGNS, *clones.SIGNS, *machine.SIGNS),
)
_SEARCH = LineSearch({"any": _SIGNS})


class Inventory:
    """Follows what a job installs and removes, as its log is read block by block."""

    def __init__(self) -> None:
        self._packages: dict[bytes, bytes] = {}
        self._listing: set[bytes] | None = None  # the names known when the first one ended
        self._replaced: dict[tuple[bytes, bytes], int] = {}  # name and version: the step
        self._project = project.Project()
        self._machine = machine.Machine()
        self._commits = commits.Commits()
        self._clones = clones.Clones(
            found=lambda name, sha: self._commits.add(name, sha, self._step),
            left=self._commits.leave,
        )
        self._step = 0
        self._rows = 0
        # Reads a line that continues the one before it, and says whether it did.
        self._continuation: Callable[[bytes], bool] | None = None

    def add(self, block: bytes, steps: dict[int, int]) -> None:
        """`steps` has the number of each step in the block, by where it starts."""
        position = self._continue(block, 0)
        self._clones.begin_block(block)
        lines = [(start, end) for start, end, _ in _SEARCH.lines(block)]
        for start, end in sorted([*lines, *((at, at) for at in steps)]):
            if start == end:
                self._clones.follow(start)
                if steps[start] != self._step:
                    self._clones.end_step()
                    self._step = steps[start]
            elif start >= position:
                self._read(plain(block[start:end]), end)
                position = self._continue(block, end)
        self._clones.follow(len(block))

    def environment(self, failed_in: int | None) -> Environment:
        # What is installed after a listing may be missing only because a job stopped early.
        listed = self._listing is not None and self._listing >= self._packages.keys()
        replaced: dict[str, dict[str, int]] = {}
        for (name, version), step in self._replaced.items():
            replaced.setdefault(safe_text(name, 200), {})[safe_text(version, 100)] = step
        own = set(map(spelled, self._project.names))
        built = self._clones.repositories | self._commits.packages | self._project.built_in
        known = {*map(spelled, self._clones.names), *self._packages}
        return Environment(
            packages=_shown(self._packages),
            images=_shown(self._machine.images),
            runner=_shown(self._machine.runner),
            listed=listed and len(self._packages) < MAX_PACKAGES,
            replaced=replaced,
            failed_in=failed_in,
            own=tuple(sorted({safe_text(name, 200) for name in own})),
            commits=self._commits.of_dependencies(known, own),
            built=_shown({name: one for name, one in built.items() if name not in self._packages}),
            hardware=self._machine.hardware.models(),
            container=safe_text(self._machine.container, 200),
        )

    def _continue(self, block: bytes, position: int) -> int:
        while self._continuation and position < len(block):
            end = block.index(b"\n", position) + 1
            if self._continuation(without_labels(plain(block[position:end]))):
                position = end
            else:
                self._continuation = None
        return position

    def _read(self, labelled: bytes, end: int) -> None:
        line = without_labels(labelled)
        quoted = line[:1].isalnum() and labelled.endswith(b"  " + line)  # as in an error message
        package = (None if quoted else _PINNED.match(line)) or _SATISFIED.match(line)
        if not package or b"://" in line:  # most lines give a version, and nothing of its source
            self._project.read(line)
            self._clones.read(line, end)
            self._commits.read(line, self._step)
        if package:
            self._install(*package.groups())
        elif line.startswith(b"Successfully installed "):
            for name, version in _WHEEL.findall(line):
                self._install_anew(name, version)
        elif line.startswith(b"Successfully uninstalled "):
            for name, _ in _WHEEL.findall(line):
                self._remove(spelled(name))
        elif poetry := _POETRY.match(line):
            self._install_anew(*poetry.groups())
        elif removed := _UV_REMOVED.match(labelled):
            self._uninstall(*removed.groups())
        elif line.startswith((b"Would install ", b"Would uninstall ")):  # uv's dry run
            self._continuation = lambda row: row.startswith((b"+ ", b"- ", b"~ "))
        elif _TABLE.match(line):
            self._continuation, self._rows = self._row, 0
        elif _PLAN.match(line):
            self._continuation = self._planned
        else:
            self._continuation = self._machine.read(line)

    def _row(self, line: bytes) -> bool:
        if row := _ROW.match(line):
            self._install(row["name"], row["version"])
            self._project.listed_at(row["name"], line)
            self._rows += 1
            return True
        if not self._rows:
            return line.startswith((b"--", _RULE))
        if self._listing is None:
            self._listing = set(self._packages)
        return False

    def _planned(self, line: bytes) -> bool:
        if row := _CONDA.match(line) or _MAMBA.match(line):
            self._install(*row.groups())
        elif removed := _MAMBA_REMOVED.match(line) or _CONDA_REMOVED.match(line):
            self._uninstall(*removed.groups())
            return True
        return bool(row) or not line or line.startswith((b"- ", _RULE)) or line.endswith(b":")

    def _install(self, name: bytes, version: bytes) -> None:
        name = spelled(name)
        if self._packages.get(name) != version:
            self._remove(name)
            if len(self._packages) < MAX_PACKAGES:
                self._packages[name] = version

    def _install_anew(self, name: bytes, version: bytes, commit: bytes | None = None) -> None:
        self._install(name, version)
        if commit:
            self._commits.add(name, commit, self._step)
        self._commits.note_install(spelled(name), version)

    def _uninstall(self, name: bytes, version: bytes) -> None:
        """Removes a package, unless another version has already taken this one's place."""
        if self._packages.get(spelled(name)) == version:
            self._remove(spelled(name))

    def _remove(self, name: bytes) -> None:
        version = self._packages.pop(name, None)
        if version and len(self._replaced) < _MAX_REPLACED:
            self._replaced[name, version] = self._step


def _shown(snapshot: dict[bytes, bytes]) -> dict[str, str]:
    return {safe_text(name, 200): safe_text(value, 100) for name, value in snapshot.items()}
