"""Whether writing a branch, a pull request or another workflow's run starts a workflow."""

import re
from collections.abc import Collection, Sequence

from bot.workflow.file import WorkflowFile

# In a branch filter, `?`, `+` and `[…]` mean what they do in a regular expression.
_FILTER_SYNTAX = {"**": ".*", "*": "[^/]*", "?": "?", "+": "+", "[": "[", "]": "]", "-": "-"}


def started_by_branch(file: WorkflowFile, branch: str) -> bool:
    """Whether creating, moving or deleting the branch starts it. Any path is taken to match."""
    if "create" in file.events or "delete" in file.events:
        return True
    return started_by_push(file, branch)


def started_by_push(file: WorkflowFile, branch: str) -> bool:
    """Whether a push to the branch starts it."""
    if "push" not in file.events or file.pushes_of_tags_only:
        return False
    return _takes_branch(file.push_branches, file.push_branches_ignored, branch)


def started_by_opening(file: WorkflowFile, event: str, base: str) -> bool:
    """Whether opening a pull request into `base`, or asking for its review, starts it by `event`.

    A draft counts as any other. Any path is taken to match.
    """
    if not (trigger := file.pull_triggers.get(event)):
        return False
    listens = not trigger.types or bool({"opened", "review_requested"} & set(trigger.types))
    return listens and _takes_branch(trigger.branches, trigger.branches_ignored, base)


def started_by_run(file: WorkflowFile, names: Collection[str], branch: str) -> bool:
    """Whether it does any work after a workflow with one of these names is dispatched there."""
    if not (trigger := file.follows) or trigger.skips_dispatches:
        return False
    patterns = [pattern.casefold() for pattern in trigger.workflows]
    named = any(
        name in patterns or _filter_takes(patterns, name) for name in map(str.casefold, names)
    )
    return named and _takes_branch(trigger.branches, trigger.branches_ignored, branch)


def _takes_branch(only: Sequence[str], ignored: Sequence[str], branch: str) -> bool:
    return _filter_takes(only, branch) if only else not _filter_takes(ignored, branch)


def _filter_takes(patterns: Sequence[str], branch: str) -> bool:
    """The last pattern that matches decides, and one that begins with `!` decides against."""
    matching = [pattern for pattern in patterns if _fits(pattern.removeprefix("!"), branch)]
    return bool(matching) and not matching[-1].startswith("!")


def _fits(pattern: str, branch: str) -> bool:
    parts = re.findall(r"\*\*|\\?.", pattern)
    expression = "".join(_FILTER_SYNTAX.get(part) or re.escape(part[-1]) for part in parts)
    try:
        return bool(re.fullmatch(expression, branch))
    except re.error:  # GitHub rejects such a file
        return False
