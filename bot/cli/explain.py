"""`bot explain`: why a job failed. It writes nothing."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli import session
from bot.cli.output import AsJson, fail, note, print_json, say
from bot.model.diagnosis import LogReport
from bot.model.environment import Environment
from bot.model.errors import BadInput, BotError
from bot.model.names import run_address
from bot.text.files import read_text, yaml_path

if TYPE_CHECKING:
    from bot.diagnosis import Rules


@dataclass(frozen=True)
class Explained:
    source: str
    report: LogReport
    green: Environment | None = None


def explain(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="LOG|RUN_URL|WATCH",
            help="A log: plain, gzip, GitHub's zip, from `gh run view --log`, or - for stdin.",
        ),
    ],
    baseline: Annotated[
        str | None, typer.Option(metavar="GREEN_LOG", help="Show what changed since this log.")
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rules of your own. Default: the config's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the line that says why a job failed."""
    from bot.diagnosis import load_rules

    loaded = load_rules(rules or _configured_rules())
    baselines = _local(baseline, loaded) if baseline else ()
    greens = {one.source: one.report.environment for one in baselines}
    exit_code = 0
    for target in targets:
        try:
            is_local = target == "-" or (not run_address(target) and session.names_a_file(target))
            for one in _local(target, loaded) if is_local else _remote(target, loaded):
                green = _baseline_for(one.source, greens) or one.green
                data = _as_json(one, green)
                (print_json if as_json else _print)(data)
        except BotError as error:
            fail(error)
            exit_code = max(exit_code, error.exit_code)
    raise typer.Exit(exit_code)


def _configured_rules() -> Path | None:
    """A local log needs no config, and loading one takes longer than reading most logs."""
    config = yaml_path(os.getenv("BOT_CONFIG") or "config/bot.yml")
    try:
        if not Path(".env").exists() and not (config.is_file() and "rules" in read_text(config)):
            return None
        return session.load(needs_config=False)[1].rules
    except BadInput as error:
        note(f"Going on without the config: {error}")
        return None


def _local(source: str, rules: "Rules") -> Iterator[Explained]:
    from bot.diagnosis import open_logs, read_log

    for name, chunks in open_logs(source):
        yield Explained(name, read_log(chunks, rules))


def _remote(target: str, rules: "Rules") -> Iterator[Explained]:
    from bot.reconcile.evidence.explain import failed_jobs

    with session.running(needs_config=not run_address(target)) as bot:
        found = False
        for job, report, green in failed_jobs(replace(bot, rules=rules), target):
            found = True
            yield Explained(f"{job.name} ({job.url})", report, green)
        if not found:
            note(f"{target} has no failed job to explain.")


def _baseline_for(source: str, greens: dict[str, Environment]) -> Environment | None:
    """Where the baseline holds several jobs, the one of the same name."""
    if len(greens) == 1:
        return next(iter(greens.values()))
    job = source.partition(" (")[2]
    return next((env for name, env in greens.items() if name.partition(" (")[2] == job), None)


def _as_json(one: Explained, green: Environment | None) -> dict[str, Any]:
    from bot.diagnosis import changed, changed_platform

    diagnosis, red = one.report.diagnosis, one.report.environment
    return {
        "source": one.source,
        "cause": asdict(diagnosis.cause) if diagnosis.cause else None,
        "kind": diagnosis.kind,
        "transient": diagnosis.transient,
        "signature": diagnosis.signature,
        "failed_tests": diagnosis.failed_tests,
        "excerpt": diagnosis.excerpt,
        "changed_packages": [asdict(c) for c in changed(green, red)] if green else [],
        "changed_platform": [asdict(c) for c in changed_platform(green, red)] if green else [],
        "unread": one.report.unread or None,
    }


def _print(data: dict[str, Any]) -> None:
    say(data["source"], bold=True)
    if cause := data["cause"]:
        say(f"  line {cause['line']}: {cause['text']}", "red")
    else:
        say("  no cause line")
    if data["kind"] != "unknown":
        retry = "a retry could help" if data["transient"] else "a retry is unlikely to help"
        say(f"  kind: {data['kind']}; {retry}")
    if data["unread"]:
        say(f"  not read to its end: {data['unread']}", "yellow")
    for test in data["failed_tests"][:20]:
        say(f"  failed: {test}")
    for change in data["changed_packages"] + data["changed_platform"]:
        before, after = (change[side] or "absent" for side in ("before", "after"))
        say(f"  changed: {change['name']} {before} → {after}")
    say("".join(f"\n  │ {line}" for line in data["excerpt"].splitlines()) + "\n")
