"""Listings that fail when they are large, hide a page, or leave things out."""

from datetime import timedelta

import pytest

from bot.core.repos import ACTIONS_BOT
from bot.demo.standin import Job
from bot.github import repos, runs
from bot.github.errors import Overloaded, RateLimited, Unanswered
from bot.issues import listing


@pytest.fixture
def api(story):
    with story.bot() as bot:
        yield bot.github.repo("acme/gpu")


def fail_above(hub, pattern, size, page):
    def too_large(request):
        return int(request.query["per_page"]) > size and int(request.query.get("page", 1)) >= page

    hub.fail("GET", pattern, times=None, where=too_large)


def sizes_asked(hub, ending):
    return [int(r.query["per_page"]) for r in hub.requests if r.path.endswith(ending)]


def job_names(api, run):
    return [job.name for job in runs.with_jobs(api, runs.run(api, run.id)).jobs]


@pytest.mark.parametrize(("size", "page"), [(30, 1), (30, 2), (10, 1)])
def test_jobs_that_fail_in_large_pages_are_read_in_small_ones(story, api, size, page):
    names = [f"test {number}" for number in range(130)]
    first, second = (story.night(jobs=[Job(name) for name in names]) for _ in range(2))
    fail_above(story.hub, "*/jobs", size, page)
    assert job_names(api, first) == names
    story.hub.requests.clear()
    with story.bot() as restarted:
        assert job_names(restarted.github.repo("acme/gpu"), second) == names
    assert set(sizes_asked(story.hub, "/jobs")) == {size}


def test_an_outage_does_not_shrink_the_pages(story, api):
    outage = story.hub.fail("GET", "*/workflows", times=None)
    with pytest.raises(Unanswered):
        repos.workflows(api)
    outage.clear()
    repos.workflows(api)
    assert sizes_asked(story.hub, "/workflows")[-1] == 100


def test_a_comment_after_a_full_page_is_seen_and_a_quiet_poll_is_free(story, api):
    issue = story.repo.open_issue("Nightly", "")
    for _ in range(100):
        issue.comment("alice", "me too")
    assert len(listing.comments(api, issue.number, None)) == 100
    spent = story.hub.quota.spent
    assert len(listing.comments(api, issue.number, None)) == 100
    assert story.hub.quota.spent == spent
    issue.comment("alice", "/bot status")
    assert listing.comments(api, issue.number, None)[100].command == "/bot"


def test_server_load_pauses_one_route_and_no_other(story, api):
    busy = story.hub.fail("GET", "*/commits/*", 429, "Try again later", {"Retry-After": "90"})
    for ref in ("main", "other"):
        with pytest.raises(Overloaded):
            repos.head(api, ref)
    assert (busy.hits, len(story.hub.requests)) == (1, 1)
    assert repos.repository(api).name == "acme/gpu"
    story.wait(seconds=90)
    assert repos.head(api, "main")


def test_the_limit_on_searches_leaves_the_quota_alone(story, api):
    repos.repository(api)
    headers = {"X-RateLimit-Resource": "search", "X-RateLimit-Limit": "30"}
    headers |= {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}
    story.hub.fail("GET", "/search/issues", 403, "API rate limit exceeded", headers)
    with pytest.raises(Overloaded):
        api.get("/search/issues", dict)
    assert api.credential.quota.limit == 5000
    assert repos.repository(api).name == "acme/gpu"


def test_a_secondary_limit_on_that_route_still_pauses_all(story, api):
    story.hub.throttle("GET", "*/commits/*", status=429)
    for read in (lambda: repos.head(api, "main"), lambda: repos.repository(api)):
        with pytest.raises(RateLimited):
            read()


@pytest.mark.parametrize(("hidden", "status"), [(0, 403), (500, 200), (500, 403), (9, 404)])
def test_a_new_issue_is_found_behind_pull_requests_that_are_not_listed(story, api, hidden, status):
    story.repo.open_issue("Old", "")
    story.wait(hours=1)
    story.hub.list_lag = timedelta(minutes=5)
    for _ in range(hidden):
        number = story.repo.open_issue("Change", "", pull_request=True).number
        if status != 200:
            story.hub.fail("GET", f"*/issues/{number}", status, "Not accessible", times=None)
    new = story.repo.open_issue("Nightly failed", "", by=ACTIONS_BOT)
    assert [issue.number for issue in listing.unlisted(api)] == [new.number]
    assert len(story.hub.requests) < 45


@pytest.mark.parametrize("search_works", [True, False])
def test_ten_thousand_closed_pull_requests_cost_a_few_requests(story, api, search_works):
    def closed(**how):
        issue = story.repo.open_issue("Title", "", by=ACTIONS_BOT, **how)
        issue.close()
        return issue.number

    old = closed()
    for _ in range(10_001):
        closed(pull_request=True)
    recent = closed()
    if not search_works:
        story.hub.fail("GET", "/search/issues", 422, "Validation Failed")
    story.hub.requests.clear()
    listed = listing.listed(api, ACTIONS_BOT, "closed")
    assert {issue.number for issue in listed} == ({old, recent} if search_works else {recent})
    assert len(story.hub.requests) == 5
    query = "repo:acme/gpu is:issue author:app/github-actions state:closed"
    assert story.hub.requests[-1].query["q"] == query


def test_many_closed_issues_of_the_bots_own_are_all_listed(story, api):
    for _ in range(450):
        story.repo.open_issue("Title", "", by=ACTIONS_BOT).close()
    assert len(listing.listed(api, ACTIONS_BOT, "closed")) == 450
