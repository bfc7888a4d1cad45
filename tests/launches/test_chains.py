"""Which other workflows a dispatched run starts."""

import pytest

from bot.workflow import parse_workflow
from bot.workflow.triggers import started_by_run
from tests.experiments import breakage
from tests.experiments.breakage import BY_BRANCH, BY_INPUT, Breakage

SCHEDULED = "if: \"github.event.workflow_run.event == 'schedule'\""
GREEN = "if: \"github.event.workflow_run.conclusion == 'success'\""
PUBLISH = """name: Ship
on: {workflow_run: {workflows: [Nightly], types: [completed], branches: [main]}}
jobs:
  ship:
    runs-on: ubuntu-latest
    steps: [{run: twine upload dist/*}]
"""


@pytest.mark.parametrize(
    ("trigger", "jobs", "starts"),
    [
        ("workflows: [Nightly]", "a: {}", True),
        ("workflows: nightly, types: [requested]", "a: {}", True),
        ("workflows: ['Night*']", "a: {}", True),
        ("workflows: ['C++ (nightly)']", "a: {}", True),
        ("workflows: [Docs]", "a: {}", False),
        ("workflows: [Nightly], branches: [main]", "a: {}", False),
        ("workflows: [Nightly], branches: ['bot/*']", "a: {}", True),
        ("workflows: [Nightly], branches-ignore: ['bot/**']", "a: {}", False),
        ("workflows: [Nightly]", f"a: {{{GREEN}}}", True),
        ("workflows: [Nightly]", f"a: {{{SCHEDULED}}}, b: {{needs: a}}", False),
        ("workflows: [Nightly]", f"a: {{{SCHEDULED}}}, b: {{needs: a, if: always()}}", True),
        ("workflows: [Nightly]", f"a: {{{SCHEDULED}}}, b: {{}}", True),
    ],
)
def test_which_workflow_run_triggers_a_probe_sets_off(trigger, jobs, starts):
    jobs = jobs.replace(": {", ": {runs-on: gpu, ")
    file = parse_workflow(f"on: {{workflow_run: {{{trigger}}}}}\njobs: {{{jobs}}}", "ship.yml")
    assert started_by_run(file, ["Nightly", "C++ (nightly)"], "bot/bisect") is starts


@pytest.mark.parametrize(
    ("step", "started"),
    [
        ("run: gh workflow run ship.yml", ("ship.yml",)),
        ("run: gh workflow run $NEXT", ("another workflow",)),
        ("uses: peter-evans/repository-dispatch@v3", ("another workflow",)),
        ("run: gh workflow run ship.yml, if: inputs.ship", ("ship.yml",)),
        ("run: gh workflow run ship.yml, if: \"github.event_name == 'schedule'\"", ()),
    ],
)
def test_which_workflows_a_probes_own_steps_start(step, started):
    on = "on: {workflow_dispatch: {inputs: {ship: {type: boolean}}}}"
    file = parse_workflow(
        f"{on}\njobs: {{a: {{runs-on: gpu, steps: [{{{step}}}]}}}}", "nightly.yml"
    )
    assert file.dispatch_starts == started


def test_no_probe_starts_a_chain_unless_it_is_forced(story):
    scene = Breakage(story, BY_INPUT | {"auto": True})
    ship = story.repo.workflow("ship.yml", PUBLISH)
    assert "would also start ship.yml" in story.poll_once().held[0]
    refused = story.cli("bisect", "nightly")
    assert (refused.code, "ship.yml" in refused.err, scene.probes) == (1, True, [])
    said = story.cli("check").out
    assert "a probe also starts ship.yml" in said
    assert "also starts ship.yml, which may publish; set `confirm`" in said
    assert story.cli("bisect", "nightly", "--force", "--json").json["runs"] == 1
    story.cli("bisect", "nightly", "--stop")
    story.watch(bisect=BY_BRANCH)
    story.hub.permit(contents="write", workflows="write")
    assert story.cli("bisect", "nightly", "--json").json["runs"] == 1
    ship.edit(PUBLISH.replace(", branches: [main]", ""))
    assert (scene.play().state, len(scene.probes)) == ("stopped", 2)
    assert "would also start ship.yml" in story.comments[-1]


def calls(place, more=""):
    return f"\n  ship: {{uses: {place}{more}}}\n"


HERE, SHARED = "./.github/workflows/ship.yml", "acme/shared/.github/workflows/outer.yml@main"
SHIPS = """on: {workflow_call: {inputs: {really: {type: boolean}}}}
jobs: {a: {runs-on: gpu, steps: [{run: gh workflow run release.yml, if: inputs.really}]}}
"""


@pytest.mark.parametrize("way", [BY_INPUT, BY_BRANCH])
@pytest.mark.parametrize(
    ("job", "is_refused"),
    [
        (calls(HERE, ", with: {really: true}"), True),
        (calls(SHARED), True),
        (calls(SHARED, ", if: \"github.event_name == 'schedule'\""), False),
        (calls(SHARED.replace("outer", "hidden")), False),
    ],
    ids=["here", "two calls away", "on the schedule only", "unreadable"],
)
def test_a_probe_starts_nothing_from_a_called_workflow(story, monkeypatch, way, job, is_refused):
    home = story.repo if HERE in job else story.hub.repo("acme/shared")
    home.workflow("ship.yml", SHIPS)
    home.workflow("outer.yml", "on: workflow_call\njobs:" + calls(HERE, ", with: {really: true}"))
    monkeypatch.setattr(breakage, "TAKES_A_COMMIT", breakage.TAKES_A_COMMIT + job)
    scene = Breakage(story, way)
    story.poll_once()
    assert ("a probe also starts release.yml" in story.cli("check").out) == is_refused
    assert ("release.yml" in story.cli("bisect", "nightly").err) == is_refused
    assert len(scene.probes) == (0 if is_refused else 1)


def test_init_proposes_confirm_for_a_chain(story, tmp_path):
    story.repo.workflow("ship.yml", PUBLISH)
    story.setenv("BOT_CONFIG", str(config := tmp_path / "new" / "bot.yml"))
    assert story.cli("init", "acme/gpu").code == 0
    assert 'confirm: "starts ship.yml, which may publish"' in config.read_text()
