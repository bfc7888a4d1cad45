"""The ways of the real GitHub that catch a client out."""

import httpx
import pytest

from bot.demo.standin import Job


def test_every_reply_tells_the_stand_ins_time(api, wait):
    wait(hours=2)
    dates = {api.get(path).headers["date"] for path in ("issues", "issues/404")}
    assert dates == {"Thu, 13 Aug 2026 14:00:00 GMT"}


def test_large_pages_of_a_large_runs_jobs_always_fail(standin, gpu, api):
    large, small = (gpu.workflow().run(jobs=[Job(str(n)) for n in range(k)]) for k in (31, 30))
    standin.fail_large_job_pages()

    def status(path, size):
        return api.get(f"actions/runs/{path}/jobs", params={"per_page": size}).status_code

    assert [status(large.id, 100), status(f"{large.id}/attempts/1", 100)] == [502, 502]
    assert [status(large.id, 30), status(small.id, 100)] == [200, 200]


def test_load_on_the_commit_routes_is_a_429_that_names_no_limit(standin, api):
    standin.overload_commits()
    replies = [api.get(path) for path in ("commits", "commits/main", "issues")]
    assert [reply.status_code for reply in replies] == [429, 429, 200]
    assert not {"retry-after", "x-ratelimit-remaining"} & set(replies[0].headers)


def test_a_full_last_page_is_unchanged_when_a_next_one_appears(gpu, api):
    gpu.open_issue()
    url = "issues?per_page=1&direction=asc"
    etag = api.get(url).headers["etag"]
    gpu.open_issue()

    again = api.get(url, headers={"If-None-Match": etag})

    assert (again.status_code, again.links) == (304, {})
    assert "next" in api.get(url).links


def test_issue_lists_hold_pull_requests_only_for_a_token_that_may_read_them(standin, gpu, api):
    gpu.open_issue()
    gpu.closed_pull_requests(10_000)
    url = "issues?state=all&per_page=2"

    assert api.get(f"{url}&creator=nightly-bot").links["last"]["url"].endswith("page=5000")
    standin.permit(pull_requests=None)
    assert [issue["number"] for issue in api.get(url).json()] == [1]


@pytest.mark.parametrize(("role", "status"), [("triage", 403), ("write", 200)])
def test_only_those_who_can_push_may_ask_for_a_role(gpu, api, role, status):
    gpu.grant("nightly-bot", role)
    assert api.get("collaborators/alice/permission").status_code == status


def test_a_disabled_repository_cannot_be_read(gpu, api):
    gpu.disabled = True
    assert api.get("actions/runs").status_code == 403


def test_a_job_that_may_fail_leaves_its_run_green(gpu):
    run = gpu.workflow().run(jobs=[Job("canary", "failure", continue_on_error=True)])
    assert (run.conclusion, run.jobs[0].spec.result) == ("success", "failure")


def test_a_run_that_cancels_itself_names_the_actions_bot(gpu, api):
    run = gpu.workflow().start().cancel("github-actions[bot]")
    [note] = api.get(f"check-runs/{run.jobs[0].id}/annotations").json()
    assert note["message"] == "The run was canceled by @github-actions[bot]."


def test_a_concurrency_group_keeps_one_run_going_and_one_pending(gpu, api):
    nightly = gpu.workflow()
    nightly.one_at_a_time = True
    running, dropped = nightly.enqueue(), nightly.enqueue()
    api.post("actions/workflows/nightly.yml/dispatches", json={"ref": "main"})
    pending = nightly.runs[-1]

    assert (running.status, pending.status) == ("in_progress", "pending")
    assert (dropped.conclusion, dropped.jobs) == ("cancelled", ())
    assert pending.finish().conclusion == "success"


def test_a_filtered_listing_ends_after_a_thousand_runs(gpu, api):
    nightly = gpu.workflow()
    for _ in range(1001):
        nightly.run()

    def last_page(**filters):
        params = {"per_page": 100, "page": 11, **filters}
        return len(api.get("actions/runs", params=params).json()["workflow_runs"])

    assert [last_page(), last_page(status="success"), last_page(created=">2020-01-01")] == [1, 0, 0]


def test_a_list_of_jobs_is_unchanged_until_one_of_them_moves(gpu, api):
    run = gpu.workflow().start([Job(status="queued")])
    url = f"actions/runs/{run.id}/jobs"
    known = {"If-None-Match": api.get(url).headers["etag"]}

    assert api.get(url, headers=known).status_code == 304
    run.update([Job(status="in_progress")])
    assert api.get(url, headers=known).status_code == 200


def test_stalled_storage_leaves_the_api_working(standin, gpu, api):
    job = gpu.workflow().run().jobs[0]
    standin.block_storage("stall")
    location = api.get(f"actions/jobs/{job.id}/logs").headers["location"]

    with pytest.raises(httpx.ReadTimeout):
        httpx.get(location, timeout=0.05, verify=False)
    assert api.get("issues").status_code == 200


def test_headers_that_trickle_arrive_whole_in_the_end(standin, api):
    standin.drip_headers("GET", "*/issues", every=0.0002)
    reply = api.get("issues")
    assert reply.json() == []
    assert reply.elapsed.total_seconds() > 0.0002 * len(str(reply.headers.raw)) / 2
