"""A delivery wakes the watches that it concerns, and no others."""

from types import SimpleNamespace

import pytest

from bot.config import load_config
from bot.health.status import Overview, Status
from bot.issues.records import PassNotes
from bot.web.routing import Routing
from tests.story import broken
from tests.web.deliveries import of_comment, of_issue, of_run


def woken(story, delivery):
    with story.bot() as bot:
        routing = Routing(bot.watches, bot.store.watches, bot.clock)
        return routing.concerned(*delivery)


def unpolled(story, reads):
    def statuses(watches):
        reads.append(len(watches))
        return [Status(watch.name, watch.repo, watch.workflow) for watch in watches]

    stored = SimpleNamespace(
        statuses=statuses,
        all_notes=lambda watches: [PassNotes()] * len(watches),
        overviews=lambda watches: [Overview()] * len(watches),
    )
    return Routing(load_config(story.folder / "bot.yml").watches, stored, story.clock)


def concerned(story, delivery):
    return unpolled(story, []).concerned(*delivery)


def test_a_run_wakes_its_workflows_watches_however_they_spell_it(story):
    workflow = story.repo.workflow("gpu-tests.yml")
    spellings = ["gpu-tests.yml", "GPU-Tests.yaml", "gpu-tests", workflow.path, "nightly"]
    spellings += [str(workflow.id), f"{story.repo.html_url}/actions/workflows/gpu-tests.yml"]
    watches = [{"name": f"w{n}", "workflow": each} for n, each in enumerate(spellings)]
    watches += [{"name": "other", "workflow": "nightly.yml"}]  # titled "Nightly", like the other
    watches += [{"name": "far", "repo": "acme/cpu", "workflow": "gpu-tests.yml"}]
    story.configure({"defaults": {"repo": "ACME/Gpu"}, "watches": watches})
    assert concerned(story, of_run(workflow.run())) == {f"w{n}" for n in range(len(spellings))}


@pytest.mark.parametrize(
    ("watch", "run", "wakes"),
    [
        ({}, {"branch": "dev"}, False),
        ({"branch": "dev"}, {"branch": "dev"}, True),
        ({"branch": "dev"}, {}, False),
        ({"events": "schedule"}, {"event": "push"}, False),
        ({"events": "schedule"}, {"event": "workflow_dispatch"}, True),
        ({"dispatch": {"ref": "dev"}}, {"event": "workflow_dispatch", "branch": "dev"}, True),
        ({"workflow": "ci", "dispatch": {"workflow": "nightly"}}, {}, False),
        (
            {"workflow": "ci", "dispatch": {"workflow": "nightly"}},
            {"event": "workflow_dispatch"},
            True,
        ),
    ],
)
def test_only_a_run_that_could_matter_to_the_watch_wakes_it(story, watch, run, wakes):
    story.repo.branch("dev")
    story.watch(**watch)
    assert bool(concerned(story, of_run(story.nightly.run(**run)))) is wakes


def test_pull_requests_and_small_talk_do_not_even_read_the_database(story):
    issue, reads = story.repo.open_issue("Help", "It hangs", by="bob"), []
    for delivery in (
        of_run(story.nightly.run(fork=True)),
        of_run(story.nightly.run(event="pull_request_target")),
        of_issue(issue, "opened"),
        of_comment(issue.comment("bob", "Any news?")),
        of_comment(issue.comment("bob", "/bot rerun"), "edited"),
        of_comment(
            story.repo.open_issue("Fix", "", pull_request=True).comment("bob", "/bot rerun")
        ),
        ("push", {"repository": {"full_name": "acme/gpu"}}),
    ):
        assert unpolled(story, reads).concerned(*delivery) == set()
    assert reads == []


@pytest.mark.parametrize(
    ("file", "action", "wakes"),
    [
        ("nightly.yml", "completed", True),
        ("nightly.yml", "in_progress", False),
        ("other.yml", "completed", False),
    ],
)
def test_the_end_of_a_pull_requests_run_wakes_a_watch_that_comments(story, file, action, wakes):
    story.watch(pull_requests={"comment": True})
    run = story.repo.workflow(file).run(pull_request=story.repo.pull_request(fork=True))
    assert bool(concerned(story, of_run(run, action))) is wakes


def test_a_large_fleets_statuses_are_read_once_for_many_deliveries(story):
    watches = [{"repo": "acme/gpu", "workflow": f"w{n}.yml", "name": f"w{n}"} for n in range(1000)]
    story.configure({"watches": watches})
    routing = unpolled(story, reads := [])
    delivery = of_run(story.repo.workflow("w7.yml").run())
    for _ in range(30):
        assert routing.concerned(*delivery) == {"w7"}
        story.wait(seconds=1)
    assert reads == [1000, 1000]


def test_a_renamed_repository_is_known_by_its_new_name_after_one_pass(story):
    story.repo.rename("acme/accelerators")
    run = story.red_night()
    story.poll_once()
    assert woken(story, of_run(run)) == {"nightly"}
    assert woken(story, of_issue(story.issue, "closed")) == {"nightly"}


def test_what_people_do_to_the_bots_issue_wakes_its_watch_and_its_own_doings_do_not(story, app):
    story.red_night()
    story.poll_once()
    issue, other = story.issue, story.repo.open_issue("Help", "It hangs", by="bob")
    own_reply = "<!-- nightly-health-bot:comment reply:1 -->\n\n/bot rerun"
    for delivery, wakes in (
        (of_issue(issue, "closed"), True),
        (of_issue(issue, "closed", by="stale[bot]"), True),
        (of_comment(issue.comment("alice", "/bot rerun")), True),
        (of_issue(issue, "edited", by=app.login), False),
        (of_issue(issue, "labeled"), False),
        (of_comment(issue.comment(app.login, "/bot rerun")), False),
        (of_comment(issue.comment("nightly-bot", own_reply)), False),
        (of_issue(other, "closed"), False),
        (of_comment(other.comment("alice", "/bot rerun")), False),
    ):
        assert bool(woken(story, delivery)) is wakes, delivery


def test_an_issue_is_known_by_its_marker_or_by_its_number_in_its_own_repository(story):
    story.nightly.run(jobs=[broken()])
    story.poll_once()
    copy = story.hub.repo("acme/cpu").open_issue("Copy", story.issue.body)
    assert woken(story, of_issue(copy, "closed")) == set()
    assert concerned(story, of_issue(story.issue, "closed")) == {"nightly"}
    story.issue.edit(body="Overwritten")
    assert woken(story, of_issue(story.issue, "edited")) == {"nightly"}


def test_a_changed_installation_wakes_the_watches_that_read_or_file_there(story):
    watches = [
        {"name": "gpu", "repo": "acme/gpu"},
        {"name": "filed", "repo": "far/away", "issue": {"repo": "acme/health"}},
        {"name": "far", "repo": "acme-labs/gpu"},
    ]
    story.configure({"defaults": {"workflow": "nightly.yml"}, "watches": watches})
    account = {"installation": {"account": {"login": "Acme"}}}
    added = account | {"repositories_added": [{"full_name": "acme/health"}]}
    assert concerned(story, ("installation", account)) == {"gpu", "filed"}
    assert concerned(story, ("installation_repositories", added)) == {"filed"}


def damaged(data):
    """Copies, each with one value of another type."""
    for key, value in data.items():
        others = [None, 7, "x", [None], {}, *(damaged(value) if isinstance(value, dict) else ())]
        yield from (data | {key: other} for other in others)


def test_a_payload_of_an_odd_shape_is_no_error(story):
    story.red_night()
    story.poll_once()
    routing, comment = unpolled(story, []), story.issue.comment("alice", "/bot rerun")
    installed = {"installation": {"account": {"login": "acme"}}, "repositories_added": []}
    for event, payload in (
        of_run(story.nightly.runs[0]),
        of_issue(story.issue, "closed"),
        of_comment(comment),
        ("installation_repositories", installed),
    ):
        outcomes = {frozenset(routing.concerned(event, odd)) for odd in damaged(payload)}
        assert outcomes == {frozenset(), frozenset({"nightly"})}
