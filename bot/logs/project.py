"""Tells which installed packages are the project itself, whose version moves with every commit."""

import re
from functools import lru_cache

MAX_NAMES = 100

# What a line must hold for `Project.read` to have a use for it.
SIGNS = (
    *(rb"Syncing repository: ", rb"Cloning into '", rb"Obtaining file:"),
    *(rb"Working directory is '", rb"Using legacy 'setup"),
    *(rb"Processing (?:[./]|[A-Za-z]:\\)", rb"Building (?:editable for|wheels for)"),
)
_SEPARATORS = re.compile(rb"[-_.]+")
_CHECKOUT = re.compile(rb"Syncing repository: [\w.-]+/([\w.-]{1,100})")
_DIRECTORY = re.compile(rb"Working directory is '(.*)'")
_CLONE = re.compile(rb"Cloning into '(?:.*/)?([^/]{1,100})'")
_PIP_SOURCE = re.compile(rb"(?:Obtaining (?=file:)|Processing (?=[./]|[A-Za-z]:\\))(\S{1,500})")
_BUILDING = re.compile(rb"Building (?:editable for|wheels for collected packages:) (.*?)(?: \(|$)")
_UV_SOURCE = re.compile(rb"[+~] ([\w.-]{1,100})==\S+ \(from (file:\S{1,500})\)")
_WORKSPACE = re.compile(rb"/(?:_?work|__w|a)/([\w.-]+)/\1(?:/|$)")
_OTHERS = re.compile(rb"/(?:third[_-]?party|3rd[_-]?party|extern(?:al)?|vendor|deps|submodules)/")
_ARCHIVE = re.compile(rb"/([\w.]+?)-\d[^/]*\.(?:whl|tar\.gz|zip)$")
_BUILD_OUTPUT = re.compile(rb"/(?:dist|wheelhouse|target/wheels)/[^/]+$")


class Project:
    """Collects the names under which a job installs its own checkout."""

    def __init__(self) -> None:
        self.names: set[bytes] = set()
        self.built_in: dict[bytes, bytes] = {}  # for another repository's folder, its package
        self._checkout = b""  # the repository that was checked out last
        self._foreign: set[bytes] = set()  # the folders of other repositories
        # The folders that pip is about to build.
        self._editables: list[bytes] = []
        self._wheels: list[bytes] = []

    def read(self, line: bytes) -> None:
        if checkout := _CHECKOUT.match(line):
            _add(self._foreign if self._checkout else self.names, checkout[1])
            self._checkout = checkout[1]
        elif directory := _DIRECTORY.match(line):
            self._checked_out_in(directory[1].replace(b"\\", b"/"))
        elif clone := _CLONE.match(line):
            _add(self._foreign, clone[1])
        elif source := _PIP_SOURCE.match(line):
            self._pip_source(source[1].replace(b"\\", b"/"))
        elif building := _BUILDING.match(line):
            waiting = self._editables if b"editable for" in line else self._wheels
            # pip names only the folder at first. It then builds folders before what they need.
            for name in building[1].split(b", ")[: len(waiting)]:
                self._built(name, waiting.pop(0))
        elif source := _UV_SOURCE.match(line):
            self._built(*source.groups())
        elif line.startswith(b"Using legacy 'setup"):  # then some folders get no wheel
            self._wheels = []
        elif line.startswith(b"Successfully installed "):
            self._editables, self._wheels = [], []

    def listed_at(self, name: bytes, row: bytes) -> None:
        """Takes a row of `pip list`, which gives the folder of an editable package."""
        folder = row.split()[-1].replace(b"\\", b"/")
        if _WORKSPACE.search(folder) and b"-packages" not in folder and self._is_own(folder):
            _add(self.names, name)

    def _built(self, name: bytes, folder: bytes) -> None:
        if self._is_own(folder):
            _add(self.names, name)
        elif (last := folder.rpartition(b"/")[2]) in self._foreign:
            self.built_in[spelled(last)] = spelled(name)

    def _checked_out_in(self, folder: bytes) -> None:
        """The first checkout need not be the project, but the workspace is named after that."""
        if self._checkout and (workspace := _WORKSPACE.search(folder)):
            own = workspace[1].lower() == self._checkout.lower()
            (self._foreign if own else self.names).discard(self._checkout)
            _add(self.names if own else self._foreign, self._checkout)

    def _pip_source(self, path: bytes) -> None:
        own = self._is_own(path)
        if archive := _ARCHIVE.search(path):
            if own:
                _add(self.names, archive[1])
            return
        waiting = self._editables if path.startswith(b"file:") else self._wheels
        if len(waiting) < MAX_NAMES:
            waiting.append(path)
        if own and (workspace := _WORKSPACE.search(path)):
            _add(self.names, workspace[1])

    def _is_own(self, path: bytes) -> bool:
        """Whether a local folder or archive is the project's, and not a dependency's."""
        if _ARCHIVE.search(path) and not _BUILD_OUTPUT.search(path):
            return False  # it was probably downloaded
        folders = set(_WORKSPACE.split(path)[-1].split(b"/")) - self.names
        return not _OTHERS.search(path) and self._foreign.isdisjoint(folders)


@lru_cache(2000)
def spelled(name: bytes) -> bytes:
    """A package's name as PEP 503 has it."""
    return _SEPARATORS.sub(b"-", name).lower()


def _add(names: set[bytes], name: bytes) -> None:
    if len(names) < MAX_NAMES:
        names.add(name)
