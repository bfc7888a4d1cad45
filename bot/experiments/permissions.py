"""What the bot may write in a repository, as far as GitHub tells that without a write."""

from bot.config.fix import FixOptions
from bot.config.watch import BisectOptions
from bot.core.repos import is_bot
from bot.experiments.kinds import Way
from bot.github.api import Api
from bot.github.client import GitHub
from bot.render.reasons import Refusal


def check_may_experiment(
    github: GitHub, api: Api, options: BisectOptions | FixOptions | Way
) -> None:
    """Raises Refused if a permission is known to be lacking. A token's own are not known."""
    granted = github.app_permissions(api.repo)
    if granted is None:
        if not is_bot(github.identity) and not may_push(api):
            raise Refusal("needs_write_role", login=github.identity, repo=api.repo)
        return
    needed = ("actions", "contents") if options.branch else ("actions",)
    if lacking := [name.title() for name in needed if granted.get(name) != "write"]:
        raise Refusal("app_lacks", lacking=lacking, repo=api.repo)


def may_open_drafts(github: GitHub, api: Api) -> bool:
    """Whether it may open pull requests. A token is taken to, since its own are not known."""
    granted = github.app_permissions(api.repo)
    return granted is None or granted.get("pull_requests") == "write"


def may_push(api: Api) -> bool:
    """Whether a personal token's user has the write role."""
    return api.get(api.url(""), lambda data: bool((data.get("permissions") or {}).get("push")))
