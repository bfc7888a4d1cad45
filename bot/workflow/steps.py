"""Spots the steps that matter when a watch is set up: filing an issue, publishing, the bot."""

import re

from bot.workflow.nodes import Node
from bot.workflow.specs import IssueStep

_ISSUE_ACTION = "jasonetco/create-an-issue@"
_BOT_ACTION = "/nightly-health-bot"
_BESIDE_THE_BOT = ("actions/checkout", "actions/create-github-app-token")
_DEFAULT_TEMPLATE = ".github/ISSUE_TEMPLATE.md"

# "Release" alone is more often a build type, and a published test report harms nobody.
_NAME = re.compile(
    r"\b(?:publish|deploy|promote)(?:ing)?\b(?!.{0,30}\b(?:results?|reports?|summary|coverage)\b)"
    r"|^release\b(?! (?:build|mode|notes|lock|gpu|runner|node))"
    r"|\b(?:create|make|cut) (?:a )?release"
    r"|\b(?:upload|push)\b.{0,40}\b(?:pypi|docker ?hub|registry|ghcr|ecr|images?|release)\b"
)
_ACTION = re.compile(r"pypi-publish|gh-release|create-release|release-action|gh-pages|deploy")
_COMMAND = re.compile(
    r"\b(?:(?:twine|anaconda|hf|huggingface-cli) upload|(?:docker|podman|helm|git|gem) push"
    r"|(?:npm|pnpm|yarn|cargo|poetry|uv|hatch|flit) publish|gh release (?:create|upload))\b"
)


def find_issue_step(jobs: Node) -> IssueStep | None:
    for job in jobs.entries().values():
        for step in job["steps"].items():
            if hint(step, "uses").lower().startswith(_ISSUE_ACTION):
                env = step["env"].value
                names = tuple(env) if isinstance(env, dict) else ()
                return IssueStep(hint(step["with"], "filename") or _DEFAULT_TEMPLATE, names)
    return None


def runs_only_the_bot(jobs: Node) -> bool:
    """Whether the workflow runs the bot's GitHub Action, and does no other work."""
    steps = [step for job in jobs.entries().values() for step in job["steps"].items() or [job]]
    actions = {hint(step, "uses").lower().partition("@")[0] for step in steps}
    actions.difference_update(_BESIDE_THE_BOT)
    return bool(actions) and all(action.endswith(_BOT_ACTION) for action in actions)


def find_publishers(jobs: Node) -> tuple[str, ...]:
    """The names of jobs that look as if they publish, and of such steps in the other jobs."""
    names = []
    for key, job in jobs.entries().items():
        name = hint(job, "name") or key
        called = hint(job, "uses").partition("@")[0].rpartition("/")[2]
        if any(map(_sounds_like_publishing, (key, name, called))):
            names.append(name)
        else:
            names += [hint(s, "name") or name for s in job["steps"].items() if _publishes(s)]
    return tuple(dict.fromkeys(names))


def _publishes(step: Node) -> bool:
    action = hint(step, "uses").lower().partition("@")[0]
    if action == "docker/build-push-action":
        return hint(step["with"], "push").lower() not in ("", "false")
    named = _sounds_like_publishing(hint(step, "name"))
    return named or bool(_ACTION.search(action) or _COMMAND.search(hint(step, "run")))


def _sounds_like_publishing(name: str) -> bool:
    return bool(_NAME.search(re.sub(r"[-_]", " ", name.lower())))


def hint(node: Node, key: str) -> str:
    """The text under a key, or nothing. Unlike `Node.text`, it accepts any shape."""
    value = node.value.get(key) if isinstance(node.value, dict) else None
    return value if isinstance(value, str) else ""
