"""An upgrade tells no failure again, and keeps the dates whose logs have expired."""

import pytest

from tests.failures.suites import IO, MOE, RING, lead, pytest_job
from tests.upgrades.failure_history import FAILURES, NIGHTS, ODD, jobs_of, live_through
from tests.upgrades.test_formats import read, restore_database
from tests.web.visiting import visit

each_release = pytest.mark.parametrize("saved", sorted(FAILURES.iterdir()), ids=lambda p: p.name)


def dates(story):
    listed = story.cli("failures", "--json").json["failures"]
    return {one["cause"].partition(":")[2].strip(): one["first_run"] for one in listed}


def restore_github(story, saved):
    live_through(story, expired=NIGHTS - 3)
    story.repo.open_issue("Nightly is failing on main", read(saved, "issue.md"), by="nightly-bot")
    story.wait(minutes=1)


@each_release
def test_with_the_database_every_date_is_kept(story, saved):
    restore_github(story, saved)
    restore_database(story, saved)
    expected = {"cannot lock": 3, "uneven": 4, "no such page": 5, "rank 3 lost its peer": 30}
    assert dates(story).items() >= expected.items(), "before the first pass"
    ids = {
        one["id"] for one in story.cli("failures", "--json").json["failures"] if one["test"] == RING
    }
    with visit(story) as client:
        assert [RING in client.get(f"/failures/{its_id}").text for its_id in ids] == [True]
    story.poll_once()
    for night in range(NIGHTS + 1, NIGHTS + 4):
        story.night(jobs=jobs_of(night))
        story.poll_once()
    assert dates(story) == expected | {"wrong operand": 33, "slow": NIGHTS + 3}
    listed = {one["test"]: one for one in story.cli("failures", "--json").json["failures"]}
    assert [listed[test]["status"] for test in (MOE, ODD, IO)] == ["known", "known", "flaky"]
    assert ({listed[RING]["id"]}, story.comments) == (ids, [])


@each_release
def test_with_the_marker_alone_only_what_is_new_is_told(story, saved):
    restore_github(story, saved)
    story.poll_once()
    story.night(jobs=jobs_of(NIGHTS + 1))
    story.poll_once()
    assert story.comments == []
    story.night(jobs=[*jobs_of(NIGHTS + 2), pytest_job(["tests/a.py::test_new"], "other")])
    story.poll_once()
    [comment] = story.comments
    assert lead(comment).startswith(f"**New in run {NIGHTS + 2}:**\n\n- `tests/a.py::test_new`")


@each_release
def test_an_earlier_dismissal_hides_no_failure_that_begins_after_the_upgrade(story, saved):
    def night(number, *tests):
        story.night(jobs=[*jobs_of(NIGHTS + number), pytest_job(tests, "other")])
        story.poll_once()

    restore_github(story, saved)
    story.issue.close("not_planned")
    night(1, "tests/a.py::test_before")
    night(2, "tests/a.py::test_before")
    assert (story.issue.state, story.comments) == ("closed", [])
    night(3, "tests/a.py::test_before", "tests/a.py::test_after")
    [comment] = story.comments
    assert (story.issue.state, "test_after" in comment) == ("open", True)
