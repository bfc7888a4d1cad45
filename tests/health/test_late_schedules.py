"""A run that is late because GitHub is, and the delays of runs under an earlier `cron` line."""

import re
from datetime import timedelta

import pytest

from tests.workflows import JOB

NOW = timedelta()


def daily(hour):
    return f'on: {{schedule: [{{cron: "0 {hour} * * *"}}]}}{JOB}'


def play(story, starts, hours):
    """Moves on by the hour from midnight. `starts` has the hours at which each workflow runs.

    Returns the first watch's state after each hour.
    """
    story.until(0)
    states = {}
    for hour in range(1, hours + 1):
        story.wait(hours=1)
        for workflow in (workflow for workflow, at in starts.items() if at == hour):
            workflow.run(took=NOW)
        if hour >= 9:
            states[hour] = story.poll_once().state
    return states


def punctual(story, slots, nights=2):
    for _ in range(nights):
        for workflow, hour in sorted(slots.items(), key=lambda one: one[1]):
            story.until(hour, 10)
            workflow.run(took=NOW)


def missed_from(states):
    """The hour from which it was missed for good, if it ever was."""
    hours = [hour for hour, state in states.items() if state == "missed"]
    assert hours == list(states)[len(states) - len(hours) :]
    return hours[0] if hours else None


@pytest.mark.parametrize(
    ("slot", "its_start", "our_start", "missed"),
    [
        pytest.param(1, 12, 14, None, id="both are 11 hours late"),
        pytest.param(7, 18, 14, None, id="the other is due later"),
        pytest.param(1, 14, 22, None, id="13 and 19 hours late"),
        pytest.param(1, 7, None, 13, id="the other came 6 hours late, and ours never"),
        pytest.param(5, None, None, 24, id="neither ever comes"),
        pytest.param(5, 5, None, 10, id="the other is on time"),
    ],
)
def test_the_grace_widens_while_another_schedule_is_late(story, slot, its_start, our_start, missed):
    other = story.repo.workflow("other.yml", daily(slot))
    punctual(story, {story.nightly: 3, other: slot})
    states = play(story, {other: its_start, story.nightly: our_start}, missed or our_start)
    assert missed_from(states) == missed
    assert len(story.repo.issues) == bool(missed)


def test_the_schedules_of_other_watched_repositories_count_too(story):
    other = story.hub.repo("acme/cpu").workflow("other.yml", daily(1))
    watches = [("acme/gpu", "nightly.yml"), ("acme/cpu", "other.yml"), ("acme/gone", "x.yml")]
    story.configure({"watches": [{"repo": repo, "workflow": file} for repo, file in watches]})
    punctual(story, {story.nightly: 3, other: 1})
    assert missed_from(play(story, {other: 12, story.nightly: 14}, 14)) is None


def beside(story, *repos):
    watches = [{"repo": repo, "workflow": "nightly.yml"} for repo in repos]
    story.configure({"watches": watches})


def test_another_repository_that_cannot_be_read_holds_nothing_up(story):
    story.hub.repo("other/cpu").workflow("nightly.yml")
    beside(story, "acme/gpu", "other/cpu")
    punctual(story, {story.nightly: 3})
    story.hub.fail("GET", "/repos/other/cpu*", 401, "Bad credentials", times=None)
    story.wait(days=1, hours=7)
    assert story.cli("poll", "acme-gpu*", "--json").json["watches"][0]["state"] == "missed"


def test_a_repository_that_is_gone_is_asked_for_once_however_many_runs_are_late(story):
    late = [story.hub.repo(f"acme/r{n}").workflow("nightly.yml") for n in range(4)]
    beside(story, "acme/gone", *(f"acme/r{n}" for n in range(4)))
    story.until(3, 10)
    for workflow in late:
        workflow.run(took=NOW)
    story.wait(days=1, hours=7)
    story.cli("poll", "acme-r*", "--dry-run")
    assert sum(one.path.endswith("/acme/gone") for one in story.hub.requests) == 1


def test_an_hourly_schedule_that_lost_two_runs_excuses_no_whole_day(story):
    hourly = story.repo.workflow("other.yml", daily("*"))
    punctual(story, {story.nightly: 3})
    for hour in range(30):
        story.wait(hours=1)
        if hour not in (22, 23):
            hourly.run(took=NOW)
    assert story.poll_once().state == "missed"


def test_one_dropped_run_among_punctual_ones_excuses_nothing(story):
    others = {story.repo.workflow(f"at{hour}.yml", daily(hour)): hour for hour in (4, 5, 6)}
    punctual(story, {story.nightly: 3, **others})
    assert missed_from(play(story, dict(list(others.items())[1:]), 10)) == 10


def test_a_schedule_that_died_long_ago_excuses_nothing(story):
    punctual(story, {story.repo.workflow("other.yml", daily(1)): 1})
    punctual(story, {story.nightly: 3}, nights=3)
    assert missed_from(play(story, {}, 10)) == 10


def test_what_was_told_stands_when_another_schedule_turns_late(story):
    other = story.repo.workflow("other.yml", daily(11))
    punctual(story, {story.nightly: 3, other: 11})
    assert missed_from(play(story, {}, 14)) == 10


def test_a_lone_late_run_is_told_as_one_that_may_yet_come_and_its_issue_closes_itself(story):
    punctual(story, {story.nightly: 3})
    play(story, {}, 10)
    assert story.issue.title == "Nightly is overdue on main"
    assert "**A run is overdue:** it was due at 2026-03-05 03:00 UTC." in story.issue.body
    assert "may yet come" in story.issue.body
    story.wait(hours=3)
    late = story.nightly.start()
    story.poll()
    assert "Waiting for a result" in story.issue.body and story.comments == []
    late.finish()
    story.poll()
    assert (story.issue.state, len(story.comments)) == ("closed", 1)
    assert missed_from(play(story, {story.nightly: 13}, 13)) is None  # as late again is no news


@pytest.mark.parametrize("runs_since", [0, 1])
def test_runs_under_an_earlier_cron_line_do_not_seem_late(story, runs_since):
    story.nightly.edit(daily(20))
    punctual(story, {story.nightly: 20}, nights=3)
    story.nightly.edit(daily(3))
    punctual(story, {story.nightly: 3}, nights=runs_since)
    assert missed_from(play(story, {}, 10)) == 10


def test_runs_that_were_late_under_an_earlier_cron_line_still_widen_the_grace(story):
    story.nightly.edit(daily(17))
    punctual(story, {story.nightly: 4}, nights=3)  # 11 hours late
    story.nightly.edit(daily(3))
    assert missed_from(play(story, {story.nightly: 14}, 14)) is None


def test_the_title_that_an_earlier_release_gave_a_missed_run_is_not_taken_for_a_persons(story):
    punctual(story, {story.nightly: 3})
    play(story, {}, 10)
    body, count = re.subn(r',"title":"\w+"', "", story.issue.body)
    assert count == 1
    story.issue.edit(title="Nightly did not run on main", body=body)
    story.lose_database()
    story.red_night()
    story.poll()
    assert story.issue.title == "Nightly is failing on main"


def test_the_grace_that_is_told_stays_the_same_after_the_cron_line_has_moved(story):
    story.nightly.edit(daily(20))
    punctual(story, {story.nightly: 20}, nights=3)
    story.nightly.edit(daily(3))
    for hour in (10, 23, 10):
        story.until(hour)
        assert story.poll_once().reason.endswith("(grace 6h)")
