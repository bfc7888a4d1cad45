"""Follows a step's shell script, to know of which repository it prints a commit."""

import posixpath
import re
from collections import deque
from typing import NamedTuple

HASH = rb"(?P<hash>[0-9a-f]{7,40})"
MAX_COMMANDS = 500

_SEPARATOR = re.compile(rb"&&|\|\||;")
_CD = re.compile(rb"(cd|pushd|popd)\b *(\S*)")
_GIT = re.compile(
    rb"\bgit (?:--no-pager |-c \S+ |-C (?P<folder>\S+) )*(?P<verb>[\w-]+)(?P<rest>.*)"
)
_OF_HEAD = re.compile(rb"(?: --(?:short(?:=\d+)?|verify))* HEAD(?![\w~^:])")
_ONE_COMMIT = re.compile(rb" (?:-1|-n ?1|--max-count=1)\b")
_FORMAT_WITHOUT_HASH = re.compile(rb" --(?:format|pretty)=(?!.*%[hH]).*%")
# These leave HEAD where it is: they restore files, or begin a branch there.
_STAYS = re.compile(rb".* -- |(?: +-[\w-]+)*(?: +(?:HEAD|\.))?[ )]*$|(?: -q)? -[bBcC] \S+$")
_USES_THE_CODE = re.compile(rb"\b(?:install|build|develop|make|pytest)\b")
_ECHO = re.compile(rb"echo (?:-[en] )?([^$`]*)(?:\$\(|`)$")
_GAP = rb"""[\s"']*+"""  # between the words of an echo, whose quotes may or may not be printed


class Print(NamedTuple):
    """A command that prints the commit at which a repository stands."""

    folder: bytes  # from where the step starts, which is "."
    output: re.Pattern[bytes]  # matches the line that holds the hash
    is_used: bool = False  # the script goes on to build or install something
    is_left: bool = False  # before that, it moves the repository to another commit


class Script:
    """Takes a script's lines as the runner echoes them. It follows no variable and no branch."""

    def __init__(self) -> None:
        self.prints: deque[Print] = deque()  # in the order of their output
        self.checkouts: set[bytes] = set()  # the folders that it moves to another commit
        self.left_at_once: set[bytes] = set()  # those that it moves before it uses any code
        self._has_used_code = False
        self._folder = b"."
        self._former: list[bytes] = []
        self._commands = 0
        self._lost = False  # a command prints any number of hashes, so the order tells no more

    def read(self, line: bytes) -> None:
        if line.startswith(b"#") or self._commands > MAX_COMMANDS:
            return
        outside = self._folder
        for command in _SEPARATOR.split(line.translate(None, b"\"'"))[:MAX_COMMANDS]:
            self._commands += 1
            self._run(command.lstrip(b" (").removeprefix(b"then ").rstrip())
        if line.startswith(b"(") and line.endswith(b")"):  # a subshell
            self._folder = outside

    def _run(self, command: bytes) -> None:
        if move := _CD.match(command):
            if move[1] == b"popd" or move[2] == b"-":
                self._folder = self._former.pop() if self._former else b"."
            else:
                self._former.append(self._folder)
                self._folder = self._within(move[2])
        elif git := _GIT.search(command):
            folder = self._within(git["folder"] or b".")
            if git["verb"] in (b"checkout", b"switch", b"reset"):
                self.checkouts.add(folder)
                if not _STAYS.match(git["rest"]):
                    self._leave_commit(folder)
            elif not self._lost and (output := self._output(command[: git.start()], git)):
                self.prints.append(Print(folder, re.compile(output)))
        elif _USES_THE_CODE.search(command) and not command.startswith(b"echo "):
            self._has_used_code = True
            self.prints = deque(one._replace(is_used=True) for one in self.prints)

    def _leave_commit(self, folder: bytes) -> None:
        if not self._has_used_code:
            self.left_at_once.add(folder)
        self.prints = deque(
            one._replace(is_left=True) if one.folder == folder and not one.is_used else one
            for one in self.prints
        )

    def _output(self, before: bytes, git: re.Match[bytes]) -> bytes | None:
        """The pattern of the line in which a command prints its commit, if it does."""
        echo = _ECHO.match(before)
        if (before and not echo) or b">" in git["rest"]:
            return None
        label = b"".join(re.escape(word) + _GAP for word in echo[1].split()) if echo else b""
        if git["verb"] == b"rev-parse" and _OF_HEAD.match(git["rest"]):
            return label + HASH + (rb"\b" if label else b"$")
        if git["verb"] in (b"log", b"show") and not _FORMAT_WITHOUT_HASH.search(git["rest"]):
            self._lost = git["verb"] == b"log" and not _ONE_COMMIT.search(git["rest"])
            return label + rb"(?:commit )?" + HASH + rb"(?: |$)"
        return None

    def _within(self, path: bytes) -> bytes:
        if b"GITHUB_WORKSPACE" in path:
            return posixpath.normpath(b"./" + path.partition(b"/")[2])
        return posixpath.normpath(posixpath.join(self._folder, path))
