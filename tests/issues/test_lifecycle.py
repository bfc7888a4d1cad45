"""One issue for a watch, from the first red night to the recovery, and what people do to it.

These are whole passes. The rules and their variants are in `test_planning.py`.
"""

import pytest

from tests.story import broken


def test_a_green_nightly_gets_no_issue(story):
    story.night()
    status = story.poll()
    assert (status.state, status.reason) == ("passing", "run 1 passed")
    assert story.hub.writes == []


def test_a_red_night_opens_an_issue_later_ones_edit_it_and_a_green_one_closes_it(story):
    green = story.night()
    red = story.red_night()
    status = story.poll()
    assert (status.state, status.run_url) == ("failing", red.html_url)
    assert status.issue_url.endswith("/acme/gpu/issues/1")
    assert story.issue.title == "Nightly is failing on main"
    assert f"Last green: [run 1]({green.html_url})" in story.issue.body
    assert "| Unit tests | node-1 | ✅❌ |" in story.issue.body

    story.red_night()
    story.poll()
    assert "Red for 2 runs, since 2026-03-04." in story.issue.body
    assert story.comments == []

    story.night()
    story.poll()
    assert (story.issue.state, story.issue.state_reason) == ("closed", "completed")
    [comment] = story.comments
    assert "Recovered" in comment


def recover(story):
    story.red_night()
    story.poll()
    story.night()
    story.poll()


def test_a_relapse_within_a_week_reopens_and_the_next_pass_knows_it(story):
    recover(story)
    story.red_night()
    story.poll()
    assert "Red again" in story.comments[-1]
    story.night()
    story.poll()
    assert story.issue.state == "open"
    assert "1 of the 3 green runs" in story.issue.body


def test_an_issue_that_a_person_closed_reopens_only_for_a_later_run(story):
    story.red_night()
    story.poll()
    story.until(3, 5)
    under_way = story.nightly.start()
    story.wait(minutes=5)
    story.issue.close()
    story.wait(minutes=5)
    under_way.finish(jobs=[broken()])
    story.poll()
    assert story.issue.state == "closed"
    story.until(4)
    story.red_night()
    story.poll()
    assert story.issue.state == "open"


@pytest.mark.parametrize("reason", ["not_planned", "duplicate"])
def test_a_dismissed_issue_stays_closed(story, reason):
    story.red_night()
    story.poll()
    story.issue.close(reason)
    story.red_night()
    story.poll()
    assert story.issue.state == "closed"


def test_an_issue_that_a_person_reopened_stays_open(story):
    recover(story)
    story.issue.reopen()
    story.night()
    assert "a person reopened" in story.poll().held[0]
    assert story.issue.state == "open"


def test_peoples_text_title_and_labels_survive(story):
    story.watch(issue={"labels": ["ci"]})
    story.red_night()
    story.poll()
    body = f"Mine, above.\n\n{story.issue.body}\n\nMine, below.".replace("\n", "\r\n")
    story.issue.edit(body=body, title="The driver again")
    assert story.poll().actions == ()
    story.red_night()
    story.poll()
    assert story.issue.body.startswith("Mine, above.\r\n\r\n<!--")
    assert story.issue.body.endswith("-->\r\n\r\nMine, below.")
    assert (story.issue.title, story.issue.labels) == ("The driver again", ["ci"])


def test_an_overwritten_body_gets_the_section_again(story):
    story.red_night()
    story.poll()
    story.issue.edit(body="I am on it.")
    story.poll()
    assert story.issue.body.startswith("I am on it.\n\n<!-- nightly-health-bot {")
    assert story.comments == []


def test_text_after_a_deleted_end_of_the_section_is_kept(story):
    story.red_night()
    story.poll()
    story.issue.edit(body=story.issue.body.rpartition("<!--")[0] + "My notes.")
    story.poll()
    assert story.issue.body.endswith("My notes.")


def test_the_section_shrinks_to_leave_room_for_a_persons_text(story):
    story.red_night()
    story.poll()
    notes = "x" * (65_536 - len(story.issue.body))
    story.issue.edit(body=story.issue.body + notes)
    story.night(jobs=[broken(f"test ({n})") for n in range(30)])
    story.poll()
    assert story.issue.body.endswith(notes)
    assert "Red for 2 runs" in story.issue.body


def test_a_strangers_copy_of_the_marker_is_not_the_bots_issue(story):
    recover(story)
    forged = story.repo.open_issue("Hi", story.issue.body.replace("recovered", "failing"), by="eve")
    story.lose_database()
    story.poll()
    assert (forged.state, forged.comments) == ("open", [])


def test_of_two_open_issues_the_older_is_kept(story):
    story.red_night()
    story.poll()
    first = story.issue
    second = story.repo.open_issue(first.title, first.body + "\nA note.", by="nightly-bot")
    story.poll()
    assert story.repo.open_issues == [first]
    assert "Duplicate of #1" in second.body
    assert second.body.endswith("A note.")


def test_an_issue_from_a_newer_version_is_left_alone(story):
    story.red_night()
    story.poll()
    story.issue.edit(body=story.issue.body.replace('"v":1', '"v":99'))
    story.night()
    assert "newer version" in story.poll().held[0]
    assert story.issue.state == "open"


def test_a_bad_assignee_or_milestone_never_costs_the_issue(story):
    (story.folder / "mine.md").write_text("---\ntitle: Red\nmilestone: 9\nlabels: ci\n---\n")
    story.watch(issue={"template": "mine.md", "assignees": ["@alice", "nobody"]})
    story.red_night()
    story.poll()
    assert (story.issue.assignees, story.issue.labels) == (["alice"], ["ci"])


def test_a_snooze_holds_all_writes_and_outlives_the_database(story):
    story.red_night()
    story.poll()
    assert story.cli("snooze", "nightly", "2", "days").code == 0
    story.lose_database()
    story.night()
    assert "snoozed until 2026-03-05" in story.poll().held[0]
    assert "Red for 1 run" in story.issue.body
    story.cli("snooze", "nightly", "off")
    story.poll()
    assert story.issue.state == "closed"


def test_a_streak_longer_than_the_recent_runs_keeps_its_start_and_its_last_green(story):
    green = story.night()
    story.red_night()
    story.poll()
    for _ in range(35):
        story.red_night()
    story.poll()
    assert "Red for 36 runs, since 2026-03-04." in story.issue.body
    assert green.html_url in story.issue.body


def test_a_change_of_state_is_a_comment_and_an_edit_of_the_one_issue(story):
    story.red_night()
    story.poll()
    story.wait(hours=31)
    story.poll()
    [comment] = story.comments
    assert "A run is overdue" in comment
    assert "A run is overdue" in story.issue.body
    assert story.issue.title == "Nightly is overdue on main"
