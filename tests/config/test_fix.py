"""The `fix` block: what it takes, and what it refuses."""

from pathlib import Path

import pytest

from bot.config import load_config
from bot.core.errors import BadFile


def watch(keys):
    Path("bot.yml").write_text(f"watches:\n  - repo: a/b\n    workflow: n.yml\n    {keys}\n")
    return load_config(Path("bot.yml")).watches[0]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("{branch: refs/heads/bot/fix/}", "{}"),
        ("{pins: {file: ./ci//pins.txt}}", "{pins: [{file: ci/pins.txt}]}"),
        (r"{pins: {file: 'ci\pins.txt'}}", "{pins: [{file: ci/pins.txt}]}"),
        ("{pins: {file: a, line: ' {{name}}=={{version}}'}}", "{pins: {file: a}}"),
        ("{auto: Revert}", "{auto: [revert]}"),
    ],
)
def test_other_ways_to_write_it(typed, clean):
    assert watch(f"fix: {typed}").fix == watch(f"fix: {clean}").fix


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("fix: {pins: {file: .github/workflows/n.yml}}", "never edits a workflow"),
        (r"fix: {pins: {file: './.GitHub\workflows//n.yml'}}", "never edits a workflow"),
        ("fix: {pins: {file: ci/../.github/workflows/n.yml}}", "with no `..`"),
        ("fix: {pins: {file: /etc/pip/constraint.txt}}", "from the repository's root"),
        ("fix: {pins: {file: 'https://example.com/c.txt'}}", "from the repository's root"),
        ("fix: {pins: {file: .git/config}}", "should name one file"),
        ("fix: {pins: {file: ci/}}", "should name one file"),
        ("fix: {pins: {packages: torch}}", "fix.pins.file: is required"),
        ("fix: {pins: {file: a, line: '{{ name }}'}}", "where the version goes"),
        ("fix: {pins: {file: a, line: '{{ name }}=={{ verison }}'}}", "nothing else in braces"),
        ('fix: {pins: {file: a, line: "a\\n{{ version }}"}}', "should be one line"),
        ("fix: {pins: {file: a, line: 'REF={{ version }}'}}", "is for one package"),
        ("fix: {pins: {file: a, packages: 't*', line: 'REF={{ version }}'}}", "for one package"),
        ("fix: {branch: 'bot fix'}", "cannot begin a branch's name"),
        ("fix: {auto: pin}", "set `pins` too"),
        ("fix: {auto: revert}\n    confirm: publishes", "`fix.auto` has none"),
        ("fix: {max_run: 3}", "did you mean 'max_runs'"),
        ("fix: {pins: {file: a, pakages: b}}", "did you mean 'packages'"),
        ("bisect: {branch: b, max_run: 3}", "did you mean 'max_runs'"),
        ("tests: {artifact: junit}", "did you mean 'artifacts'"),
    ],
)
def test_a_mistake_is_named(keys, said):
    with pytest.raises(BadFile) as fault:
        watch(keys)
    assert said in str(fault.value)
