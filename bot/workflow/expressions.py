"""Evaluates `${{ }}` expressions to every value they could have, given what is known."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any

from bot.workflow.holes import ANY, SOME
from bot.workflow.values import (
    FUNCTIONS,
    NUMERAL,
    UNKNOWN,
    Outcomes,
    PartlyKnown,
    compare,
    member,
    to_number,
    to_text,
    truth,
)

# Past either limit a value counts as unknown, which is always safe.
MAX_OUTCOMES = 256
MAX_LENGTH = 2_000

_BODY = re.compile(r"((?:'[^']*+'|[^'}]|\}(?!\}))*+)\}\}")
_TOKEN = re.compile(
    rf"'(?:[^']|'')*+'|0x\w+|{NUMERAL.pattern}|[A-Za-z_][\w-]*|[=!<>]=|&&|\|\||\S", re.ASCII
)
_LITERALS = {"true": True, "false": False, "null": None}
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4}


def render(template: str, context: PartlyKnown) -> tuple[str, ...]:
    """Every text that a value in a workflow file could become."""
    texts: Outcomes = ("",)
    for literal, expression in _split(template):
        values = ("",) if expression is None else evaluate(expression, context)
        if len(texts) * len(values) > MAX_OUTCOMES:
            values = UNKNOWN
        texts = _distinct(text + literal + to_text(value) for text in texts for value in values)
    return texts


def outline(template: str) -> str:
    """The text with a hole for each expression."""
    return ANY.join(literal for literal, _ in _split(template))


def evaluate(expression: str, context: PartlyKnown) -> Outcomes:
    """Every value that an expression could have. A malformed or failing one is unknown."""
    try:
        return _Evaluator(expression, context).whole()
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return UNKNOWN


def _split(template: str) -> Iterator[tuple[str, str | None]]:
    """Each literal with the expression after it; the last has none."""
    at = 0
    while (start := template.find("${{", at)) >= 0:
        body = _BODY.match(template, start + 3)
        yield template[at:start], body[1] if body else ""
        at = body.end() if body else len(template)
    yield template[at:], None


def _distinct(values: Iterable[Any]) -> Outcomes:
    bounded = (ANY if len(to_text(value)) > MAX_LENGTH else value for value in values)
    found = {repr(value): value for value in bounded}  # by repr, because 0 == False
    return tuple(found.values()) if len(found) <= MAX_OUTCOMES else UNKNOWN


def _apply(function: Callable[..., Outcomes], *arguments: Outcomes) -> Outcomes:
    if math.prod(map(len, arguments)) > MAX_OUTCOMES:
        return UNKNOWN
    return _distinct(result for values in product(*arguments) for result in function(*values))


def _either(sign: str, left: Any, right: Any) -> Outcomes:
    """Evaluates `&&` or `||`, which give one of their operands and not a boolean."""
    if left == ANY:
        return (SOME, right) if sign == "||" else ("", False, 0, right)
    return (left if truth(left) == (sign == "||",) else right,)


class _Evaluator:
    """Evaluates as it parses: expressions have no side effects, so no tree is needed."""

    def __init__(self, expression: str, context: PartlyKnown) -> None:
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(expression))]
        self._context = context

    def whole(self) -> Outcomes:
        value = self._binary()
        self._expect("")
        return value

    def _binary(self, above: int = 0) -> Outcomes:
        left = self._unary()
        while _PRECEDENCE.get(self._tokens[-1], 0) > above:
            sign = self._tokens.pop()
            operation = _either if sign in ("&&", "||") else compare
            left = _apply(partial(operation, sign), left, self._binary(_PRECEDENCE[sign]))
        return left

    def _unary(self) -> Outcomes:
        if self._take("!"):
            return _apply(lambda value: tuple(not held for held in truth(value)), self._unary())
        value = self._atom()
        while True:
            if self._take("."):
                value = _apply(member, value, (self._tokens.pop(),))
            elif self._take("["):
                value = _apply(member, value, self._binary())
                self._expect("]")
            else:
                return value

    def _atom(self) -> Outcomes:
        token = self._tokens.pop()
        if token == "(":
            value = self._binary()
            self._expect(")")
            return value
        if len(token) > 1 and token[0] == "'":
            return (token[1:-1].replace("''", "'"),)
        if token in _LITERALS:
            return (_LITERALS[token],)
        if token.startswith("0x") or NUMERAL.fullmatch(token):
            number = to_number(token)
            return (int(number) if number.is_integer() else number,)
        if not token.replace("-", "_").isidentifier():
            raise ValueError(token)
        return self._call(token) if self._take("(") else member(self._context, token)

    def _call(self, name: str) -> Outcomes:
        arguments: list[Outcomes] = []
        while not self._take(")"):
            if arguments:
                self._expect(",")
            arguments.append(self._binary())
        function = FUNCTIONS.get(name.lower())
        return _apply(function, *arguments) if function else UNKNOWN

    def _take(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise ValueError(token)
