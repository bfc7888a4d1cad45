"""Issues lag, move, vanish and refuse as GitHub's do."""

from datetime import timedelta

import pytest


def test_lists_lag_but_an_issue_read_by_number_is_fresh(standin, gpu, api, wait):
    standin.list_lag = timedelta(minutes=1)
    issue = gpu.open_issue()
    assert api.get("issues").json() == []
    wait(minutes=1)
    issue.close()
    issue.comment("alice", "Fixed")
    assert [each["state"] for each in api.get("issues").json()] == ["open"]
    assert api.get("issues/1/comments").json() == []
    assert api.get("issues/1").json()["state"] == "closed"


@pytest.mark.parametrize(
    "fields",
    [{"title": "x" * 257}, {"body": "x" * 65_537}, {"labels": ["x" * 51]}, {"assignees": ["eve"]}],
    ids=["title", "body", "label", "assignee"],
)
def test_one_bad_field_costs_the_whole_issue(gpu, api, fields):
    assert api.post("issues", json={"title": "Red"} | fields).status_code == 422
    assert gpu.issues == []


def test_labels_are_dropped_silently_without_push_access(gpu, api):
    gpu.grant("nightly-bot", "read")
    reply = api.post("issues", json={"title": "Red", "labels": ["ci"]})
    assert (reply.status_code, reply.json()["labels"]) == (201, [])


def test_an_issue_can_be_locked_transferred_or_deleted(standin, gpu, api):
    gpu.open_issue().lock()
    moved = gpu.open_issue().transfer(standin.repo("acme/ci"))
    gpu.open_issue().delete()
    assert api.post("issues/1/comments", json={"body": "Hello"}).status_code == 403
    assert api.get("issues/2", follow_redirects=True).json()["html_url"] == moved.html_url
    assert api.get("issues/3").status_code == 410
    assert [issue["number"] for issue in api.get("issues").json()] == [1]
