"""Reading workflow files."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bot.core.errors import BadFile
from bot.workflow import Concurrency, Input, IssueStep, Schedule, WorkflowFile, parse_workflow

JOBS = "jobs:\n  test:\n    runs-on: gpu\n"
NIGHTLY = """\
name: Nightly
on:
  workflow_dispatch:
    inputs:
      python: {type: choice, options: [3.10, yes, no, on], default: 3.10, description: Which}
      slow: {type: boolean, default: True, required: TRUE}
      note:
  schedule:
    - cron: 0 3 * * *
    - {cron: 0 4 13 * FRI, timezone: Asia/Tokyo}
  push: {branches: main}
concurrency: {group: nightly, cancel-in-progress: true}
jobs:
  build:
    runs-on: gpu
    timeout-minutes: 90
    strategy:
      max-parallel: 1
      matrix:
        gpu: [a, b]
        image: [{name: x}]
        torch: [stable, "${{ inputs.note }}"]
        include: [{gpu: c, debug: true}]
        exclude: [{gpu: a}]
  test: {needs: build, uses: ./.github/workflows/test.yml, concurrency: rack}
  report:
    needs: [test]
    runs-on: cpu
    steps:
      - run: echo script-body
      - uses: JasonEtco/create-an-issue@v2
        env: {STAGE: env-value}
"""


def parse(text):
    return parse_workflow(text, "ci.yml")


def test_triggers_are_read_with_their_settings():
    file = parse(NIGHTLY)
    assert file.events == ("push", "schedule", "workflow_dispatch")
    assert file.schedules == (Schedule("0 3 * * *"), Schedule("0 4 13 * FRI", "Asia/Tokyo"))
    assert file.push_branches == ("main",)
    assert file.concurrency == Concurrency("nightly", "true")
    assert file.dispatchable


def test_unquoted_options_stay_as_typed_and_booleans_become_lower_case():
    assert parse(NIGHTLY).inputs == {
        "python": Input("choice", False, "3.10", ("3.10", "yes", "no", "on"), "Which"),
        "slow": Input("boolean", True, "true"),
        "note": Input(),
    }


def test_jobs_keep_what_explains_a_wait_or_a_timeout():
    file = parse(NIGHTLY)
    assert [job.timeout_minutes for job in file.jobs.values()] == [90, None, 360]
    assert [job.throttled for job in file.jobs.values()] == [True, False, False]
    assert file.jobs["test"].concurrency == Concurrency("rack")
    assert file.upstream("report") == {"test", "build"}
    assert file.upstream("build") == file.upstream("gone") == frozenset()


def test_a_matrix_keeps_only_the_keys_whose_values_are_all_known():
    assert parse(NIGHTLY).jobs["build"].matrix == {"gpu": ("a", "b", "c"), "debug": ("true",)}


@pytest.mark.parametrize(
    "strategy", ["${{ x }}", "{matrix: '${{ x }}'}", "{matrix: {a: [1], include: '${{ x }}'}}"]
)
def test_expressions_leave_the_matrix_and_timeout_unknown(strategy):
    file = parse(f"on: push\n{JOBS}    timeout-minutes: ${{{{ x }}}}\n    strategy: {strategy}")
    assert (file.jobs["test"].matrix, file.jobs["test"].timeout_minutes) == ({}, None)


def test_the_issue_step_has_the_actions_default_template():
    assert parse(NIGHTLY).issue_step == IssueStep(".github/ISSUE_TEMPLATE.md", ("STAGE",))


def test_a_file_survives_storage_and_takes_no_scripts_or_env_values_along():
    adapter = TypeAdapter(WorkflowFile)
    stored = adapter.dump_json(parse(NIGHTLY))
    assert adapter.validate_json(stored) == parse(NIGHTLY)
    assert b"script-body" not in stored
    assert b"env-value" not in stored


@pytest.mark.parametrize("on", ["on: push", "on: [push]", "on: {push: {}}", '"on":\n  push:'])
def test_every_form_of_on_is_read_and_the_path_stands_in_for_a_name(on):
    file = parse(f"{on}\nfuture-key: 1\n{JOBS}")
    assert (file.name, file.events, file.dispatchable) == ("ci.yml", ("push",), False)


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert parse("\ufeff" + NIGHTLY.replace("\n", "\r\n")) == parse(NIGHTLY)


@pytest.mark.parametrize(
    ("step", "publishes"),
    [
        ("{name: Ship, run: twine upload dist/*}", ("Ship",)),
        ("{uses: pypa/gh-action-pypi-publish@v1}", ("test",)),
        ("{name: Promote to latest}", ("Promote to latest",)),
        ("{uses: docker/build-push-action@v6, with: {push: true}}", ("test",)),
        ("{uses: docker/build-push-action@v6}", ()),
        ("{name: Publish test results}", ()),
        ("{name: Release build, run: cargo build --release}", ()),
    ],
)
def test_publishing_is_told_from_what_only_sounds_like_it(step, publishes):
    assert parse(f"on: push\n{JOBS}    steps: [{step}]").publishes == publishes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "ci.yml: is empty"),
        ("- a\n", "ci.yml:1: a workflow file must be a mapping"),
        (JOBS, "ci.yml:1: no event starts"),
        ("on: push\n", "ci.yml:1: there is nothing to run"),
        ("on: push\njobs:\n  a: {}", "ci.yml:3: job 'a' needs 'runs-on' or 'uses'"),
        (f"on: push\n{JOBS}    needs: tset", "ci.yml:5: .*did you mean 'test'"),
        (f"on: push\n{JOBS}    needs: test", "ci.yml:5: a cycle: test needs test"),
        (f"on: push\nconcurrency: {{queue: max}}\n{JOBS}", "ci.yml:2: concurrency needs"),
        ("on:\n  schedule:\n    cron: 0 3 * * *", "ci.yml:2: on.schedule must be a list"),
        ("on:\n  schedule:\n  - cron: 0 24 * * *", "ci.yml:3: .*'24' is not a valid hour"),
        ("on:\n  schedule:\n  - cron: 0 0 3 * * *", "ci.yml:3: .*five fields"),
        ("on:\n  schedule:\n  - cron: 0 3 L * *", "ci.yml:3: .*no L or #"),
        ("on:\n  schedule:\n  - cron: 0 3 * * *\n    timezone: Asia", "ci.yml:4: unknown time"),
        ("on:\n  workflow_dispatch:\n    inputs:\n      a: {type: bool}", "ci.yml:4: .*'boolean'"),
    ],
)
def test_a_bad_file_is_reported_at_its_line(text, message):
    with pytest.raises(BadFile, match=message):
        parse(text)


@pytest.mark.parametrize("cron", ["0 3 * * 7", "0 3 30 2 *", "0 3 * jul mon-fri"])
def test_odd_but_valid_cron_lines_are_accepted(cron):
    assert parse(f"on:\n  schedule:\n  - cron: {cron}\n{JOBS}").schedules == (Schedule(cron),)


KEYS = ["cron", "timezone", "inputs", "type", "group", "matrix", "include", "uses", "with", "env"]
SHAPES = st.recursive(
    st.none() | st.text(max_size=6) | st.sampled_from(["${{ x }}", "0 3 * * *", "1e999"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(deadline=None)
@given(st.sampled_from([i for i, c in enumerate(NIGHTLY) if c == ":"]), SHAPES)
def test_any_shape_in_any_place_gives_a_file_or_a_bad_file(colon, shape):
    before, rest = NIGHTLY[:colon], NIGHTLY[colon:].splitlines()[1:]
    indent = len(line := before.rpartition("\n")[2]) - len(line.lstrip())
    while rest and rest[0].startswith(" " * (indent + 1)):
        del rest[0]
    closing = "}" * (line.count("{") - line.count("}")) + "]" * (line.count("[") - line.count("]"))
    try:
        file = parse("\n".join([f"{before}: {json.dumps(shape)}{closing}", *rest]))
    except BadFile as error:
        assert str(error).startswith("ci.yml:")
    else:
        assert file.events and file.jobs
