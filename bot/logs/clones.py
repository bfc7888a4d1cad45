"""Reads the commits at which a job's clones and checkouts stand."""

import re
from collections.abc import Callable

from bot.logs.lines import line_at, plain, plain_lines, without_labels
from bot.logs.patterns import regex
from bot.logs.project import MAX_NAMES, spelled
from bot.logs.script import HASH, Script

# What a line must hold for `Clones.read` to have a use for it.
SIGNS = (
    rb"Cloning into '",
    rb"Syncing repository: ",
    rb"git (?:clone |-C |--no-pager |rev-parse|log|show|checkout|switch|reset)",
)
MAX_SCRIPT_BYTES = 16 * 1024  # how far before a command its script's start is sought

_SCRIPT_START, _SCRIPT_END = b"##[group]Run ", b"##[endgroup]"
_CLONE = re.compile(rb"Cloning into '(?:.*[/\\])?([\w.-]{1,100})'")
# Only the URL's last part is taken, so never the token that may stand before its host.
_CLONE_COMMAND = regex(
    rb"git clone [^;&|]*?(?:://|@)\S*/([\w.-]{1,100}?)(?:\.git)?/?"
    rb"(?: +(?:-[bjoc]|--branch|--depth|--jobs|--origin|--filter) \S+"
    rb"| +(?:--\S+=\S+|-[qnv]|--(?:quiet|recurs|single|no-|shallow-sub|sparse|progress)\S*))*"
    rb" +(?:[^\s>]*/)?(\w[\w.-]{0,99})/?(?: *$| *[;&|)]| +(?:--[a-z]|-[a-z]|\d?>))"
)
_ASKS_FOR_A_COMMIT = re.compile(rb"git (?!clone )")
_CHECKOUT = re.compile(rb"Syncing repository: [\w.-]+/([\w.-]{1,100})")
_CHECKOUT_ASKS = re.compile(rb"\[command\].*git(?:\.exe\")? log -1 --format")
_HAS_A_HASH = regex(rb"[0-9a-f]{7}(?:[^0-9a-fZ]|$)")  # a line's time ends in seven digits and a Z
_MOVED = re.compile(rb"HEAD is now at %b " % HASH)
_COMMIT = re.compile(rb"(?:HEAD is now at (?=\w+ )|commit |'|(?=\w+$))%b(?:[ ']|$)" % HASH)
# What git says between a clone and its commit, and the shell's trace of commands that stay in it.
_GIT_TALK = re.compile(
    rb"$|remote: |warning: |From |\* |(?:Receiving|Resolving|Updating|Unpacking|Filtering) "
    rb"|Note: |Switched to |Already (?:on|up)|Your branch |[Bb]ranch '|Turn off this advice"
    rb"|You are in 'detached|changes and commit them|state without impacting|If you want to create"
    rb"|do so \(now or later\)|Or undo this|git (?:switch|checkout) -"
)
_TRACE = re.compile(rb"\++ (?:git |(?:cd|pushd) )")


class Clones:
    """Tells `found` a folder's name and its commit, wherever the log shows that they go together.

    A hash stands alone on its line. It is given to a folder by the step's script, which the runner
    echoes, or else because nothing but git has spoken since that folder was cloned.
    """

    def __init__(
        self, found: Callable[[bytes, bytes], None], left: Callable[[bytes], None]
    ) -> None:
        """`left` is told of a folder that a later step moves before its commit was used."""
        self.names: set[bytes] = set()  # of what was cloned or checked out
        self.repositories: dict[bytes, bytes] = {}  # by the folder that a command cloned each to
        self._tell, self._left = found, left
        self._unused: set[bytes] = set()  # the folders whose last commit nothing is seen to use
        self._checkout = b""  # the repository that actions/checkout has last begun with
        self._fresh = b""  # the clone of which git is still speaking
        self._script: Script | None = None
        self._in_script = False
        self._block = self._before = b""
        self._position = 0  # in the block; the lines before it have been followed

    def begin_block(self, block: bytes) -> None:
        self._before, self._block, self._position = self._block[-MAX_SCRIPT_BYTES:], block, 0

    def end_step(self) -> None:
        self._fresh, self._script, self._in_script = b"", None, False

    def read(self, line: bytes, end: int) -> None:
        """Takes a line that has one of the signs, and where it ends in the block."""
        self.follow(end)
        if b"git clone " in line:
            self._read_clone_commands(line)
        if clone := _CLONE.match(line):
            self._fresh = self._named(clone[1])
        elif checkout := _CHECKOUT.match(line):
            self._checkout = self._named(checkout[1])
        elif _CHECKOUT_ASKS.match(line):
            self._fresh = self._checkout
        elif not self._script and _ASKS_FOR_A_COMMIT.search(line):
            self._read_script_up_to(end)

    def follow(self, end: int) -> None:
        """Reads on up to a place in the block. With no commit awaited, that costs nothing."""
        while self._position < end and (start := self._next_line(end)) is not None:
            self._position = line_at(self._block, start)[1]
            self._take(without_labels(plain(self._block[start : self._position])))
        self._position = max(self._position, end)

    def _read_clone_commands(self, line: bytes) -> None:
        for command in _CLONE_COMMAND.finditer(line[:MAX_SCRIPT_BYTES].translate(None, b"\"'")):
            if len(self.repositories) < MAX_NAMES:
                self.repositories[spelled(self._named(command[2]))] = spelled(command[1])

    def _next_line(self, end: int) -> int | None:
        if self._in_script or self._fresh:
            return self._position
        awaited = self._script and (self._script.prints or self._script.checkouts)
        if awaited and (found := _HAS_A_HASH.search(self._block, self._position, end)):
            return line_at(self._block, found.start())[0]
        return None

    def _take(self, line: bytes) -> None:
        script = self._script
        if script and self._in_script:
            self._in_script = line != _SCRIPT_END
            script.read(line)
            if not self._in_script:
                self._leave(script.left_at_once)
        elif script and script.prints and (printed := script.prints[0].output.match(line)):
            if not (command := script.prints.popleft()).is_left:
                self._found(self._name_of(command.folder), printed["hash"], is_used=command.is_used)
        elif script and len(script.checkouts) == 1 and (moved := _MOVED.match(line)):
            self._found(self._name_of(min(script.checkouts)), moved["hash"])
        elif self._fresh and (commit := _COMMIT.match(line)):
            self._found(self._fresh, commit["hash"])
            if not _MOVED.match(line):  # a further hash may be any other repository's
                self._fresh = b""
        elif not (_GIT_TALK.match(line) or self._stays_in_the_clone(line)):
            self._fresh = b""

    def _found(self, name: bytes, commit: bytes, *, is_used: bool = False) -> None:
        self._tell(name, commit)
        if is_used:
            self._unused.discard(name)
        elif len(self._unused) < MAX_NAMES:
            self._unused.add(name)

    def _leave(self, folders: set[bytes]) -> None:
        for name in self._unused.intersection(map(self._name_of, folders)):
            self._unused.remove(name)
            self._left(name)

    def _name_of(self, folder: bytes) -> bytes:
        """A folder that a variable names is taken for the clone that was just made."""
        name = folder.rpartition(b"/")[2]
        return self._fresh if b"$" in name else name

    def _stays_in_the_clone(self, line: bytes) -> bool:
        moves = b" -C " in line or not line.lstrip(b"+ ").startswith(b"git ")
        return bool(_TRACE.match(line)) and (not moves or self._fresh in line)

    def _read_script_up_to(self, end: int) -> None:
        """Reads the step's script so far, if the line that ends here is a part of it."""
        text = self._block[max(end - MAX_SCRIPT_BYTES, 0) : end]
        if end < MAX_SCRIPT_BYTES:
            text = self._before + text
        start = text.rfind(_SCRIPT_START)
        if start >= 0 and _SCRIPT_END not in text[start:]:
            self._script, self._in_script = Script(), True
            for line in plain_lines(text[line_at(text, start)[1] :]):
                self._script.read(line.strip())

    def _named(self, name: bytes) -> bytes:
        if len(self.names) < MAX_NAMES:
            self.names.add(name)
        return name
