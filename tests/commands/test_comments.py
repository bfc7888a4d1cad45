"""Maintainers steer the bot from its issue, and nobody else does."""

import pytest

from bot.issues.section import key_of
from tests.story import broken

WORKFLOW = """\
on:
  schedule: [{cron: "0 3 * * *"}]
  workflow_dispatch:
    inputs:
      suite: {type: choice, options: [smoke, full], default: full}
      note: {type: string}
concurrency: {group: nightly, cancel-in-progress: true}
jobs:
  test: {runs-on: gpu, steps: [{run: ./ci.sh}]}
"""
LAUNCHES = [("/bot dispatch --force", "*/dispatches"), ("/bot rerun", "*/rerun-failed-jobs")]


@pytest.fixture(autouse=True)
def red(story):
    story.nightly.edit(WORKFLOW)
    story.nightly.on_rerun = lambda run: run.finish("failure", [broken()])
    run = story.red_night()
    story.poll_once()
    return run


def say(story, text, by="alice"):
    story.wait(seconds=30)
    comment = story.issue.comment(by, text)
    story.wait(seconds=30)
    return comment


def replies(story):
    return [c.body for c in story.issue.comments if key_of(c.body).startswith("reply:")]


def ask(story, text, by="alice"):
    """The one reply."""
    before = len(replies(story))
    say(story, text, by)
    assert story.poll_once().error == ""
    [reply] = replies(story)[before:]
    return reply


def started(story):
    return len(story.nightly.dispatches) + len(story.nightly.reruns)


def assert_ignored(story):
    written = len(story.hub.writes)
    assert story.poll_once().error == ""
    assert story.hub.writes[written:] == []


@pytest.mark.parametrize(("words", "path"), [("", "/rerun-failed-jobs"), (" all", "/rerun")])
def test_rerun_runs_once_and_the_reply_links_the_run(story, red, words, path):
    assert red.html_url in ask(story, f"/bot rerun{words}")
    story.assert_settled()
    assert started(story) == 1
    assert any(write.path.endswith(path) for write in story.hub.writes)


def test_the_app_answers_on_an_issue_that_a_token_opened(story, red, app):
    story.watch(issue={"previous_authors": ["nightly-bot"]})
    assert red.html_url in ask(story, "/bot rerun")
    assert story.issue.comments[1].author == app.login


def test_dispatch_lays_its_inputs_over_a_preset_over_the_config(story):
    presets = {"quick": {"suite": "smoke", "note": "preset"}}
    story.watch(dispatch={"inputs": {"suite": "full", "note": "config"}, "presets": presets})
    reply = ask(story, "/bot dispatch quick note='by hand'")
    [dispatch] = story.nightly.dispatches
    assert dispatch.inputs == {"suite": "smoke", "note": "by hand"}
    assert dispatch.run.html_url in reply
    assert "quick" in ask(story, "/bot help")
    story.assert_settled()


def test_a_mistake_gets_its_reason_and_starts_nothing(story):
    mistakes = {
        "/bot dispatch suite=everything": "smoke",
        "/bot dispatch suit=full": "did you mean 'suite'",
        "/bot dispatch quick": "no preset 'quick'; it has none",
        "/bot ```@everyone": "\n````text\nthere is no command",
        "/bot accept": "has no `metrics`",
        "/bot bisect": "Add `bisect: {branch: bot/bisect}`",
    }
    for text in mistakes:
        say(story, text)
    story.poll_once()
    for said, reply in zip(mistakes.values(), replies(story), strict=True):
        assert said in reply
    assert started(story) == 0


@pytest.mark.parametrize("verb", ["rerun", "dispatch"])
def test_a_consequence_needs_yes_and_a_live_run_needs_force(story, verb):
    story.watch(confirm="publishes to PyPI")
    assert "publishes to PyPI" in ask(story, f"/bot {verb} --force")
    story.nightly.start()
    assert "--force" in ask(story, f"/bot {verb} --yes")
    assert started(story) == 0
    ask(story, f"/bot {verb} --yes --force")
    assert started(story) == 1


def test_a_refused_command_does_not_run_when_the_obstacle_has_gone(story):
    live = story.nightly.start()
    ask(story, "/bot dispatch")
    live.finish("failure", [broken()])
    story.lose_database()
    story.poll()
    assert (started(story), len(replies(story))) == (0, 1)


def test_githubs_own_refusal_is_passed_on(story):
    story.setenv("GITHUB_TOKEN", story.hub.personal_token(actions="read"))
    assert "needs Actions: write" in ask(story, "/bot dispatch")


def test_someone_who_may_not_write_gets_neither_a_run_nor_a_word(story):
    for role in ("read", "triage"):
        story.repo.grant(f"may-{role}", role)
        for text in ("/bot rerun", "/bot help", "/bot nonsense", "/bot snooze 1d"):
            say(story, text, by=f"may-{role}")
    assert_ignored(story)


def test_a_stranger_cannot_silence_a_command_with_a_forged_reply(story):
    comment = say(story, "/bot rerun")
    say(story, f"<!-- nightly-health-bot:comment reply:{comment.id} -->\nDone.", by="mallory")
    story.poll()
    assert started(story) == 1


def test_the_permission_that_counts_is_in_the_watched_repository(story):
    tracker = story.hub.repo("us/ci-health")
    story.watch(issue={"repo": "us/ci-health"})
    story.poll_once()
    [issue] = tracker.issues
    tracker.grant("bob", "admin")
    issue.comment("bob", "/bot rerun")
    assert_ignored(story)
    issue.comment("mallory", "/bot rerun")
    story.hub.fail("GET", "/repos/acme/gpu/collaborators/*", status=403, times=None)
    story.poll()
    assert (started(story), len(issue.comments)) == (0, 3)
    assert "does not confirm that you may write to acme/gpu" in issue.comments[-1].body


def test_a_permission_that_cannot_be_read_just_now_delays_the_command(story):
    say(story, "/bot rerun")
    fault = story.hub.fail("GET", "*/permission", times=None)
    assert story.poll_once().error
    assert started(story) == 0
    fault.clear()
    story.poll()
    assert started(story) == 1


def test_quotes_code_edits_and_bots_are_ignored(story):
    story.repo.grant("helpful[bot]", "write")
    say(story, "/bot rerun", by="helpful[bot]")
    say(story, "> /bot rerun")
    say(story, "```\n/bot rerun\n```")
    say(story, "Looking into it").edit("/bot rerun")
    assert_ignored(story)


def test_a_command_lasts_a_day(story):
    for hours, text in [(2, "/bot snooze 1w"), (22, "/bot rerun"), (1, "/bot help")]:
        story.issue.comment("alice", text)
        story.wait(hours=hours)
    story.issue.comment("alice", "Anyone there?")
    story.poll()
    assert (started(story), len(replies(story))) == (1, 2)


def test_a_dry_run_leaves_the_command_for_later(story):
    say(story, "/bot rerun")
    story.poll_once(dry_run=True)
    assert (started(story), replies(story)) == (0, [])


@pytest.mark.parametrize("text", [text for text, _ in LAUNCHES])
def test_two_comments_are_two_commands(story, text):
    say(story, text)
    say(story, text)
    story.poll()
    assert (started(story), len(replies(story))) == (2, 2)


def test_a_deleted_reply_does_not_bring_the_command_back(story):
    ask(story, "/bot dispatch --force")
    story.issue.comments[1].delete()
    story.poll_once()
    assert (started(story), replies(story)) == (1, [])


@pytest.mark.parametrize(
    ("text", "happened", "database"),
    [
        ("/bot dispatch --force", False, "kept"),
        ("/bot dispatch --force", True, "lost"),
        ("/bot rerun", False, "lost"),
        ("/bot rerun", True, "kept"),
    ],
)
def test_a_502_on_the_reply_ends_in_one_run_and_one_reply(story, text, happened, database):
    say(story, text)
    story.hub.fail("POST", "*/comments", after_write=happened)
    story.poll_once()
    if database == "lost":
        story.lose_database()
    story.poll_once()
    story.wait(minutes=11)
    story.poll()
    [reply] = replies(story)
    assert started(story) == 1
    assert story.nightly.runs[-1].html_url in reply


@pytest.mark.parametrize("happened", [False, True])
@pytest.mark.parametrize(("text", "path"), LAUNCHES)
def test_a_502_on_the_run_is_never_sent_again(story, text, path, happened):
    story.hub.fail("POST", path, after_write=happened)
    say(story, text)
    story.poll_once()
    story.wait(minutes=11)
    story.poll()
    [reply] = replies(story)
    assert "may have started" in reply
    assert started(story) == int(happened)


@pytest.mark.parametrize(("text", "path"), LAUNCHES)
def test_a_run_that_only_github_remembers_is_not_started_again(story, text, path):
    say(story, text)
    story.hub.after("POST", path, lambda _: story.hub.fail(status=500, times=None))
    story.poll_once()
    story.hub.heal()
    story.lose_database()
    story.poll()
    [reply] = replies(story)
    assert started(story) == 1
    assert story.nightly.runs[-1].html_url in reply


def test_reruns_that_no_reply_records_are_not_repeated_without_the_database(story):
    story.issue.lock()
    for _ in range(2):
        say(story, "/bot rerun")
        story.poll_once()
    story.lose_database()
    story.poll_once()
    assert (started(story), replies(story)) == (2, [])


def test_a_snooze_outlives_the_database_and_off_ends_it(story):
    assert "Snoozed until" in ask(story, "/bot snooze 3d")
    story.lose_database()
    story.night()
    story.poll()
    assert story.issue.state == "open"
    assert "No longer snoozed" in ask(story, "/bot snooze off")
    assert story.issue.state == "closed"


def test_a_snooze_whose_reply_was_lost_does_not_undo_a_later_off(story):
    say(story, "/bot snooze 3d")
    story.hub.fail("POST", "*/comments")
    story.poll_once()
    say(story, "/bot snooze off")
    story.poll_once()
    story.wait(minutes=11)
    story.poll()
    assert story.kept("watches").overview.snoozed_until is None


def test_the_owner_of_a_personal_token_gives_commands_and_the_bot_never_obeys_itself(story):
    (story.folder / "mine").mkdir()
    (story.folder / "mine/reply.md").write_text("/bot dispatch --force")
    watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"templates": "mine", "watches": [watch]})
    ask(story, "/bot dispatch", by="nightly-bot")
    story.assert_settled()
    assert started(story) == 1


def test_an_input_is_not_kept_in_the_database(story):
    ask(story, "/bot dispatch note=correct-horse")
    assert '"command":"/bot"' in story.stored
    assert "correct-horse" not in story.stored
