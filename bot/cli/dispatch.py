"""`bot dispatch`: start a workflow, with inputs checked beforehand."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.launching import Force, Wait, Yes, start, wait_for
from bot.cli.output import AsJson, interactive, note, print_json, say
from bot.model.errors import BadInput, BotError
from bot.model.names import repo_name, workflow_name
from bot.text.files import MAX_BYTES, decode, read_text, typed_path
from bot.text.redact import clean

if TYPE_CHECKING:
    from bot.launches.launch import Launch
    from bot.workflow import WorkflowFile


def dispatch(
    target: Annotated[
        str, typer.Argument(metavar="WATCH|WORKFLOW", help="A watch, or with -R a workflow.")
    ],
    repo: Annotated[
        str | None, typer.Option("--repo", "-R", metavar="OWNER/REPO", help="Needs no config.")
    ] = None,
    ref: Annotated[str | None, typer.Option("--ref", "-r", help="A branch or tag.")] = None,
    raw_fields: Annotated[
        list[str] | None, typer.Option("--raw-field", "-f", metavar="NAME=VALUE", help="An input.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option("--field", "-F", metavar="NAME=@FILE", help="An input; @- reads stdin."),
    ] = None,
    preset: Annotated[str | None, typer.Option(help="One of the watch's presets.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the request and what it would disturb.")
    ] = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Start a workflow run. Its inputs are checked first, and no live run is cancelled."""
    given = _given(raw_fields or [], fields or [])
    ask = _ask if interactive() else None
    with session.running(needs_config=not repo) as bot:
        if repo:
            launch = bot.preparer.dispatch(*_names(repo, target, preset), ref, given, ask)
        else:
            watch = bot.config.watch(target)
            launch = bot.preparer.watch_dispatch(
                watch,
                lambda: bot.collector.look_now(watch).verdict,
                ref=ref,
                preset=preset,
                given=given,
                ask=ask,
            )
        run_id, url, conclusion = None, None, None
        if dry_run:
            _rehearse(launch, as_json)
        else:
            write = start(bot, launch, yes=yes, force=force)
            run_id, url = write.made, write.url or None
            if url:
                (note if as_json else say)(url)
            else:
                all_runs = f"{launch.repository.url}/actions"
                note(f"Dispatched, but cannot tell which run it is: {all_runs}")
            conclusion = wait_for(bot, launch, run_id) if wait and run_id else None
    if as_json:
        found = {"run_id": run_id, "run_url": url, "conclusion": conclusion}
        print_json(found | {"ref": launch.ref, "inputs": launch.inputs})
    if wait and not dry_run and not run_id:
        raise BotError("cannot wait for a run that is not known")
    if wait and not dry_run and conclusion != "success":
        raise typer.Exit(1)


def _names(repo: str, workflow: str, preset: str | None) -> tuple[str, str]:
    if preset:
        raise BadInput("a preset belongs to a watch; name the watch in place of -R")
    try:
        return repo_name(repo), workflow_name(workflow)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _given(raw_fields: list[str], fields: list[str]) -> dict[str, str]:
    from bot.text.commands import parse_fields

    given = parse_fields(raw_fields + fields)
    for name, value in parse_fields(fields).items():
        if value == "@-":
            given[name] = decode(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")
        elif value.startswith("@"):
            given[name] = read_text(typed_path(value[1:]))
    return given


def _ask(file: "WorkflowFile", given: Mapping[str, str]) -> dict[str, str]:
    from bot.workflow import BadInputs, check_inputs, missing_inputs

    answers: dict[str, str] = {}
    for name in missing_inputs(file, given):
        spec = file.inputs[name]
        choices = "/".join(spec.options) or {"boolean": "true/false"}.get(spec.type, spec.type)
        if spec.description:
            note(spec.description)
        while name not in answers:
            answer = typer.prompt(clean(f"{name} ({choices})"), err=True)
            try:
                answers |= check_inputs(replace(file, inputs={name: spec}), {name: answer})
            except BadInputs as error:
                note("; ".join(error.problems))
    return answers


def _rehearse(launch: "Launch", as_json: bool) -> None:
    show = note if as_json else say
    show(launch.request())
    for conflict in launch.conflicts:
        show(f"Needs --force: {conflict}.")
    if not launch.conflicts:
        show("It would cancel no live run.")
    if launch.confirm:
        show(f"Needs --yes: this workflow {launch.confirm}.")
