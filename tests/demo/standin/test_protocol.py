"""The stand-in is as awkward as GitHub about caching, limits, credentials and faults."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from github import Auth, GithubException, GithubIntegration

from bot.demo.standin import StandIn


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_304_is_free_until_the_token_or_the_list_changes(standin, gpu, api):
    nightly = gpu.workflow()
    run = nightly.start()
    path = "actions/runs?event=schedule"
    cached = {"If-None-Match": api.get(path).headers["ETag"]}
    nightly.run(fork=True)

    assert api.get(path, headers=cached).status_code == 304
    assert standin.quota.spent == 1
    assert api.get(path, headers=cached | bearer(standin.personal_token())).status_code == 200
    run.finish()
    assert api.get(path, headers=cached).status_code == 200
    assert standin.quota.worst_hour() == 3
    assert standin.quota.worst_minute() == ("GET /repos/{owner}/{repo}/actions/runs", 4)


def test_spent_quota_comes_back_after_an_hour(standin, api, wait):
    standin.exhaust(left=1)
    assert api.get("issues").headers["X-RateLimit-Remaining"] == "0"
    assert api.get("issues").json()["message"].startswith("API rate limit exceeded")
    wait(hours=1)
    assert api.get("issues").status_code == 200


def test_pages_link_to_the_repository_by_id(gpu, api):
    for _ in range(3):
        gpu.open_issue()
    following = api.get("issues?per_page=2").links["next"]["url"]
    assert f"/repositories/{gpu.id}/issues" in following
    assert [issue["number"] for issue in api.get(following).json()] == [1]


def test_a_renamed_repository_redirects_reads_and_writes_differently(gpu, api):
    gpu.rename("acme/accelerators")
    assert api.get("issues").status_code == 301
    assert api.post("issues", json={"title": "Lost"}).status_code == 307
    api.post("issues", json={"title": "Resent"}, follow_redirects=True)
    assert [issue.title for issue in gpu.issues] == ["Resent"]


def test_tokens_see_only_what_they_may(standin, gpu, api):
    job = gpu.workflow().run().jobs[0]
    no_checks = bearer(standin.personal_token(checks=None))
    refusal = api.get(f"check-runs/{job.id}/annotations", headers=no_checks)
    assert refusal.headers["X-Accepted-GitHub-Permissions"] == "checks=read"
    actions = bearer(standin.actions_token(gpu))
    assert api.get(f"{standin.url}/user", headers=actions).status_code == 403
    assert api.get("issues", headers=bearer("unknown")).status_code == 401
    gpu.private = True
    assert api.get("issues", headers=bearer(standin.personal_token("eve"))).status_code == 404


def test_an_app_needs_its_own_key_and_its_tokens_last_an_hour(standin, gpu, api, wait):
    app, other = standin.app(), standin.app(slug="other")
    app.install(gpu)

    def mint(key):
        client = GithubIntegration(auth=Auth.AppAuth(app.id, key), base_url=standin.url)
        return client.get_access_token(client.get_repo_installation("acme", "gpu").id).token

    with pytest.raises(GithubException, match="401"):
        mint(other.private_key)
    token = bearer(mint(app.private_key))
    assert api.post("issues", json={"title": "x"}, headers=token).json()["user"]["type"] == "Bot"
    wait(hours=1)
    assert api.get("issues", headers=token).status_code == 401


def test_a_failed_write_may_or_may_not_have_happened(standin, gpu, api):
    standin.fail("POST", "*/issues")
    standin.fail("POST", "*/issues", after_write=True)
    standin.drop("POST", "*/issues", after_write=True)

    assert api.post("issues", json={"title": "never"}).status_code == 502
    assert api.post("issues", json={"title": "502"}).status_code == 502
    with pytest.raises(httpx.RemoteProtocolError):
        api.post("issues", json={"title": "dropped"})

    assert [issue.title for issue in gpu.issues] == ["502", "dropped"]
    assert [write.json["title"] for write in standin.writes] == ["502", "dropped"]


def test_hooks_run_on_either_side_of_the_write(standin, gpu, api):
    counts = []
    standin.before("POST", "*", lambda _: counts.append(len(gpu.issues)))
    standin.after("POST", "*", lambda _: counts.append(len(gpu.issues)))
    assert api.post("issues", json={"title": "Red"}).status_code == 201
    assert counts == [0, 1]


def test_a_hung_request_holds_up_no_other(standin, api):
    hang = standin.hang("GET", "*/issues")
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(api.get, "issues")
        assert hang.reached.wait(5)
        assert api.get("issues").status_code == 200
        hang.clear()
        assert isinstance(hung.exception(), httpx.RemoteProtocolError)


def test_replies_can_be_throttled_garbled_cut_short_or_slow(standin, gpu, api):
    gpu.open_issue()
    standin.throttle(status=429, retry_after=7)
    standin.garble("GET", "*")
    standin.truncate("*/issues")
    standin.drip("GET", "*", every=0, skip=1)
    assert api.get("issues").headers["Retry-After"] == "7"
    assert api.get("issues").headers["Content-Type"] == "text/html"
    assert api.get("issues").json() == []
    slow = api.get("issues")
    assert (slow.headers["Transfer-Encoding"], len(slow.json())) == ("chunked", 1)


def test_a_crash_in_a_callback_is_not_swallowed():
    with pytest.raises(ZeroDivisionError), StandIn() as hub:
        hub.before("GET", "*", lambda _: 1 / 0)
        httpx.get(f"{hub.url}/user")
