"""The schema for editors keeps up with the models."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from bot.config import load_config
from bot.config.schema import schema_text
from bot.core.errors import BadFile

ROOT = Path(__file__).parents[2]
SHIPPED = (ROOT / "config/bot.schema.json").read_text()
WATCH = "watches:\n  - repo: acme/gpu\n    workflow: nightly.yml\n    "


def editor_accepts(text):
    return Draft202012Validator(json.loads(SHIPPED)).is_valid(YAML(typ="safe").load(text))


def bot_accepts(text):
    Path("bot.yml").write_text(text)
    try:
        return bool(load_config(Path("bot.yml")))
    except BadFile:
        return False


def test_the_shipped_schema_is_current():
    Draft202012Validator.check_schema(json.loads(SHIPPED))
    assert schema_text() == SHIPPED, "run: python -m bot.config.schema > config/bot.schema.json"


@pytest.mark.parametrize(
    "text",
    [
        (ROOT / "config/bot.yml").read_text(),
        "watches: {repo: 'https://github.com/a/b', workflow: c.yml}",
        "defaults: {repo: a/b, issue: {labels: ci}}\nwatches: [{workflow: c.yml}]",
        WATCH + "branch: 3.10",
        "watches: {repo: a/*, workflow: '*', branch: [main, 3.10], exclude: a/old-*}",
        WATCH + "issue:\n    jobs:\n    grace: 2 days",
        WATCH + "events: push, schedule",
        WATCH + "must_run: test",
        WATCH + "must_run: [test, {step: Upload}]",
        WATCH + "issue: {adopt: yes, labels: '', env: {N: 1}}",
        WATCH + "dispatch: {inputs: {python: 3.10, full: true, note: }}",
        WATCH + "retry: {rerun: Transient, dispatch: 'missed, failing', max_per_day: '2'}",
        WATCH + "retry: {rerun: false, dispatch: missed}",
    ],
    ids=lambda text: text[-40:],
)
def test_editors_accept_the_lenient_forms(text):
    assert bot_accepts(text)
    assert editor_accepts(text)


@pytest.mark.parametrize(
    "text",
    [
        "watches: [{repo: a/b}]",
        "watches: {workflow: c.yml}",
        "defaults: {brnach: main}\n" + WATCH,
        WATCH + "brnach: main",
        WATCH + "grace: 6",
        WATCH + "open_after: 0",
        WATCH + "retry: {rerun: sometimes}",
        WATCH + "issue: {adopt: perhaps}",
    ],
    ids=lambda text: text[-40:],
)
def test_editors_mark_what_the_bot_refuses(text):
    assert not bot_accepts(text)
    assert not editor_accepts(text)
