"""Secrets that their shape, a label or their place gives away."""

import pytest

from bot.core.redact import clean

OPAQUE = "a1b2c3d4e5f6a7b8c9d0e1f2"


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("postgresql://ci:{}@db.example/runs", "p@ss:w0rd"),
        ("https://{}@git.example/gpu.git", OPAQUE),
        ("https://blob.example/log?X-Amz-Signature={}&part=2", OPAQUE),
        ("https://hub.example/model?access_token={}&part=2", OPAQUE),
        ("curl -sS -u ci:{} https://hub.example", "horse-battery"),
        ("docker login -u ci -p {} registry.example", "horse-battery"),
        ("['upload', '--password', '{}']", "horse-battery"),
        ("{{'password': '{}'}}", "horse-battery"),
        ("password: {}", "h0rse!battery"),
        ("PASSWORD={} ./ci.sh", "abc&def@ghi"),
        ("api_key    = '{}'", OPAQUE),
        ('{{"access_token":"{}"}}', OPAQUE),
        ("aws_secret_access_key = {}", OPAQUE),
        ("Authorization: {}", OPAQUE),
        ("https://hub.example/?auth=Bearer%20{}", f"eyJ{OPAQUE}.{OPAQUE}.{OPAQUE}"),
        ("Authorization: Basic {}", "Y2k6aG9yc2U="),
    ],
)
def test_the_secret_goes_and_the_rest_stays(line, secret):
    assert clean(line.format(secret)) == line.format("***")


@pytest.mark.parametrize("before", ["x-access-token%3A", r"b'denied\n", "/tmp/cache_"])
@pytest.mark.parametrize(
    "token",
    [
        "ghs_" + "Z9y8" * 9,
        "github_pat_" + "Z9" * 11 + "_y8",
        "hf_" + "Z9y8" * 9,
        "AKIA" + "Z9" * 8,
    ],
)
def test_a_token_goes_though_it_follows_an_escape_or_an_underscore(before, token):
    assert clean(f"{before}{token} failed") == f"{before}*** failed"


@pytest.mark.parametrize(
    "line",
    [
        "eos_token = '<|endoftext|>'",
        "token = tokenizer.encode(text)",
        "SyntaxError: Unexpected token: 'something'",
        "error: password: required",
        "ssh://git@git.example/gpu.git",
        "mkdir -p build",
        "FAILED test_github_pat_is_refused_once_it_expires",
    ],
)
def test_what_only_sounds_like_one_stays(line):
    assert clean(line) == line
