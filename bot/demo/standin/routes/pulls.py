"""Pull requests: reading, opening and closing them, and asking for reviews."""

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.issues import LONGEST, issue_json
from bot.demo.standin.routes.shapes import full_repository, links, stamp, user
from bot.demo.standin.wire import Listing, Refusal, Reply, json_reply
from bot.demo.standin.world.core import ACTIONS_BOT
from bot.demo.standin.world.issues import distinct
from bot.demo.standin.world.pulls import PullRequest
from bot.demo.standin.world.triggers import is_skipped, mapping, opening_starts

RELATIONS = "self html issue comments commits statuses review_comments review_comment"


def side(call: Call, branch: str, sha: str, *, fork: bool = False) -> Json:
    repo = full_repository(call, call.repo, fork=fork)
    label = f"{repo['owner']['login']}:{branch}"
    return {"label": label, "ref": branch, "sha": sha, "repo": repo, "user": repo["owner"]}


def pull_json(call: Call, pull: PullRequest) -> Json:
    url, merged = f"{call.repo_url}/pulls/{pull.number}", pull.merged_as
    return {
        **issue_json(call, pull.issue),
        **links(url, "commits diff issue patch review_comment review_comments statuses"),
        **dict.fromkeys(["additions", "deletions", "changed_files", "review_comments"], 0),
        **dict.fromkeys(["auto_merge", "mergeable", "merged_by"]),
        "url": url,
        "draft": pull.draft,
        "requested_reviewers": [user(call, login) for login in pull.reviewers],
        "_links": {name: {"href": url} for name in RELATIONS.split()},
        "head": side(call, pull.branch, pull.head.sha, fork=pull.fork),
        "base": side(call, pull.base, pull.commits[0].parents[0].sha),
        "commits": len(pull.commits),
        "merged": merged is not None,
        "merged_at": stamp(merged.at) if merged else None,
        "merge_commit_sha": merged.sha if merged else None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def the_pull(call: Call) -> PullRequest:
    return found(call.repo.pulls.get(call.number("pull_number")))


def invalid(**error: str) -> Refusal:
    code = "custom" if "message" in error else "invalid"
    return Refusal(
        422, "Validation Failed", errors=[{"resource": "PullRequest", "code": code, **error}]
    )


def start_workflows(call: Call, pull: PullRequest) -> None:
    """A draft starts them like any other. Those of a workflow's own token wait for approval."""
    for workflow in call.repo.workflows:
        files = {"pull_request_target": call.repo.head()}
        files |= {} if is_skipped(pull.head.message) else {"pull_request": pull.head}
        for event, commit in files.items():
            triggers = workflow.triggers(commit)
            listens = event in triggers and workflow.state == "active"
            if listens and opening_starts(mapping(triggers[event]), pull.base):
                run = workflow.start(
                    status="queued", event=event, actor=call.token.login, pull_request=pull
                )
                if call.token.login == ACTIONS_BOT:
                    run.finish("action_required", [])
                elif workflow.on_push:
                    workflow.on_push(run)


@route("GET", REPO + "/pulls/{pull_number}", "contents")  # Pull requests: read would do as well.
def get_pull(call: Call) -> Json:
    return pull_json(call, the_pull(call))


@route("GET", REPO + "/commits/{commit_sha}/pulls", "pull_requests")
def list_pulls_of_commit(call: Call) -> Listing:
    commit = found(call.repo.git.resolve(call.params["commit_sha"]))
    pulls = [
        pull
        for pull in call.repo.pulls.values()
        if commit in pull.landed
        or (commit in pull.commits and (pull.merged_as or pull.issue.state == "open"))
    ]
    return call.page(pulls, pull_json)


@route("GET", REPO + "/pulls", "pull_requests")
def list_pulls(call: Call) -> Listing:
    """A `head` without its owner is ignored, so that every pull request is listed."""
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    pulls = [
        pull
        for pull in reversed(call.repo.pulls.values())
        if state in ("all", pull.issue.state)
        and call.query.get("base", pull.base) == pull.base
        and (
            ":" not in head
            or head == f"{'stranger' if pull.fork else call.repo.owner}:{pull.branch}"
        )
        and pull.issue.created_at <= call.request.at - call.hub.list_lag
    ]
    return call.page(pulls, pull_json)


@route("POST", REPO + "/pulls", "pull_requests")
def create_pull(call: Call) -> Reply:
    repo, body = call.repo, call.body
    if call.token.login == ACTIONS_BOT and not repo.actions_may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    branch, base = str(body.get("head")).removeprefix(f"{repo.owner}:"), str(body.get("base"))
    for field, name in (("base", base), ("head", branch)):
        if name not in repo.git.branches:
            raise invalid(field=field)
    if any(pull.base == base for pull in repo.open_pulls_from(branch)):
        raise invalid(message=f"A pull request already exists for {repo.owner}:{branch}.")
    if not (commits := repo.head(branch).since(repo.head(base))):
        raise invalid(message=f"No commits between {base} and {branch}")
    if body.get("draft") and not repo.has_drafts:
        raise invalid(message="Draft pull requests are not supported in this repository.")
    for field, longest in LONGEST.items():
        if len(body.get(field) or "") > longest:
            raise invalid(message=f"{field} is too long (maximum is {longest} characters)")
    text = body.get("body") or ""
    issue = repo.open_issue(body["title"], text, by=call.token.login, pull_request=True)
    pull = PullRequest(
        repo.world, issue, branch, base, False, commits, draft=bool(body.get("draft"))
    )
    repo.pulls[issue.number] = pull
    start_workflows(call, pull)
    return json_reply(201, pull_json(call, pull))


@route("PATCH", REPO + "/pulls/{pull_number}", "pull_requests")
def edit_pull(call: Call) -> Reply:
    pull = the_pull(call)
    state = call.body.get("state", pull.issue.state)
    if state == "open" and (pull.merged_as or pull.branch not in call.repo.git.branches):
        raise invalid(message="state cannot be changed.")
    if state == "closed" != pull.issue.state:
        pull.issue.close(by=call.token.login)
    elif state == "open" != pull.issue.state:
        pull.issue.reopen()
    pull.issue.edit(**{name: call.body[name] for name in LONGEST if name in call.body})
    return json_reply(200, pull_json(call, pull))


@route("POST", REPO + "/pulls/{pull_number}/requested_reviewers", "pull_requests")
def request_reviewers(call: Call) -> Reply:
    pull, logins = the_pull(call), call.body.get("reviewers", [])
    if pull.issue.author.lower() in map(str.lower, logins):
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if not all(map(call.repo.assignable, logins)):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    pull.reviewers = distinct([*pull.reviewers, *logins])
    return json_reply(201, pull_json(call, pull))


@route("GET", REPO + "/pulls/{pull_number}/reviews", "pull_requests")
def list_reviews(call: Call) -> Listing:
    pull = the_pull(call)
    url = pull_json(call, pull)["url"]

    def approval(call: Call, login: str) -> Json:
        number = pull.approvers.index(login) + 1
        return {
            "id": number,
            "node_id": f"PRR_{pull.number}_{number}",
            "user": user(call, login),
            "body": "",
            "state": "APPROVED",
            "commit_id": pull.head.sha,
            "author_association": "MEMBER",
            "html_url": pull.html_url,
            "pull_request_url": url,
            "_links": {"html": {"href": pull.html_url}, "pull_request": {"href": url}},
        }

    return call.page(pull.approvers, approval)
