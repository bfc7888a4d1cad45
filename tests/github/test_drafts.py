"""A draft pull request is opened once, whatever becomes of the answer."""

from contextlib import closing
from datetime import timedelta

import pytest

from bot.database.connection import Database
from bot.database.journal import Journal
from bot.github import drafts
from bot.github.errors import Forbidden, Rejected, Unanswered
from bot.github.posting import Poster, Unsettled
from tests.github.connecting import connect


@pytest.fixture
def open_draft(story):
    story.hub.permit(pull_requests="write")
    tip = story.repo.commit(branch="bot/fix/a")
    draft = drafts.Draft("bot/fix/a", tip.sha, "main", "Mend it", "Proof")
    api = connect(story)

    def open_draft(database="bot.db"):
        with (
            closing(Database(f"sqlite:///{database}", story.clock)) as opened,
            opened.lock("a") as lease,
        ):
            return drafts.open_once(api, Poster(Journal(opened), lease, story.clock), draft)

    return open_draft


@pytest.mark.parametrize("database", ["bot.db", "another.db"])
def test_a_draft_that_a_person_closed_stays_closed(story, open_draft, database):
    first = open_draft()
    story.repo.pulls[first.number].issue.close()

    again = open_draft(database)

    assert (first.draft, first.author, first.state) == (True, "nightly-bot", "open")
    assert (again.number, again.state) == (first.number, "closed")


@pytest.mark.parametrize("after_write", [False, True])
def test_a_lost_answer_is_waited_out(story, open_draft, after_write):
    story.hub.list_lag = timedelta(minutes=5)
    story.hub.fail("POST", "*/pulls", status=502, after_write=after_write)
    with pytest.raises(Unanswered):
        open_draft()
    with pytest.raises(Unsettled):
        open_draft()

    story.clock.advance(timedelta(minutes=11))

    assert [open_draft().number] == list(story.repo.pulls)


def test_a_lost_database_and_a_lagging_list_open_no_second(story, open_draft):
    story.hub.list_lag = timedelta(minutes=5)
    open_draft()
    with pytest.raises(Unsettled):
        open_draft("another.db")
    assert len(story.repo.pulls) == 1


def test_an_old_pull_request_from_a_branch_of_that_name_is_another(story, open_draft):
    old = story.repo.pull_request(branch="elsewhere")
    old.branch = "bot/fix/a"
    old.issue.close()
    story.repo.pull_request(branch="bot/fix/a", fork=True)
    assert open_draft().number == 3


def test_a_refusal_opens_nothing_and_may_be_tried_again_at_once(story, open_draft):
    story.repo.has_drafts = False
    with pytest.raises(Rejected, match="Draft pull requests are not supported"):
        open_draft()
    story.hub.permit(pull_requests="read")
    with pytest.raises(Forbidden, match="pull_requests=write"):
        open_draft()
    assert not story.repo.pulls


def test_review_and_closing(story, open_draft):
    api, number = connect(story), open_draft().number

    asked = [drafts.request_review(api, number, one) for one in ("alice", "eve", "nightly-bot")]
    drafts.close(api, number)

    assert asked == [True, False, False]
    pull = story.repo.pulls[number]
    assert (pull.reviewers, pull.issue.state) == (["alice"], "closed")
