"""Works out the bisect that a person or `bisect.auto` asks for, or refuses it. It sends nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from bot.config.watch import BisectOptions, Watch
from bot.core.errors import BadInput, Refused
from bot.core.repos import Commit
from bot.core.runs import Run
from bot.experiments import scratch
from bot.experiments.bisect import advance, expected_runs
from bot.experiments.collect import read_line
from bot.experiments.permissions import check_may_probe
from bot.experiments.probes import ProbePreparer
from bot.experiments.records import Bisect, Candidate, EarlierSearches, Stop, latest
from bot.experiments.steps import search_of, stopped, usual_duration
from bot.experiments.store import BisectStore
from bot.experiments.targets import Target
from bot.github import repos
from bot.github.api import Api
from bot.health.snapshot import Snapshot
from bot.launches.prepare import Preparer
from bot.reconcile.collect import Collected
from bot.workflow import WorkflowFile

# Words in the name of an input that takes a commit, the surest first.
_COMMIT_WORDS = ("commit", "sha", "revision", "rev", "ref")


@dataclass(frozen=True)
class Wishes:
    """What was asked for besides the target."""

    good: str | None = None
    bad: str | None = None
    max_runs: int | None = None
    yes: bool = False
    force: bool = False


@dataclass(frozen=True)
class Forecast:
    """What a search is likely to take, if a commit is to blame and no result is flaky."""

    first_probe: Candidate
    runs: int
    runner_time: timedelta  # of all jobs together, if each probe runs them all
    duration: timedelta


@dataclass(frozen=True)
class Proposal:
    """A search that nothing stands in the way of, unless it is the watch's `confirm`."""

    bisect: Bisect
    line: tuple[Commit, ...]
    confirm: str | None

    def forecast(self, snapshot: Snapshot, latest: Run | None) -> Forecast:
        """Each probe is taken to cost what the run `latest` did."""
        search, took = search_of(self.bisect, self.line), usual_duration(snapshot)
        first, runs = advance(search).probe, round(expected_runs(search))
        jobs = (job.duration for job in (latest.jobs or () if latest else ()) if job.started)
        subject = next((one.subject for one in self.line if one.sha == first), "")
        return Forecast(
            Candidate(first or search.good, subject),
            runs,
            runs * (sum(jobs, timedelta()) or took),
            runs * took,
        )

    def as_json(self, forecast: Forecast) -> dict[str, Any]:
        """`bot bisect --dry-run --json`."""
        return self.bisect.standing.as_json() | {
            "good": self.bisect.good,
            "bad": self.bisect.bad,
            "first_probe": forecast.first_probe.sha,
            "expected_runs": forecast.runs,
            "runner_hours": round(forecast.runner_time / timedelta(hours=1), 1),
        }

    def check_agreed(self) -> None:
        if self.confirm and not self.bisect.agreed:
            raise Refused(
                f"this workflow {self.confirm}, and a search runs it up to"
                f" {self.bisect.max_runs} times\nAdd --yes to agree to that."
            )


def bisect_options(collected: Collected, preparer: Preparer) -> BisectOptions:
    """The watch's options. Raises BadInput, with what to add, if it has none."""
    watch, file = collected.watch, collected.snapshot.file
    if watch.bisect:
        return watch.bisect
    if other := watch.dispatch.workflow:
        workflow = preparer.catalog.workflow(collected.api, other)
        parsed = workflow and preparer.catalog.file(
            collected.api, workflow.path, collected.snapshot.branch
        )
        file = parsed.file if parsed else None
    advice = "Add `bisect: {branch: bot/bisect}`, a scratch branch that the bot moves and deletes"
    if name := likely_commit_input(file):
        advice = f"Add `bisect: {{commit_input: {name}}}` if that input takes a commit to test"
        advice += ", or else `bisect: {branch: bot/bisect}` for a scratch branch"
    elif file and not file.dispatchable:
        advice += ", and give the workflow a workflow_dispatch trigger"
    raise BadInput(f"{watch.name} has no `bisect` in the config.\n{advice}.")


def likely_commit_input(file: WorkflowFile | None) -> str | None:
    """The input whose name sounds most as if it takes a commit."""
    texts = [name for name, spec in file.inputs.items() if spec.type == "string"] if file else []
    words = {name: {w.lower() for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)} for name in texts}
    return next((name for word in _COMMIT_WORDS for name in texts if word in words[name]), None)


def propose(
    collected: Collected,
    preparer: Preparer,
    bisects: BisectStore,
    key: str,
    target: Target,
    wishes: Wishes,
) -> Proposal:
    """The search's first record. Raises BadInput or Refused, which say what to do."""
    snapshot, api, last = collected.snapshot, collected.api, latest(collected)
    options = bisect_options(collected, preparer)
    refuse_a_second(last)
    if snapshot.snoozed_until:
        raise Refused("the watch is snoozed, so no probe would be sent; turn the snooze off first")
    good = _commit(api, wishes.good) or (target.good.sha if target.good else None)
    bad = _commit(api, wishes.bad) or target.bad.sha
    if not good:
        raise Refused(
            "it has no last good run to search from;"
            " name a commit at which it passed with `bot bisect --good`"
        )
    line = read_line(api, good, bad)
    probes = ProbePreparer(preparer, snapshot, collected.verdict, target)
    probes.check_origin(api, bad)
    check_may_probe(preparer.github, api, options)
    if options.branch:
        ahead = searches_on_its_branch(snapshot.watch, preparer.watches, bisects)
        scratch.check_branch(api, options.branch, tuple(sha for one in ahead for sha in one.placed))
    launch = probes.launch(bad, forced=wishes.force)
    bisect = Bisect(
        key,
        snapshot.now,
        target.sought(snapshot.watch),
        good,
        bad,
        began_in=target.bad.number,
        total=len(line),
        workflow=launch.workflow_id,
        ref=launch.ref,
        scratch=bool(options.branch),
        weights={one.sha: round(one.score, 3) for one in target.subject.suspects},
        max_runs=wishes.max_runs or options.max_runs,
        flaky=target.flaky,
        agreed=wishes.yes,
        forced=wishes.force,
        earlier=last.as_earlier() if last else EarlierSearches(),
        revision=last.revision + 1 if last else 0,
        candidates=len(line),
    )
    return Proposal(bisect, line, launch.confirm)


def searches_on_its_branch(
    watch: Watch, watches: Iterable[Watch], bisects: BisectStore
) -> list[Bisect]:
    """The searches of other watches that hold this watch's scratch branch just now."""
    neighbours = [one.name for one in watches if one.repo.casefold() == watch.repo.casefold()]
    found = bisects.of(set(neighbours) - {watch.name}).values()
    return [one for one in found if one.placed and watch.bisect and one.ref == watch.bisect.branch]


def refuse_a_second(last: Bisect | None) -> None:
    """Raises Refused unless the watch's last search is over. A watch has one at a time."""
    if last and last.is_running:
        raise Refused("a search is running already; wait for its end, or stop it first")
    if last and not last.wound_up:
        raise Refused("the last search has yet to cancel its run or remove its branch; try later")


def stop_search(bisects: BisectStore, watch: str) -> None:
    """Marks the watch's search as stopped. The next look cancels its run and removes its branch."""
    if not (bisect := bisects.get(watch)) or bisect.wound_up:
        raise Refused("no search is running")
    bisects.put(watch, stopped(bisect, Stop.ASKED).revised())


def _commit(api: Api, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not typed.strip() or not (sha := repos.head(api, typed.strip())):
        raise BadInput(f"{api.repo} has no commit, branch or tag {typed!r}")
    return sha
