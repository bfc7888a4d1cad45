"""Reads the packages, images and runner that a log mentions."""

import re
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache

from bot.logs import project
from bot.logs.lines import lines_with, plain, safe_text, without_labels
from bot.logs.patterns import regex
from bot.logs.records import Environment

MAX_PACKAGES = 2000
MAX_IMAGES = 50
_MAX_REPLACED = 500

_NAME = rb"(?P<name>\w[\w.-]{0,99})"
_VERSION = rb"(?P<version>\d[\w.+!-]{0,99})"
_SEPARATORS = re.compile(rb"[-_.]+")
_WHEEL = re.compile(rb" " + _NAME + rb"-(?P<version>\d[\w.+!]{0,99})(?!\S)")
_PINNED = re.compile(rb"(?:[+~] )?" + _NAME + rb"==" + _VERSION + rb"(?: \(from .*)?$")
# One space before the dash tells what uv has removed from an item of a YAML list.
_UV_REMOVED = re.compile(rb"(?:#\d+ [\d.]+ )? ?- " + _NAME + rb"==" + _VERSION)
_SATISFIED = re.compile(rb"Requirement already satisfied: %b.* \(%b\)$" % (_NAME, _VERSION))
_TABLE = re.compile(rb"Package +Version(?:$| +(?:Editable|Location))|#? ?Name +Version +Build")
_ROW = re.compile(_NAME + rb" +" + _VERSION + rb"(?: |$)")
_PLAN = re.compile(rb"The following .*packages will be |Package +Version +Build")
_CONDA = re.compile(_NAME + rb" .*(?:::(?P=name)-|--> )(?P<version>\d[\w.+!]{0,99})-\S+(?: None)?$")
_MAMBA = re.compile(rb"\+ " + _NAME + rb" +" + _VERSION)
_CONDA_REMOVED = re.compile(_NAME + rb"-(?P<version>\d[\w.+!]{0,99})-\w+(?: None)?$")
_MAMBA_REMOVED = re.compile(rb"- " + _NAME + rb" +" + _VERSION)
_RULE = "─".encode()
_COMMIT = re.compile(rb"Resolved \w+://(?:\S*@)?(\S{1,100}?)(?:\.git)? to commit (\w{12})")
_PULLED = re.compile(rb"Status: (?:Downloaded newer image|Image is up to date) for (\S+)")
_BASE_IMAGE = re.compile(rb"FROM (\S+)@(sha256:\w+)")
_RUNNER = {
    b"runner version": re.compile(rb"^Current runner version: '([^']+)'"),
    b"NVIDIA driver": re.compile(rb"NVIDIA-SMI .* Driver Version: (\d[\d.]+)"),
    b"ROCm version": re.compile(rb"ROCm version: (\d[\w.-]+)"),
}
_SIGNS = tuple(
    map(
        regex,
        (
            *(rb"Successfully (?:un)?installed ", rb"Requirement already", rb"==\d"),
            rb"Would (?:un)?install \d",
            *(rb"Version(?: +[BEL]|: \d+\.\d|\s*$)", rb"Resolved \w+://"),
            *(
                rb"INSTALLED:",
                rb"UPDATED:",
                rb"DOWNGRADED:",
                rb"REMOVED:",
                rb"Digest: ",
                rb"FROM \S+@",
            ),
            *(rb"Current runner", rb"Runner Image\s*$", rb"ROCm version: "),
        ),
    )
)


class Inventory:
    """Follows what a job installs and removes, as its log is read block by block."""

    def __init__(self) -> None:
        self._packages: dict[bytes, bytes] = {}
        self._images: dict[bytes, bytes] = {}
        self._runner: dict[bytes, bytes] = {}
        self._listing: set[bytes] | None = None  # the names known when the first one ended
        self._replaced: dict[tuple[bytes, bytes], int] = {}  # name and version: the step
        self._project = project.Project()
        self._step = 0
        self._digest = b""
        self._rows = 0
        # Reads a line that continues the one before it, and says whether it did.
        self._continuation: Callable[[bytes], bool] | None = None

    def add(self, block: bytes, steps: dict[int, int]) -> None:
        """`steps` has the number of each step in the block, by where it starts."""
        position = self._continue(block, 0)
        starts = list(steps)
        for start, end in sorted(lines_with(_SIGNS + project.SIGNS, block)):
            if start >= position:
                self._step = steps[starts[bisect(starts, start) - 1]]
                self._read(plain(block[start:end]))
                position = self._continue(block, end)

    def environment(self, failed_in: int | None) -> Environment:
        # What is installed after a listing may be missing only because a job stopped early.
        listed = self._listing is not None and self._listing >= self._packages.keys()
        replaced: dict[str, dict[str, int]] = {}
        for (name, version), step in self._replaced.items():
            replaced.setdefault(safe_text(name, 200), {})[safe_text(version, 100)] = step
        return Environment(
            packages=_shown(self._packages),
            images=_shown(self._images),
            runner=_shown(self._runner),
            listed=listed and len(self._packages) < MAX_PACKAGES,
            replaced=replaced,
            failed_in=failed_in,
            own=tuple(sorted({safe_text(_spelled(name), 200) for name in self._project.names})),
        )

    def _continue(self, block: bytes, position: int) -> int:
        while self._continuation and position < len(block):
            end = block.index(b"\n", position) + 1
            if self._continuation(without_labels(plain(block[position:end]))):
                position = end
            else:
                self._continuation = None
        return position

    def _read(self, labelled: bytes) -> None:
        line = without_labels(labelled)
        self._project.read(line)
        quoted = line[:1].isalnum() and labelled.endswith(b"  " + line)  # as in an error message
        pinned = None if quoted else _PINNED.match(line)
        if package := pinned or _SATISFIED.match(line) or _COMMIT.match(line):
            self._install(*package.groups())
        elif line.startswith(b"Successfully installed "):
            for name, version in _WHEEL.findall(line):
                self._install(name, version)
        elif line.startswith(b"Successfully uninstalled "):
            for name, _ in _WHEEL.findall(line):
                self._remove(_spelled(name))
        elif removed := _UV_REMOVED.match(labelled):
            self._uninstall(*removed.groups())
        elif line.startswith((b"Would install ", b"Would uninstall ")):  # uv's dry run
            self._continuation = lambda row: row.startswith((b"+ ", b"- ", b"~ "))
        elif _TABLE.match(line):
            self._continuation, self._rows = self._row, 0
        elif _PLAN.match(line):
            self._continuation = self._planned
        else:
            self._read_platform(line)

    def _read_platform(self, line: bytes) -> None:
        if line.startswith(b"Digest: sha256:"):
            self._continuation, self._digest = self._pulled, line.split()[1]
        elif line == b"##[group]Runner Image":
            self._continuation = self._runner_image
        elif image := _BASE_IMAGE.search(line):
            self._pull(*image.groups())
        else:
            for name, pattern in _RUNNER.items():
                if fact := pattern.search(line):
                    self._runner[name] = fact[1]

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

    def _pulled(self, line: bytes) -> bool:
        if image := _PULLED.match(line):
            self._pull(image[1], self._digest)
        return False

    def _runner_image(self, line: bytes) -> bool:
        label, _, value = line.partition(b": ")
        names = {b"Image": b"runner image", b"Version": b"runner image version"}
        if label in names:
            self._runner[names[label]] = value
        return label in names

    def _install(self, name: bytes, version: bytes) -> None:
        name = _spelled(name)
        if self._packages.get(name) != version:
            self._remove(name)
            if len(self._packages) < MAX_PACKAGES:
                self._packages[name] = version

    def _uninstall(self, name: bytes, version: bytes) -> None:
        """Removes a package, unless another version has already taken this one's place."""
        if self._packages.get(_spelled(name)) == version:
            self._remove(_spelled(name))

    def _remove(self, name: bytes) -> None:
        version = self._packages.pop(name, None)
        if version and len(self._replaced) < _MAX_REPLACED:
            self._replaced[name, version] = self._step

    def _pull(self, name: bytes, digest: bytes) -> None:
        name = name.partition(b"@")[0]
        if name in self._images or len(self._images) < MAX_IMAGES:
            self._images[name] = digest


@lru_cache(MAX_PACKAGES)
def _spelled(name: bytes) -> bytes:
    """As PEP 503 has it. A repository, which stands for what was installed from it, stays."""
    return name if b"/" in name else _SEPARATORS.sub(b"-", name).lower()


def _shown(snapshot: dict[bytes, bytes]) -> dict[str, str]:
    return {safe_text(name, 200): safe_text(value, 100) for name, value in snapshot.items()}
