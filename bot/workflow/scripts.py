"""Lists a job's scripts, each with the folder and the variables that its workflow file gives it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot.core.yaml import parse_yaml
from bot.workflow.jobs import read_jobs
from bot.workflow.names import best_match
from bot.workflow.nodes import Node
from bot.workflow.steps import hint

_MOST_CALLS = 3  # of one workflow by another, one inside the other


@dataclass(frozen=True)
class Script:
    """A step's `run:`. All is as written, with its expressions. It is never stored."""

    text: str
    folder: str | None  # from the checkout's root; None if the file does not tell
    variables: dict[str, str]
    has_others: bool = False  # its container has variables too, which no log shows


def scripts_of(
    job_name: str, path: str, read: Callable[[str], str], calls: int = 0
) -> Iterator[Script]:
    """The scripts of the job with that name from the API. Raises BadFile.

    `read` gives the text of a file in the same repository.
    """
    document = parse_yaml(read(path), path)
    root = Node(document, document.data)
    if not (spec := best_match(read_jobs(root["jobs"]).values(), job_name)):
        return
    if spec.calls.startswith("./") and calls < _MOST_CALLS:
        yield from scripts_of(job_name.partition(" / ")[2], spec.calls[2:], read, calls + 1)
    job = root["jobs"][spec.key]
    steps, container = job["steps"].items(), job["container"].value
    is_at_the_root = not any(map(_checks_out_elsewhere, steps))
    for step in (one for one in steps if hint(one, "run")):
        places = (step, job["defaults"]["run"], root["defaults"]["run"])
        folder = next(filter(None, (hint(one, "working-directory") for one in places)), ".")
        tables = [one["env"] for one in (root, job, step) if not one["env"].is_expression()]
        yield Script(
            hint(step, "run"),
            folder if is_at_the_root else None,
            {name: hint(table, name) for table in tables for name in table.entries()},
            has_others=isinstance(container, dict) and bool(container.get("env")),
        )


def _checks_out_elsewhere(step: Node) -> bool:
    """Whether it puts the workflow's own repository into a folder of the workspace."""
    if not hint(step, "uses").startswith("actions/checkout@"):
        return False
    repository = hint(step["with"], "repository")
    return hint(step["with"], "path") not in ("", ".") and (not repository or "${{" in repository)
