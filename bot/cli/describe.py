"""`bot describe`: a workflow file as GitHub reads it."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli import session
from bot.cli.output import AsJson, fail, print_json, say
from bot.core.errors import BadInput, BotError
from bot.core.files import read_text

if TYPE_CHECKING:
    from bot.workflow import Concurrency, Schedule, WorkflowFile


def describe(
    targets: Annotated[list[str], typer.Argument(metavar="FILE|WATCH")],
    as_json: AsJson = False,
) -> None:
    """Show a workflow's triggers, next slots, inputs, concurrency and jobs.

    Example: bot describe .github/workflows/nightly.yml
    """
    exit_code = 0
    for target in targets:
        try:
            for source, file in _read(target):
                if as_json:
                    print_json(_as_json(source, file))
                else:
                    _print(source, file)
        except BotError as error:
            fail(error)
            exit_code = max(exit_code, error.exit_code)
    raise typer.Exit(exit_code)


def _read(target: str) -> list[tuple[str, "WorkflowFile"]]:
    from bot.workflow import parse_workflow

    if session.names_a_file(target):
        return [(target, parse_workflow(read_text(Path(target)), target))]
    with session.running() as bot:
        watch, found = bot.config.watch(target), []
        api, repository = bot.catalog.repository(bot.github.watched(watch))
        branch = watch.branch or repository.default_branch
        for name in dict.fromkeys((watch.workflow, watch.dispatch.workflow or watch.workflow)):
            workflow = bot.catalog.workflow(api, name)
            if not workflow or not (parsed := bot.catalog.file(api, workflow.path, branch)):
                raise bot.catalog.no_such_workflow(api, name)
            if not parsed.file:
                raise BadInput(parsed.problem)
            found.append((f"{api.repo}/{workflow.path}@{branch}", parsed.file))
        return found


def _next(schedule: "Schedule", count: int) -> list[str]:
    from bot.workflow import slots_after

    slots = islice(slots_after((schedule,), session.clock.now()), count)
    return [f"{slot:%Y-%m-%dT%H:%M:%SZ}" for slot in slots]


def _as_json(source: str, file: "WorkflowFile") -> dict[str, Any]:
    return {
        "source": source,
        "events": file.events,
        "schedules": [
            {"cron": s.cron, "timezone": s.timezone, "next": next(iter(_next(s, 1)), None)}
            for s in file.schedules
        ],
        "inputs": {
            name: {key: getattr(spec, key) for key in ("type", "required", "default", "options")}
            for name, spec in file.inputs.items()
        },
    }


def _print(source: str, file: "WorkflowFile") -> None:
    from bot.workflow import accepted, explain

    say(f"{file.name}  ({source})", bold=True)
    say(f"Runs on {', '.join(file.events)}")
    for schedule in file.schedules:
        say(f"Schedule {schedule.cron.strip()}: {explain(schedule)}")
        say(f"  next: {', '.join(_next(schedule, 3)) or 'never'}")
    say(accepted(file) if file.dispatchable else "It cannot be dispatched, only re-run.")
    if file.concurrency:
        say(f"Concurrency: {_group(file.concurrency)}")
    say("Jobs:")
    for job in file.jobs.values():
        details = (
            job.needs and f"needs {', '.join(job.needs)}",
            job.calls and f"calls {job.calls}",
            job.concurrency and f"concurrency {_group(job.concurrency)}",
        )
        say(f"  {job.key}  {'; '.join(str(detail) for detail in details if detail)}".rstrip())
    say()


def _group(concurrency: "Concurrency") -> str:
    return f"{concurrency.group} (cancel-in-progress: {concurrency.cancel_in_progress or 'false'})"
