"""GitHub's expression language, with values that cannot be known."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.workflow.expressions import render
from bot.workflow.holes import ANY, NUMBER, can_equal, show
from bot.workflow.values import PartlyKnown

CONTEXT = PartlyKnown(
    github=PartlyKnown(ref="refs/heads/main", pull=f"refs/pull/{NUMBER}/merge"), job={}
)


def outcomes(expression):
    return {show(text) for text in render("${{ " + expression + " }}", CONTEXT)}


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("'it''s }}'", "it's }}"),
        ("0xff", "255"),
        ("-1.50", "-1.5"),
        ("job.missing.deeper", ""),
        ("GitHub['REF']", "refs/heads/main"),
        ("'Main' == 'mAIN'", "true"),
        ("null == 0 && '' == false && '1' == true", "true"),
        ("'true' == true", "false"),
        ("'10' > 9 && '10' < '9' && 1 <= 1", "true"),
        ("'a' || 'b' && ''", "a"),
        ("!('' || 0)", "true"),
        ("!'false'", "false"),
        ("format('{{{0}}}-{1}', 'a', true)", "{a}-true"),
        ("contains(fromJSON('[\"push\"]'), 'PUSH')", "true"),
        ("startsWith(github.ref, 'REFS/') && endsWith(github.ref, 'x')", "false"),
        ("join(fromJSON('[1, null, 2]'), '+')", "1++2"),
        ("fromJSON('[1, 2]')[1]", "2"),
        ("toJSON('a')", '"a"'),
    ],
)
def test_known_values_follow_githubs_rules(expression, text):
    assert outcomes(expression) == {text}


@pytest.mark.parametrize(
    ("expression", "texts"),
    [
        ("vars.x == 'a'", {"true", "false"}),
        ("vars.x && 'a' || 'b'", {"a", "b"}),
        ("false && vars.x", {"false"}),
        ("!(vars.x || true)", {"false"}),
        ("format('a-{0}', vars.x)", {"a-*"}),
        ("github.pull == github.ref", {"false"}),
        ("startsWith(github.pull, 'refs/pull/')", {"true"}),
        ("contains(github.pull, 'heads')", {"false"}),
        ("contains(github.pull, '7')", {"true", "false"}),
        ("hashFiles('x')", {"*"}),
        ("1 +", {"*"}),
        ("(" * 2000, {"*"}),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_unknown_values_give_every_outcome_that_is_possible(expression, texts):
    assert outcomes(expression) == texts


WORDS = "( ) [ ] . , ! == < && || * ' '{0}' '[1]' 1e999 0x null vars github job }} ${{"
CALLS = "format( join( toJSON( fromJSON( contains( endsWith("


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(f"{WORDS} {CALLS}".split()) | st.text(max_size=2), max_size=12))
def test_any_expression_has_an_outcome(tokens):
    assert outcomes(" ".join(tokens))


@given(st.text("ab", max_size=8), st.lists(st.integers(0, 8), min_size=4, max_size=4))
def test_two_texts_made_by_hiding_parts_of_one_can_be_equal(text, cuts):
    left, right = (text[: min(cut)] + ANY + text[max(cut) :] for cut in (cuts[:2], cuts[2:]))
    assert can_equal(left, right)
    assert not can_equal(left + "x", right + "y")
