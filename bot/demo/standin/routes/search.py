"""The search for issues, with the qualifiers that the bot uses. Unlike GitHub's, it never lags."""

from typing import cast

from bot.demo.standin.routes.call import Call, Json, moment, route
from bot.demo.standin.routes.issues import issue_json
from bot.demo.standin.wire import Listing, Refusal
from bot.demo.standin.world.issues import Issue


def _hit(call: Call, issue: Issue) -> Json:
    """An issue as a search gives it, where an empty body is no null."""
    return issue_json(call, issue) | {"score": 1.0, "body": issue.body or ""}


@route("GET", "/search/issues", "issues")
def search_issues(call: Call) -> Listing:
    terms = dict(term.partition(":")[::2] for term in call.query.get("q", "").split())
    repo = call.hub.repos.get(terms.get("repo", "").lower())
    if not repo or call.token.role(repo) == "none" or terms.get("is") != "issue":
        raise Refusal(422, "Validation Failed")
    call.repo, author = repo, terms.get("author", "")
    author = f"{author.removeprefix('app/')}[bot]" if author.startswith("app/") else author
    since = moment(terms.get("updated", "1970-01-01").removeprefix(">="))
    found = [
        issue
        for issue in repo.issues
        if author in ("", issue.author) and terms.get("state", issue.state) == issue.state
        if issue.updated_at >= since
    ]
    found.sort(key=lambda issue: issue.updated_at, reverse=True)
    page = call.page(found, _hit, under="items")
    whole = {"incomplete_results": False, "search_type": "lexical", **cast(Json, page.build())}
    return Listing(page.fingerprint, lambda: whole, page.headers)
