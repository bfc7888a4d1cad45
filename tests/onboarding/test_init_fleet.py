"""`bot init` for a whole owner, for an existing config, and for workflows that start others."""

from datetime import timedelta
from pathlib import Path

import pytest

from bot.config import load_config
from bot.config.file import read_config
from bot.core.errors import BadFile
from bot.onboarding.extend import extended, replace_config
from tests import workflows

ENTRY = "  - repo: lab/net\n    workflow: new.yml\n"
WEEKDAYS = """on: {schedule: [{cron: "0 3 * * 1-5"}]}
jobs: {start: {runs-on: ubuntu-latest, steps: [{run: gh workflow run tests.yml}]}}
"""


def test_an_owner_becomes_a_pattern_and_a_repeated_warning_one_line(story):
    story.delenv("BOT_CONFIG")
    for number in range(4):
        story.hub.repo(f"acme/r{number}").workflow("wheels.yml", workflows.STAGED)
    result = story.cli("init", "https://github.com/acme")
    config = load_config(Path("config/bot.yml"))
    assert [pattern.label for pattern in config.patterns] == ["acme/* (every scheduled workflow)"]
    assert [watch.confirm for watch in config.watches] == ["may publish (publish)"] * 4
    assert result.err.count("seems to publish") == 1
    assert "acme-r2-wheels and 1 more: it seems to publish" in result.err


def test_add_proposes_only_what_is_new_with_the_workflow_that_a_schedule_starts(story):
    before = "# Ours.\nwatches:\n- {name: mine, repo: acme/gpu, workflow: nightly.yml}  # keep\n"
    story.configure(before)
    story.repo.workflow("start.yml", WEEKDAYS)
    story.repo.workflow("tests.yml", "on: workflow_dispatch" + workflows.JOB)
    assert story.cli("init", "acme/gpu", "--add").code == 0
    path = story.folder / "bot.yml"
    assert (after := path.read_text()).startswith(before)
    assert [(w.name, w.events, w.expect_every) for w in load_config(path).watches] == [
        ("mine", (), None),
        ("acme-gpu-start", (), None),
        ("acme-gpu-tests", ("workflow_dispatch",), timedelta(days=3)),
    ]
    assert "all of that already" in story.cli("init", "acme/gpu", "--add").out
    assert path.read_text() == after


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        ("watches:\n  - {repo: a/b, workflow: c}", ""),
        ("watches:  # all\n# first\n- repo: a/b\n  workflow: c\n", "\n# About it.\nhistory: 9d\n"),
        ("---\nwatches:\n    -\n        repo: a/b\n        workflow: c\n", "...\n"),
        ("history: 9d\nwatches:\n - repo: a/b\n   workflow: c\n   # grace: 1h\n", "defaults:\n"),
    ],
)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_every_line_of_the_config_stays_as_it_was_saved(head, tail, encoding, ending):
    path = Path("bot.yml")
    path.write_text(head + tail, encoding=encoding, newline=ending)
    replace_config(path, extended(path, read_config(path), [ENTRY]))
    assert [watch.workflow for watch in load_config(path).watches] == ["c", "new.yml"]
    text = path.read_bytes().decode(encoding)
    assert text.startswith(head.replace("\n", ending))
    assert text.endswith(tail.replace("\n", ending))


def test_a_config_that_cannot_be_extended_gets_the_lines_to_paste():
    path = Path("bot.yml")
    path.write_text("watches: [{repo: a/b, workflow: c}]\n")
    with pytest.raises(BadFile, match=r"(?s)add these by hand.*repo: lab/net"):
        extended(path, read_config(path), [ENTRY])
