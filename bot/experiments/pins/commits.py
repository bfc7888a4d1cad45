"""Makes the commit that adds or removes pins, and reads the pins that a branch has."""

from collections.abc import Sequence

from bot.config.fix import PinFile
from bot.core.errors import BadInput, BotError, Refused
from bot.experiments.pins.files import Pin, pins_in, with_pin, without_pin
from bot.experiments.pins.lines import are_plain, file_for
from bot.github import objects, repos
from bot.github.api import Api
from bot.github.objects import EXECUTABLE, PLAIN, Entry
from bot.render.reasons import Mistake, Refusal


def commit_pins(
    api: Api, files: Sequence[PinFile], pins: Sequence[Pin], *, tip: str, message: str
) -> str | None:
    """Makes one commit on top of `tip`, on no branch. Gives None if the pins are there already.

    It is safe to repeat. Raises BadInput or Refused before anything is written, or GitHubError.
    """
    edit = _Edit(api, tip)
    for pin in pins:
        edit.pin(files, pin)
    return edit.commit(message)


def obstacles_to(
    api: Api, files: Sequence[PinFile], pins: Sequence[Pin], tip: str
) -> dict[str, BotError]:
    """Why `commit_pins` would refuse each pin that it would, by package. This only reads."""
    edit, found = _Edit(api, tip), dict[str, BotError]()
    for pin in pins:
        try:
            edit.pin(files, pin)
        except (BadInput, Refused) as error:
            found[pin.name] = error
        edit.contents.clear()
    return found


def commit_unpin(
    api: Api, files: Sequence[PinFile], name: str, *, tip: str, message: str
) -> str | None:
    """Like `commit_pins`, but takes a package's pin out. Gives None if it has none.

    A file that is left empty stays, since pip fails on a constraints file that is missing.
    """
    edit = _Edit(api, tip)
    for entry in files:
        if file_for([entry], name):
            edit.contents[entry.file] = without_pin(edit.read(entry.file), entry, name)
    return edit.commit(message)


def read_pins(api: Api, files: Sequence[PinFile], ref: str) -> list[tuple[str, Pin]]:
    """The bot's pins on a branch, each with its file. Raises BadInput or GitHubError."""
    contents = {path: repos.file(api, path, ref) for path in {entry.file for entry in files}}
    pins = (
        (entry.file, pin)
        for entry in files
        if (found := contents[entry.file])
        for pin in pins_in(found[1], entry)
    )
    return list(dict.fromkeys(pins))


def read_pin_file(api: Api, tree: str, path: str) -> tuple[str, bytes] | None:
    """A file's mode and content, or None if absent. Raises Refused for a link or folder."""
    if not (found := objects.entry(api, tree, path)):
        return None
    if found.path != path or found.mode not in (PLAIN, EXECUTABLE):
        raise Refusal("not_a_pin_file", file=path, found=found.path, mode=found.mode)
    return found.mode, objects.blob(api, found.sha)


class _Edit:
    """Changes to some files of a commit."""

    def __init__(self, api: Api, tip: str) -> None:
        self._api, self._tip = api, objects.known_commit(api, tip)
        self._before: dict[str, tuple[str, bytes]] = {}  # the mode and content of each
        self.contents: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        """The file as edited so far. One that is missing is empty."""
        if path not in self._before:
            self._before[path] = read_pin_file(self._api, self._tip.tree, path) or (PLAIN, b"")
        return self.contents.get(path, self._before[path][1])

    def pin(self, files: Sequence[PinFile], pin: Pin) -> None:
        if not (entry := file_for(files, pin.name, pin.version)):
            code = "no_pin_file" if are_plain(pin.name, pin.version) else "unpinnable"
            raise Mistake(code, quoted=[pin.name[:100], pin.version[:100]])
        self.contents[entry.file] = with_pin(self.read(entry.file), entry, pin)

    def commit(self, message: str) -> str | None:
        changed = [
            Entry(path, mode, objects.create_blob(self._api, self.contents[path]))
            for path, (mode, content) in self._before.items()
            if self.contents[path] != content
        ]
        if not changed:
            return None
        tree = objects.create_tree(self._api, self._tip.tree, changed)
        return objects.create_commit(self._api, message, tree, self._tip.sha)
