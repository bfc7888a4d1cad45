"""Checks that a watch with `pull_requests.comment` can comment."""

from collections.abc import Iterator

from bot.config.file import ConfigReading
from bot.core.errors import Refused
from bot.core.repos import is_bot
from bot.github.client import GitHub
from bot.health.snapshot import Snapshot
from bot.onboarding.results import CheckResult, fault
from bot.pulls.records import EVENTS


def check_pull_requests(
    github: GitHub, reading: ConfigReading, snapshot: Snapshot
) -> Iterator[CheckResult]:
    watch, file, repo = snapshot.watch, snapshot.file, snapshot.repository.name
    if not watch.pull_requests.comment:
        return
    if file and set(EVENTS).isdisjoint(file.events):
        problem = f"{file.path} does not run on pull requests, so there is nothing to comment on"
        yield CheckResult("warning", str(reading.fault(watch, ("pull_requests",), problem)))
    needed = f"Pull requests: write in {repo}"
    if (granted := github.app_permissions(repo)) is not None:
        if granted.get("pull_requests") != "write":
            advice = "grant it in the App's settings, then accept that in the installation's"
            yield fault(Refused(f"to comment on pull requests, the App needs {needed}; {advice}"))
    elif not is_bot(snapshot.identity) and not snapshot.repository.can_triage:
        yield fault(
            Refused(f"to comment on pull requests, {snapshot.identity} needs a role in {repo}")
        )
    else:
        yield CheckResult("note", f"to comment on pull requests, the token needs {needed}")
