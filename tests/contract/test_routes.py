"""A tour of every route, for the plugin to check; and proof that the check can fail."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from github import Auth

from bot.demo.standin import Job, StandIn
from bot.demo.standin.routes import ROUTES
from bot.demo.standin.world.repos import CacheEntry

pytestmark = pytest.mark.contract
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
def test_every_route_answers_as_described(prefix):
    with StandIn() as hub, httpx.Client(base_url=hub.url + prefix) as client:
        repo = hub.repo("acme/gpu")
        repo.milestones[1] = "Next release"
        repo.caches.append(CacheEntry("state-1", "refs/heads/main", hub.world.now()))
        repo.open_issue(pull_request=True).close()
        nightly = repo.workflow("nightly.yml")
        green = nightly.run()
        repo.commit()
        nightly.run(fork=True, jobs=[])
        nightly.start([Job(status="queued"), Job("build", status="in_progress")])
        red = nightly.run(jobs=[Job.lost_runner(), Job("a"), Job.queued_for_a_day("b")])
        job = red.jobs[0].id
        artifact = red.upload("junit", {"report.xml": "<testsuite/>"})
        pull = repo.pull_request("Fuse the reduce")
        nightly.run(pull_request=pull)
        merged = repo.pull_request("Mend a typo", fork=True).merge(squash=False)
        repo.forbid(
            "release/*", "creation", "update", "deletion", "non_fast_forward", "pull_request"
        )
        hub.permit(contents="write", pull_requests="write")
        app = hub.app()
        installation = app.install(repo)
        manifest = {"url": hub.url, "redirect_url": hub.url, "name": "Nightly App"}
        jwt = Auth.AppAuth(app.id, app.private_key).token

        def send(method, path, body=None, token=hub.token, **more):
            url = path if path.startswith("/") else f"/repos/acme/gpu/{path}"
            headers = {"Authorization": f"Bearer {token}"}
            reply = client.request(method, url, json=body, headers=headers, **more)
            assert reply.status_code < 400, reply.text
            return reply

        send("POST", "/graphql", {"query": "{viewer{login}}"})
        issue = {"title": "Red", "labels": ["ci"], "assignees": ["alice"], "milestone": 1}
        send("POST", "issues", issue)
        send("PATCH", "issues/4", {"state": "closed", "state_reason": "completed"})
        send("POST", "issues/4/assignees", {"assignees": ["alice"]})
        send("POST", "issues/4/comments", {"body": "Green again"})
        comment = f"issues/comments/{repo.numbered[4].comments[0].id}"
        send("PATCH", comment, {"body": "Green at last"})
        send("GET", comment)
        send("POST", f"actions/runs/{green.id}/rerun")
        send("POST", f"actions/runs/{red.id}/rerun-failed-jobs")
        send("POST", f"actions/runs/{green.id}/cancel")
        send("POST", f"actions/jobs/{green.jobs[0].id}/rerun")
        for details in (False, True):
            body = {"ref": "main", "return_run_details": details}
            send("POST", "actions/workflows/nightly.yml/dispatches", body)
        send("POST", "git/refs", {"ref": "refs/heads/bot/bisect", "sha": merged.sha})
        send("PATCH", "git/refs/heads/bot/bisect", {"sha": green.commit.sha, "force": True})
        blob = send("POST", "git/blobs", {"content": "torch==2.5"}).json()["sha"]
        entry = {"path": "ci/pins.txt", "mode": "100644", "type": "blob", "sha": blob}
        base = send("GET", f"git/commits/{merged.sha}").json()["tree"]["sha"]
        tree = send("POST", "git/trees", {"base_tree": base, "tree": [entry]}).json()["sha"]
        pin = {"message": "Pin", "tree": tree, "parents": [merged.sha]}
        head = send("POST", "git/commits", pin).json()["sha"]
        send("POST", "merges", {"base": "bot/bisect", "head": head})
        send("POST", "pulls", {"title": "Pin", "head": "bot/bisect", "base": "main", "draft": True})
        send("POST", "pulls/5/requested_reviewers", {"reviewers": ["alice"]})
        repo.pulls[5].approvers.append("alice")
        send("GET", "pulls/5/reviews")
        send("PATCH", "pulls/5", {"state": "closed"})
        send("DELETE", "git/refs/heads/bot/bisect")
        send("GET", "/installation/repositories", token=hub.actions_token(repo))
        for path in f"""
            /orgs/acme/repos /users/acme/repos /user/repos
            branches git/ref/heads/main git/matching-refs/heads/ma rules/branches/release/1
            rulesets/1 git/blobs/{blob} git/trees/{tree}?recursive=1 pulls?state=all
            pulls/{pull.number} commits/{merged.sha}/pulls actions/runs?head_sha={pull.head.sha}
            actions/runs/{red.id}/artifacts actions/artifacts/{artifact.id}/zip
            actions/caches?key=state&ref=refs/heads/main
            /user /rate_limit /repos/acme/gpu /repositories/{repo.id}
            collaborators/alice/permission assignees/alice
            contents/README.md contents/.github contents/.github/workflows?ref=main
            commits?path=src commits/main compare/{green.commit.sha}...main
            actions/workflows actions/workflows/{nightly.id} actions/workflows/nightly.yml/runs
            actions/runs?branch=main&exclude_pull_requests=true&per_page=2
            actions/runs/{red.id} actions/runs/{red.id}/jobs?filter=all
            actions/runs/{red.id}/attempts/2 actions/runs/{red.id}/attempts/1/jobs
            actions/jobs/{job} actions/jobs/{job}/logs check-runs/{job}/annotations
            issues?state=all issues/4 issues/4/comments /search/issues?q=repo:acme/gpu+is:issue
        """.split():
            send("GET", path)
        for path in ("/app", "/app/installations", "installation"):
            send("GET", path, token=jwt)
        send("POST", f"/app/installations/{installation.id}/access_tokens", token=jwt)
        for page in ("/settings/apps/new", "/organizations/acme/settings/apps/new"):
            send("POST", page, data={"manifest": json.dumps(manifest)})
        send("POST", f"/app-manifests/{next(iter(hub.manifest_codes))}/conversions")

    visited = {(request.method, request.route) for request in hub.requests}
    own = [route for route in ROUTES if route.handler.__module__.startswith("bot.")]
    assert visited == {(route.method, route.template) for route in own}  # tests/live adds others


BREACHES = """
import httpx
from bot.demo.standin import Job, StandIn

def ask(method, path, job=Job(), **more):
    with StandIn() as hub:
        run = hub.repo().workflow().run(jobs=[job])
        url = f"{hub.url}/repos/acme/gpu/{path.format(run.id)}"
        httpx.request(method, url, headers={"Authorization": f"token {hub.token}"}, **more)

def test_right(): ask("GET", "actions/runs/{}/jobs")
def test_reply(): ask("GET", "actions/runs/{}/jobs", Job(conclusion="exploded"))
def test_route(): ask("GET", "actions/nightlies")
def test_query_name(): ask("GET", "actions/runs?sort=newest")
def test_query_value(): ask("GET", "actions/runs?status=startup_failure")
def test_body_type(): ask("POST", "issues", json={"title": ["Red"]})
def test_body_key(): ask("POST", "issues", json={"title": "Red", "lables": []})
"""


def test_a_wrong_request_or_reply_fails_the_test_that_caused_it(tmp_path):
    (tmp_path / "test_breaches.py").write_text(BREACHES)
    command = [sys.executable, "-m", "pytest", "-p", "tests.contract.plugin"]
    env = os.environ | {"PYTHONPATH": str(ROOT)}

    output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    assert "6 failed, 1 passed" in output
    assert "reply at $.jobs[0].conclusion: 'exploded' is not one of" in output
    assert "actions/nightlies: no such route" in output
    assert "unknown query parameter 'sort'" in output
    assert "'startup_failure' is not one of" in output
    assert "request at $.title" in output
    assert "unknown request key 'lables'" in output
