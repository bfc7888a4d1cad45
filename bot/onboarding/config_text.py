"""Words drafts as a commented config. A workflow's text stays inside its value or comment."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from math import ceil

from bot.config.patterns import Pattern
from bot.core.redact import clean
from bot.onboarding.inputs import input_problems
from bot.onboarding.survey import Caution, Draft
from bot.render.inputs import is_template
from bot.workflow import Input, WorkflowFile, explain

SCHEMA_FILE = "bot.schema.json"

_HEAD = f"""\
# yaml-language-server: $schema={SCHEMA_FILE}
# Only `repo` and `workflow` are required; the bot's docs/reference/config.md has every key.
# After a change, run `bot check`. A watch's name is its issue's identity, so settle it now.
"""
_PUBLISHES = "it seems to publish, so `confirm` asks before each run"
_CANCELS = "it sets cancel-in-progress; a dispatch that would cancel a live run needs --force"
COMMON = (_PUBLISHES, _CANCELS)  # these are told once, at the top of the file
_MAX_VALUE = 500  # a longer default is left to GitHub


def config_text(watches: Sequence[str], issue_repo: str | None, warnings: Sequence[str]) -> str:
    lines = [_HEAD, *(_comment(f"Warning: {warning}") for warning in warnings)]
    if issue_repo:
        lines += ["defaults:", f"  issue: {{repo: {_scalar(issue_repo)}}}"]
    else:
        lines += ["# defaults:", "#   issue: {repo: my-org/ci-health}   # file the issues there"]
    return "\n".join([*lines, "", "watches:", "\n".join(watches)])


def pattern_text(pattern: Pattern, matches: int, issue_repo: str | None = None) -> str:
    """The entry for a pattern. `issue_repo` is given where `defaults` does not have it."""
    lines = [
        f"workflow: {_scalar(pattern.workflow)}",
        f'# exclude: ["{pattern.owner}/old-*", "{pattern.owner}/*/docs.yml"]',
        *([f"issue: {{repo: {_scalar(issue_repo)}}}"] if issue_repo else []),
    ]
    about = f"Matches today: {matches}. A watch that is listed by itself wins over this pattern."
    head = f"  {_comment(about)}\n  - repo: {_scalar(pattern.repo)}\n"
    return head + "".join(f"    {line}\n" for line in lines)


def watch_text(draft: Draft, name: str, template: str, issue_repo: str | None = None) -> str:
    """The entry for a watch. `template` is the name of the saved copy, if the draft adopts."""
    file = draft.file
    when = "; ".join(map(explain, file.schedules)) or f"on {', '.join(file.events)}"
    lines = [f"repo: {_scalar(draft.repo)}", f"workflow: {_scalar(draft.workflow.file_name)}"]
    if draft.started_by:
        when = f"dispatched by {draft.started_by}, whose own run does not show the result"
    if draft.branch:
        lines.append(f"branch: {_scalar(draft.branch)}")
    if draft.expect_every:
        lines.append(f"expect_every: {ceil(draft.expect_every / timedelta(hours=1))}h")
    if issue_repo and not draft.adoption:
        lines.append(f"issue: {{repo: {_scalar(issue_repo)}}}")
    if draft.events:
        lines.append(f"events: [{', '.join(draft.events)}]")
    lines += [_comment(f"Warning: {text}") for text in warnings_about(draft) if text not in COMMON]
    if effects := " and ".join(_side_effects(draft)):
        lines.append(f"confirm: {_scalar(_one_line(effects))}")
    lines += [*_what_to_read(draft), *_issue(draft, template), *_dispatch(file)]
    head = f"  {_comment(f'{file.name}: {when}')}\n  - name: {_scalar(name)}\n"
    return head + "".join(f"    {line}\n" for line in lines)


def grouped(cautions: Iterable[Caution]) -> list[str]:
    """One line for each distinct warning, which names a few of the things that it is about."""
    subjects: dict[str, dict[str, None]] = {}
    for caution in cautions:
        subjects.setdefault(caution.text, {})[caution.subject] = None
    return [f"{_some(list(names))}: {text}" for text, names in subjects.items()]


def warnings_about(draft: Draft) -> Iterator[str]:
    file = draft.file
    if file.publishes:
        yield _PUBLISHES
    if draft.chain.workflows:
        yield f"its runs start {_some(draft.chain.workflows)}, so `confirm` asks before each"
    groups = filter(None, [file.concurrency, *(job.concurrency for job in file.jobs.values())])
    if any(group.cancel_in_progress.lower() != "false" for group in groups):
        yield _CANCELS
    if len(file.switches) == 1:
        yield f"a dispatch seems to do no work unless {file.switches[0]} is on, so it is set"
    elif file.switches:
        yield f"a dispatch seems to do no work until you turn on one of {_some(file.switches)}"
    if draft.started_by and not draft.expect_every:
        yield f"{draft.started_by} dispatches it only on a condition, so it gets no `expect_every`"
    if draft.called:
        yield f"it is watched in place of {_some(draft.called)}, which runs as a part of it"
    if draft.run_unread:
        yield f"no `tests` or `metrics` were sought in its latest run: {draft.run_unread}"
    if draft.untried:
        yield f"too much to read: no `tests` or `metrics` were sought in {_some(draft.untried)}"
    if draft.not_adopted:
        yield f"its create-an-issue step files an issue that is not adopted: {draft.not_adopted}"
    if draft.adoption and (tried := draft.adoption.tried).unset:
        stake = "; without them the titles differ, and nothing is adopted"
        needs = f"its template needs `issue.env` values for {', '.join(tried.unset)}"
        yield needs + (stake if tried.unset_in_title else "")


def _side_effects(draft: Draft) -> Iterator[str]:
    """What a person should agree to before a run, worded to follow "this workflow"."""
    if draft.file.publishes:
        yield f"may publish ({_some(draft.file.publishes)})"
    if chain := draft.chain.workflows:
        yield f"starts {_some(chain)}{', which may publish' if draft.chain.publishes else ''}"


def _what_to_read(draft: Draft) -> Iterator[str]:
    if draft.jobs:
        yield f"jobs: [{', '.join(map(_scalar, draft.jobs))}]  # remove this to watch all its jobs"
    if draft.tests:
        globs = ", ".join(map(_scalar, draft.tests))
        yield f"tests: {{artifacts: [{globs}]}}  # the latest run has JUnit reports there"
    if draft.metrics:
        yield "metrics:  # the latest run has numbers there; one that gets worse opens an issue"
    for source in draft.metrics:
        about = _comment(f"{source.count}, such as {source.example}")
        yield f"  - {source.kind}: {_scalar(source.glob)}  {about}"


def _issue(draft: Draft, template: str) -> Iterator[str]:
    if not draft.adoption:
        return
    yield "issue:"
    yield f"  template: {_scalar(template)}  {_comment(f'a copy of {draft.adoption.path}')}"
    yield "  adopt: true  # takes over the issue from create-an-issue, which has the same title"
    if draft.adoption.tried.unset:
        yield "  env:  # as the workflow sets them"
        yield from (f"    {_comment(f'{name}:')}" for name in draft.adoption.tried.unset)


def _dispatch(file: WorkflowFile) -> Iterator[str]:
    if not file.inputs:
        return
    yield "dispatch:"
    yield "  inputs:  # what a dispatch sends; a scheduled run gets none of them"
    ready: dict[str, str] = {}
    for name, spec in file.inputs.items():
        value = "false" if spec.default is None and spec.type == "boolean" else spec.default
        about = _comment(_about(spec))
        if name in file.switches and _fit_to_send(file, ready, name, "true"):
            line = f"{_scalar(name)}: true  {_comment(f'off by default; {_about(spec)}')}"
            yield f"    {line}" if len(file.switches) == 1 else f"    # {line}"
        elif value is not None and _fit_to_send(file, ready, name, value):
            ready[name] = value
            yield f"    {_scalar(name)}: {_scalar(value)}  {about}"
        else:
            yield f"    {_comment(f'{name}:')}  {about}"


def _fit_to_send(file: WorkflowFile, ready: dict[str, str], name: str, value: str) -> bool:
    """Whether an input's value may go into the config: valid, short, no expression or secret."""
    plain = not is_template(value) and clean(value) == value and len(value) <= _MAX_VALUE
    named = re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII)
    return bool(plain and named) and not input_problems(file, ready | {name: value})


def _about(spec: Input) -> str:
    kind = f"one of {', '.join(spec.options)}" if spec.options else spec.type
    needed = ", required" if spec.required and spec.default is None else ""
    return f"{kind}{needed}{f'. {spec.description}' if spec.description else ''}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _scalar(text: str) -> str:
    """Writes text as a YAML value, in quotes unless every reader would take it as it is."""
    bare = re.fullmatch(r"[A-Za-z_][\w./-]*", text, re.ASCII)
    if bare and text.lower() not in ("null", "yes", "no", "on", "off"):
        return text
    return json.dumps(text)


def _comment(text: str) -> str:
    return f"# {_one_line(text)}"


def _one_line(text: str) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in clean(text)).split())
    return line if len(line) <= 240 else f"{line[:237]}..."
