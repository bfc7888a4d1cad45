"""`bot dispatch`: start a workflow, with inputs checked beforehand."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli import session
from bot.cli.launching import DryRun, Force, Wait, Yes, rehearse, start, wait_for
from bot.cli.output import AsJson, interactive, note, print_json, say
from bot.core.errors import BadInput, BotError
from bot.core.files import MAX_BYTES, decode, read_text, typed_path
from bot.core.names import repo_name, run_address, workflow_name
from bot.core.redact import clean

if TYPE_CHECKING:
    from bot.core.runs import Run
    from bot.launches.launch import Launch
    from bot.launches.prepare import Inputs
    from bot.service.assembly import Bot
    from bot.workflow import WorkflowFile


def dispatch(
    target: Annotated[
        str | None, typer.Argument(metavar="WATCH|WORKFLOW", help="A watch, or with -R a workflow.")
    ] = None,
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
    dry_run: DryRun = False,
    wait: Wait = False,
    yes: Yes = False,
    force: Force = False,
    as_json: AsJson = False,
    like: Annotated[
        str | None,
        typer.Option(metavar="RUN_URL", help="That run's ref, and its inputs if the bot sent it."),
    ] = None,
) -> None:
    """Start a workflow run. Its inputs are checked first, and no live run is cancelled.

    Example: bot dispatch atom-mmstar -f suite=full --wait
    """
    given = _given(raw_fields or [], fields or [])
    with session.running(needs_config=bool(target and not repo)) as bot:
        if like and repo:
            raise BadInput("--like names the repository and the workflow itself; leave out -R")
        if not like and not target:
            raise BadInput("name a watch, a workflow with -R, or a run with --like")
        if preset and (repo or not target):
            raise BadInput("a preset belongs to a watch; name the watch, and leave out -R")
        if like:
            launch = _like(bot, like, target, ref, preset, given)
        else:
            launch = _prepared(bot, repo, target or "", ref, preset, given)
        # What comes from a file or from standard input is kept off the command line for a reason.
        files = (pair.partition("=")[0].casefold() for pair in fields or () if "=@" in pair)
        launch = replace(launch, private=launch.private.union(files))
        run_id, url, conclusion, fared = None, None, None, None
        if dry_run:
            rehearse(launch, note if as_json else say)
        else:
            write = start(bot, launch, yes=yes, force=force)
            run_id, url = write.made, write.url or None
            if url:
                (note if as_json else say)(url)
            else:
                all_runs = f"{launch.repository.url}/actions"
                note(f"Dispatched, but cannot tell which run it is: {all_runs}")
            if wait and run_id:
                conclusion = (run := wait_for(bot, launch, run_id)).conclusion
                fared = _tell_how_failures_fared(bot, launch, run, note if as_json else say)
            elif _is_on_another_branch(launch):
                note("With --wait, the bot tells which of the watch's open failures pass there.")
    if as_json:
        found: dict[str, Any] = {"run_id": run_id, "run_url": url, "conclusion": conclusion}
        found |= {"failures": fared} if fared else {}
        print_json(found | {"ref": launch.ref, "inputs": launch.inputs})
    if wait and not dry_run and not run_id:
        raise BotError("cannot wait for a run that is not known")
    if wait and not dry_run and conclusion != "success":
        raise typer.Exit(1)


def _is_on_another_branch(launch: "Launch") -> bool:
    watch = launch.watch
    return bool(watch and launch.ref != (watch.branch or launch.repository.default_branch))


def _tell_how_failures_fared(
    bot: "Bot", launch: "Launch", run: "Run", show: Callable[[str], None]
) -> dict[str, Any] | None:
    """Says which of the watch's open failures pass on another branch, as `/bot try` does."""
    from bot.cli.fix_output import plain
    from bot.experiments.effects import effects_of_a_branch
    from bot.experiments.fix_context import effects_data
    from bot.experiments.reading import NotYet, RunReader
    from bot.experiments.targets import targets
    from bot.github.budget import Budget
    from bot.issues.collect import Depth

    if not (watch := launch.watch) or not _is_on_another_branch(launch):
        return None
    try:
        collected = bot.collector.look_now(watch, Depth.FRESH, Budget())
        if not targets(collected):
            return None
        reader = RunReader(collected, collected.api, bot.rules)
        data = effects_data(effects_of_a_branch(reader, run, bot.store), launch.repository.url)
    except (BotError, NotYet) as error:  # the run's own result still stands
        note(f"Cannot tell how the open failures fared there: {error}")
        return None
    show(plain(bot.templates.part("fix_effects.md", {"effects": data})))
    return data


def _prepared(
    bot: "Bot", repo: str | None, name: str, ref: str | None, preset: str | None, given: "Inputs"
) -> "Launch":
    """A dispatch of the watch with that name, or with `repo` of that workflow."""
    ask = _ask if interactive() else None
    if not repo:
        watch, look = bot.config.watch(name), bot.collector.look_now
        return bot.preparer.watch_dispatch(
            watch, lambda: look(watch).verdict, ref=ref, preset=preset, given=given, ask=ask
        )
    try:
        repo, name = repo_name(repo), workflow_name(name)
    except ValueError as error:
        raise BadInput(str(error)) from None
    return bot.preparer.dispatch(repo, name, ref, given, ask)


def _like(
    bot: "Bot", url: str, name: str | None, ref: str | None, preset: str | None, given: "Inputs"
) -> "Launch":
    """A dispatch like that run. A watch that is named lends its inputs, beneath the run's own."""
    from bot.commands.earlier_run import earlier_run

    if not (address := run_address(url)):
        raise BadInput(f"{url!r} is not the URL of a run")
    repository = bot.catalog.repository(bot.github.repo(address.repo))[1]
    found = earlier_run(bot.github, bot.store, repository, address.run, bot.watches)
    run, sent, typed = found.run, found.inputs, {one.casefold() for one in given}
    if sent and (lacking := [one for one in sent.withheld if one.casefold() not in typed]):
        raise BadInput(f"the bot did not keep {', '.join(lacking)}; give that again with -f or -F")
    if not sent and run.event == "workflow_dispatch":
        note(f"The inputs of run {run.number} are not known, as GitHub does not tell them.")
    repo, inputs = None if name else repository.name, {**(sent.values if sent else {}), **given}
    launch = _prepared(bot, repo, name or str(run.workflow_id), ref or run.branch, preset, inputs)
    if launch.workflow_id != run.workflow_id:
        raise BadInput(f"{name} dispatches another workflow than run {run.number}'s; leave it out")
    return replace(launch, private=found.private)


def _given(raw_fields: list[str], fields: list[str]) -> dict[str, str]:
    from bot.commands.dispatch import parse_inputs

    given = parse_inputs(raw_fields + fields)
    for name, value in parse_inputs(fields).items():
        if value == "@-":
            given[name] = decode(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")
        elif value.startswith("@"):
            given[name] = read_text(typed_path(value[1:]))
    return given


def _ask(file: "WorkflowFile", given: "Inputs") -> dict[str, str]:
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
