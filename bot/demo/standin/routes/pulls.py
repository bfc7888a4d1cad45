"""Pull requests, by number and by commit."""

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.issues import issue_json
from bot.demo.standin.routes.shapes import full_repository, links, stamp
from bot.demo.standin.wire import Listing
from bot.demo.standin.world.pulls import PullRequest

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


@route("GET", REPO + "/pulls/{pull_number}", "contents")  # Pull requests: read would do as well.
def get_pull(call: Call) -> Json:
    return pull_json(call, found(call.repo.pulls.get(call.number("pull_number"))))


@route("GET", REPO + "/commits/{commit_sha}/pulls", "pull_requests")
def list_pulls_of_commit(call: Call) -> Listing:
    commit = found(call.repo.git.resolve(call.params["commit_sha"]))
    pulls = [
        pull
        for pull in call.repo.pulls.values()
        if commit is pull.merged_as
        or (commit in pull.commits and (pull.merged_as or pull.issue.state == "open"))
    ]
    return call.page(pulls, pull_json)
