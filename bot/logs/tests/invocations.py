"""Finds how a step's script starts a test runner. It follows no variable and no branch."""

import re
import shlex

_BETWEEN_COMMANDS = re.compile(r"&&|\|\|?|[;\n]")
_REDIRECTION = re.compile(r" +\d?>.*")
_NEEDS_A_SHELL = re.compile(r"[$`(){}<~\\]|\*\*\*")  # the last is a masked secret
_STARTS_NO_TEST = re.compile(r"#|echo |.*\binstall ")


class Uncertain(Exception):
    """The script has options that decide which tests exist, and they cannot be told."""


def invocation(script: str, start: str) -> list[str]:
    """The words of the script's one command in which the pattern `start` is found.

    There are none if no command or several have it, or if only a shell could tell its words.
    """
    commands = _commands(script, start)
    if len(commands) != 1 or _NEEDS_A_SHELL.search(commands[0]):
        return []
    try:
        words = shlex.split(commands[0], comments=True)
    except ValueError:
        return []
    has_a_bare_glob = any("*" in word and f" {word}" in commands[0] for word in words)
    return [] if has_a_bare_glob or "=" in words[0] else words


def options(script: str, start: str, wanted: str) -> list[str]:
    """The options of such commands which match the pattern `wanted`, with their values.

    Raises Uncertain if the commands differ in them, or if only a shell could tell them.
    """
    pattern = re.compile(rf"(?<= )(?:{wanted})(?= |$)")
    found = {" ".join(pattern.findall(command)) for command in _commands(script, start)} or {""}
    if len(found) > 1 or _NEEDS_A_SHELL.search(text := found.pop()):
        raise Uncertain
    return shlex.split(text)


def _commands(script: str, start: str) -> list[str]:
    parts = _BETWEEN_COMMANDS.split(script.replace("\\\n", " "))
    commands = dict.fromkeys(_REDIRECTION.sub("", part).strip() for part in parts)
    return [one for one in commands if re.search(start, one) and not _STARTS_NO_TEST.match(one)]
