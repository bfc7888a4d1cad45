"""Which jobs have `continue-on-error`, by their names in the API."""

import pytest

from bot.workflow import may_fail, parse_workflow

BY_LEG = 'continue-on-error: "${{ matrix.soft || false }}"'
BY_TEXT = "continue-on-error: \"${{ matrix.soft == 'true' }}\""
AXIS = "py: [3.12, 3.13], soft: [false], include: [{py: 3.14, soft: true}]"
EXTENDED = "os: [a, b], py: [3.13, 3.14], include: [{py: 3.14, soft: true}]"
EXCLUDED = "py: [a, b], soft: [true, false], exclude: [{py: a, soft: true}, {py: b, soft: false}]"
OBJECTS = "gpu: [{id: a}, {id: b, soft: true}]"


def workflow(job, on="push"):
    return parse_workflow(f"on: {on}\njobs:\n  test: {{runs-on: gpu, {job}}}", "ci.yml")


def legs(matrix, job=BY_LEG):
    return f"{job}, strategy: {{matrix: {{{matrix}}}}}"


@pytest.mark.parametrize(
    ("job", "allowed", "strict"),
    [
        ("continue-on-error: True", "test", "other"),
        (legs(AXIS), "test (3.14, true)", "test (3.13, false)"),
        (legs(EXTENDED), "test (a, 3.14)", "test (a, 3.13)"),
        (legs(EXTENDED), "test (b, 3.14, true)", "test (c, 3.14)"),
        (legs(AXIS) + ', name: "Python ${{ matrix.py }}"', "Python 3.14", "Python 3.12"),
        (legs("include: [{py: 3.13}, {py: 3.14, soft: true}]"), "test (3.14, true)", "test (3.13)"),
        (
            legs("cuda: [true, false], soft: [true, false]"),
            "test (false, true)",
            "test (true, false)",
        ),
        (
            legs("py: [a], soft: [true, false]") + ", name: \"T${{ matrix.soft && '?' || '' }}\"",
            "T?",
            "T",
        ),
        (legs('soft: ["true", "false"]', BY_TEXT), "test (true)", "test (false)"),
        (legs(EXCLUDED) + ', name: "Python ${{ matrix.py }}"', "Python b", "Python a"),
        (legs(OBJECTS, BY_LEG.replace("soft", "gpu.soft")), "test (b, true)", "test (a)"),
        (
            legs("rust: [stable, beta]", "continue-on-error: \"${{ matrix.rust == 'beta' }}\""),
            "test (beta)",
            "test (stable)",
        ),
    ],
)
def test_the_setting_is_worked_out_for_each_leg(job, allowed, strict):
    file = workflow(job)
    assert may_fail(allowed, file, {}, "push") and not may_fail(strict, file, {}, "push")


@pytest.mark.parametrize(
    "job",
    [
        "continue-on-error: false",
        'continue-on-error: "${{ vars.SOFT }}"',
        BY_LEG + ', strategy: {matrix: "${{ fromJSON(needs.plan.outputs.legs) }}"}',
        legs("py: [a], soft: [true]", BY_TEXT),  # no boolean equals a word
        legs('py: [a], soft: ["true"]', "continue-on-error: \"${{ matrix.soft != 'true' }}\""),
        legs('py: [a], soft: ["${{ vars.SOFT }}"]', BY_LEG.replace("||", "&& true ||")),
        legs(EXTENDED) + ', name: "test (${{ matrix.os }})"',
    ],
)
def test_a_job_counts_unless_the_file_shows_that_it_may_fail(job):
    assert not may_fail("test (a)", workflow(job), {}, "push")


def test_the_setting_may_depend_on_the_event():
    file = workflow("continue-on-error: \"${{ github.event_name == 'push' }}\"")
    assert [may_fail("test", file, {}, event) for event in ("push", "schedule")] == [True, False]


@pytest.mark.parametrize(
    ("call", "default", "name", "expected"),
    [
        ("with: {soft: true}", "false", "test / test", True),
        ("with: {soft: false}", "true", "test / test", False),
        ("with: {Soft: false}", "true", "test / test", False),
        ("with: {gpu: a}", "true", "test / test", True),
        ("with: {gpu: a}", "false", "test / test", False),
        ("name: A / B", "true", "A / B / test", True),
        (legs(AXIS, 'with: {soft: "${{ matrix.soft }}"}'), "false", "test (3.14) / test", True),
        (legs(AXIS, 'with: {soft: "${{ matrix.soft }}"}'), "true", "test (3.13) / test", False),
    ],
)
def test_a_called_workflow_takes_the_setting_from_its_inputs(call, default, name, expected):
    on = f"{{workflow_call: {{inputs: {{soft: {{type: boolean, default: {default}}}}}}}}}"
    called = {"./inner.yml": workflow('continue-on-error: "${{ inputs.soft }}"', on)}
    assert may_fail(name, workflow(f"uses: ./inner.yml, {call}"), called, "push") is expected


def test_a_scheduled_run_has_no_inputs():
    file = workflow('continue-on-error: "${{ !inputs.strict }}"')
    events = ("schedule", "workflow_dispatch")
    assert [may_fail("test", file, {}, event) for event in events] == [True, None]


@pytest.mark.parametrize(("given", "expected"), [("true", True), ("beta", False)])
def test_an_input_of_text_stays_text(given, expected):
    on = "{workflow_call: {inputs: {soft: {type: string}}}}"
    called = {"./inner.yml": workflow("continue-on-error: \"${{ inputs.soft == 'true' }}\"", on)}
    file = workflow(f"uses: ./inner.yml, with: {{soft: '{given}'}}")
    assert may_fail("test / test", file, called, "push") is expected


def test_a_leg_of_a_computed_matrix_is_not_taken_for_a_job_with_a_like_name():
    text = """on: push
jobs:
  models: {runs-on: gpu, name: "${{ matrix.title }}", strategy: {matrix: "${{ fromJSON(vars.M) }}"}}
  canary:
    runs-on: gpu
    name: Test ${{ matrix.torch }}
    continue-on-error: true
    strategy: {matrix: {torch: [beta]}}
"""
    file = parse_workflow(text, "ci.yml")
    names = ("Test beta", "Test llama")
    assert [may_fail(name, file, {}, "push") for name in names] == [True, False]
