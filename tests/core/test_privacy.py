"""The allow-list behind `issue.logs: false`."""

from dataclasses import dataclass, make_dataclass

import pytest

from bot.core.privacy import Public, wholly_public, without_log_text
from bot.health.records import State
from tests.builders import HOUR, START, watch


@dataclass(frozen=True)
class Finding:
    job: Public[str] = "test"
    line: str = ""


@dataclass(frozen=True)
class Quote:
    line: int
    text: str


@wholly_public
@dataclass(frozen=True)
class Link:
    url: str


QUOTING = Finding(line="secret")
# A field's type, its value, and what is left of that.
FIELDS = {
    "text": (str, "secret", ""),
    "optional text": (str | None, "secret", ""),
    "a figure": (float, 0.7, 0.0),
    "a figure that is a whole number": (float, 412, 0),
    "an optional record": (Finding | None, QUOTING, Finding()),
    "an optional record of text alone": (Quote | None, Quote(3, "secret"), None),
    "a public mapping of records": (Public[dict[str, Finding]], {"a": QUOTING}, {"a": Finding()}),
    "a tuple of text": (tuple[str, ...], ("secret",), ()),
    "a mapping": (dict[str, str], {"torch": "2.9"}, {}),
    "a tuple of records": (tuple[Finding, ...], (QUOTING,), ()),
    "a record": (Finding, QUOTING, Finding()),
    "a wholly public record": (Link, Link("url"), Link("url")),
    "a count": (int, 3, 3),
    "a flag": (bool, True, True),
    "a time": (type(START), START, START),
    "a duration": (type(HOUR), HOUR, HOUR),
    "an enum": (State, State.FAILING, State.FAILING),
    "nothing": (str | None, None, None),
    "public text": (Public[str], "test", "test"),
    "a public tuple of records": (Public[tuple[Finding, ...]], (QUOTING,), (Finding(),)),
    "a public list of records": (Public[list[Finding]], [QUOTING], [Finding()]),
}


@pytest.mark.parametrize(("kind", "value", "left"), FIELDS.values(), ids=FIELDS)
def test_a_field_passes_only_if_it_is_allowed(kind, value, left):
    record = make_dataclass("Record", [("held", kind)])
    assert without_log_text(record(value)).held == left


def test_a_withheld_field_gets_its_default():
    record = make_dataclass("Record", [("kind", str, "unknown")])
    assert without_log_text(record("secret")).kind == "unknown"


@pytest.mark.parametrize(("logs", "line"), [(True, "secret"), (False, "")])
def test_a_watch_applies_it_unless_it_may_quote_logs(logs, line):
    assert watch(issue={"logs": logs}).public([QUOTING]) == [Finding(line=line)]
