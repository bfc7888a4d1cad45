"""Takes out of a test's name what may differ each time that it runs, or when its file moves."""

import re
from collections.abc import Iterable
from functools import lru_cache

from bot.logs.tests.records import same_test

_TEMPORARY_PATH = re.compile(
    r"""
    (?: (?:/[\w.-]+)*? / (?: te?mp | _temp | var/folders | dev/shm | run/user )(?![\w-])
      | \\+Te?mp\b | \.\.tmp\b | pytest-of- | \btmp(?=[a-z0-9_]{8}\b) )
    [\w./\\@+~-]*
    """,
    re.VERBOSE,
)
_FILE_IN_A_FOLDER = re.compile(r"\w[/\\]+[^/\\]+[/\\]+([a-zA-Z_-]+\.\w+)$")
_VARYING = re.compile(
    r"""
      (?<![0-9a-zA-Z]) [0-9a-fA-F]{8} (?:[-_][0-9a-fA-F]{4}){3} [-_][0-9a-fA-F]{12}
    | (?<=\bat.)0x[0-9a-fA-F]* | \b0x[0-9a-fA-F]{6,}               # an address
    | (?<=\w@) [0-9a-f]{5,8} \b                                    # Java's hash of an object
    | (?<![\d.]) (?:1[6-9]\d{8}|\d{12,}) (?:\.\d+)? (?!\d)         # an epoch, or Python's hash
    | (?<![\d.]) 20\d\d [-/._]? [01]\d [-/._]? [0-3]\d (?!\d{1,3}\b)
      (?:[T\ _.-]? \d\d[:_-]?\d\d (?:[:_-]?\d\d)? (?:[.,]\d+)?)?
    | (?<![\d:]) \d\d:\d\d:\d\d (?:[.,]\d+)?
    | (?<![0-9a-zA-Z]) (?=\d*[a-f]) (?=[a-f]*\d) [0-9a-f]{7,} (?![0-9a-zA-Z])  # a hash
    | (?: (?<=[\w\]…]:) | (?<=[Pp]ort) | (?<=[Pp]ort[-=_:\ ]) | (?<=PORT[=_]) ) \d{4,5} (?!\d)
    """,
    re.VERBOSE,
)
_CLASS = re.compile(r"(?<![^.])[A-Z]\w*$")
_PACKAGE = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z])")
_FILE_BEFORE_TITLES = re.compile(r"^\S+\.[cm]?[jt]sx? [>\u203a] ")
_FILE = re.compile(r"(?:\S*/)?([^\s/]+\.[a-z]+)(?:::| [>\u203a] )")
_BEFORE_LAST_TITLE = re.compile(r"^(?:.*(?: [>\u203a] |::)|\S*\.)")
_HOOK = re.compile(
    r"""(?x) (?:(?:\.[>\u203a])?\.|^) "(?:before|after)\.(?:all|each)"\.hook.*
    | \.(?: (?:setUp|tearDown)(?:Class|Module) | (?:SetUp|TearDown)TestSuite
          | initializationError | executionError | classMethod )$"""
)
_MAY_VARY = re.compile(r"\d{4}|[Tt]e?mp|0x|\d:\d|[0-9a-f]{7}|/shm|/folders|/run/|pytest-of|@")


@lru_cache(maxsize=50_000)
def key_of(name: str) -> str:
    """`same_test`, for the names that come up night after night."""
    return same_test(name)


@lru_cache(maxsize=50_000)
def steady_form(key: str) -> str:
    """The key without addresses, hashes, UUIDs, temporary paths, ports and times.

    Two tests may have one form, so it only says which of tonight's names can be last night's.
    """
    if not _MAY_VARY.search(key):
        return key
    return _VARYING.sub("…", _TEMPORARY_PATH.sub(_kept_of, key))


def has_a_temporary_path(key: str) -> bool:
    return bool(_MAY_VARY.search(key) and _TEMPORARY_PATH.search(key))


@lru_cache(maxsize=50_000)
def own_name(name: str) -> str:
    """A test's name without its file or package. Its class, suite and titles stay."""
    path, bracket, parameters = steady_form(name).partition("[")
    place, separator, rest = path.partition("::")
    if place.endswith(" ") and separator:  # lit's tests are files
        own = rest.strip().rpartition("/")[2]
    elif separator:  # a JUnit report has the class at the end of the module
        own = same_test(f"{found[0]}::{rest}" if (found := _CLASS.search(place)) else rest)
    else:
        own = _PACKAGE.sub("", same_test(_FILE_BEFORE_TITLES.sub("", path)))
    return own + bracket + parameters


def last_title(name: str) -> str:
    """The part of a test's name that every way of spelling it has."""
    return _BEFORE_LAST_TITLE.sub("", name.partition("[")[0]).removesuffix("()") or name


def groups_of(names: Iterable[str]) -> set[str]:
    """The keys of the folders, files, classes and suites that these tests are in."""
    paths = (
        same_test(name) if name[-1:] == ")" and name.count(" ") == 1 else name for name in names
    )
    places = {
        found[0] for path in paths if (found := _BEFORE_LAST_TITLE.match(path.partition("[")[0]))
    }
    return {
        key[:end] for key in map(same_test, places) for end in range(len(key)) if key[end] == "."
    }


def without_hook(key: str) -> str:
    """The key of the class or module, if this one names a step around the tests in it."""
    return _HOOK.sub("", key)


def file_name(name: str) -> str:
    """The name of a test's file without its folder, or nothing if the test's name has no file."""
    return found[1] if (found := _FILE.match(name)) else ""


def _kept_of(path: re.Match[str]) -> str:
    """What is kept of a temporary path: the name of a file inside a folder there."""
    found = _FILE_IN_A_FOLDER.search(path[0])
    return f"…{found[1]}" if found else "…"
