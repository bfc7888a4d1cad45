"""Narrows each runner's arguments to one test, from the name that the runner printed.

A function here gives nothing for a name that is not wholly of the form that it knows, since a
command that runs no test looks like a pass. It also gives nothing for arguments that cannot have
run the test, and raises Uncertain for those that it cannot narrow.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial

from bot.logs.tests import arguments as syntax
from bot.logs.tests.arguments import Uncertain, split_at
from bot.logs.tests.failure import in_checkout
from bot.logs.tests.names import steady_form

_JS_FILE = r"(\w[^\s*?]*\.[cm]?[jt]sx?)"  # a name with a space in it begins with a project's


@dataclass(frozen=True)
class RunnerTest:
    """A failed test, as its runner named it."""

    name: str
    home: str = ""  # as in Session
    files: Sequence[str] = ()  # in its traceback
    folder: str | None = "."  # in which the script started the runner


@dataclass(frozen=True)
class Narrowed:
    """A runner's arguments for one test: the script's that are kept, between new ones."""

    first: Sequence[str] = ()
    kept: Sequence[str] = ()  # quoted as in the script
    last: Sequence[str] = ()
    all_cases: bool = False
    is_enough: bool = True  # without any of the script's arguments
    names_its_folder: bool = False  # from the checkout's root

    @property
    def text(self) -> str:
        return " ".join((*map(shlex.quote, self.first), *self.kept, *map(shlex.quote, self.last)))

    @property
    def option(self) -> str:
        return shlex.join(self.last)


def varies(name: str) -> bool:
    return steady_form(name) != name


def _pytest(test: RunnerTest, words: list[str]) -> Narrowed | None:
    found = re.fullmatch(r"(([\w.][^\[:]*\.\w+)(?:::[\w.]+)*)(\[.*\])?", test.name)
    if not found or varies(found[1]) or _has(words, "--(?:version|help|co|collect-only)"):
        return None
    given = syntax.PYTEST.read(words, has_it := partial(_is_under, found[2]))
    if given.selection and not any(map(has_it, given.selection + given.in_doubt)):
        return None
    name = found[1] if varies(test.name) else test.name
    more = given.may_select_more or name != test.name or "::" not in name
    # A path that was kept selects all its tests if the option before it takes no value.
    parts = re.findall(r"[\w.]+", found[1].rpartition("/")[2])
    only = ["-k", " and ".join(parts)] if given.in_doubt else []
    return Narrowed([name], given.options, only, all_cases=more)


def _unittest(test: RunnerTest, words: list[str]) -> Narrowed | None:
    """It has no bare syntax: Django and PyTorch print the same, and cannot be started so."""
    found = re.fullmatch(r"(test\w*) \(((?!__main__|unittest\.)[\w.]+?)(?:\.\1)?\)", test.name)
    if not found:
        return None
    name, given = f"{found[2]}.{found[1]}", syntax.UNITTEST.read(words)
    if _has(words, "discover|-[spt]|--start-directory|--pattern"):  # names begin at its folder
        return Narrowed(given.selection, given.options, ["-k", f"*{name}"])
    return Narrowed([name], given.options)


def _googletest(test: RunnerTest, words: list[str]) -> Narrowed | None:
    if not re.fullmatch(r"[\w/]+\.[\w/]+", test.name) or _has(words, "--gtest_list_tests"):
        return None
    return Narrowed((), words, [f"--gtest_filter={test.name}"])  # the last filter counts


def _ctest(test: RunnerTest, words: list[str]) -> Narrowed | None:
    if _has(words, "-N|--show-only|--version"):
        return None
    if _has(words, "-[SD]|--(?:script|dashboard|build-and-test)"):  # these build, and may submit
        raise Uncertain
    # Where the script names no folder, the step has a `working-directory`. The log shows which.
    needs_home = test.home and test.folder == "." and not _has(words, "--test-dir|--preset")
    return Narrowed(
        ["--test-dir", test.home] if needs_home else [],
        syntax.CTEST.without_dropped(words) if words else ["--output-on-failure"],
        ["-R", f"^{_escaped(test.name)}$"],
        is_enough=bool(test.home),
        names_its_folder=True,
    )


def _lit(test: RunnerTest, words: list[str]) -> Narrowed | None:
    return Narrowed((), syntax.LIT.without_dropped(words), [f"--filter=^{_escaped(test.name)}$"])


def _go(test: RunnerTest, words: list[str]) -> Narrowed | None:
    found = re.fullmatch(r"(\w[\w./~-]*)::((?:Test|Example|Fuzz)\w*)(/.*)?", test.name)
    if not found or found[1] == "command-line-arguments" or varies(found[2]):
        return None
    if _has(words, "-C|-c"):
        raise Uncertain
    own, passed_on = split_at(words, "-args")
    given = syntax.GO.read(own, lambda word: word in (".", found[1]) or word.endswith("..."))
    is_steady = not varies(found[3] or "")
    levels = (found[2] + (found[3] or "") * is_steady).split("/")
    only = "/".join(f"^{_escaped(level)}$" for level in levels)
    kept = [*given.options, *(["-args", *passed_on] if passed_on else [])]
    more = given.may_select_more or not is_steady
    return Narrowed([found[1], "-count=1", "-run", only], kept, all_cases=more)


def _cargo(test: RunnerTest, words: list[str]) -> Narrowed | None:
    # A doctest cannot be chosen by its name.
    if not re.fullmatch(r"\w[\w:#]*", test.name) or _has(words, "--doc|--no-run"):
        return None
    own, passed_on = (syntax.CARGO.read(part).options for part in split_at(words, "--"))
    return Narrowed((), [*own, "--", *passed_on], ["--include-ignored", "--exact", test.name])


def _nextest(test: RunnerTest, words: list[str]) -> Narrowed | None:
    if not (found := re.fullmatch(r"([\w:/-]+) ([\w:#]+)", test.name)) or _has(words, "--no-run"):
        return None
    only = f"binary_id(={found[1]}) & test(={found[2]})"
    given = syntax.NEXTEST.read(split_at(words, "--")[0])
    return Narrowed((), given.options, ["--run-ignored", "all", "-E", only])


def _by_titles(between: str, first: str, test: RunnerTest, words: list[str]) -> Narrowed | None:
    """For a name that is a file and a row of titles, or a file that failed to load."""
    found = re.fullmatch(rf"{_JS_FILE}(?: {between} (.+))?", test.name)
    if not found or "(unnamed)" in test.name:
        return None
    given = syntax.JAVASCRIPT.read(words, lambda word: word == "run" or _is_under(found[1], word))
    has_another_root = _has(words, "--(?:root|rootDir|projects)|-r")  # for the file's name
    if has_another_root or given.in_doubt:
        raise Uncertain
    only = ("-t", _titles(found[2], between)) if found[2] else ()
    more = given.may_select_more or not only
    return Narrowed([*first.split(), f"./{found[1]}", *only], given.options, all_cases=more)


def _mocha(test: RunnerTest, words: list[str]) -> Narrowed | None:
    """Its names have no file, so only the script can tell where the tests are."""
    if re.search(r'" hook\b|^Uncaught error outside', test.name):
        return None
    return Narrowed((), syntax.MOCHA.without_dropped(words), ["--grep", _titles(test.name, ">")])


def _maven(test: RunnerTest, words: list[str]) -> Narrowed | None:
    found = re.fullmatch(r"((?:[a-z]\w*\.)*([A-Z][\w$]*))\.([a-z_]\w*)([\[({].*)?", test.name)
    if not found or re.search(r"^IT[A-Z]|IT(?:Case)?(?:\$|$)", found[2]):  # those are Failsafe's
        return None
    given = syntax.MAVEN.read(words)
    skips = any(re.fullmatch(r"-D(?:skipTests|maven\.test\.skip)(?:=true)?", one) for one in words)
    tests = _has(given.selection, r"(?:\S*[:-])?test|package|verify|install|deploy")
    if words and (skips or not tests):
        return None
    cases = found[4] or ""
    only = f"-Dtest={found[1]}#{found[3]}{'[*]' * cases.startswith('[')}"
    in_any_module = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
    return Narrowed((), given.options, ["test", only, *in_any_module], all_cases="[" in cases)


def _gradle(test: RunnerTest, words: list[str]) -> Narrowed | None:
    """Gradle prints display names. One is a class's own if the traceback has such a file."""
    found = re.fullmatch(r"((?:[a-z]\w*\.)*([A-Z]\w*)) > ([a-z_]\w*)(?:\(\))?", test.name)
    classes = {re.sub(r".*/|\.\w+$", "", file) for file in test.files}
    if not found or found[2] not in classes or found[3] in ("initializationError", "classMethod"):
        return None
    only = Narrowed(last=["--tests", f"{found[1]}.{found[3]}"], is_enough=False)
    if not test.home.startswith(":"):  # the task is not known
        return None if words else only
    if _has(words, "-x|--exclude-task") and test.home.rpartition(":")[2] in words:
        raise Uncertain
    given = syntax.GRADLE.read(words)
    if words and not given.selection:
        return None
    return replace(only, first=[test.home], kept=given.options, is_enough=True)


def _has(words: list[str], option: str) -> bool:
    return any(re.fullmatch(option, word.partition("=")[0]) for word in words)


def _is_under(file: str, selected: str) -> bool:
    """Whether a path, glob or node id in a script takes in the file."""
    path = re.sub(r"^\$\{?(?:GITHUB_WORKSPACE|PWD)\b\}?", ".", selected.partition("::")[0])
    path = posixpath.normpath(in_checkout(f"{path}/"))
    return path == "." or fnmatchcase(file, path) or fnmatchcase(file, f"{path}/*")


def _titles(row: str, between: str) -> str:
    """A pattern for titles joined by spaces. A title may itself hold the sign between them."""
    return "^ ?" + f"( {between})? ".join(map(_escaped, row.split(f" {between} "))) + "$"


def _escaped(text: str) -> str:
    """For the patterns of Go, CMake, Python and JavaScript alike."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


@dataclass(frozen=True)
class Runner:
    pattern: str  # for the words with which a script starts it
    program: str  # what starts it where the script does not show that; empty if that is unknown
    narrow: Callable[[RunnerTest, list[str]], Narrowed | None]


_NPX = "npx --no-install"
RUNNERS = {
    "pytest": Runner(r"py\.?test", "pytest", _pytest),
    "unittest": Runner("-m unittest", "", _unittest),
    "googletest": Runner(r"(?<=/)[^\s/]++(?= (?:.* )?--gtest_)", "", _googletest),
    "ctest": Runner("ctest", "ctest", _ctest),
    "lit": Runner(r"(?:llvm-)?lit", "", _lit),
    "go": Runner(r"go test|gotestsum(?: (?!--packages|--raw)\S+)*? --", "go test", _go),
    "cargo": Runner(r"cargo (?:\+\S+ )?test", "cargo test", _cargo),
    "nextest": Runner(r"cargo (?:\+\S+ )?nextest run", "cargo nextest run", _nextest),
    "jest": Runner(
        r"jest(?:\.js)?", f"{_NPX} jest", partial(_by_titles, "\u203a", "--runTestsByPath")
    ),
    "vitest": Runner("vitest", f"{_NPX} vitest", partial(_by_titles, ">", "run")),
    "bun": Runner("bun test", "bun test", partial(_by_titles, ">", "")),
    "mocha": Runner("mocha", "", _mocha),
    "maven": Runner("mvnw?", "mvn", _maven),
    "gradle": Runner("gradlew?", "gradle", _gradle),
}
