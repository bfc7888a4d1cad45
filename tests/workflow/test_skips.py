"""Which skipped jobs a trial would have skipped at any commit."""

import pytest

from bot.workflow import cannot_run_on, is_skipped_by_design, parse_workflow

OUTER = """
on: [workflow_dispatch]
jobs:
  setup: {runs-on: x}
  lint: {runs-on: x}
  main: {runs-on: x, needs: setup, if: "github.ref == 'refs/heads/main'"}
  after: {runs-on: x, needs: main}
  nightly: {runs-on: x, if: "github.event_name == 'schedule' || inputs.full"}
  both: {runs-on: x, needs: setup, if: "${{ needs.setup.outputs.a && github.ref_name == 'main' }}"}
  gpu: {runs-on: x, needs: setup, if: "needs.setup.outputs.gpu || github.ref_name == 'main'"}
  ours: {runs-on: x, if: "needs.setup.outputs.a && startsWith(github.ref_name, 'bot/')"}
  later: {runs-on: x, needs: gpu}
  big: {runs-on: x, name: main (big)}
  call: {uses: ./inner.yml}
  unread: {uses: ./other.yml}
"""
INNER = """
on: {workflow_call: {inputs: {gpu: {type: boolean}}}}
jobs:
  build: {runs-on: x}
  unit: {runs-on: x}
  main: {runs-on: x, needs: build, if: "github.ref == 'refs/heads/main'"}
  gpu: {runs-on: x, if: inputs.gpu}
"""


@pytest.mark.parametrize(
    ("name", "skipped", "failed", "by_design"),
    [
        *((name, [name], [], True) for name in ("main", "nightly", "both", "call / main")),
        *((name, [name], [], False) for name in ("gpu", "call / gpu", "unread / a", "unknown")),
        ("ours", ["ours"], [], False),
        ("main (mi300)", ["main"], [], True),
        ("main (big)", ["main"], [], False),
        ("call / unit", ["call"], [], True),
        ("unread / a", ["unread"], [], True),
        ("after", ["main", "after"], [], True),
        ("later", ["gpu", "later"], [], False),
        ("main", ["main", "gpu"], ["lint"], True),
        ("main", ["main"], ["setup"], False),
        ("main", ["main"], ["unknown"], False),
        ("main", ["nightly"], [], False),
        ("call / main", ["call / main"], ["call / unit"], True),
        ("call / main", ["call / main"], ["call / build"], False),
    ],
)
def test_whether_a_job_is_skipped_by_design(name, skipped, failed, by_design):
    ends = (
        {"setup": "success"} | dict.fromkeys(skipped, "skipped") | dict.fromkeys(failed, "failure")
    )
    file, called = parse_workflow(OUTER, "a.yml"), {"./inner.yml": parse_workflow(INNER, "b.yml")}
    assert is_skipped_by_design(name, "bot/fix", ends, file, called) is by_design


@pytest.mark.parametrize("name", ["Test on TPU", "setup", "lint (3.12)", "gpu"])
def test_a_skipped_job_that_could_have_any_name_excuses_no_other(name):
    job = """  any: {runs-on: x, name: "${{ matrix.name }}", if: "github.ref_name == 'main'"}"""
    ends = {"setup": "success", "${{ matrix.name }}": "skipped", "gpu": "skipped"}
    file = parse_workflow(OUTER + job, "a.yml")
    assert is_skipped_by_design(name, "bot/fix", ends, file, {}) is (name == "Test on TPU")


def test_the_files_alone_rule_out_only_a_job_whose_condition_must_be_false():
    file, called = parse_workflow(OUTER, "a.yml"), {"./inner.yml": parse_workflow(INNER, "b.yml")}
    tied = ["main", "main (mi300)", "both", "call / main"]
    others = ["setup", "nightly", "gpu", "main (big)", "call / gpu", "unread / a", "unknown"]
    assert [name for name in tied + others if cannot_run_on("bot/a", name, file, called)] == tied
