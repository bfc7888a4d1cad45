"""What the bot may write in a repository, as far as GitHub tells that without a write."""

from bot.config.watch import BisectOptions
from bot.core.errors import Refused
from bot.core.repos import is_bot
from bot.github.api import Api
from bot.github.client import GitHub


def check_may_probe(github: GitHub, api: Api, options: BisectOptions) -> None:
    """Raises Refused if a bisect is known to lack a permission. A token's own are not known."""
    granted = github.app_permissions(api.repo)
    if granted is None:
        if not is_bot(github.identity) and not may_push(api):
            raise Refused(f"to bisect, {github.identity} needs the write role in {api.repo}")
        return
    needed = ("actions", "contents") if options.branch else ("actions",)
    if lacking := [f"{name.title()}: write" for name in needed if granted.get(name) != "write"]:
        raise Refused(
            f"to bisect, the App needs {' and '.join(lacking)} in {api.repo};"
            " grant that in the App's settings, then accept it in the installation's"
        )


def may_push(api: Api) -> bool:
    """Whether a personal token's user has the write role."""
    return api.get(api.url(""), lambda data: bool((data.get("permissions") or {}).get("push")))
