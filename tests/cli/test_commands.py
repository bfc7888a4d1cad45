"""`bot poll`, `status`, `describe` and `explain`, and how each of them fails."""

import gzip
import json

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken, log


def test_poll_prints_what_it_did_and_exits_0_for_a_red_workflow(story):
    run = story.red_night()
    result = story.cli("poll", "--json")
    [watch] = result.json["watches"]
    assert result.code == 0
    assert (
        watch.items()
        >= {
            "name": "nightly",
            "repo": "acme/gpu",
            "workflow": "nightly.yml",
            "state": "failing",
            "reason": "run 1 failed in test",
            "flaky": False,
            "run_url": run.html_url,
            "issue_url": "https://github.com/acme/gpu/issues/1",
            "actions": [{"kind": "open", "reason": "run 1 failed in test"}],
        }.items()
    )


@pytest.mark.parametrize("role", ["write", "read"])
def test_a_dry_run_shows_the_issue_and_leaves_no_trace(story, role):
    story.repo.grant("nightly-bot", role)
    story.watch(retry={"rerun": "always"})
    story.red_night()
    out = story.cli("poll", "--dry-run").out
    assert "Nightly is failing on main" in out
    assert "ValueError: the tensor is empty" in out
    assert story.hub.writes == []
    assert "not checked yet" in story.cli("status").out


def test_status_says_how_old_it_is_without_a_token(story):
    story.night()
    story.cli("poll")
    assert story.cli("status", "--check").code == 0
    story.red_night()
    story.cli("poll")
    story.delenv("GITHUB_TOKEN")
    story.wait(minutes=90)
    result = story.cli("status", "--check")
    assert result.code == 1
    assert "failing    run 2 failed in test (checked 1h 30m ago)" in result.out


def test_one_broken_watch_does_not_stop_the_others(story):
    good = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [good | {"workflow": "nigthly.yml"}, good]})
    story.red_night()
    result = story.cli("poll", "--json")
    assert [watch["state"] for watch in result.json["watches"]] == ["unknown", "failing"]
    assert (result.code, len(story.repo.issues)) == (2, 1)


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (lambda s: s.delenv("GITHUB_TOKEN"), 2, "set GITHUB_TOKEN"),
        (lambda s: s.setenv("GITHUB_TOKEN", "wrong-but-secret"), 1, "rejected the credentials"),
        (lambda s: s.watch(repo="acme/cpu"), 2, "no repository acme/cpu"),
        (lambda s: s.watch(workflow="nightl.yml"), 2, "did you mean 'nightly.yml'"),
        (lambda s: s.watch(branch="mian"), 2, "on a branch 'mian'"),
        (lambda s: s.watch(issue={"template": "falure.md"}), 2, "did you mean 'failure.md'"),
        (lambda s: s.hub.fail("GET", "*/runs", status=503, times=None), 1, "answered 503"),
    ],
)
def test_a_fault_is_one_clear_line_and_nothing_is_written(story, fault, code, words):
    story.red_night()
    fault(story)
    result = story.cli("poll")
    assert (result.code, story.hub.writes) == (code, [])
    [line] = result.err.splitlines()
    assert words in line
    assert "wrong-but-secret" not in result.out + result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["describe", "x" * 300], "File name too long"),
        (["dispatch", "nightly", "--ref", "caf\udce9"], "not valid UTF-8"),
    ],
)
def test_an_argument_that_the_system_cannot_take_is_bad_input(story, arguments, words):
    result = story.cli(*arguments)
    assert result.code == 2
    assert words in result.err


def test_a_workflow_is_found_however_its_name_is_spelt(story):
    story.night()
    for name in ("Nightly.YAML", "nightly", ".github/workflows/nightly.yml"):
        story.watch(workflow=name)
        assert story.poll_once().state == "passing"


def test_describe_reports_a_bad_file_and_goes_on(story):
    story.delenv("GITHUB_TOKEN")
    (story.folder / "bad.yml").write_text("on: [push")
    (story.folder / "good.yml").write_text(workflows.ACCURACY)
    result = story.cli("describe", "bad.yml", "absent.yml", "good.yml", "--json")
    assert result.code == 2
    assert len(result.err.splitlines()) == 2
    assert result.json["schedules"] == [
        {"cron": "0 3 * * *", "timezone": "UTC", "next": "2026-03-03T03:00:00Z"}
    ]
    assert result.json["inputs"]["suite"] == {
        "type": "choice",
        "required": False,
        "default": "smoke",
        "options": ["smoke", "full"],
    }


def test_describe_reads_a_watchs_file_from_github(story):
    story.nightly.edit(workflows.STAGED)
    out = story.cli("describe", "nightly").out
    assert "At 03:00 every day" in out
    assert "publish  needs test" in out


class TestExplain:
    GREEN = log("Successfully installed torch-2.8.0")
    RED = log("Successfully installed torch-2.9.0", "ImportError: cannot import name 'Mesh'")

    def check(self, result):
        assert result.json["cause"] == {"line": 5, "text": "ImportError: cannot import name 'Mesh'"}
        assert result.json["changed_packages"] == [
            {"name": "torch", "before": "2.8.0", "after": "2.9.0", "suspected": False}
        ]

    def test_a_file_against_a_baseline(self, story):
        story.delenv("GITHUB_TOKEN")
        (story.folder / "red.log.gz").write_bytes(gzip.compress(self.RED.encode()))
        (story.folder / "green.log").write_text(self.GREEN)
        self.check(story.cli("explain", "red.log.gz", "--baseline", "green.log", "--json"))

    def test_a_run_or_a_watch_against_its_last_green(self, story):
        story.night(jobs=[Job(log=self.GREEN)])
        run = story.night(jobs=[broken(log=self.RED), Job("docs")])
        for target in (run.html_url, "nightly"):
            self.check(story.cli("explain", target, "--json"))
        assert story.hub.writes == []

    def test_a_url_means_that_job_or_attempt_and_no_other(self, story):
        run = story.night(jobs=[broken(), Job("docs")])
        red, green = (story.cli("explain", f"{run.html_url}/job/{job.id}") for job in run.jobs)
        assert "ValueError" in red.out
        assert (green.code, green.out) == (0, "")
        for absent in ("job/1", "attempts/7"):
            result = story.cli("explain", f"{run.html_url}/{absent}")
            assert (result.code, "has no such" in result.err) == (2, True)

    def test_only_the_path_after_the_run_names_a_job(self, story):
        run = story.hub.repo("job/7").workflow("nightly.yml").run(jobs=[broken()])
        assert "ValueError" in story.cli("explain", f"{run.html_url}?from=/attempts/9").out

    @pytest.mark.parametrize("named", ["bot.yml", "bot.yaml", "~/bot.yml"])
    def test_the_configs_rules_are_used(self, story, named):
        story.setenv("HOME", str(story.folder))
        story.setenv("BOT_CONFIG", named)
        (story.folder / "rules.yml").write_text("- {name: fabric, match: went quiet, kind: gpu}")
        config = json.loads((story.folder / "bot.yml").read_text())
        story.configure(config | {"rules": "rules.yml"})
        (story.folder / "red.log").write_text(log("the fabric went quiet", "Error: aborted"))
        assert story.cli("explain", "red.log", "--json").json["kind"] == "gpu"

    def test_a_log_cannot_steer_the_terminal(self, story):
        (story.folder / "red.log").write_text(log("RuntimeError: \x1b]0;title\x07[bold]no\x1b[2J"))
        assert "RuntimeError: [bold]no\n" in story.cli("explain", "red.log").out
