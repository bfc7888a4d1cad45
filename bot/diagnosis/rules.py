"""Loads the rules, and says what they make of one line."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import re2

from bot.diagnosis.lines import bare
from bot.diagnosis.patterns import OPTIONS, either
from bot.diagnosis.patterns import regex as regex
from bot.diagnosis.rule_file import MAX_WEIGHT, RuleEntry, parse_rules
from bot.diagnosis.sieve import TOKEN, sieve
from bot.model.bundled import bundled
from bot.model.errors import BadFile
from bot.text.files import read_text

# Raise this when a change to the code gives some log another diagnosis or signature.
ALGORITHM_VERSION = 2
STRONG = 75  # from this weight on, a rule knows the tool that printed the line

# In this order: of the rules that match a line, the first that has a kind gives it.
_BUNDLED = ("noise", "gpu", "machine", "build", "tests", "general")


@dataclass(frozen=True, eq=False)
class Rule:
    patterns: tuple[bytes, ...]
    unless: bytes = b""
    kind: str | None = None
    transient: bool = False
    weight: int = 0
    at_most: int = MAX_WEIGHT
    last: bool = False
    before: bytes = b""
    after: bytes = b""
    within: int = 3
    tests: tuple[bytes, ...] = ()  # the patterns that capture a failed test's name
    own: bool = False  # the user's

    @property
    def match(self) -> bytes:
        return either(self.patterns)

    @property
    def points(self) -> bool:
        return bool(self.before or self.after)


@dataclass(frozen=True, eq=False)
class Reading:
    """What all the rules that match a line say together."""

    rule: Rule  # the weightiest
    weight: int
    at_most: int
    kind: str | None
    transient: bool
    pointer: Rule | None  # one that points to a better line nearby
    namer: Rule | None  # one that names a failed test
    reason: bool  # it says why a test failed


class Rules:
    """All the rules in force. It is safe to share between threads.

    `fingerprint` changes whenever the same log could get another diagnosis: with the bundled
    rules, the user's, or ALGORITHM_VERSION. A rule's name and a file's comments do not count.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = tuple(rules)
        described = repr((ALGORITHM_VERSION, self._rules))
        self.fingerprint: str = hashlib.sha256(described.encode()).hexdigest()[:16]
        self._set = re2.Set.SearchSet(OPTIONS)
        self._exceptions = tuple(rule for rule in rules if rule.unless)
        for pattern in [rule.match for rule in rules] + [rule.unless for rule in self._exceptions]:
            self._set.Add(b"(?m)" + pattern)
        self._set.Compile()
        self._sieves: dict[int, Any] = {}
        self._reading = lru_cache(maxsize=4096)(self._combine)

    def sieve(self, weight: int) -> Any:
        """A regex for the raw lines that may reach this weight or, up to STRONG, name a test."""
        if weight not in self._sieves:
            rules = (
                rule
                for rule in self._rules
                if rule.weight >= weight or rule.own or (rule.tests and weight <= STRONG)
            )
            patterns = (sieve(pattern) for rule in rules for pattern in rule.patterns)
            self._sieves[weight] = regex(either(patterns))
        return self._sieves[weight]

    def read(self, line: bytes) -> Reading | None:
        """Takes a plain line. A rule may match it with or without its labels."""
        short = bare(line)
        if not (found := self._set.Match(line if short == line else short + b"\n" + line)):
            return None
        return self._reading(tuple(sorted(found)))

    def _combine(self, found: tuple[int, ...]) -> Reading | None:
        count = len(self._rules)
        excepted = [self._exceptions[index - count] for index in found if index >= count]
        matched = (self._rules[index] for index in found if index < count)
        rules = [rule for rule in matched if rule not in excepted]
        return _combined(rules) if rules else None


def _combined(rules: list[Rule]) -> Reading:
    namer = next((rule for rule in rules if rule.tests), None)
    rules = rules[:1] if rules[0].own else rules
    weightiest = max(rules, key=lambda rule: rule.weight)
    at_most = min(rule.at_most for rule in rules)
    typed = next((rule for rule in rules if rule.kind), weightiest)
    return Reading(
        rule=weightiest,
        weight=min(weightiest.weight, at_most),
        at_most=at_most,
        kind=typed.kind,
        transient=typed.transient,
        pointer=next((rule for rule in rules if rule.points), None),
        namer=namer if at_most else None,
        reason=any(
            rule.kind == "test" and rule.weight >= STRONG and not (rule.points or rule.tests)
            for rule in rules
        ),
    )


def load_rules(path: Path | None = None) -> Rules:
    """The rules in a user's file, then the bundled ones. Raises BadFile."""
    if path is None:
        return _default()
    own = _read(path, own=True)
    try:
        rules = Rules(own + _bundled())
        rules.sieve(1)
    except re2.error:
        raise BadFile(path, None, "the patterns are too large to be combined") from None
    return rules


@cache
def _default() -> Rules:
    return Rules(_bundled())


@cache
def _bundled() -> tuple[Rule, ...]:
    paths = (bundled(f"config/rules/{name}.yml") for name in _BUNDLED)
    return tuple(rule for path in paths for rule in _read(path, own=False))


def _read(path: Path, *, own: bool) -> tuple[Rule, ...]:
    entries = parse_rules(read_text(path), path, bundled=not own)
    return tuple(_rule(entry, own=own) for entry in entries)


def _rule(entry: RuleEntry, *, own: bool) -> Rule:
    """Fills in the defaults. A user's rule names the cause, unless it only sets a ceiling."""
    names_the_cause = own and entry.at_most is None
    default_weight = MAX_WEIGHT if names_the_cause else 0
    patterns = tuple(map(str.encode, entry.match))
    return Rule(
        patterns=patterns,
        unless=either(map(str.encode, entry.unless)),
        kind=entry.kind or ("error" if names_the_cause else None),
        transient=entry.transient,
        weight=default_weight if entry.weight is None else entry.weight,
        at_most=MAX_WEIGHT if entry.at_most is None else entry.at_most,
        last=entry.pick == "last",
        before=either(map(str.encode, entry.before)),
        after=either(map(str.encode, entry.after)),
        within=entry.within,
        tests=tuple(each for each in patterns if b"(?P<test>" in TOKEN.findall(each)),
        own=own,
    )
