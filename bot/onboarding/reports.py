"""Tries a watch's `tests.artifacts` on its latest run."""

from collections.abc import Iterator
from typing import BinaryIO, cast

from bot.config.file import ConfigReading
from bot.core.errors import did_you_mean
from bot.core.globs import matches
from bot.github import artifacts
from bot.github.errors import NotFound, Unanswered
from bot.logs.tests.junit import read_reports
from bot.onboarding.results import CheckResult
from bot.reconcile.collected import Collected

ARTIFACTS_TRIED = 3


def check_reports(reading: ConfigReading, collected: Collected) -> Iterator[CheckResult]:
    """Tries `tests.artifacts` on the deciding run.

    A problem is only a warning, since the bot reads tests from the logs where it has no report.
    """
    watch, run = collected.watch, collected.verdict.run
    if not watch.tests:
        return
    if not run:
        yield CheckResult("note", "`tests.artifacts` cannot be tried until a run has finished")
        return

    def warning(key: str, problem: str) -> CheckResult:
        return CheckResult("warning", str(reading.fault(watch, ("tests", key), problem)))

    listed = artifacts.latest(artifacts.of_run(collected.api, run.id))
    names = [artifact.name for artifact in listed]
    for glob in watch.tests.artifacts:
        if not any(matches(name, [glob]) for name in names):
            hint = did_you_mean(glob, names) or f"; it has {', '.join(names[:8]) or 'none'}"
            yield warning("artifacts", f"{glob!r} matches no artifact of run {run.number}{hint}")
    wanted = [one for one in listed if matches(one.name, watch.tests.artifacts)]
    for artifact in wanted[:ARTIFACTS_TRIED]:
        try:
            with artifacts.download(collected.api, artifact) as file:
                results, faults = read_reports(
                    cast(BinaryIO, file), artifact.name, watch.tests.files
                )
        except NotFound:
            yield CheckResult(
                "note", f"the artifact {artifact.name} has expired, so it is untested"
            )
        except (artifacts.TooLarge, Unanswered) as error:
            yield warning("artifacts", str(error))
        else:
            yield from (warning("files", problem) for problem in faults)
            if results:
                counts = f"{results.passed_count} passed and {len(results.failed)} failed"
                yield CheckResult("ok", f"{artifact.name} of run {run.number} reports {counts}")
