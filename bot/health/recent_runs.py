"""Loads a watch's newest stored runs, reads the jobs that they lack, and assesses them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from bot.core.runs import Run
from bot.core.writes import SETTLING_TIME
from bot.database.connection import Database
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import NotFound
from bot.health.endings import job_endings
from bot.health.job_store import JobStore
from bot.health.records import Coverage, State, Verdict
from bot.health.runs_to_read import MOST_RUNS_OPENED, SHOWN, shown_runs
from bot.health.snapshot import Snapshot
from bot.health.store import RunStore
from bot.health.verdict import assess, live_runs
from bot.workflow.allowed import any_may_fail

LIVE_RUNS_OPENED = 3  # the oldest, in which a job would have waited longest


class RecentRuns:
    """The runs that one look at a watch works with. `snapshot` and `verdict` follow `refresh`."""

    verdict: Verdict

    def __init__(self, api: Api, database: Database, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._api, self._name = api, snapshot.watch.name
        self._runs, self._jobs = RunStore(database), JobStore(database)
        self._unsettled: dict[int, Run] = {}  # with jobs that may yet change, and are not stored
        self._loaded: dict[int, Run] = {}  # with their stored jobs

    @property
    def is_settled(self) -> bool:
        return not any(run.finished for run in self._unsettled.values())

    def refresh(self, coverage: Coverage) -> None:
        """Assesses what is stored now, and stores the results of the runs that were judged."""
        watch, last = self.snapshot.watch, self.snapshot.reported.open_run
        down_to = last.number if last else None
        needed = max(SHOWN, watch.open_after, watch.close_after) + 1
        rows = self._runs.window(self._name, needed, down_to)
        floor = rows[-1].run.number if rows else 0
        carryover, earlier = self._runs.before(self._name, floor, coverage)
        bare = self._jobs.with_attempts([row.run for row in rows])
        stored = {row.run.id: row.result for row in rows if row.result}
        opened = {row.run.id for row in rows if row.opened}
        # Version 0.3 did not note since when a stuck run's jobs had waited.
        undated = (i for i, r in stored.items() if r.state is State.STUCK and not r.carryover.waits)
        unfit = {*undated, *self._unsettled}
        results = {id_: one for id_, one in stored.items() if id_ not in unfit}
        # A stored result has no particulars, so a run that may decide is judged again.
        for run in bare:
            if (result := results.get(run.id)) and result.state:
                if result.state is not State.PASSING:
                    del results[run.id]
                break
        wanted = {run.id for run in bare if run.id not in results}
        self._note_tolerated_jobs(bare)
        while True:
            self._load([run for run in bare if run.id in wanted], opened)
            self.snapshot = replace(
                self.snapshot,
                runs=tuple(map(self._with_what_is_loaded, bare)),
                results=results,
                opened=frozenset(opened | set(self._unsettled)),
                carryover=carryover,
                earlier=earlier,
            )
            self.verdict = assess(self.snapshot)
            deciding = self.verdict.deciding
            if not deciding or deciding.run.id in wanted:
                break
            wanted.add(deciding.run.id)
            if deciding.state is not State.PASSING:
                del results[deciding.run.id]
        judged = zip(self.snapshot.runs, self.verdict.history, strict=True)
        changed = {
            run.id: outcome.result
            for run, outcome in judged
            if run.finished and run.id not in results and outcome.result != stored.get(run.id)
        }
        self._runs.put_results(self._name, changed)

    def open(self, wanted: Iterable[Run]) -> None:
        """Reads these runs' jobs and earlier attempts. A run that was deleted is dropped."""
        for run in wanted:
            try:
                read = runs.with_jobs(self._api, runs.with_earlier_attempts(self._api, run))
            except NotFound:
                self._runs.drop(self._name, [run.id])
                continue
            if _is_settled(read, self.snapshot.now):
                self._put_jobs(read)
            else:
                self._put_jobs(replace(read, jobs=None))
                self._unsettled[run.id] = self._with_stored_attempts(read)
            self._loaded.pop(run.id, None)

    def _put_jobs(self, run: Run) -> None:
        """Stores its jobs, with a guess at why each ended of which GitHub does not say it."""
        file, starts = self.snapshot.file, [other.created_at for other in self.snapshot.runs]
        ended = (one for each in (run, *run.earlier) for one in job_endings(each, file, starts))
        guesses = {one.job.id: one.ending for one in ended if one.guessed}
        self._runs.put_jobs(self._name, run, guesses)

    def open_reruns(self) -> bool:
        """Reads the attempts before each live re-run, whose result stands until that ends."""
        reruns = [run for run in self.snapshot.runs if not run.finished and run.attempt > 1]
        lacking = [r for r in reruns if not r.earlier or r.earlier[0].attempt < r.attempt - 1]
        for run in lacking:
            try:
                self._put_jobs(runs.with_earlier_attempts(self._api, run))
            except NotFound:
                self._runs.drop(self._name, [run.id])
            self._loaded.pop(run.id, None)
        return bool(lacking)

    def overdue_live_runs(self) -> list[Run]:
        """The live runs that are old enough for a job in them to have waited too long."""
        limit, now = self.snapshot.watch.queued_limit, self.snapshot.now
        live = live_runs(self.snapshot, self.verdict)
        return [run for run in live if now - run.started_at > limit][:LIVE_RUNS_OPENED]

    def shown(self) -> Verdict:
        """The verdict, with as much of the earlier runs' jobs as an issue shows."""
        verdict = self.verdict
        if verdict.state is not State.FAILING or not verdict.deciding:
            return verdict
        names = {ended.job.name for ended in verdict.deciding.endings}
        wanted = [*shown_runs(verdict), *filter(None, [verdict.last_green])]
        lacking = {run.id: run for run in wanted if run.jobs is None}
        stored = self._runs.by_id(self._name, lacking)
        opened = [run for id_, run in lacking.items() if id_ in stored and stored[id_].opened]
        filled = {run.id: run for run in self._jobs.with_jobs(opened, names)}
        green = verdict.last_green
        return replace(
            verdict,
            history=tuple(replace(o, run=filled.get(o.run.id, o.run)) for o in verdict.history),
            last_green=filled.get(green.id, green) if green else None,
        )

    @property
    def with_jobs(self) -> dict[int, Run]:
        """The runs whose jobs are in hand, by id. Some of those jobs may not be stored yet."""
        return self._loaded | self._unsettled

    def _note_tolerated_jobs(self, recent: Sequence[Run]) -> None:
        """Past runs show which jobs may fail, where the files leave that to `vars` or the like."""
        is_all_green = all(run.conclusion == "success" and run.attempt == 1 for run in recent)
        if not is_all_green and any_may_fail(self.snapshot.file, self.snapshot.called):
            past = [row.run for row in self._runs.newest(self._name, MOST_RUNS_OPENED)]
            self.snapshot = replace(self.snapshot, tolerated=self._jobs.names_tolerated(past))

    def _with_what_is_loaded(self, run: Run) -> Run:
        return self._unsettled.get(run.id) or self._loaded.get(run.id) or run

    def forget_loaded(self, run: Run) -> None:
        self._loaded.pop(run.id, None)
        if run.id in self._unsettled:
            self._unsettled[run.id] = replace(self._unsettled[run.id], outdated=run.outdated)

    def _load(self, wanted: Sequence[Run], opened: set[int]) -> None:
        lacking = [run for run in wanted if run.id not in self._loaded]
        stored = [r for r in lacking if r.id in opened or (r.earlier and not r.finished)]
        self._loaded |= {run.id: run for run in self._jobs.with_jobs(stored)}

    def _with_stored_attempts(self, run: Run) -> Run:
        """Gives back the jobs of earlier attempts that were stored before, and not read again."""
        if all(attempt.jobs is not None for attempt in run.earlier):
            return run
        return replace(run, earlier=self._jobs.with_jobs([run])[0].earlier)


def _is_settled(run: Run, now: datetime) -> bool:
    """Whether the run's jobs are final. Their list can trail the run's end."""
    complete = bool(run.jobs) and all(job.status == "completed" for job in run.jobs or ())
    return (
        run.finished and not run.provisional and (complete or now - run.updated_at > SETTLING_TIME)
    )
