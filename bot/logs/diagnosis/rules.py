"""Loads the rules, and says what they make of one line."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import re2
import yaml

from bot.core.bundled import bundled
from bot.core.errors import BadFile
from bot.core.files import read_text
from bot.logs.diagnosis.prefilter import TOKEN, any_of
from bot.logs.patterns import PatternSet, either, regex
from bot.logs.records import MAX_WEIGHT

# Raise this when a change to the code gives some log another diagnosis or signature.
ALGORITHM_VERSION = 17
STRONG = 75  # from this weight on, a rule knows the tool that printed the line
EXPLAINS = 80  # and from this on, a line of a test runner is more than a summary

_TEST_GROUP = b"(?P<test>"

# In this order: of the rules that match a line, the first that has a kind gives it.
_BUNDLED = (
    "noise",
    "wrappers",
    "gpu",
    "machine",
    "network",
    "timeouts",
    "build",
    "tests",
    "general",
)


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule with its defaults filled in. docs/reference/rules.md explains the keys."""

    patterns: tuple[bytes, ...]
    unless: bytes = b""
    kind: str | None = None
    transient: bool = False
    weight: int = 0
    at_most: int = MAX_WEIGHT
    wrapper: bool = False
    last: bool = False
    before: bytes = b""
    after: bytes = b""
    context: tuple[bytes, ...] = ()
    within: int = 3
    tests: tuple[bytes, ...] = ()  # the patterns that capture a failed test's name
    own: bool = False  # it is from the user's file

    @property
    def match(self) -> bytes:
        return either(self.patterns)

    @property
    def redirects(self) -> bool:
        """Whether it points to a better line nearby."""
        return bool(self.before or self.after)

    @property
    def names_a_fault(self) -> bool:
        """Whether its kind says what went wrong, and not only that something did."""
        return self.kind not in (None, "error", "test", "compile", "lint", "unknown")


@dataclass(frozen=True, eq=False)
class Rating:
    """What all the rules that match a line say together."""

    rule: Rule  # the weightiest
    weight: int
    at_most: int
    kind: str | None
    transient: bool
    names_a_fault: bool
    wrapper: bool  # the line only passes on the failure of something else
    redirect: Rule | None  # a rule that points to a better line nearby
    test_rule: Rule | None  # a rule that names a failed test
    context_rules: tuple[Rule, ...]  # the rules that know which lines complete this one
    explains_a_test: bool  # the line says why a test failed


class Rules:
    """All the rules in force. It is safe to share between threads.

    `fingerprint` changes whenever the same log could get another diagnosis: with the bundled
    rules, the user's, or ALGORITHM_VERSION. A rule's name and a file's comments do not count.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = tuple(rules)
        described = repr((ALGORITHM_VERSION, self._rules))
        self.fingerprint: str = hashlib.sha256(described.encode()).hexdigest()[:16]
        self._exceptions = tuple(rule for rule in rules if rule.unless)
        patterns = [rule.match for rule in rules] + [rule.unless for rule in self._exceptions]
        self._patterns = PatternSet(patterns)
        self._prefilters: dict[int, Any] = {}
        self._rating = lru_cache(maxsize=4096)(self._combine)

    def prefilter(self, weight: int) -> Any:
        """A regex for the raw lines that may reach this weight or name a failed test.

        The prefilter for MAX_WEIGHT leaves the names out. A user's rules are in every prefilter.
        """
        if weight not in self._prefilters:
            rules = (
                rule
                for rule in self._rules
                if rule.weight >= weight or rule.own or (rule.tests and weight < MAX_WEIGHT)
            )
            patterns = (pattern for rule in rules for pattern in rule.patterns)
            self._prefilters[weight] = regex(any_of(patterns))
        return self._prefilters[weight]

    def rate(self, *forms: bytes) -> Rating | None:
        """What the rules say of a plain line, given with and without its prefixes."""
        found = self._patterns.matching(b"\n".join(forms))
        return self._rating(found) if found else None

    def _combine(self, found: tuple[int, ...]) -> Rating | None:
        count = len(self._rules)
        excepted = [self._exceptions[index - count] for index in found if index >= count]
        matched = (self._rules[index] for index in found if index < count)
        rules = [rule for rule in matched if rule not in excepted]
        return _combined(rules) if rules else None


def _combined(rules: list[Rule]) -> Rating:
    test_rule = next((rule for rule in rules if rule.tests), None)
    rules = rules[:1] if rules[0].own else rules
    weightiest = max(rules, key=lambda rule: rule.weight)
    # A wrapper that quotes the fault, such as a full disk, is worth as much as the fault.
    quoted = max((rule.weight for rule in rules if rule.names_a_fault), default=0)
    at_most = min(max(rule.at_most, quoted * rule.wrapper) for rule in rules)
    typed = next((rule for rule in rules if rule.kind), weightiest)
    return Rating(
        rule=weightiest,
        weight=min(weightiest.weight, at_most),
        at_most=at_most,
        kind=typed.kind,
        transient=typed.transient,
        names_a_fault=typed.names_a_fault,
        wrapper=any(rule.wrapper for rule in rules),
        redirect=next((rule for rule in rules if rule.redirects), None),
        test_rule=test_rule if at_most else None,
        context_rules=tuple(rule for rule in rules if rule.context),
        explains_a_test=any(
            rule.kind == "test" and rule.weight >= EXPLAINS and not (rule.redirects or rule.tests)
            for rule in rules
        ),
    )


def load_rules(path: Path | None = None) -> Rules:
    """The rules in a user's file, then the bundled ones. Raises BadFile."""
    if path is None:
        return _default()
    from bot.logs.diagnosis.rule_file import parse_rules  # its model is slow to build

    own = tuple(_rule(entry, own=True) for entry in parse_rules(read_text(path), path))
    try:
        rules = Rules(own + _bundled())
        rules.prefilter(1)
    except re2.error:
        raise BadFile(path, None, "the patterns are too large to be combined") from None
    return rules


@cache
def _default() -> Rules:
    return Rules(_bundled())


@cache
def _bundled() -> tuple[Rule, ...]:
    """The tests check these files, so libyaml reads them: the checking reader takes far longer."""
    texts = (read_text(bundled(f"config/rules/{name}.yml")) for name in _BUNDLED)
    entries = (entry for text in texts for entry in yaml.load(text, yaml.CSafeLoader))
    return tuple(_rule(entry, own=False) for entry in entries)


def _rule(entry: Mapping[str, Any], *, own: bool) -> Rule:
    """Fills in the defaults. A user's rule names the cause, unless it only sets a ceiling."""

    def patterns(key: str) -> tuple[bytes, ...]:
        texts = entry.get(key, ())
        return tuple(text.encode() for text in ([texts] if isinstance(texts, str) else texts))

    names_the_cause = own and "at_most" not in entry
    return Rule(
        patterns=patterns("match"),
        unless=either(patterns("unless")),
        kind=entry.get("kind", "error" if names_the_cause else None),
        transient=entry.get("transient", False),
        weight=entry.get("weight", MAX_WEIGHT if names_the_cause else 0),
        at_most=entry.get("at_most", MAX_WEIGHT),
        wrapper=entry.get("wrapper", False),
        last=entry.get("pick") == "last",
        before=either(patterns("before")),
        after=either(patterns("after")),
        context=patterns("context"),
        within=entry.get("within", Rule.within),
        tests=tuple(each for each in patterns("match") if _names_a_test(each)),
        own=own,
    )


def _names_a_test(pattern: bytes) -> bool:
    return _TEST_GROUP in pattern and _TEST_GROUP in TOKEN.findall(pattern)
