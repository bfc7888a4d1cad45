"""Spots the steps with which a workflow starts another."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.workflow.conditions import outcomes
from bot.workflow.file import WorkflowFile
from bot.workflow.nodes import Node
from bot.workflow.specs import DispatchStep
from bot.workflow.steps import hint

_Target = tuple[str, str, str]  # a workflow, a repository and a ref, as written

_EXPRESSION = re.compile(r"\$\{\{[^}]{0,200}\}\}")
_GH = re.compile(r"(?m)^[^#\n]{0,200}?\bgh workflow run +([^\n;|&]+)")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_REST = re.compile(r"repos/(\S{1,200}?)/actions/workflows/([^/\s]+)/dispatches")
_REF = re.compile(r"""\bref\\?["']? *[:=] *\\?["']?([\w./$-]+)""")
_SAME_REPO = re.compile(r"(?i)\$\{?GITHUB_REPOSITORY\}?|\{owner\}/\{repo\}|:owner/:repo")


def find_dispatches(file: WorkflowFile, jobs: Node) -> tuple[DispatchStep, ...]:
    """The workflows that a scheduled run starts, as far as the file spells their names out."""
    steps = _steps(file, jobs, "schedule") if file.schedules else ()
    return tuple(dict.fromkeys(one for one in steps if "$" not in one.workflow + one.repo))


def find_dispatch_starts(file: WorkflowFile, jobs: Node) -> tuple[str, ...]:
    """The workflows that a dispatched run may start, by the names that the file has for them."""
    file = replace(file, inputs=file.call_inputs | file.inputs)  # a caller may pass any value
    names = (one.workflow for one in _steps(file, jobs, "workflow_dispatch"))
    return tuple(dict.fromkeys("another workflow" if "$" in name else name for name in names))


def find_dispatch_callers(file: WorkflowFile, jobs: Node) -> tuple[str, ...]:
    """The keys of the jobs that call a workflow, and that a dispatched run may reach."""
    file = replace(file, inputs=file.call_inputs | file.inputs)
    return tuple(
        key
        for key, job in file.jobs.items()
        if job.calls
        if all(
            True in outcomes(jobs[gate], file, "workflow_dispatch")
            for gate in (key, *file.upstream(key))
        )
    )


def _steps(file: WorkflowFile, jobs: Node, event: str) -> Iterator[DispatchStep]:
    for key, job in jobs.entries().items():
        for step in job["steps"].items():
            for workflow, repo, ref in _targets(step):
                gates = (step, job, *(jobs[need] for need in file.upstream(key)))
                held = [outcomes(gate, file, event) for gate in gates]
                repo = "" if _SAME_REPO.fullmatch(repo) else repo
                if workflow and all(True in one for one in held):
                    ref = "" if "$" in ref else ref.removeprefix("refs/heads/")
                    yield DispatchStep(workflow, repo, ref, all(one == {True} for one in held))


def _targets(step: Node) -> Iterator[_Target]:
    def given(*keys: str) -> str:
        return _as_shell(next(filter(None, (hint(step["with"], key) for key in keys)), ""))

    if re.search(r"(?i)dispatch|trigger-workflow", hint(step, "uses")):
        owner, repo = given("owner"), given("repo", "repository")
        repo = f"{owner}/{repo}" if owner and "/" not in repo else repo
        yield given("workflow", "workflow_file_name"), repo, given("ref")
    if "repository-dispatch" in hint(step, "uses"):
        yield "$ANY", "", ""
    script = _as_shell(hint(step, "run")).replace("\\\n", " ")
    yield from (_of_gh(arguments) for arguments in _GH.findall(script))
    for repo, workflow in _REST.findall(script):
        yield workflow, repo, next(iter(_REF.findall(script)), "")
    for call in given("script").split("createWorkflowDispatch(")[1:]:
        fields = dict(reversed(re.findall(r"""\b(\w{1,20}): *["'`]([^"'`\n]*)""", call[:1000])))
        repo = f"{fields.get('owner', '$')}/{fields['repo']}" if "repo" in fields else ""
        yield fields.get("workflow_id", ""), repo, fields.get("ref", "")


def _as_shell(text: str) -> str:
    """The text with a variable for each expression, so that none holds a space."""
    text = re.sub(r"\$\{\{ *github\.repository *\}\}", "$GITHUB_REPOSITORY", text)
    return _EXPRESSION.sub("$VALUE", text)


def _of_gh(arguments: str) -> _Target:
    """Reads the arguments of `gh workflow run`. Every option but --json takes a value."""
    words = (re.sub("[\"']", "", word) for word in _WORD.findall(arguments))
    options, workflow = {}, ""
    for word in words:
        if not word.startswith("-"):
            workflow = workflow or word
        elif word != "--json":
            name, _, value = word.partition("=")
            options[name] = value or next(words, "")
    repo, ref = (
        options.get("--repo") or options.get("-R"),
        options.get("--ref") or options.get("-r"),
    )
    return workflow, repo or "", ref or ""
