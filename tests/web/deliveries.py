"""Deliveries as GitHub would send them for what happens on the stand-in, and a bot to take them."""

import hmac
import json
import re
import subprocess
import sys
from contextlib import contextmanager

SECRET = "It's a Secret to Everybody"


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def signed(event, payload):
    """The body and the headers."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature(body)}
    return body, headers | {"Content-Type": "application/json"}


def _repository(repo):
    return {"full_name": repo.full_name, "default_branch": repo.default_branch}


def of_run(run, action="completed"):
    workflow = run.workflow
    return "workflow_run", {
        "action": action,
        "repository": _repository(workflow.repo),
        "workflow": {"id": workflow.id, "name": workflow.name, "path": workflow.path},
        "workflow_run": {
            "id": run.id,
            "workflow_id": workflow.id,
            "event": run.event,
            "head_branch": run.branch,
            "status": run.status,
            "conclusion": run.conclusion,
        },
    }


def of_issue(issue, action, by="alice"):
    about = {"number": issue.number, "body": issue.body, "user": {"login": issue.author}}
    return "issues", {
        "action": action,
        "repository": _repository(issue.repo),
        "issue": about | ({"pull_request": {"url": ""}} if issue.is_pull_request else {}),
        "sender": {"login": by},
    }


def of_comment(comment, action="created"):
    _, payload = of_issue(comment.issue, action, comment.author)
    written = {"body": comment.body, "user": {"login": comment.author}}
    return "issue_comment", payload | {"comment": written}


@contextmanager
def serve_process(**how):
    """A real `bot serve` and its URL. Takes the keywords of Popen."""
    command = [sys.executable, "-m", "bot", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **how) as process:
        try:
            said = ""
            while not (listening := re.search(r"listening on (\S+)", said)):
                line = process.stderr.readline()
                assert line, f"bot serve ended: {said}"
                said += line
            yield process, listening[1]
        finally:
            process.kill()
