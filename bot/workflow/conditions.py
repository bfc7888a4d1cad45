"""Whether the `if:` of a job or a step holds in a given run."""

import re

from bot.workflow.contexts import RunContext, contexts
from bot.workflow.expressions import evaluate
from bot.workflow.file import WorkflowFile
from bot.workflow.nodes import Node
from bot.workflow.steps import hint
from bot.workflow.values import truth


def outcomes(
    node: Node, file: WorkflowFile, event: str, inputs: dict[str, str] | None = None
) -> set[bool]:
    """The values that an `if:` can have, in a run of that event in which nothing has failed."""
    text = re.sub(r"(?s)^\$\{\{(.*)\}\}$", r"\1", hint(node, "if").strip())
    text = re.sub(r"\b(?:always|success)\(\)", "true", text)
    text = re.sub(r"\b(?:failure|cancelled)\(\)", "false", text)
    # Workflows compare these to keep forks from running them. A watched repository is no fork.
    text = re.sub(r"github\.repository(?:_owner)? *== *'[^']*'", "true", text)
    if not text:
        return {True}
    context = contexts(RunContext(file, "owner/repo", event, inputs=inputs or {}), file)
    return {held for value in evaluate(text, context) for held in truth(value)}
