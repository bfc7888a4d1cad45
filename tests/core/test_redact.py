"""Masking secrets in any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.redact import clean, redact
from tests.render.hostile import examples, hostile, joined

secrets = joined(
    *("token", "password", "=", ": ", '"', " ", "\n", "&", "@", "://", ":", "?sig=", "--token "),
    *("Authorization: ", "Bearer ", "abcdef123456", "a", "*", "ghp_", "a" * 20, "\x1b[0m", "\x00"),
    *("AKIA", "A" * 16, "eyJ", ".", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
    *("?", "'", " = ", "curl -u ", "login -p ", "--password', '"),
)


@examples(300)
@given(secrets)
def test_cleaning_twice_changes_nothing_more(text):
    assert clean(clean(text)) == clean(text)


@examples(80)
@given(hostile, hostile, st.integers(0, 40))
def test_a_token_is_masked_in_any_company_even_with_colour_inside(before, after, cut):
    token = "ghp_" + "Z9y8" * 9
    assert "Z9y8Z9y8" not in clean(f"{before} {token[:cut]}\x1b[1m{token[cut:]} {after}")


@examples(40)
@given(st.text("abc XYZ\n.,:=()/_-019"))
def test_plain_text_is_left_alone(text):
    assert redact(text.replace("://", "")) == text.replace("://", "")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("+ DB_PASS=hunter22 ./migrate", "+ DB_PASS=*** ./migrate"),
        ("export DEPLOY_KEY='b3BlbnNzaC1rZXk'", "export DEPLOY_KEY='***'"),
        ("sorted(rows, sort_key=by_name)", "sorted(rows, sort_key=by_name)"),
        ("OLDPWD=/home/runner/work", "OLDPWD=/home/runner/work"),
    ],
)
def test_a_variable_that_is_named_like_a_secret_is_masked(line, shown):
    assert clean(line) == shown
