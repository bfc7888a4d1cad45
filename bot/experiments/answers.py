"""Finds the run of the trial that is under way, and reads its answer."""

from dataclasses import dataclass, replace
from itertools import islice

from bot.core.runs import FAILED, Run, as_it_ran
from bot.core.writes import SETTLING_TIME, Write
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.experiments.copies import later_copy
from bot.experiments.judging import answer_by_level, answer_by_tests, was_there
from bot.experiments.plan import ExperimentFacts
from bot.experiments.records import Answer, Experiment, Stop
from bot.experiments.store import ExperimentStore
from bot.experiments.targets import Target, find_target
from bot.failures.junit import read_junit
from bot.failures.results import AttemptResults, results_of
from bot.github import runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.health.endings import WITH_A_LOG, job_endings
from bot.issues.assessment import Assessment
from bot.launches.retry_rules import possible_runs
from bot.launches.spending import identify
from bot.logs.collect import UPLOAD_TIME, read_job
from bot.logs.diagnosis.rules import Rules
from bot.numbers.identity import values_by_series
from bot.numbers.records import Series, source_key
from bot.numbers.values import read_run
from bot.render.reasons import Reason

MOST_OTHER_LOGS = 3  # of failed jobs that may have blocked the sought one, or had its test


@dataclass(frozen=True)
class TrialReader:
    assessment: Assessment
    api: Api
    database: Database
    catalog: Catalog
    rules: Rules

    def follow(self, before: Experiment) -> ExperimentFacts:
        """The record and the trial's journal entry, with its run and answer as far as known."""
        experiment, write = before, (entered := self._journal_entry(before))
        if not before.trials[-1].run:
            experiment, write = self._with_its_run(before, write)
        trial, target = experiment.under_way, find_target(self.assessment, before.sought)
        if trial and trial.run and target and experiment.is_running:
            run = runs.run(self.api, trial.run)
            answer, seconds = self._answer(run, experiment, target)
            experiment = experiment.answered(answer) if answer else experiment
            if run and self._is_barred(run, target):
                why = Reason("cannot_start", {"login": run.actor}).words()
                experiment = experiment.answered(Answer.LOST).stopped(Stop.TROUBLE, why)
            write = replace(write, seconds=seconds) if write and seconds is not None else write
        settled = (write,) if write and write != entered else ()
        return ExperimentFacts(experiment.revised() if experiment != before else before, settled)

    def _journal_entry(self, experiment: Experiment) -> Write | None:
        """A trial that only the marker knows of may have been sent, so it is given an entry."""
        watch, repository = self.assessment.watch, self.assessment.snapshot.repository
        if write := Journal(self.database).get(experiment.trial_key(repository.id)):
            return write
        stored = ExperimentStore(self.database).get(watch.name)
        marked = later_copy(watch, self.assessment.tracker.marker, stored)
        write = marked.awaited_write(repository.id) if marked else None
        return replace(write, watch=watch.name.casefold()) if write else None

    def _with_its_run(
        self, experiment: Experiment, write: Write | None
    ) -> tuple[Experiment, Write | None]:
        snapshot, (*before, trial) = self.assessment.snapshot, experiment.trials
        if not write:  # the pass that entered it did not get as far as sending it
            return experiment.with_trials(*before), None
        if write.outcome == "refused":
            return experiment.answered(Answer.NOT_SENT).stopped(Stop.TROUBLE, write.refusal), write
        if not write.made:
            taken = {*experiment.run_ids, *snapshot.own, *(spend.made for spend in snapshot.spends)}
            listed = [r for r in runs.newest(self.api, experiment.workflow) if r.id not in taken]
            if not (found := identify(write, listed, snapshot.identity)):
                possible = possible_runs(write, listed, snapshot.identity)
                live = any(run.is_live(snapshot.now) for run in possible)
                waits = live or snapshot.now - write.at < SETTLING_TIME
                return experiment if waits else experiment.answered(Answer.LOST), write
            write = found
        return experiment.with_trials(*before, replace(trial, run=write.made)), write

    def _answer(
        self, run: Run | None, experiment: Experiment, target: Target
    ) -> tuple[Answer | None, float | None]:
        """The trial's answer and its runner time in seconds, each once it is known."""
        snapshot, trial = self.assessment.snapshot, experiment.trials[-1]
        if not run:  # too new to be read, or deleted
            return None if snapshot.now - trial.at < SETTLING_TIME else Answer.LOST, None
        if run.is_live(snapshot.now):
            return None, None
        if not run.finished or (experiment.scratch and run.sha != trial.commit):
            return Answer.LOST, None
        run = runs.with_earlier_attempts(self.api, runs.with_jobs(self.api, run))
        if target.series and (levels := experiment.sought.levels or target.sought.levels):
            answer = self._by_its_number(run, target.series, levels)
        else:
            answer = self._by_its_tests(run, target, flaky=experiment.flaky)
        if answer is Answer.NO_ANSWER and run.conclusion == "cancelled":
            # GitHub calls a run cancelled when a job runs out of time, too.
            endings = {ended.ending for ended in job_endings(run, snapshot.file)}
            answer = answer if endings.intersection(WITH_A_LOG) else Answer.LOST
        return answer, sum(job.duration.total_seconds() for job in run.jobs or () if job.started)

    def _by_its_number(
        self, run: Run, series: Series, levels: tuple[float, float]
    ) -> Answer | None:
        watch, now = self.assessment.watch, self.assessment.snapshot.now
        sources = [one for one in watch.metrics if source_key(one) == series.source]
        run = replace(run, jobs=tuple(as_it_ran(job, run) for job in run.jobs or ()))
        unread = False
        for found in read_run(self.api, run, sources, self.rules, now, lambda: [series]):
            for one, value in values_by_series(found, {series.id: series}).items():
                if one.id == series.id:
                    return answer_by_level(value, *levels)
            unread |= found.place == series.place and bool(found.reading.problems)
        return None if unread and now - run.updated_at < UPLOAD_TIME else Answer.NO_ANSWER

    def _by_its_tests(self, run: Run, target: Target, *, flaky: bool) -> Answer | None:
        results = self._results(run, target)
        answer = answer_by_tests(target, results, flaky=flaky)
        if answer is Answer.ABSENT and target.good and (good := runs.run(self.api, target.good.id)):
            before = self._results(runs.with_jobs(self.api, good), target)
            return Answer.NO_ANSWER if was_there(target, results, before) else answer
        return answer

    def _results(self, run: Run, target: Target) -> AttemptResults:
        """Reads the sought job's log even if it is green, since it may have skipped the test."""
        snapshot = self.assessment.snapshot
        now, options = snapshot.now, snapshot.watch.tests
        jobs = [as_it_ran(job, run) for job in run.jobs or ()]
        sought = [job for job in jobs if job.name == target.sought.job and job.started]
        others = [job for job in jobs if job.conclusion in FAILED and job not in sought]
        wanted = [*sought, *others[:MOST_OTHER_LOGS]]
        logs = {job.id: read_job(self.api, job, self.rules, now) for job in wanted}
        junit = read_junit(self.api, run, jobs, logs, options, now, None) if options else None
        return results_of(run, run, snapshot, logs, junit, self.rules.fingerprint)

    def _is_barred(self, run: Run, target: Target) -> bool:
        """Whether a run could not start although its workflow file is one that has run before.

        Then the fault is not that commit's, and the next trial would fare no better.
        """
        if run.conclusion != "startup_failure":
            return False
        snapshot = self.assessment.snapshot
        started = (one.sha for one in snapshot.runs if one.conclusion != "startup_failure")
        known = {*islice(started, 1), *(end.sha for end in (target.good, target.bad) if end)}
        if not target.sought.job and not target.sought.is_number:  # it is itself a failure to start
            known = {target.good.sha} if target.good else set()
        own = self.catalog.versions(self.api, run.sha).get(run.path)
        return any(self.catalog.versions(self.api, sha).get(run.path) == own for sha in known)
