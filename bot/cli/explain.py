"""`bot explain`: why a job failed. It writes nothing."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli import session, verdicts
from bot.cli.output import AsJson, counted, fail, note, print_json, say
from bot.core.errors import BadInput, BotError
from bot.core.files import read_text, yaml_path
from bot.core.names import pull_address, run_address
from bot.logs.records import Diagnosis, Environment, LogReport
from bot.logs.tests.records import TestResults, victims_among

MOST_TESTS_PRINTED = 20
_NOT_JUDGED = {"compared_with": None, "already_failing": (), "verdicts": (), "summary": None}

if TYPE_CHECKING:
    from bot.logs.diagnosis.rules import Rules


@dataclass(frozen=True)
class Explained:
    source: str
    report: LogReport
    tests: TestResults | None = None
    green: Environment | None = None
    judged: dict[str, Any] | None = None  # the fields about a pull request's verdicts


def explain(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|URL|WATCH",
            help="A JUnit report or a log (plain, gzip, GitHub's zip, from `gh run view --log`, or"
            " - for stdin), or the URL of a run, a job or a pull request.",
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
    """Say why a job failed, and whether the watched branch fails the same way.

    Example: bot explain https://github.com/acme/gpu/pull/12
    """
    from bot.logs.diagnosis.rules import load_rules

    loaded = load_rules(rules or _configured_rules())
    baselines = _local(baseline, loaded, packages=True) if baseline else ()
    greens = {one.source: one.report.environment for one in baselines}
    exit_code = 0
    for target in targets:
        try:
            is_url = run_address(target) or pull_address(target)
            is_local = target == "-" or (not is_url and session.names_a_file(target))
            local = _local(target, loaded, packages=bool(baseline))
            summary, found = ("", local) if is_local else _remote(target, loaded)
            if summary and not as_json:
                say(f"{summary}\n", bold=True)
            for one in found:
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


def _local(source: str, rules: "Rules", *, packages: bool) -> Iterator[Explained]:
    from bot.logs.read import read_log
    from bot.logs.sources import open_logs
    from bot.logs.tests.junit import looks_like_junit, read_junit
    from bot.logs.tests.log import LogTests

    if source != "-" and Path(source).is_file():
        with Path(source).open("rb") as file:
            if looks_like_junit(file.peek()) or source.casefold().endswith(".xml"):
                results = read_junit(file, source)
                kind = "test" if results.failed else "unknown"
                yield Explained(source, LogReport(Diagnosis(kind=kind)), results)
                return
    for name, chunks in open_logs(source):
        tests = LogTests()
        report = read_log(chunks, rules, tests=tests, environment=packages)
        yield Explained(name, report, tests.results())


def _remote(target: str, rules: "Rules") -> tuple[str, list[Explained]]:
    """The failed jobs, after the line that sums up their verdicts if they have any."""
    from bot.reconcile.explain import Explainer

    run, pull = run_address(target), pull_address(target)
    with session.running(needs_config=not (run or pull)) as bot:
        explainer = Explainer(replace(bot.collector, rules=rules), list(bot.watches))
        if run:
            runs = list(explainer.of_run(run))
        elif pull:
            runs = list(explainer.of_pull_request(pull))
        else:
            runs = list(explainer.of_watch(bot.config.watch(target)))
    judgements = [one for each in runs for one in each.judgements]
    branch = next((each.branch for each in runs if each.branch), "")
    summary = verdicts.summary(judgements, branch, bot.templates) if judgements else ""
    found = []
    for one in (job for each in runs for job in each.jobs):
        own = [judgement for judgement in judgements if judgement.job_id == one.job.id]
        judged = verdicts.as_json(own, branch, bot.templates) | {"summary": summary or None}
        source = f"{one.job.name} ({one.job.url})"
        found.append(Explained(source, one.log, one.tests, one.green, judged))
    if not found:
        note(f"{target} has no failed job to explain.")
    return summary, found


def _baseline_for(source: str, greens: dict[str, Environment]) -> Environment | None:
    """Where the baseline holds several jobs, the one of the same name."""
    if len(greens) == 1:
        return next(iter(greens.values()))
    job = source.partition(" (")[2]
    return next((env for name, env in greens.items() if name.partition(" (")[2] == job), None)


def _as_json(one: Explained, green: Environment | None) -> dict[str, Any]:
    diagnosis = one.report.diagnosis
    failed = one.tests.failed if one.tests else ()
    errors = {test.name: test.error for test in failed}
    kinds = ("passed", "failed", "skipped", "flaky")
    counts = {kind: getattr(one.tests, f"{kind}_count") for kind in kinds} if one.tests else None
    return {
        "source": one.source,
        "cause": asdict(diagnosis.cause) if diagnosis.cause else None,
        "other_causes": [asdict(other) for other in diagnosis.other_causes],
        "kind": diagnosis.kind,
        "transient": diagnosis.transient,
        "signature": diagnosis.signature,
        "context": diagnosis.context,
        "failed_tests": list(errors) or diagnosis.failed_tests,
        "test_errors": errors,
        "spoiled_by": {name: test.spoiled_by for name, test in victims_among(failed).items()},
        "tests": counts,
        **(one.judged or _NOT_JUDGED),
        "excerpt": diagnosis.excerpt,
        **_changes(green, one.report),
        "unread": one.report.unread or None,
    }


def _changes(green: Environment | None, red: LogReport) -> dict[str, list[dict[str, Any]]]:
    if not green:
        return {"changed_packages": [], "changed_platform": []}
    from bot.changes.packages import changed, changed_platform

    return {
        "changed_packages": [asdict(c) for c in changed(green, red.environment, red.diagnosis)],
        "changed_platform": [asdict(c) for c in changed_platform(green, red.environment)],
    }


def _print(data: dict[str, Any]) -> None:
    say(data["source"], bold=True)
    if cause := data["cause"]:
        say(f"  line {cause['line']}: {cause['text']}", "red")
        for line in data["context"]:
            say(f"    {line}", "red")
    elif not data["failed_tests"]:
        say(
            "  no cause line"
            if data["unread"] or data["kind"] != "unknown"
            else "  no failure is seen"
        )
    if data["kind"] != "unknown":
        may_pass = data["transient"] or {one["verdict"] for one in data["verdicts"]} == {"flaky"}
        retry = "a retry could help" if may_pass else "a retry is unlikely to help"
        say(f"  kind: {data['kind']}; {retry}")
    if data["unread"]:
        say(f"  not read to its end: {data['unread']}", "yellow")
    for other in data["other_causes"]:
        say(f"  also in the log, line {other['line']}: {other['text']}")
    _print_tests(data)
    for change in data["changed_packages"] + data["changed_platform"]:
        before, after = (change[side] or "absent" for side in ("before", "after"))
        mark = "  ← the error points to it" if change.get("suspected") else ""
        say(f"  changed: {change['name']} {before} → {after}{mark}")
    say("".join(f"\n  │ {line}" for line in data["excerpt"].splitlines()) + "\n")


def _print_tests(data: dict[str, Any]) -> None:
    """Prints the counts and the failed tests, first those that the watched branch lacks."""
    if counts := data["tests"]:
        say(f"  tests: {', '.join(f'{count} {kind}' for kind, count in counts.items() if count)}")
    failed = [one for one in verdicts.labelled_tests(data) if one[1] not in data["spoiled_by"]]
    victims = Counter(data["spoiled_by"].values())
    for label, test in failed[:MOST_TESTS_PRINTED]:
        error = f": {error}" if (error := data["test_errors"].get(test)) else ""
        say(f"  {label}: {test}{error}")
        if victims[test]:
            say(f"    it spoiled its GPU, and took {counted(victims[test], 'test')} with it")
    if more := failed[MOST_TESTS_PRINTED:]:
        say(f"  and {len(more)} more; --json lists them all")
    verdicts.print_reasons(data)
