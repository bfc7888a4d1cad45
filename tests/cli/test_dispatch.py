"""`bot dispatch`, and the guards that `bot rerun` shares with it."""

import io

import pytest

from bot.cli import dispatch, launching
from bot.demo.standin import Job
from tests import workflows
from tests.story import broken

QWEN = "run_qwen35_35b_a3b_fp8"


@pytest.fixture
def accuracy(story):
    story.nightly.edit(workflows.ACCURACY)
    story.watch(
        dispatch={"inputs": {QWEN: True}, "presets": {"full": {"suite": "full", "limit": 9}}}
    )
    return story.nightly


@pytest.fixture
def answers(monkeypatch):
    """Types these lines at a terminal."""

    def type_in(*lines):
        for module in (dispatch, launching):
            monkeypatch.setattr(module, "interactive", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))

    return type_in


def test_a_configured_boolean_is_sent_as_the_string_true(story, accuracy):
    result = story.cli("dispatch", "nightly")
    [sent] = accuracy.dispatches
    assert (sent.ref, sent.inputs) == ("main", {QWEN: "true"})
    assert (result.code, result.out) == (0, f"{sent.run.html_url}\n")


def test_inputs_are_layered_config_then_preset_then_command_line(story, accuracy):
    (story.folder / "note.txt").write_text("two\nlines")
    result = story.cli(
        "dispatch",
        "nightly",
        "--preset",
        "full",
        "-f",
        "limit=3.10",
        "-F",
        "note=@note.txt",
        "--json",
    )
    [sent] = accuracy.dispatches
    assert sent.inputs == {QWEN: "true", "suite": "full", "limit": "3.10", "note": "two\nlines"}
    assert result.json == {
        "run_id": sent.run.id,
        "run_url": sent.run.html_url,
        "ref": "main",
        "inputs": sent.inputs,
        "conclusion": None,
    }


def test_bad_input_sends_nothing_and_exits_2(story, accuracy):
    for arguments, words in [
        (["-f", "suit=full"], "did you mean 'suite'"),
        (["-f", "suite=ful"], "smoke"),
        (["-f", f"{QWEN}=maybe"], "true or false"),
        (["-f", "limit=many"], "number"),
        (["-f", f"note={'x' * 70_000}"], "65,535"),
        (["-f", "suite"], "write name=value"),
        (["-F", "note=@absent.txt"], "absent.txt: cannot be read"),
        (["-F", "note=@~nobody-here/x"], "cannot be read"),
        (["--preset", "ful"], "did you mean 'full'"),
        (["--ref", "absent"], "no branch or tag 'absent'"),
        (["--ref", story.repo.head().sha], "a dispatch takes nothing else"),
    ]:
        result = story.cli("dispatch", "nightly", *arguments)
        assert (result.code, result.out, story.hub.writes) == (2, "", []), words
        assert words in result.err


def test_inputs_are_checked_against_the_file_at_that_ref(story):
    story.repo.branch("next")
    story.nightly.edit(workflows.ACCURACY, branch="next")
    assert story.cli("dispatch", "nightly", "-f", "suite=full").code == 2
    assert story.cli("dispatch", "nightly", "-f", "suite=full", "-r", "next").code == 0


def test_a_called_workflow_gets_its_callers_run_id(story):
    multi_node = story.repo.workflow("multi-node.yml", workflows.MULTI_NODE)
    inputs = {"artifact_run_id": "{{ run.id }}", "amdgpu_families": "g{{ last_green.number }}"}
    story.watch(dispatch={"workflow": "multi-node.yml", "inputs": inputs})
    assert "no such run yet" in story.cli("dispatch", "nightly").err
    story.night()
    run = story.red_night()
    story.cli("dispatch", "nightly")
    assert multi_node.dispatches[0].inputs == {
        "artifact_run_id": str(run.id),
        "amdgpu_families": "g1",
    }


def test_with_a_repository_it_needs_no_config_and_asks_for_what_is_missing(story, answers):
    multi_node = story.repo.workflow("multi-node.yml", workflows.MULTI_NODE)
    (story.folder / "bot.yml").unlink()
    assert story.cli("dispatch", "-R", "acme/gpu", "multi-node.yml").code == 2
    answers("42")
    assert story.cli("dispatch", "-R", "https://github.com/acme/gpu", "Multi-node").code == 0
    assert multi_node.dispatches[0].inputs == {"artifact_run_id": "42"}


@pytest.mark.parametrize(
    ("arguments", "state"), [([], "passing"), (["-f", "suite=full"], "failing")]
)
def test_only_a_run_with_the_configured_inputs_is_evidence(story, accuracy, arguments, state):
    story.red_night()
    story.poll_all()
    accuracy.on_dispatch = lambda run: run.finish("success")
    story.cli("dispatch", "nightly", *arguments)
    assert story.poll().state == state


class TestGuards:
    @pytest.fixture
    def live(self, story):
        story.nightly.edit(workflows.CANCELLING)
        story.nightly.cancels_in_progress = True
        story.repo.branch("fix")
        return story.nightly.start()

    def test_a_live_run_survives_unless_forced(self, story, live):
        result = story.cli("dispatch", "nightly", "--yes")
        assert (result.code, live.status) == (1, "in_progress")
        assert f"would cancel the live run {live.html_url}" in result.err
        assert story.cli("dispatch", "nightly", "--force").code == 0
        assert live.conclusion == "cancelled"

    def test_it_survives_though_the_filtered_listings_are_stale(self, story):
        story.nightly.edit(workflows.CANCELLING)
        story.repo.freeze_run_index()
        story.nightly.start()
        assert story.cli("dispatch", "nightly").code == 1

    def test_another_branch_is_another_group(self, story, live):
        assert story.cli("dispatch", "nightly", "--ref", "fix").code == 0

    def test_a_group_that_does_not_cancel_on_main_is_no_obstacle(self, story, accuracy):
        accuracy.start(event="workflow_dispatch")
        assert story.cli("dispatch", "nightly").code == 0

    def test_a_group_that_cannot_be_worked_out_is_assumed_to_cancel(self, story):
        story.nightly.edit(workflows.CANCELLING.replace("github.ref", "vars.POOL"))
        story.nightly.start()
        assert "might cancel" in story.cli("dispatch", "nightly").err

    @pytest.mark.parametrize("ref", ["v1", "refs/tags/v1"])
    def test_a_run_on_a_tag_survives(self, story, live, ref):
        story.repo.tag("v1")
        assert story.cli("dispatch", "nightly", "-r", ref).code == 0
        assert "would cancel" in story.cli("dispatch", "nightly", "-r", ref).err

    def test_a_job_that_is_pending_in_its_group_survives(self, story):
        story.nightly.edit(workflows.STAGED.replace("docs: {", "docs: {concurrency: pages, "))
        live = story.nightly.start([Job("build", status="in_progress")])
        assert "no live run" in story.cli("dispatch", "nightly", "--dry-run").out
        live.update([Job("build", status="in_progress"), Job("docs", status="pending")])
        assert "cancel the live run" in story.cli("dispatch", "nightly").err

    def test_a_run_that_starts_during_the_prompt_survives(self, story, answers, monkeypatch):
        story.nightly.edit(workflows.CANCELLING)
        story.watch(confirm="publishes to PyPI")
        answers()
        monkeypatch.setattr("typer.confirm", lambda *_, **__: story.nightly.start())
        assert "would cancel" in story.cli("dispatch", "nightly").err

    def test_confirm_holds_for_another_watch_and_under_a_new_name(self, story):
        first = {"name": "first", "repo": "acme/gpu", "workflow": "Nightly", "confirm": "publishes"}
        second = {"name": "second", "repo": "acme/new", "workflow": "nightly.yml"}
        story.configure({"watches": [first, second | {"retry": {"rerun": "always"}}]})
        story.repo.rename("acme/new")
        story.red_night()
        assert "publishes" in story.cli("dispatch", "second").err
        assert "publishes" in story.cli("dispatch", "-R", "acme/new", "nightly.yml").err
        story.poll_once()
        assert story.nightly.reruns == []

    def test_a_rerun_is_guarded_too(self, story):
        story.nightly.edit(workflows.CANCELLING)
        story.red_night()
        story.nightly.start()
        assert "would cancel" in story.cli("rerun", "nightly").err

    def test_a_dry_run_shows_the_request_and_what_it_would_disturb(self, story, live):
        result = story.cli("dispatch", "nightly", "--dry-run")
        assert f"POST /repos/acme/gpu/actions/workflows/{story.nightly.id}/dispatches" in result.out
        assert live.html_url in result.out
        assert (result.code, story.hub.writes) == (0, [])

    def test_confirm_holds_however_the_workflow_is_named(self, story):
        story.watch(confirm="publishes to PyPI")
        run = story.red_night()
        for command in (
            ["dispatch", "nightly", "--force"],
            ["dispatch", "-R", "ACME/gpu", "nightly.yaml"],
            ["rerun", "nightly"],
            ["rerun", run.html_url],
        ):
            assert "publishes to PyPI" in story.cli(*command).err
        assert story.hub.writes == []
        assert story.cli("dispatch", "nightly", "--yes").code == 0

    @pytest.mark.parametrize(("answer", "sent"), [("y", 1), ("", 0)])
    def test_a_terminal_is_asked_to_confirm(self, story, answers, answer, sent):
        story.watch(confirm="publishes to PyPI")
        answers(answer)
        story.cli("dispatch", "nightly")
        assert len(story.nightly.dispatches) == sent


@pytest.mark.parametrize("enterprise", [True])
class TestWithoutARunId:
    def test_it_finds_its_own_run(self, story):
        story.nightly.start(event="workflow_dispatch", actor="nightly-bot")
        result = story.cli("dispatch", "nightly")
        assert result.out == f"{story.nightly.dispatches[0].run.html_url}\n"

    def test_it_says_so_when_it_cannot_tell(self, story):
        story.nightly.on_dispatch = lambda _: story.nightly.start(
            event="workflow_dispatch", actor="nightly-bot"
        )
        result = story.cli("dispatch", "nightly", "--json")
        assert (result.code, result.json["run_id"]) == (0, None)
        assert "cannot tell which run" in result.err


@pytest.mark.parametrize(("happened", "code"), [(True, 0), (False, 1)])
def test_a_502_never_gives_a_second_dispatch(story, happened, code):
    story.hub.fail("POST", "*/dispatches", status=502, after_write=happened)
    assert story.cli("dispatch", "nightly").code == code
    assert len(story.nightly.dispatches) == happened


@pytest.mark.parametrize(("job", "code"), [(Job("gpu"), 0), (broken("gpu"), 1)])
def test_wait_shows_the_jobs_survives_faults_and_exits_by_the_result(story, job, code):
    def finish(_request):
        story.nightly.dispatches[0].run.finish(jobs=[job])

    story.nightly.on_dispatch = lambda run: run.update([Job("gpu", status="in_progress")])
    story.hub.fail("GET", "*/jobs", status=503, skip=1, times=4)
    story.hub.after("GET", "*/jobs", finish, skip=1)
    result = story.cli("dispatch", "nightly", "--wait", "--json")
    assert (result.code, result.json["conclusion"]) == (code, job.result)
    assert "gpu: in progress" in result.err
    assert "still waiting" in result.err
    assert f"gpu: {job.result}" in result.err
