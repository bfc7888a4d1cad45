"""What a repository's watches have in common is read once, and again only when it may differ."""

from collections import Counter

from bot.demo.standin import Job
from bot.demo.standin.world.workflows import NIGHTLY
from tests.service.driving import driving, many, to


def test_a_repository_is_read_once_for_all_its_watches(story):
    many(story, 8)
    with driving(story):
        asked = Counter(request.path for request in story.hub.requests)
    for path in ("", "/actions/workflows", "/issues", "/contents/.github/workflows"):
        assert asked[f"/repos/acme/gpu{path}"] == 1


def test_only_a_workflow_file_that_changed_is_fetched_again(story):
    edited, _ = many(story, 2)
    with driving(story) as bot:
        story.repo.commit("Leave the workflows alone")
        assert to(".yml", bot.run(minutes=10, step=600)) == []
        edited.edit(NIGHTLY.replace("0 3 * * *", "0 5 * * *"))
        [fetched] = to(".yml", bot.run(minutes=10, step=600))
        assert fetched.path.endswith("/w0.yml")
        assert [
            one.next_slot.hour for one in bot.bot.store.watches.overviews(bot.bot.config.watches)
        ] == [5, 3]


def test_a_new_process_spends_no_quota_on_what_has_not_changed(story):
    workflows = many(story, 10)
    story.until(3, 30)
    for workflow in workflows:
        workflow.run()
    story.poll_all()
    story.hub.quota.forget()
    story.wait(minutes=5)
    assert story.cli("poll").code == 0
    assert story.hub.quota.spent == 0
    assert story.hub.quota.requests <= 2 * len(workflows)


def test_a_live_run_that_does_not_change_costs_one_request_once_it_could_be_stuck(story):
    story.night()
    story.until(3, 5)
    story.nightly.start([Job("test", status="in_progress")])
    story.poll_all()
    spent = []
    for _ in range(4):
        story.hub.quota.forget()
        story.wait(minutes=70)
        story.poll_all()
        spent.append(story.hub.quota.spent)
    assert spent == [0, 0, 1, 0]


def test_a_wake_up_does_not_trust_what_was_just_read(story):
    with driving(story) as bot:
        story.nightly.disable()
        bot.wake()
        assert bot.status().state == "disabled"


def test_links_follow_a_renamed_repository(story):
    story.night()
    with driving(story) as bot:
        story.repo.rename("acme/accelerators")
        bot.wake()
        assert "/acme/accelerators/" in bot.status().run_url
