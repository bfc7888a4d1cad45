"""Makes the command that runs one test, from the name that its runner printed.

Each runner has a function here. It gives nothing for a name that is not wholly of the form that it
knows, since a command that runs no test looks like a pass.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.core.redact import MASK, clean
from bot.logs.tests.invocations import Uncertain, invocation, options
from bot.logs.tests.names import steady_form

_VALUE = r"""[= ](?:"[^"]*"|'[^']*'|[^\s"'])+"""
_CARGO_OPTIONS = (
    rf"--(?:workspace|all|all-features|no-default-features|release)"
    rf"|(?:-p|-F|--package|--exclude|--features|--manifest-path|--target){_VALUE}"
)
_JS_FILE = r"(\w[^\s*?]*\.[cm]?[jt]sx?)"  # a name with a space in it begins with a project's
_NPX = ("npx", "--no-install")


@dataclass(frozen=True)
class RunnerTest:
    """A failed test, and what the log says of how its runner was started."""

    name: str
    script: str = ""
    home: str = ""  # as in Session
    files: Sequence[str] = ()  # in its traceback


@dataclass(frozen=True)
class Command:
    """How to run one test. The text is quoted for a POSIX shell."""

    runner: str = ""
    line: str = ""  # the whole command; empty if the log does not tell what to start
    option: str = ""  # then, what to add to the command that starts the runner
    all_cases: bool = False  # it also runs the test's other parameters, or the rest of its file


def command_for(runner: str, test: RunnerTest) -> Command | None:
    """The command, or None if it is not certain."""
    make = _BY_RUNNER.get(runner)
    if not make or MASK in test.name + test.home or not test.name.isprintable():
        return None
    # What varies from run to run selects nothing. pytest and Go can leave that part out.
    if runner not in ("pytest", "go") and _varies(test.name):
        return None
    try:
        found = make(test)
    except Uncertain:
        return None
    if not found or clean(text := found.line + found.option) != text:
        return None
    return Command(runner, found.line, found.option, found.all_cases)


def _pytest(test: RunnerTest) -> Command | None:
    found = re.fullmatch(r"([\w.][^\[:]*\.\w+(?:::[\w.]+)*)(\[.*\])?", test.name)
    if not found or _varies(found[1]):
        return None
    name = found[1] if _varies(test.name) else test.name
    return _line("pytest", name, all_cases=name != test.name or "::" not in name)


def _unittest(test: RunnerTest) -> Command | None:
    """Django and PyTorch print the same, and cannot be started so. The script must tell."""
    found = re.fullmatch(r"(test\w*) \(((?!__main__|unittest\.)[\w.]+?)(?:\.\1)?\)", test.name)
    words = invocation(test.script, r" -m unittest\b")
    if not found or "unittest" not in words or "-k" in words:
        return None
    name = f"{found[2]}.{found[1]}"
    if {"discover", "-s", "--start-directory"}.intersection(words):  # names begin at its folder
        return _line(*words, "-k", f"*{name}")
    return _line(*words[: words.index("unittest") + 1], name)


def _googletest(test: RunnerTest) -> Command | None:
    if not re.fullmatch(r"[\w/]+\.[\w/]+", test.name):
        return None
    words = invocation(test.script, r"^\S*/\S+ (?:.* )?--gtest_")  # the last filter counts
    return _added_to(words, f"--gtest_filter={test.name}")


def _ctest(test: RunnerTest) -> Command | None:
    only = ("-R", f"^{_escaped(test.name)}$")
    if not test.home:
        return _added_to([], *only)
    config = options(test.script, r"\bctest\b", rf"(?:-C|--build-config){_VALUE}")
    return _line("ctest", "--test-dir", test.home, *config, "--output-on-failure", *only)


def _lit(test: RunnerTest) -> Command | None:
    words = invocation(test.script, r"^(?:\S*[/-])?lit ")
    return _added_to(words, f"--filter=^{_escaped(test.name)}$")


def _go(test: RunnerTest) -> Command | None:
    found = re.fullmatch(r"(\w[\w./~-]*)::((?:Test|Example|Fuzz)\w*)(/.*)?", test.name)
    if not found or found[1] == "command-line-arguments" or _varies(found[2]):
        return None
    varies = _varies(found[3] or "")
    levels = (found[2] + ("" if varies else found[3] or "")).split("/")
    flags = options(test.script, r"\b(?:go test|gotestsum)\b", rf"-race|--?tags{_VALUE}")
    only = "/".join(f"^{_escaped(level)}$" for level in levels)
    return _line("go", "test", *flags, found[1], "-count=1", "-run", only, all_cases=varies)


def _cargo(test: RunnerTest) -> Command | None:
    if not re.fullmatch(r"\w[\w:#]*", test.name):  # a doctest cannot be chosen by its name
        return None
    flags = options(test.script, r"\bcargo (?:\S+ )?test\b", _CARGO_OPTIONS)
    return _line("cargo", "test", *flags, "--", "--include-ignored", "--exact", test.name)


def _nextest(test: RunnerTest) -> Command | None:
    if not (found := re.fullmatch(r"([\w:/-]+) ([\w:#]+)", test.name)):
        return None
    flags = options(test.script, r"\bnextest run\b", _CARGO_OPTIONS)
    only = f"binary_id(={found[1]}) & test(={found[2]})"
    return _line("cargo", "nextest", "run", *flags, "--run-ignored", "all", "-E", only)


def _jest(test: RunnerTest) -> Command | None:
    config = options(test.script, r"\bjest\b", rf"(?:-c|--config){_VALUE}")
    return _by_titles(test, "\u203a", *_NPX, "jest", *config, "--runTestsByPath")


def _vitest(test: RunnerTest) -> Command | None:
    config = options(test.script, r"\bvitest\b", rf"(?:-c|--config){_VALUE}")
    return _by_titles(test, ">", *_NPX, "vitest", "run", *config)


def _bun(test: RunnerTest) -> Command | None:
    return None if "(unnamed)" in test.name else _by_titles(test, ">", "bun", "test")


def _mocha(test: RunnerTest) -> Command | None:
    """Its names have no file, so only the script can tell where the tests are."""
    if re.search(r'" hook\b|^Uncaught error outside', test.name):
        return None
    words = invocation(test.script, r"^(?:npx |yarn |pnpm |\S*/)?mocha\b")
    has_a_filter = any(re.match(r"-[gfi]$|--(?:f?grep|invert)", word) for word in words)
    return _added_to([] if has_a_filter else words, "--grep", _titles(test.name, ">"))


def _maven(test: RunnerTest) -> Command | None:
    found = re.fullmatch(r"((?:[a-z]\w*\.)*([A-Z][\w$]*))\.([a-z_]\w*)([\[({].*)?", test.name)
    if not found or re.search(r"^IT[A-Z]|IT(?:Case)?(?:\$|$)", found[2]):  # those are Failsafe's
        return None
    cases = found[4] or ""
    only = f"-Dtest={found[1]}#{found[3]}{'[*]' * cases.startswith('[')}"
    program = "./mvnw" if "./mvnw " in test.script else "mvn"
    flags = options(test.script, r"\bmvnw?\b", rf"-P[\w,$-]+|(?:-P|-f|--file){_VALUE}")
    in_any_module = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
    return _line(program, *flags, "test", only, *in_any_module, all_cases="[" in cases)


def _gradle(test: RunnerTest) -> Command | None:
    """Gradle prints display names. One is a class's own if the traceback has such a file."""
    found = re.fullmatch(r"((?:[a-z]\w*\.)*([A-Z]\w*)) > ([a-z_]\w*)(?:\(\))?", test.name)
    classes = {re.sub(r".*/|\.\w+$", "", file) for file in test.files}
    if not found or found[2] not in classes or found[3] in ("initializationError", "classMethod"):
        return None
    only = ("--tests", f"{found[1]}.{found[3]}")
    program = "./gradlew" if "./gradlew " in test.script else "gradle"
    return _added_to([program, test.home] if test.home.startswith(":") else [], *only)


def _by_titles(test: RunnerTest, between: str, *start: str) -> Command | None:
    """The command for a name that is a file and a row of titles, or a file that failed to load."""
    if not (found := re.fullmatch(rf"{_JS_FILE}(?: {between} (.+))?", test.name)):
        return None
    only = ("-t", _titles(found[2], between)) if found[2] else ()
    return _line(*start, f"./{found[1]}", *only, all_cases=not only)


def _titles(row: str, between: str) -> str:
    """A pattern for titles joined by spaces. A title may itself hold the sign between them."""
    return "^ ?" + f"( {between})? ".join(map(_escaped, row.split(f" {between} "))) + "$"


def _escaped(text: str) -> str:
    """For the patterns of Go, CMake, Python and JavaScript alike."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def _varies(name: str) -> bool:
    return steady_form(name) != name


def _line(*words: str, all_cases: bool = False) -> Command:
    return Command(line=shlex.join(words), all_cases=all_cases)


def _added_to(words: Sequence[str], *option: str) -> Command:
    return _line(*words, *option) if words else Command(option=shlex.join(option))


_BY_RUNNER: dict[str, Callable[[RunnerTest], Command | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "googletest": _googletest,
    "ctest": _ctest,
    "lit": _lit,
    "go": _go,
    "cargo": _cargo,
    "nextest": _nextest,
    "jest": _jest,
    "vitest": _vitest,
    "bun": _bun,
    "mocha": _mocha,
    "maven": _maven,
    "gradle": _gradle,
}
