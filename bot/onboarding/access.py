"""Credentials and permissions, as far as GitHub tells them without a write."""

from collections.abc import Callable, Iterator, Sequence

from bot.config.watch import Watch
from bot.core.errors import Refused
from bot.core.repos import is_bot
from bot.core.runs import Run
from bot.experiments.permissions import may_push
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.errors import Forbidden, NotFound, Unanswered
from bot.issues import listing
from bot.issues.lifecycle import why_not_writable
from bot.issues.records import IssueTracker
from bot.onboarding.results import CheckResult, fault


def check_credentials(github: GitHub, *, has_token: bool) -> Iterator[CheckResult]:
    """Reports who the bot acts as. Raises BotError if the credentials can read nothing."""
    try:
        identity = github.identity
    except (NotFound, Unanswered) as error:
        advice = "check GITHUB_API_URL, which for Enterprise Server ends in /api/v3"
        raise Refused(f"{error}; {advice}") from None
    yield CheckResult("ok", f"the bot acts as {identity}")
    if github.is_app:
        if has_token:
            yield CheckResult("note", "the token is not used, since BOT_APP_ID is set")
        return
    scopes = None if is_bot(identity) else _classic_scopes(github)
    if scopes is None:
        yield CheckResult(
            "note",
            "GitHub does not tell what this token may write. It needs Issues: write where issues"
            " are filed, and Actions: write for dispatches and re-runs",
        )
    elif scopes.isdisjoint(("repo", "public_repo")):
        yield fault(Refused("the token cannot write issues; give it the `repo` scope"))


def check_access(github: GitHub, catalog: Catalog, watch: Watch) -> Iterator[CheckResult]:
    """Whether the bot may file issues, and start runs."""
    api, watched = catalog.repository(github.watched(watch))
    issue_api, target = api, watched
    if watch.issue.repo:
        issue_api, target = catalog.repository(github.repo(watch.issue.repo))
    for typed, found in ((watch.repo, watched), (watch.issue_repo, target)):
        if typed.casefold() != found.name.casefold():
            yield CheckResult("note", f"{typed} is now called {found.name}; both names work")
    if reason := why_not_writable(watched, IssueTracker(target, github.identity)):
        yield fault(Refused(reason.words()))
    yield from _check_writes(github, watch, api, issue_api)


def unreadable(github: GitHub, catalog: Catalog, watch: Watch) -> list[CheckResult]:
    """A fault for each read permission that is missing. Each is tried, whatever the others do."""
    api = github.watched(watch)
    issue_api = github.repo(watch.issue.repo) if watch.issue.repo else api
    branch = watch.branch or catalog.repository(api)[1].default_branch
    reads: dict[str, Callable[[], object]] = {
        f"Actions: read in {api.repo}": lambda: catalog.workflows(api),
        f"Contents: read in {api.repo}": lambda: catalog.versions(api, branch),
        f"Issues: write in {issue_api.repo}": lambda: listing.open_issues(
            catalog, issue_api, github.identity
        ),
    }
    who, lacking = "the App" if github.is_app else "the token", []
    for needed, read in reads.items():
        try:
            read()
        except Forbidden as error:
            text = f"GitHub refuses {who}: {error.said}"
            if error.lacks_a_permission:
                text = f"{who} needs {needed} (GitHub: {error.said})"
            lacking.append(fault(Refused(text)))
    return lacking


def check_annotations(api: Api, opened: Sequence[Run]) -> Iterator[CheckResult]:
    job = next((job for run in opened for job in run.jobs or ()), None)
    try:
        if job:
            runs.annotations(api, job.id)
    except Forbidden as error:
        lack = "Checks: read" if error.lacks_a_permission else f"annotations ({error.said})"
        yield CheckResult(
            "note",
            f"without {lack} in {api.repo}, timeouts and lost runners are inferred from"
            " a job's steps and times",
        )


def check_assignees(api: Api, logins: Sequence[str]) -> Iterator[CheckResult]:
    for login in filter(None, logins):
        if not repos.is_assignable(api, login):
            advice = "give them a role there, or remove them from the assignees"
            yield CheckResult("warning", f"{login} cannot be assigned in {api.repo}; {advice}")


def _check_writes(github: GitHub, watch: Watch, api: Api, issue_api: Api) -> Iterator[CheckResult]:
    if github.is_app:
        if (github.app_permissions(issue_api.repo) or {}).get("issues") != "write":
            advice = "grant it in the App's settings, then accept that in the installation's"
            yield fault(Refused(f"the App needs Issues: write in {issue_api.repo}; {advice}"))
        may_start = (github.app_permissions(api.repo) or {}).get("actions") == "write"
        lack = f"the App needs to be installed on {api.repo} with Actions: write"
    else:
        may_start = is_bot(github.identity) or may_push(api)
        lack = f"{github.identity} needs the write role in {api.repo}"
    if not may_start and watch.retry.enabled:
        yield fault(Refused(f"`retry` cannot start runs: {lack}"))
    elif not may_start:
        yield CheckResult("note", f"to dispatch or re-run, {lack}")


def _classic_scopes(github: GitHub) -> set[str] | None:
    """The scopes of a classic token. None for a fine-grained one, which has none."""
    [credential] = github.credentials
    listed = github.transport.send("GET", "/user", credential).headers.get("x-oauth-scopes")
    return None if listed is None else set(listed.replace(",", " ").split())
