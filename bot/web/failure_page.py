"""What a failure's page shows, beside the facts that `bot brief` gives."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.briefs.records import Brief, LoggedJob
from bot.core.durations import LONGEST
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.experiments.records import Experiment
from bot.experiments.targets import Target
from bot.failures.listing import WatchFailure
from bot.failures.records import Failure
from bot.failures.store import FailureQuery, FailureSearch
from bot.health.status import Overview


@dataclass(frozen=True)
class FailurePage:
    """One failure, as a visitor may see it."""

    failure: Failure  # the leg that the brief is about comes first
    brief: Brief
    digest: str  # what experiments know it by
    newest: int  # the number of the run that has its last mark
    is_withheld: bool = False  # all that came from logs has been taken out

    @property
    def public(self) -> "FailurePage":
        """The same without what the watch's issue may not quote."""
        brief, watch = self.brief, self.brief.watch
        failure = watch.public(self.failure)
        shown = replace(
            brief,
            leg=failure.lead,
            entry=WatchFailure(watch.name, failure, brief.issue_url).as_json(),
            latest=LoggedJob(watch.public(brief.latest.job)),
            first=LoggedJob(),
            good=LoggedJob(),
            changes=watch.public(brief.changes),
        )
        return replace(self, failure=failure, brief=shown, is_withheld=True)


def ids_named_by(database: Database, watch: str, experiment: Experiment) -> dict[str, str]:
    """The ids of the watch's stored failures that an experiment names, by their digests."""
    effects, ids = experiment.effects, {}
    lists = (effects.mended, effects.failing, effects.not_run) if effects else ()
    for sought in {experiment.sought, *(one for some in lists for one in some.first)}:
        words = (sought.name or sought.job).split()[:1]
        query = FailureQuery([watch], database.clock.now(), words, fixed_within=LONGEST)
        for _, failure in () if sought.is_number else FailureSearch(database).find(query):
            if digest(failure.key) == sought.digest:
                ids[sought.digest] = failure.id
    return ids


def has_flaked_since(experiment: Experiment | None, failure: Failure | None) -> bool:
    """Whether the failure has come and gone by itself, which the search for it did not know."""
    if not (experiment and failure) or experiment.has_flaked:
        return False
    leg = next((one for one in failure.legs if one.job == experiment.sought.job), failure.lead)
    target = Target(experiment.sought, leg.last_good, leg.first, leg, failure.legs)
    return leg.status != "fixed" and target.has_flaked_since(experiment.began_in)


def commands(
    page: FailurePage, overview: Overview, experiment: Experiment | None
) -> Iterator[tuple[str, str]]:
    """The commands that can be used on a failure now, each after the name of its purpose."""
    watch, failure, leg = page.brief.watch, page.failure, page.failure.lead

    def line(verb: str, *words: str) -> str:
        return shlex.join(("bot", verb, watch.name, *words))

    if leg.status == "fixed":
        return
    job = ("--job", leg.job) if len(failure.legs) > 1 else ()
    yield "brief", line("brief", failure.id, *job)
    if leg.is_open and leg.last_good and not (experiment and experiment.is_running):
        sought = ("--test", failure.id, *job)
        culprit = next((one.sha for one in leg.suspects if one.is_culprit), None)
        drafts = experiment.drafts if experiment else ()
        has_draft = any(one.state == "open" and one.sought.digest == page.digest for one in drafts)
        if watch.bisect and not culprit and leg.last_good.sha != leg.first.sha:
            yield "bisect", line("bisect", *sought)
        if watch.fix and culprit and not has_draft:
            yield "revert", line("revert", *sought, "--commit", culprit)
        has_moved = page.brief.changes and page.brief.changes.packages
        if watch.fix and watch.fix.pins and has_moved and not (culprit or has_draft):
            yield "pin", line("pin", *sought)
    if overview.lacks_issue:
        return
    if leg.tracking:
        yield "untrack", line("known", failure.id, "--off")
    else:
        yield "known", line("known", failure.id, "--issue", "NUMBER")
    if leg.quarantine:
        yield "release", line("quarantine", failure.id, "off")
    else:
        yield "quarantine", line("quarantine", failure.id, "30d")
