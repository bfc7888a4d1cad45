"""A user's rules, and the prefilter that must let every rule's lines through."""

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import BadFile
from bot.logs.diagnosis.prefilter import any_of
from bot.logs.diagnosis.rule_file import parse_rules
from bot.logs.diagnosis.rules import Rules, load_rules
from bot.logs.patterns import regex
from bot.logs.read import read_log
from tests.logs.joblog import TIME, failing


@pytest.fixture
def diagnose(tmp_path):
    def with_rules(text: str, output: str = ""):
        (path := tmp_path / "mine.yml").write_text(text, encoding="utf-8")
        return read_log([failing(output)], load_rules(path)).diagnosis

    return with_rules


def test_a_users_rule_comes_before_the_bundled_ones(diagnose):
    rule = "- {match: '^warning: link \\d+ flapped$', kind: network, transient: true}"
    found = diagnose(rule, "[rank3]: warning: link 4 flapped\nE   assert 0")
    assert (found.cause.line, found.kind, found.transient) == (5, "network", True)


def test_a_user_can_rule_a_line_out(diagnose):
    found = diagnose("rules:\n- {match: telemetry, at_most: 0}", "too heavy\nOSError: telemetry")
    assert found.cause.text == "too heavy"


def test_a_rule_can_name_tests_and_point_to_the_reason(diagnose):
    rule = "- {match: '^BAD (?P<test>\\w+)', after: '^why', kind: test}"
    found = diagnose(rule, "BAD ring\ntook 3 s\nwhy: empty\nBAD tree")
    assert (found.cause.text, found.failed_tests) == ("why: empty", ("ring", "tree"))


def test_an_empty_file_adds_nothing(diagnose):
    assert diagnose("# none yet\n", "KeyError: 1").cause.text == "KeyError: 1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- match: a\n  knd: gpu", "2: unknown key 'knd' (did you mean 'kind'?)"),
        ("- match: a\n  kind: netwrk", "2: unknown kind 'netwrk' (did you mean 'network'?)"),
        ("- match:\n  - a\n  - (?=b)", "3: `match` is not a valid RE2 pattern"),
        ("- match: a*", "1: `match` matches an empty line"),
        ("- match: {a: b}", "1: `match` takes a pattern or a list"),
        ("- match: a\n  weight: 101", "2: `weight` takes a whole number from 0 to 100"),
        ("- match: a\n  transient: perhaps", "2: unknown transient 'perhaps'"),
        ("- match: a\n- kind: gpu", "2: a rule needs `match`"),
        ("- just text", "1: a rule looks like"),
        ("match: a", "1: expected a list of rules"),
    ],
)
def test_a_fault_is_reported_with_its_line(diagnose, text, message):
    with pytest.raises(BadFile, match=re.escape(f"mine.yml:{message}")):
        diagnose(text)


def test_the_fingerprint_follows_what_the_rules_do_and_not_how_they_are_written(tmp_path):
    def fingerprint(text):
        (path := tmp_path / "mine.yml").write_text(text)
        return load_rules(path).fingerprint

    assert fingerprint("# none yet") == load_rules().fingerprint
    assert fingerprint("- match: a") == fingerprint("- {name: mine, match: [a], kind: }  # new")
    texts = ("", "- match: a", "- match: b", "- {match: a, transient: Yes}")
    assert len(set(map(fingerprint, texts))) == len(texts)


def test_the_fingerprint_changes_with_the_algorithm(monkeypatch):
    before = Rules([]).fingerprint
    monkeypatch.setattr("bot.logs.diagnosis.rules.ALGORITHM_VERSION", 0)
    assert Rules([]).fingerprint != before


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "config/rules").iterdir()))
def test_a_bundled_file_passes_the_checks_of_a_users_and_reads_the_same(path):
    text = path.read_text(encoding="utf-8")
    checked, quick = parse_rules(text, path), yaml.safe_load(text)
    for one, other in zip(checked, quick, strict=True):
        for key, value in other.items():
            assert one[key] in (value, (value,)) or list(one[key]) == value


def test_a_rule_can_name_the_lines_that_complete_the_cause(diagnose):
    rule = "- {match: '^BAD', context: '^node: '}"
    assert diagnose(rule, "node: gpu-3\ntook 3 s\nBAD ring").context == ("node: gpu-3",)


def test_a_users_wrapper_gives_way_to_the_exception_before_it(diagnose):
    rule = "- {match: HarnessError, wrapper: true, at_most: 40}"
    output = "KeyError: 'lr'\nHarnessError: the suite came to nothing"
    assert diagnose(rule, output).cause.text == "KeyError: 'lr'"


ATOMS = st.sampled_from(["a", "abc", "B", " ", r"\d", r"\S", ".", "[a-c]", r"\.", r"\x61"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("".join)
        | st.tuples(inner, inner).map("|".join)
        | st.tuples(inner, st.sampled_from(["", "?", "*", "+", "{2}", "{0,2}", "+?"])).map(
            lambda part: "({}){}".format(*part)
        )
        | st.tuples(ATOMS, st.sampled_from("?*+")).map("".join)
    ),
    max_leaves=8,
)


@given(PATTERNS, st.sampled_from(["{}", "^{}", "{}$", "(?i){}"]), st.data())
def test_the_prefilter_passes_every_line_that_its_pattern_matches(body, form, data):
    pattern = form.format(body)
    alphabet = st.sampled_from("abcABC1. ")
    line = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=alphabet))
    assert regex(any_of([pattern.encode(), b"^other"])).search(f"{TIME}{line}\r\n".encode())


def test_a_group_with_no_fixed_text_keeps_its_place_in_the_prefilter():
    assert regex(any_of([rb"gpu(\d) lost"])).search(b"gpu3 lost")
