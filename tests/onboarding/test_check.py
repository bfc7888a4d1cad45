"""`bot check` finds every fault, says how to mend it, and writes nothing to GitHub."""

from pathlib import Path

import pytest

from bot.demo.standin import Job
from tests import workflows


def checked(story, *arguments):
    """The exit code, and the lines of each level."""
    result = story.cli("check", *arguments)
    assert (story.hub.writes, result.err) == ([], "")
    found = {"ok": [], "note": [], "warning": [], "fault": []}
    for line in result.out.splitlines():
        if line.startswith("  "):
            level, text = line.split(maxsplit=1)
            found[level].append(text)
    return result.code, found


def assert_lines(lines, *expected):
    assert len(lines) == len(expected), lines
    for line, words in zip(lines, expected, strict=True):
        assert words in line


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def use_app(story, **permissions):
    app = story.hub.app(**permissions)
    app.install(story.repo)
    story.setenv("BOT_APP_ID", str(app.id))
    story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)


def test_a_sound_set_up_passes_and_says_what_it_could_not_know(story):
    story.red_night()
    code, found = checked(story)
    assert (code, found["fault"], found["warning"]) == (0, [], [])
    assert_lines(found["note"], "does not tell what this token may write")
    assert "the bot acts as nightly-bot" in found["ok"]


def test_faults_of_every_kind_are_listed_together(story):
    write("rules.yml", "rules: [")
    story.setenv("BOT_NOTIFY_URLS", "nonsense://hunter2hunter2")
    story.setenv("BOT_DATABASE_URL", f"sqlite:///{story.folder}/rules.yml/bot.db")
    story.configure(
        "rules: rules.yml\nwatches:\n"
        "- {repo: acme/gpu, workflow: nightly.yml, grace: 6}\n"
        "- {repo: acme/gpu, workflow: nigthly.yml, issue: {template: absent.md}}\n"
        "- {repo: acme/cpu, workflow: nightly.yml}\n"
        "- {repo: acme/gpu, workflow: nightly.yml, name: b, events: push}\n"
    )
    code, found = checked(story)
    assert code == 2
    assert_lines(
        found["fault"],
        "bot.yml:3: grace: '6' is not a duration",
        "bot.yml:4: issue.template: absent.md: no such template",
        "rules.yml:1: not valid YAML",
        "BOT_NOTIFY_URLS",
        "point BOT_DATABASE_URL elsewhere",
        "bot.yml:4: workflow: acme/gpu has no workflow 'nigthly.yml' (did you mean 'nightly.yml'?)",
        "bot.yml:5: repo: there is no repository acme/cpu",
        "not on push; set `events` to schedule or workflow_dispatch",
    )
    assert "hunter2" not in str(found)


def test_with_a_fault_in_the_settings_github_is_not_asked(story):
    write(".env", "BOT_APP_ID=my-app\nBOT_CONFGI=x")
    story.watch(grace=6)
    code, found = checked(story)
    assert (code, list(story.hub.requests)) == (2, [])
    assert_lines(found["fault"], ".env:1: BOT_APP_ID", "not a duration")
    assert_lines(found["warning"], "did you mean BOT_CONFIG")


def test_every_broken_template_is_listed(story):
    for name in ("failing.md", "missed.md"):
        write(f"mine/{name}", "fine\n{% if %}")
    write("mine/stuk.md", "")
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml", "issue": {"env": {"A": "{{ x"}}}
    story.configure({"templates": "mine", "watches": [watch]})
    _, found = checked(story)
    assert_lines(sorted(found["fault"]), "issue.env.A: not a", "failing.md:2: ", "missed.md:2: ")
    assert_lines(found["warning"], "stuk.md overrides no bundled template (did you mean 'stuck.md'")


@pytest.mark.parametrize(
    ("template", "level", "words"),
    [
        ("title: '{{ workflw }}'\n---\n", "fault", "its title renders empty"),
        ("title: x\n---\n{{ run.number + 'a' }}", "fault", "mine.md:4: TypeError"),
        ("title: x\n---\n{{ 1 / 0 if state == 'failing' }}", "fault", "ZeroDivisionError"),
        ("title: x\n---\n{{ env.OS }}", "warning", "uses env.OS, which nothing sets"),
        ("title: x\nassignees: ghost\n---\n", "warning", "ghost cannot be assigned"),
    ],
)
def test_a_template_is_rendered_against_the_real_facts(story, template, level, words):
    write("mine.md", f"---\n{template}")
    story.watch(issue={"template": "mine.md"})
    story.night()
    code, found = checked(story)
    assert code == (2 if level == "fault" else 0)
    assert_lines(found[level], words)


def test_a_title_that_just_misses_the_issue_to_adopt_is_pointed_out(story):
    story.repo.open_issue("Nightly CI failure", "", by="github-actions[bot]")
    story.watch(issue={"adopt": True, "template": "ci-test-failure.md"})
    assert_lines(checked(story)[1]["warning"], "did you mean 'Nightly CI failure'")


def test_inputs_and_presets_are_held_against_the_workflow_file(story):
    story.nightly.edit(workflows.ACCURACY)
    inputs = {"suit": "full", "limit": "{{ run.id }}", "note": "{{ run.idd }}"}
    story.watch(dispatch={"inputs": inputs, "presets": {"big": {"suite": "huge", "limit": "x"}}})
    story.red_night()
    assert_lines(
        checked(story)[1]["fault"],
        "dispatch.inputs.suit: unknown input 'suit' (did you mean 'suite'?)",
        "has no attribute 'idd'",
        "dispatch.presets.big.suite: input 'suite' has no option 'huge'; it takes smoke, full",
        "must be a number",
    )


@pytest.mark.parametrize(("retry", "level"), [([], "warning"), (["missed"], "fault")])
def test_a_required_input_must_be_set_for_a_retry(story, retry, level):
    story.repo.workflow("multi.yml", workflows.MULTI_NODE)
    story.watch(dispatch={"workflow": "multi.yml"}, retry={"dispatch": retry})
    assert_lines(checked(story)[1][level], "the workflow requires artifact_run_id")


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        (workflows.ON_PUSH, {"retry": {"dispatch": "failing"}}, "no workflow_dispatch trigger"),
        ("on: workflow_call" + workflows.JOB, {}, "watch its caller"),
        (workflows.STAGED, {"branch": "next"}, "schedules run on main only"),
        (workflows.STAGED, {"branch": "absent"}, "on a branch 'absent'"),
        (workflows.STAGED, {"dispatch": {"ref": "absent"}}, "on a branch or tag 'absent'"),
    ],
    ids=["dispatch", "called", "schedule", "branch", "ref"],
)
def test_what_the_workflow_file_cannot_do_is_a_fault(story, text, keys, words):
    story.nightly.edit(text)
    story.repo.branch("next")
    story.watch(**keys)
    assert_lines(checked(story)[1]["fault"], words)


def test_globs_that_match_nothing_are_faults(story):
    must_run = [{"job": "test*", "step": "Tset"}, {"job": "test*", "step": "Test"}, "deploy"]
    story.watch(jobs=["test*", "biuld"], ignore_jobs="docs", must_run=must_run)
    assert "cannot be tried until a run has finished" in checked(story)[1]["note"][-1]
    story.night(jobs=[Job("build"), Job("test (gpu)", steps={"Test": "success"})])
    _, found = checked(story)
    assert_lines(
        found["fault"], "did you mean 'build'", "did you mean 'Test'", "there are: build; "
    )
    assert_lines(found["warning"], "ignore_jobs: 'docs' matches nothing")


def test_a_glob_is_only_doubted_when_a_skipped_job_may_hide_its_match(story):
    story.watch(jobs="test (gpu*")
    story.night(jobs=[Job("build", "failure"), Job("test", "skipped")])
    code, found = checked(story)
    assert (code, len(found["warning"])) == (0, 1)


@pytest.mark.parametrize(
    ("spoil", "code", "words"),
    [
        (lambda s: s.delenv("GITHUB_TOKEN"), 2, ["set GITHUB_TOKEN"]),
        (lambda s: s.hub.revoke(s.hub.token), 1, ["rejected the credentials"]),
        (lambda s: s.hub.fail("GET", "/user", status=404), 1, ["ends in /api/v3"]),
        (lambda s: s.repo.grant("nightly-bot", "read"), 1, ["no triage or write role"]),
        (lambda s: setattr(s.repo, "has_issues", False), 1, ["issues turned off"]),
        (lambda s: setattr(s.repo, "archived", True), 1, ["is archived"]),
        (lambda s: use_app(s, issues="read"), 1, ["the App needs Issues: write"]),
        (lambda s: use_app(s), 0, []),
        (lambda s: s.setenv("GITHUB_TOKEN", s.hub.actions_token(s.repo)), 0, []),
    ],
)
def test_credentials_and_permissions(story, spoil, code, words):
    spoil(story)
    exit_code, found = checked(story)
    assert_lines(found["fault"], *words)
    assert exit_code == code


def test_each_missing_permission_is_named(story):
    story.repo.private = True
    story.setenv("GITHUB_TOKEN", story.hub.personal_token(actions=None, contents=None, issues=None))
    assert_lines(checked(story)[1]["fault"], "Actions: read", "Contents: read", "Issues: write")


@pytest.mark.parametrize(
    "weaken",
    [lambda s: s.repo.grant("nightly-bot", "triage"), lambda s: use_app(s, actions="read")],
)
def test_a_retry_needs_the_right_to_start_runs(story, weaken):
    weaken(story)
    assert checked(story)[0] == 0
    story.watch(retry={"rerun": "always"})
    assert_lines(checked(story)[1]["fault"], "`retry` cannot start runs")


@pytest.mark.parametrize(("scopes", "code"), [("gist, read:org", 1), ("", 1), ("gist, repo", 0)])
def test_a_classic_tokens_scopes_are_known(story, monkeypatch, scopes, code):
    def add_scopes(_, reply):
        reply.headers["X-OAuth-Scopes"] = scopes

    monkeypatch.setattr(story.hub, "observers", [*story.hub.observers, add_scopes])
    story.night()
    exit_code, found = checked(story)
    assert (exit_code, found["note"]) == (code, [])


def test_a_private_repository_may_not_report_to_a_public_one(story):
    story.repo.private = True
    story.hub.repo("acme/open")
    story.watch(issue={"repo": "acme/open"})
    assert_lines(checked(story)[1]["fault"], "acme/gpu is private and acme/open is not")


def test_named_watches_are_checked_alone(story):
    good = {"name": "good", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [good, good | {"name": "bad", "repo": "acme/absent"}]})
    assert (checked(story, "good")[0], checked(story)[0]) == (0, 2)
