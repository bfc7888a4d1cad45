"""Credentials and permissions, as far as GitHub tells them without a write."""

from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from bot.decide.facts import Tracker
from bot.decide.lifecycle import why_not_writable
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound, Unanswered
from bot.model.errors import Refused
from bot.model.repos import is_bot
from bot.model.runs import Run
from bot.model.watch import Watch
from bot.onboarding.results import Result, fault
from bot.service.assembly import Bot


def check_credentials(bot: Bot) -> Iterator[Result]:
    """Raises BotError if nothing can be read with them."""
    try:
        identity = bot.github.identity
    except (NotFound, Unanswered) as error:
        advice = "check GITHUB_API_URL, which for Enterprise Server ends in /api/v3"
        raise Refused(f"{error}; {advice}") from None
    yield Result("ok", f"the bot acts as {identity}")
    if bot.settings.bot_app_id:
        if bot.settings.token:
            yield Result("note", "the token is not used, since BOT_APP_ID is set")
        return
    scopes = None if is_bot(identity) else _classic_scopes(bot)
    if scopes is None:
        yield Result(
            "note",
            "GitHub does not tell what this token may write. It needs Issues: write where issues"
            " are filed, and Actions: write for dispatches and re-runs",
        )
    elif scopes.isdisjoint(("repo", "public_repo")):
        yield fault(Refused("the token cannot write issues; give it the `repo` scope"))


def check_access(bot: Bot, watch: Watch) -> Iterator[Result]:
    """Whether the bot may file issues, and start runs."""
    api, watched = bot.catalog.repository(bot.github.watched(watch))
    issue_api, target = api, watched
    if watch.issue.repo:
        issue_api, target = bot.catalog.repository(bot.github.repo(watch.issue.repo))
    for typed, found in ((watch.repo, watched), (watch.issue_repo, target)):
        if typed.casefold() != found.name.casefold():
            yield Result("note", f"{typed} is now called {found.name}; both names work")
    if reason := why_not_writable(watched, Tracker(target, bot.github.identity)):
        yield fault(Refused(reason))
    yield from _check_writes(bot, watch, api, issue_api)


def unreadable(bot: Bot, watch: Watch) -> list[Result]:
    """Tries each permission apart, so that one lacking does not hide the next."""
    api = bot.github.watched(watch)
    issue_api = bot.github.repo(watch.issue.repo) if watch.issue.repo else api
    branch = watch.branch or bot.catalog.repository(api)[1].default_branch
    reads: dict[str, Callable[[], object]] = {
        f"Actions: read in {api.repo}": lambda: bot.catalog.workflows(api),
        f"Contents: read in {api.repo}": lambda: bot.catalog.versions(api, branch),
        f"Issues: write in {issue_api.repo}": lambda: bot.catalog.open_issues(
            issue_api, bot.github.identity
        ),
    }
    lacking = []
    for needed, read in reads.items():
        try:
            read()
        except Forbidden as error:
            lacking.append(fault(Refused(f"{_who(bot)} needs {needed} (GitHub: {error.said})")))
    return lacking


def check_annotations(api: Api, opened: Sequence[Run]) -> Iterator[Result]:
    job = next((job for run in opened for job in run.jobs or ()), None)
    try:
        if job:
            runs.annotations(api, job.id)
    except Forbidden:
        yield Result(
            "note",
            f"without Checks: read in {api.repo}, timeouts and lost runners are inferred from"
            " a job's steps and times",
        )


def check_assignees(api: Api, logins: Sequence[str]) -> Iterator[Result]:
    for login in filter(None, logins):
        try:
            api.transport.send(
                "GET", api.url(f"/assignees/{quote(login, safe='')}"), api.credential
            )
        except NotFound:
            advice = "give them a role there, or remove them from the assignees"
            yield Result("warning", f"{login} cannot be assigned in {api.repo}; {advice}")


def _check_writes(bot: Bot, watch: Watch, api: Api, issue_api: Api) -> Iterator[Result]:
    if bot.settings.bot_app_id:
        if _app_permissions(bot, issue_api.repo).get("issues") != "write":
            advice = "grant it in the App's settings, then accept that in the installation's"
            yield fault(Refused(f"the App needs Issues: write in {issue_api.repo}; {advice}"))
        may_start = _app_permissions(bot, api.repo).get("actions") == "write"
        lack = f"the App needs to be installed on {api.repo} with Actions: write"
    else:
        may_start = is_bot(bot.github.identity) or api.get(
            api.url(""), lambda data: bool((data.get("permissions") or {}).get("push"))
        )
        lack = f"{bot.github.identity} needs the write role in {api.repo}"
    if not may_start and watch.retry.enabled:
        yield fault(Refused(f"`retry` cannot start runs: {lack}"))
    elif not may_start:
        yield Result("note", f"to dispatch or re-run, {lack}")


def _app_permissions(bot: Bot, repo: str) -> dict[str, str]:
    from bot.github.pygithub import integration  # slow to import, and only an App needs it

    app = integration(bot.github.transport, bot.settings.bot_app_id or "", bot.settings.app_key())
    try:
        return dict(app.get_repo_installation(*repo.split("/")).permissions)
    except NotFound:
        return {}


def _classic_scopes(bot: Bot) -> set[str] | None:
    """None for a fine-grained token, whose replies have no such header."""
    [credential] = bot.github.credentials
    listed = bot.github.transport.send("GET", "/user", credential).headers.get("x-oauth-scopes")
    return None if listed is None else set(listed.replace(",", " ").split())


def _who(bot: Bot) -> str:
    return "the App" if bot.settings.bot_app_id else "the token"
