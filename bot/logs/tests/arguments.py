"""Tells a test runner's options from the words that select its tests."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from bot.logs.tests.shell import unquoted

# A variable, a file of arguments or a masked secret, but for those that are known to be paths.
_MAY_HOLD_OPTIONS = re.compile(r"\$(?!\(go list |\{?(?:GITHUB_WORKSPACE|PWD)\b)|[`%@]|\*\*\*")


class Uncertain(Exception):
    """A runner's arguments cannot be narrowed to one test."""


@dataclass
class Arguments:
    options: list[str] = field(default_factory=list)  # quoted as in the script
    selection: list[str] = field(default_factory=list)  # files, names or goals; unquoted
    may_select_more: bool = False  # what was kept as an unknown option's value may name tests
    in_doubt: list[str] = field(default_factory=list)  # those of such values that have the test


@dataclass(frozen=True)
class Syntax:
    """A runner's options, as patterns for their names."""

    valued: str  # these take the next word
    dropped: str  # these select tests, hide a failure, or need the whole suite
    flags: str = ".*"  # these take none. It is given where a project can add options of its own.

    def read(
        self, words: list[str], has_the_test: Callable[[str], bool] = lambda _: False
    ) -> Arguments:
        """Raises Uncertain at a variable that may hold options.

        The word after an unknown option is kept, as it may be its value. So are further ones,
        up to a path that has the test.
        """
        found, left = Arguments(), list(words)
        while left:
            taken = [left.pop(0)]
            name, equals, _ = (word := unquoted(taken[0])).partition("=")
            if not name.startswith("-"):
                if _MAY_HOLD_OPTIONS.match(word):
                    raise Uncertain
                found.selection.append(word)
                continue
            if left and not equals and not (value := unquoted(left[0])).startswith("-"):
                if re.fullmatch(self.valued, name):
                    taken.append(left.pop(0))
                elif not re.fullmatch(self.flags, name):
                    taken.append(left.pop(0))
                    while left and not (left[0][0] == "-" or has_the_test(unquoted(left[0]))):
                        taken.append(left.pop(0))
                    found.in_doubt += filter(has_the_test, [value])
                    found.may_select_more |= not all(map(str.isdecimal, taken[1:]))
            elif left and not equals and " " in value:  # as in `-ldflags "-s -w"`
                taken.append(left.pop(0))
            if not re.fullmatch(self.dropped, name):
                found.options += taken
        return found

    def without_dropped(self, words: list[str]) -> list[str]:
        """For a runner whose selection can stay, as a filter narrows it."""
        return [
            word
            for before, word in pairwise(["", *words])
            if not re.fullmatch(self.dropped, word.partition("=")[0])
            and not re.fullmatch(self.valued, before)
        ]


def split_at(words: list[str], mark: str) -> tuple[list[str], list[str]]:
    """The words before the mark and after it."""
    at = words.index(mark) if mark in words else len(words)
    return words[:at], words[at + 1 :]


_PYTEST_PARTS = r"--(?:splits|group|splitting-algorithm|durations-path|shard-id|num-shards)"
_PYTEST_REPORTS = r"--(?:junit-?xml|html|cov|cov-(?:report|config|fail-under|context))"
PYTEST = Syntax(
    rf"-[vqsxl]*[kmpcoWnr]|{_PYTEST_PARTS}|{_PYTEST_REPORTS}|--(?:ignore|ignore-glob|deselect|tb"
    r"|rootdir|confcutdir|basetemp|config-file|override-ini|import-mode|color|capture|maxfail"
    r"|durations|timeout|dist|numprocesses|reruns|doctest-glob|log-[\w-]+|[\w-]+-(?:dir|file))",
    rf"--|{_PYTEST_PARTS}|{_PYTEST_REPORTS}|--cov-.*|--(?:lf|last-failed|sw|stepwise|testmon)",
    r"-[a-z]\w*|-[A-Z]\w+|--(?:|verbose|quiet|exitfirst|showlocals|strict-\w+|doctest-modules|lf"
    r"|disable-warnings|no-[\w-]+|cov-\w+|last-failed|forked|pyargs|run-?slow|cache-clear)",
)
UNITTEST = Syntax(r"-[kspt]|--(?:start-directory|pattern|top-level-directory|durations)", "-k")
CTEST = Syntax(r"-[RI]|--tests-(?:regex|information)", r"-[RI]|--tests-.*|--rerun-failed")
LIT = Syntax(r"--(?:filter|num-shards|run-shard)", r"--(?:filter|num-shards|run-shard|ignore-fail)")
MOCHA = Syntax(r"-[gf]|--f?grep", r"-[gfi]|--(?:f?grep|invert)")
GO = Syntax(
    r"--?(?:run|skip|bench|count|cpu|p|parallel|shuffle|tags|timeout|vet|exec|mod|modfile"
    r"|\w+flags|\w+profile|cover(?:mode|pkg))",
    r"--?(?:run|bench|json|coverprofile)",
    r"--?(?:v|x|a|race|msan|asan|short|json|cover|failfast|fullpath|trimpath|benchmem)",
)
_CARGO_VALUED = (
    r"-[pFjZ]|--(?:package|exclude|features|manifest-path|target|target-dir|profile|jobs|color"
    r"|config|test|bin|example|bench|message-format|test-threads)"
)
CARGO = Syntax(
    rf"{_CARGO_VALUED}|--(?:skip|format|logfile)", r"--(?:exact|ignored|include-ignored)"
)
_NEXTEST_FILTERS = r"-E|--(?:filterset|filter-expr|partition|run-ignored)"
NEXTEST = Syntax(
    rf"{_CARGO_VALUED}|{_NEXTEST_FILTERS}|-P|--(?:cargo-profile|retries|[\w-]+-(?:file|level|output)"
    r"|workspace-remap|no-tests|max-fail|build-jobs)",
    _NEXTEST_FILTERS,
)
_JS_FILTERS = r"-t|--(?:testNamePattern|test-name-pattern|testPathPatterns?|shard|changedSince)"
JAVASCRIPT = Syntax(
    rf"{_JS_FILTERS}|-[cwr]|--(?:config|root|rootDir|dir|env|environment|reporters?|maxWorkers"
    r"|project|mode|pool|preload|timeout|testTimeout|outputFile)",
    rf"{_JS_FILTERS}|-[ou]|--(?:coverage.*|onlyChanged|changed|passWithNoTests|update\w*|watch\w*"
    r"|runTestsByPath|run)",
    r"-[iou]|--(?:ci|run|verbose|silent|coverage|runInBand|forceExit|passWithNoTests|no-[\w-]+"
    r"|detectOpenHandles|logHeapUsage|colors)",
)
MAVEN = Syntax(
    r"-(?:[PfsTDtl]|pl|gs|rf)|--(?:file|settings|projects|activate-profiles|threads|define"
    r"|toolchains|global-settings|resume-from|log-file|color)",
    r"-Dtest|-Dmaven\.test\.failure\.ignore|-fn|--fail-never",
)
GRADLE = Syntax(
    r"-[xpbcgIPD]|--(?:tests|exclude-task|[\w-]+-(?:dir|file|home|prop)|init-script|console"
    r"|max-workers|warning-mode|include-build)",
    r"--tests|--scan",  # a scan is published
)
