"""Finds the names of hosts in an error. They change as a job moves from machine to machine."""

import re
from collections.abc import Iterable
from functools import lru_cache

from bot.logs.diagnosis.specific import has_specific_words
from bot.logs.lines import safe_text

HEAD_BYTES = 4096  # of a log, in which the runner introduces itself

_AN_ADDRESS = "0.0.0.0"
_SHORTEST = 4  # letters of a name that is unlikely to be a word of the error too
_INTRODUCTION = re.compile(rb"(?:Runner|Machine) name: '([^'\n]{1,100})'")
_INDEX = re.compile(r"(?i)(?<=-)[a-z]{0,2}\d+|(?<=[a-z-]{4})\d+")
_ANY = r"[a-z][a-z\d-]{0,62}+"
# `redis-cache`, `conv1` and `pypi.org` say what went wrong. A machine has a hyphen and a digit.
_OF_A_FLEET = rf"(?=[a-z\d]{{1,62}}-)(?=[a-z-]{{1,62}}\d){_ANY}"
_DOMAIN = r"(?:\.[a-z][a-z\d-]*+){0,6}"
_HOST = re.compile(
    rf"""(?<![\w-]) (?:
      (?i: (?:[\w-]{{0,60}}(?:node|host|worker|runner)|gpu)-(?=[\w-]{{0,60}}\d)[\w-]+ ) {_DOMAIN}
    | (?:pkrvm|runnervm)[a-z\d]{{5,10}}\b                                   # GitHub's own
    | {_OF_A_FLEET} (?:(?=\.[\w-]+\.){_DOMAIN})? (?=:\d{{4,5}}\b)           # with a port
    | (?<!\.) {_ANY} (?=:(?:29[45]\d\d|[3-6]\d{{4}})\b)             # torchrun's, or any free one
    | {_ANY} {_DOMAIN} (?=:\d+:\d+\ \[\d+\]\ )                              # NCCL's
    | (?<=srun:\ error:\ ) {_ANY} {_DOMAIN} (?=:\ tasks?\ \d)
    | (?<=\w@) {_ANY} (?=:\ )                                               # ssh's
    | (?: (?<=on\ host\ ) | (?<=on\ host\ ['"]) ) {_ANY} {_DOMAIN}
    | (?: (?<=[Hh]ost[ =]|[Nn]ode[ =]) | (?<=[Hh]ost[ =:][ '"]|[Nn]ode[ =:][ '"])
        | (?<=\w@) | (?<=ostname[ =]|machine\ ) | (?<=ostname[ =:][ '"]) ) {_OF_A_FLEET} {_DOMAIN}
    )""",
    re.VERBOSE,
)


def own_names(head: bytes) -> list[str]:
    """What the start of a log calls its runner and its machine."""
    return [safe_text(name, 100) for name in _INTRODUCTION.findall(head)]


def hosts_in(text: str, own: tuple[str, ...]) -> tuple[str, ...]:
    """The words of a text that name the job's own machine, or a peer with a like name."""
    pattern = _like(own)
    return tuple(dict.fromkeys(pattern.findall(text))) if pattern else ()


def without_hosts(text: str, hosts: Iterable[str] = ()) -> str:
    """The text with an address for these hosts, and for words that by form or place must be one."""
    for host in hosts:
        text = re.sub(_whole(re.escape(host)), _AN_ADDRESS, text)
    return _HOST.sub(_AN_ADDRESS, text)


@lru_cache(maxsize=256)
def _like(own: tuple[str, ...]) -> re.Pattern[str] | None:
    names = {form for name in own for form in (name, name.partition(".")[0])}
    telling = [name for name in names if len(name) >= _SHORTEST and has_specific_words(name)]
    patterns = map(_with_peers, sorted(telling, key=lambda name: (-len(name), name)))
    # ROCm calls a device `GPU node-2`.
    return re.compile("(?<!GPU )" + _whole("|".join(patterns)), re.IGNORECASE) if telling else None


def _with_peers(name: str) -> str:
    """A pattern for a name and its peers': `mi300-a0` stands for `mi300-b3` too."""
    return r"[a-z]{0,2}\d+".join(map(re.escape, _INDEX.split(name)))


def _whole(name: str) -> str:
    return rf"(?<![^\W_])(?:{name})(?![^\W_])"
