"""Finds where a step's script starts a test runner, and what it has set up by then.

It follows no variable and no branch. What it cannot follow, it notes as lost.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from bot.logs.tests.failure import in_checkout
from bot.logs.tests.shell import can_be_carried, commands, unquoted

_OPENS = ("if", "for", "while", "until", "case", "{")
_CLOSES = ("fi", "done", "esac", "}", "else", "elif")
_KEYWORDS = (*_OPENS, *_CLOSES, "then", "do", "!", "time", "exec")
_ASSIGNMENT = re.compile(r"\w+=")
_SHARD = re.compile(r"(?:GTEST|LIT)_\w*SHARD\w*=")  # one test alone would be in another shard
# Programs that run the rest of their words. To any other, `pytest` may be just a word.
_LAUNCHER = re.compile(
    r"(?:\S*/)?(?:env|sudo|timeout|nice|stdbuf|taskset|numactl|xvfb-run|valgrind|cross-env"
    r"|python[\d.]*|py|pypy3?|coverage|mpirun|mpiexec|torchrun|srun|uvx|node|npx|bunx|yarn|pnpm"
    r"|nyc|c8|npm exec|docker (?:run|exec)"
    r"|(?:uv|poetry|pdm|hatch|pipenv|pixi|rye|conda|mamba|micromamba) run) "
)
_NAMES_A_PACKAGE = re.compile(r" (?:install|add|remove|pip|why|list) | --(?:with|group|extra) $")


@dataclass(frozen=True)
class Setup:
    """What a script has done to its shell."""

    folder: str | None = "."  # from where the step began; None if only a shell could tell
    lines: tuple[tuple[str | None, str], ...] = ()  # each with the folder in which it ran
    is_whole: bool = True  # nothing was lost

    def before(self, command: str) -> str:
        """One line that repeats the setup, and then runs the command."""
        here, parts = ".", []
        for folder, line in (*self.lines, (self.folder, command)):
            if folder and self.folder and folder != here:
                way = folder if here == "." or folder[0] == "/" else posixpath.relpath(folder, here)
                parts.append(f"cd {shlex.quote(way)}")
                here = folder
            parts.append(line)
        return " && ".join(parts)


@dataclass(frozen=True)
class Invocation:
    """One start of a runner. The words are quoted as in the script."""

    setup: Setup
    start: list[str]  # its variables, its launcher and the runner itself
    arguments: list[str]


def invocations(script: str, runner: str) -> Iterator[Invocation]:
    """The script's commands that start the runner, which is a pattern for one or more words."""
    pattern = re.compile(rf"(?:\S*/)?(?:{runner})(?= |$)")
    for setup, words in _with_their_setup(script):
        variables = list(takewhile(_ASSIGNMENT.match, words))
        words = words[len(variables) :]
        for at in range(len(words)):
            launcher = " ".join([*words[:at], ""])
            if at and (not _LAUNCHER.match(launcher) or _NAMES_A_PACKAGE.search(launcher)):
                continue
            if found := pattern.match(" ".join(words[at:])):
                end = at + len(found[0].split(" "))
                kept, is_whole = _carried(variables)
                setup = replace(setup, is_whole=setup.is_whole and is_whole)
                yield Invocation(setup, [*kept, *words[:end]], words[end:])
                break


def _with_their_setup(script: str) -> Iterator[tuple[Setup, list[str]]]:
    setup, is_conditional = Setup(), False
    outer: list[tuple[str, Setup]] = []  # each open block or subshell, and the setup before it
    pushed: list[str | None] = []
    for words, end in commands(script):
        for keyword in takewhile(_KEYWORDS.__contains__, words):
            if keyword in _CLOSES and outer:
                setup = _perhaps(outer.pop()[1], setup)
            if keyword in (*_OPENS, "else", "elif"):
                outer.append((keyword, setup))
        if words := list(dropwhile(_KEYWORDS.__contains__, words)):
            yield setup, words
            after = _after(setup, words, pushed)
            setup = _perhaps(setup, after) if is_conditional else after
            is_a_test = is_conditional or words[0] in ("[", "[[", "test")
            is_conditional = end == "||" or (end == "&&" and is_a_test)
        if end == "(":
            outer.append((end, setup))
        elif end == ")" and outer:  # it ends a subshell, or else a pattern of `case`
            setup = outer.pop()[1] if outer[-1][0] == "(" else _perhaps(outer[-1][1], setup)


def _after(setup: Setup, words: list[str], pushed: list[str | None]) -> Setup:
    """The setup once this command has run. `pushed` is the stack of `pushd`."""
    program, *rest = words
    if program == "popd":
        return _moved(setup, pushed.pop() if pushed else None)
    if program in ("cd", "pushd"):
        pushed += [setup.folder] * (program == "pushd")
        return _moved(setup, _folder(setup.folder, rest))
    if re.match(r"\w*PATH=", program) and not rest:  # it is most likely exported already
        program, rest = "export", words
    if program in ("source", ".") and rest:  # a POSIX shell seeks a bare name only on the PATH
        program, rest = ".", [rest[0] if "/" in rest[0] else f"./{rest[0]}", *rest[1:]]
    if program in ("export", "unset", "ulimit", "."):
        kept, is_whole = _carried(rest)
        if kept and (is_whole or program == "export"):
            line = " ".join([program, *kept])
            setup = replace(setup, lines=(*setup.lines, (setup.folder, line)))
        return setup if is_whole else _lost(setup)
    sets_more = re.match(r"\$env:|eval |declare -x|set (?:-a|\S+=)|\w+ activate", " ".join(words))
    return _lost(setup) if sets_more else setup


def _folder(here: str | None, words: list[str]) -> str | None:
    """Where `cd` with these words leads."""
    if len(words) != 1:
        return None
    path, in_workspace = re.subn(r"^\$\{?GITHUB_WORKSPACE\b\}?", ".", unquoted(words[0]))
    if "\\" in words[0] or not can_be_carried(path) or re.search(r"^[-~]|[*?$]", path):
        return None
    if in_workspace or path.startswith("/"):
        return posixpath.normpath(in_checkout(f"{path}/"))
    return here and posixpath.normpath(posixpath.join(here, path))


def _moved(setup: Setup, folder: str | None) -> Setup:
    outside = any((one or "").startswith(("/", "..")) for one, _ in setup.lines)
    if folder is None or (outside and folder[0] != "/"):  # the way back is not known
        return _lost(replace(setup, folder=None))
    return replace(setup, folder=folder)


def _perhaps(before: Setup, after: Setup) -> Setup:
    """The setup after a branch that may not have been taken."""
    if before == after:
        return before
    return _lost(before if before.folder == after.folder else replace(before, folder=None))


def _lost(setup: Setup) -> Setup:
    return replace(setup, is_whole=False)


def _carried(words: list[str]) -> tuple[list[str], bool]:
    """The words that can be repeated, and whether those are all that matter."""
    wanted = [word for word in words if not _SHARD.match(word)]
    kept = list(filter(can_be_carried, wanted))
    return kept, kept == wanted
