"""Whether a new run would cancel a live one."""

from dataclasses import replace

import pytest

from bot.workflow import (
    Collision,
    Concurrency,
    Input,
    JobSpec,
    RunContext,
    WorkflowFile,
    can_cancel,
    collision,
    parse_workflow,
)

MAIN = "refs/heads/main"
PULL = {"event": "pull_request", "ref": None, "sha": None}
CALLER = WorkflowFile("caller.yml", "Caller", jobs={"a": JobSpec("a", "a", calls="job")})


def workflow(group, cancel="true", queue="single", **fields):
    return WorkflowFile("ci.yml", "CI", concurrency=Concurrency(group, cancel, queue), **fields)


def new(file, **changes):
    return replace(
        RunContext(file, "o/r", "workflow_dispatch", MAIN, "a" * 40, inputs={}), **changes
    )


def live(file, **changes):
    return replace(RunContext(file, "o/r", "schedule", MAIN, "a" * 40, 7, 3), **changes)


def test_a_group_by_ref_cancels_on_that_ref_only():
    file = workflow("nightly-${{ github.ref }}")
    assert collision(new(file), live(file)) == Collision(f"nightly-{MAIN}", certain=True)
    assert collision(new(file, ref="refs/heads/fix"), live(file)) is None
    assert collision(new(file), live(file, ref=None)) == Collision(f"nightly-{MAIN}", False)


def test_a_group_by_commit_cancels_on_that_commit_only():
    file = workflow("${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}")
    assert collision(new(file), live(file)).certain
    assert collision(new(file, sha="b" * 40), live(file)) is None
    assert not collision(new(file, sha=None), live(file)).certain


def test_cancel_in_progress_is_worked_out_for_the_new_run():
    file = workflow("gpu", "${{ github.ref != 'refs/heads/main' }}")
    assert collision(new(file), live(file, ref="refs/heads/fix")) is None
    assert collision(new(file, ref="refs/heads/fix"), live(file)) == Collision("gpu", True)


def test_a_pending_run_is_replaced_unless_the_group_queues():
    single, queued = workflow("gpu", "false"), workflow("gpu", "false", "max")
    assert collision(new(single), live(single, waiting=True)) == Collision("gpu", True)
    assert collision(new(queued), live(queued, waiting=True)) is None


def test_groups_span_workflows_jobs_and_called_workflows_and_ignore_case():
    job = JobSpec("test", "test", concurrency=Concurrency("GPU"))
    other = WorkflowFile("other.yml", "Other", jobs={"test": job})
    caller = CALLER
    assert collision(new(workflow("gpu")), live(other)).certain
    assert collision(new(workflow("gpu")), live(caller, called={"job": other})).certain
    assert collision(new(workflow("gpu")), live(caller)) is None


def test_a_called_workflow_has_its_callers_name_and_unknown_inputs():
    called = {"job": workflow("${{ github.workflow }}-${{ inputs.gpu }}")}
    run = new(CALLER, called=called)
    assert collision(run, live(workflow("Caller-a"))) == Collision("Caller-a", False)
    assert collision(run, live(workflow("CI-a"))) is None


@pytest.mark.parametrize(
    ("call", "taken"),
    [
        ("with: {GPU: a}", "a"),
        ("name: defaults", "b"),
        ('with: {gpu: "${{ matrix.gpu }}"}, strategy: {matrix: {gpu: [a, c]}}', "ac"),
        ('with: {gpu: "${{ vars.GPU }}"}', "abc"),
        ("with: {gpu: ./pick --free}", "abc"),
    ],
)
def test_a_called_workflows_group_follows_the_inputs_that_are_passed_down(call, taken):
    on = "on: {workflow_call: {inputs: {gpu: {type: string, default: b}}}}\n"
    group = 'concurrency: {group: "pool-${{ inputs.gpu }}", cancel-in-progress: true}'
    texts = {
        "middle": on + 'jobs: {a: {uses: inner, with: {gpu: "${{ inputs.gpu }}"}}}',
        "inner": on + f"jobs: {{a: {{runs-on: gpu, {group}}}}}",
    }
    called = {name: parse_workflow(text, name) for name, text in texts.items()}
    file = parse_workflow(f"on: push\njobs: {{a: {{uses: middle, {call}}}}}", "ci.yml")
    run = new(file, called=called)
    assert "".join(gpu for gpu in "abc" if collision(run, live(workflow(f"pool-{gpu}")))) == taken


def test_each_leg_of_a_matrix_has_its_group():
    job = JobSpec(
        "t", "t", (), Concurrency("${{ matrix.gpu }}", "true"), matrix={"gpu": ("a", "b")}
    )
    file = WorkflowFile("ci.yml", "CI", jobs={"t": job})
    assert collision(new(file), live(workflow("b"))).group == "b"
    assert collision(new(file), live(workflow("c"))) is None


@pytest.mark.parametrize(
    "part",
    [
        "github.ref",
        "github.ref_name",
        "github.event.number || github.ref",
        "github.event.pull_request.number || github.sha",
        "github.head_ref || github.run_id",
    ],
)
@pytest.mark.parametrize("sha", [None, "1" * 40])
def test_a_pull_requests_run_does_not_block_a_dispatch(part, sha):
    file = workflow("ci-${{ " + part + " }}")
    assert collision(new(file, sha=sha), live(file, **PULL)) is None


def test_a_live_runs_inputs_could_be_anything_that_the_workflow_accepts():
    file = workflow("ci-${{ inputs.gpu }}", inputs={"gpu": Input(default="a")})
    manual = live(file, event="workflow_dispatch")
    assert collision(new(file), manual) == Collision("ci-a", certain=False)
    assert collision(new(file), replace(manual, inputs={"gpu": "b"})) is None
    assert collision(new(file), live(file)) is None


def test_a_false_input_is_false_in_inputs_but_a_true_string_in_the_event():
    inputs = {"stop": Input("boolean", default="false")}
    typed = workflow("gpu", "${{ inputs.stop && true }}", inputs=inputs)
    text = workflow("gpu", "${{ github.event.inputs.stop && true }}", inputs=inputs)
    assert collision(new(typed), live(typed)) is None
    assert collision(new(text), live(text)).certain


def test_what_cannot_be_worked_out_is_assumed_to_cancel():
    file = workflow("${{ vars.POOL }}-${{ github.ref_name }}")
    assert collision(new(file), live(file)) == Collision("*-main", certain=False)
    assert collision(new(file), live(file, ref="refs/heads/fix")) is None
    assert collision(new(file), live(None)) == Collision("*-main", certain=False)
    assert collision(new(None), live(file)) == Collision("*-main", certain=False)
    assert collision(new(workflow("a", "${{ vars.X }}")), live(workflow("a"))).certain is False


def test_a_run_with_no_group_or_one_of_its_own_cancels_nothing():
    assert not can_cancel(new(WorkflowFile("ci.yml", "CI")))
    assert not can_cancel(new(workflow("ci-${{ github.run_id }}")))
    assert can_cancel(new(workflow("gpu", "false")))
    assert can_cancel(new(None))


def test_a_rerun_does_not_collide_with_itself():
    assert collision(live(workflow("gpu")), live(workflow("gpu"))) is None


@pytest.mark.parametrize(
    ("condition", "certain"),
    [("github.event_name == 'schedule'", False), ("${{ github.repository == 'o/r' }}", True)],
)
def test_a_job_that_may_be_skipped_only_might_cancel(condition, certain):
    job = JobSpec("a", "a", concurrency=Concurrency("publish", "true"))
    file = WorkflowFile("ci.yml", "CI", jobs={"a": job}, conditions={"a": condition})
    assert collision(new(file), live(file)).certain is certain
    caller = replace(CALLER, conditions={"a": condition})
    assert (
        collision(new(caller, called={"job": workflow("a")}), live(workflow("a"))).certain
        is certain
    )
