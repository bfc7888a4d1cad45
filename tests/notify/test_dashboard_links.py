"""With `dashboard_url`, what names a failure links to its page."""

import re

import pytest

from bot.demo.standin import Job
from tests.story import broken, log
from tests.web.fleet import pytest_lines
from tests.web.visiting import visit

HOME = "https://ci.example.com/health"
WATCH = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}


def failing(*names, error=None):
    lines = pytest_lines(*(f"tests/a.py::{n} - ValueError: {error or n} is off" for n in names))
    return [Job("test", failed_step="Test", log=log(*lines))]


def linked(text):
    return set(re.findall(rf"{HOME}/failures/(\w+)", text))


def ids(story, *statuses):
    found = story.cli("failures", "--json").json["failures"]
    return {one["id"] for one in found if one["status"] in statuses}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (failing("test_ring"), failing("test_ring", "test_tree")),
        ([broken()], [broken(cause="OSError: No space left on device")]),
    ],
    ids=["tests", "a lone cause"],
)
def test_the_issue_its_comment_chat_and_the_report_link_to_the_pages(story, chat, first, second):
    story.configure({"dashboard_url": f"{HOME}/", "watches": [WATCH]})
    story.night()
    for jobs in (first, second):
        story.night(jobs=jobs)
        story.poll()
        assert linked(story.issue.body) >= ids(story, "new", "known")
        assert linked(chat.messages[-1]["message"]) == ids(story, "new") != set()
    assert linked(story.comments[-1]) == ids(story, "new")
    assert linked(story.cli("report").out) >= ids(story, "new", "known")
    with visit(story) as client:
        assert {client.get(f"/failures/{id_}").status_code for id_ in linked(story.issue.body)} == {
            200
        }


def test_each_of_many_tests_with_one_error_has_its_link(story):
    story.configure({"dashboard_url": HOME.replace("https", "HTTPS"), "watches": [WATCH]})
    story.night(jobs=failing("test_a", "test_b", "test_c", error="all"))
    story.poll()
    assert "3 tests" in story.issue.body
    assert linked(story.issue.body) == ids(story, "new")


def test_nothing_links_without_the_key_and_setting_it_notifies_nobody(story, chat):
    story.night(jobs=failing("test_ring"))
    story.poll()
    assert "/failures/" not in story.issue.body + str(chat.messages) + story.cli("report").out
    story.configure({"dashboard_url": HOME, "watches": [WATCH]})
    story.poll()
    assert linked(story.issue.body)
    assert (story.comments, len(chat.messages)) == ([], 1)


@pytest.mark.parametrize(
    "url", ["ci.example.com", "https://me:hunter2@ci.example.com", f"{HOME}?a=b", f"{HOME}) @all"]
)
def test_an_address_that_is_unfit_for_a_link_is_refused_and_not_quoted(story, url):
    story.configure({"dashboard_url": url, "watches": [WATCH]})
    result = story.cli("status")
    assert (result.code, "dashboard_url" in result.err, "hunter2" in result.err) == (2, True, False)
