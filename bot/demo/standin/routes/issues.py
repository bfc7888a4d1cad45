"""Issues, their assignees and their comments."""

from collections.abc import Hashable

from bot.demo.standin.routes.call import REPO, Call, Json, found, route, whole
from bot.demo.standin.routes.shapes import ids, links, stamp, user
from bot.demo.standin.wire import Listing, Refusal, Reply, json_reply
from bot.demo.standin.world.issues import Comment, Issue, distinct

ISSUE = REPO + "/issues/{issue_number}"
COMMENT = REPO + "/issues/comments/{comment_id}"
LONGEST = {"title": 256, "body": 65_536}


def the_issue(call: Call) -> Issue:
    issue = found(call.repo.numbered.get(call.number("issue_number")))
    if moved := issue.moved_to:
        if call.token.role(moved.repo) == "none":
            raise Refusal()
        rest = (call.request.route or "").removeprefix(ISSUE)
        raise call.moved(f"{call.api}/repos/{moved.repo.full_name}/issues/{moved.number}{rest}")
    if issue.deleted:
        raise Refusal(410, "This issue was deleted")
    if not issue.is_pull_request:
        require_tracker(call)
    return issue


def require_tracker(call: Call) -> None:
    if not call.repo.has_issues:
        raise Refusal(410, "Issues are disabled for this repo")


def require_access_to_pull_request(call: Call, issue: Issue) -> None:
    """Issues: write alone has been seen to fail for a comment on a pull request."""
    if issue.is_pull_request and call.token.permissions.get("pull_requests") != "write":
        raise call.not_accessible("pull_requests=write")


def milestone_json(call: Call, number: int) -> Json:
    url = f"{call.repo_url}/milestones/{number}"
    return {
        **ids("MI", number),
        **dict.fromkeys(["creator", "description", "due_on", "closed_at"]),
        **dict.fromkeys(["open_issues", "closed_issues"], 0),
        **dict.fromkeys(["created_at", "updated_at"], stamp(call.repo.created_at)),
        "number": number,
        "title": call.repo.milestones[number],
        "state": "open",
        "url": url,
        "labels_url": f"{url}/labels",
        "html_url": f"{call.repo.html_url}/milestone/{number}",
    }


def writing_json(call: Call, writing: Issue | Comment) -> Json:
    return {
        "user": user(call, writing.author),
        "author_association": "CONTRIBUTOR",  # As for a private member: it proves nothing.
        "created_at": stamp(writing.created_at),
        "updated_at": stamp(writing.updated_at),
    }


def issue_json(call: Call, issue: Issue) -> Json:
    url = f"{call.repo_url}/issues/{issue.number}"
    assignees = [user(call, login) for login in issue.assignees]
    document = {
        **ids("I", issue.id),
        **writing_json(call, issue),
        "number": issue.number,
        "title": issue.title,
        "body": issue.body or None,
        "state": issue.state,
        "state_reason": issue.state_reason,
        "locked": issue.locked,
        "labels": [{"name": name, "color": "ededed"} for name in issue.labels],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "milestone": milestone_json(call, issue.milestone) if issue.milestone else None,
        "comments": len(issue.comments),
        "closed_at": stamp(issue.closed_at),
        "closed_by": user(call, issue.closed_by) if issue.closed_by else None,
        "url": url,
        "html_url": issue.html_url,
        "repository_url": call.repo_url,
        **links(url, "comments events labels"),
    }
    if issue.is_pull_request:
        pages = dict.fromkeys(["html_url", "diff_url", "patch_url"], issue.html_url)
        document["pull_request"] = {"url": f"{call.repo_url}/pulls/{issue.number}", **pages}
    return document


def issue_version(issue: Issue) -> Hashable:
    text = issue.title, issue.body, *issue.labels, *issue.assignees
    state = issue.state, issue.state_reason, issue.locked, len(issue.comments)
    return issue.id, issue.updated_at, text, state


def comment_json(call: Call, comment: Comment) -> Json:
    return {
        **ids("IC", comment.id),
        **writing_json(call, comment),
        "body": comment.body,
        "url": f"{call.repo_url}/issues/comments/{comment.id}",
        "html_url": f"{comment.issue.html_url}#issuecomment-{comment.id}",
        "issue_url": f"{call.repo_url}/issues/{comment.issue.number}",
    }


def invalid(field: str, code: str = "invalid", resource: str = "Issue", **more: str) -> Refusal:
    error = {"resource": resource, "field": field, "code": code, **more}
    return Refusal(422, "Validation Failed", errors=[error])


def text_fields(body: Json) -> Json:
    fields = {name: str(body[name] or "") for name in LONGEST if name in body}
    if not fields.get("title", "unchanged").strip():
        raise invalid("title", "missing_field")
    for name, text in fields.items():
        if len(text) > LONGEST[name]:
            why = f"{name} is too long (maximum is {LONGEST[name]} characters)"
            raise invalid(name, "custom", message=why)
    return fields


def triage_fields(call: Call) -> Json:
    body: Json = call.body
    fields: Json = {}
    if "labels" in body:
        names = [each["name"] if isinstance(each, dict) else each for each in body["labels"]]
        if len(names) > 100:
            raise invalid("labels", message="Issues cannot have more than 100 labels")
        if not all(0 < len(name) <= 50 for name in names):
            raise invalid("name", resource="Label")
        fields["labels"] = distinct(names)
    if "assignees" in body:
        if len(body["assignees"]) > 10 or not all(map(call.repo.assignable, body["assignees"])):
            raise invalid("assignees")
        fields["assignees"] = distinct(body["assignees"])
    if "milestone" in body:
        fields["milestone"] = None if body["milestone"] is None else whole(str(body["milestone"]))
        if fields["milestone"] not in (None, *call.repo.milestones):
            raise invalid("milestone")
    return fields


@route("GET", REPO + "/issues", "issues")
def list_issues(call: Call) -> Listing:
    query, lag, since = call.query, call.hub.list_lag, call.since()
    state, creator = query.get("state", "open"), query.get("creator", "").lower()
    if state not in ("open", "closed", "all"):
        raise invalid("state")
    labels = {name.strip().lower() for name in query.get("labels", "").split(",") if name}
    sees_pull_requests = "pull_requests" in call.token.permissions
    seen = (
        issue.as_of(call.request.at - lag) if lag else issue
        for issue in call.repo.numbered.values()
        if (sees_pull_requests if issue.is_pull_request else call.repo.has_issues)
    )
    issues = [
        issue
        for issue in seen
        if issue
        and not issue.gone
        and state in ("all", issue.state)
        and creator in ("", issue.author.lower())
        and issue.updated_at >= since
        and (not labels or labels <= {name.lower() for name in issue.labels})
    ]
    if query.get("sort") == "updated":
        issues.sort(key=lambda issue: issue.updated_at)
    elif query.get("sort") == "comments":
        issues.sort(key=lambda issue: len(issue.comments))
    if query.get("direction") != "asc":
        issues.reverse()
    return call.page(issues, issue_json, version=issue_version)


@route("POST", REPO + "/issues", "issues")
def create_issue(call: Call) -> Reply:
    require_tracker(call)
    fields = text_fields({"title": ""} | call.body)
    if call.has_role("write"):  # Otherwise labels, assignees and milestone are silently dropped.
        fields |= triage_fields(call)
    document = issue_json(call, call.repo.open_issue(by=call.token.login, **fields))
    return json_reply(201, document, {"Location": document["url"]})


@route("GET", ISSUE, "issues")
def get_issue(call: Call) -> Json:
    return issue_json(call, the_issue(call))


@route("PATCH", ISSUE, "issues")
def edit_issue(call: Call) -> Reply:
    issue, body = the_issue(call), call.body
    if issue.author != call.token.login:
        call.require_role("triage")
    fields = text_fields(body) | (triage_fields(call) if call.has_role("write") else {})
    state = body.get("state", issue.state)
    if state not in ("open", "closed"):
        raise invalid("state")
    issue.edit(**fields)
    if state == "closed" != issue.state:
        issue.close(body.get("state_reason") or "completed", by=call.token.login)
    elif state == "open" != issue.state:
        issue.reopen()
    return json_reply(200, issue_json(call, issue))


@route("POST", ISSUE + "/assignees", "issues")
def add_assignees(call: Call) -> Reply:
    issue = the_issue(call)
    if call.has_role("write"):  # Here a login that cannot be assigned is passed over.
        added = filter(call.repo.assignable, call.body.get("assignees", []))
        issue.edit(assignees=distinct([*issue.assignees, *added])[:10])
    return json_reply(201, issue_json(call, issue))


@route("GET", ISSUE + "/comments", "issues")
def list_comments(call: Call) -> Listing:
    issue, since, lag = the_issue(call), call.since(), call.hub.list_lag
    comments = [
        comment
        for comment in issue.comments
        if comment.updated_at >= since and not (lag and comment.created_at > call.request.at - lag)
    ]
    return call.page(comments, comment_json, version=lambda c: (c.id, c.updated_at, c.body))


@route("POST", ISSUE + "/comments", "issues")
def create_comment(call: Call) -> Reply:
    issue, text = the_issue(call), str(call.body.get("body") or "")
    require_access_to_pull_request(call, issue)
    if issue.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    if len(issue.comments) >= 2500:
        raise Refusal(403, "Commenting is disabled on issues with more than 2500 comments")
    if not text.strip():
        raise invalid("body", "missing_field", "IssueComment")
    if len(text) > LONGEST["body"]:
        why = "Body is too long (maximum is 65536 characters)"
        raise invalid("body", "custom", "IssueComment", message=why)
    return json_reply(201, comment_json(call, issue.comment(call.token.login, text)))


def the_comment(call: Call) -> Comment:
    wanted = call.number("comment_id")
    comments = (
        c
        for issue in call.repo.numbered.values()
        if not issue.gone
        for c in issue.comments
        if c.id == wanted
    )
    return found(next(comments, None))


@route("GET", COMMENT, "issues")
def get_comment(call: Call) -> Json:
    return comment_json(call, the_comment(call))


@route("PATCH", COMMENT, "issues")
def update_comment(call: Call) -> Reply:
    comment = the_comment(call)
    require_access_to_pull_request(call, comment.issue)
    if comment.author != call.token.login:
        call.require_role("write")
    comment.edit(str(call.body.get("body") or ""))
    return json_reply(200, comment_json(call, comment))
