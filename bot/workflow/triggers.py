"""Whether writing a branch starts a workflow."""

import re
from collections.abc import Sequence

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
    if file.push_branches:
        return _filter_takes(file.push_branches, branch)
    return not _filter_takes(file.push_branches_ignored, branch)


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
