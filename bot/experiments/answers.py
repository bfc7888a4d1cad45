"""Finds the run of the trial that is under way, and reads its answer."""

from dataclasses import dataclass, replace
from itertools import islice

from bot.core.runs import Run
from bot.core.writes import SETTLING_TIME, Write
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.experiments.copies import later_copy
from bot.experiments.judging import was_passed_over, was_taken_away
from bot.experiments.kinds import KINDS
from bot.experiments.packages import has_installed, packages_of, versions_in
from bot.experiments.plan import ExperimentFacts
from bot.experiments.reading import LogUnread, NotYet, RunReader, require_logs
from bot.experiments.records import Answer, Experiment, Parts, Stop, Trial
from bot.experiments.store import ExperimentStore
from bot.experiments.targets import Target, find_target
from bot.github import commits, objects, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.health.endings import WITH_A_LOG, job_endings
from bot.health.outcome import judge
from bot.health.records import State
from bot.issues.assessment import Assessment
from bot.launches.retry_rules import possible_runs
from bot.launches.spending import identify
from bot.render.reasons import Reason
from bot.workflow import is_skipped_by_design


@dataclass(frozen=True)
class TrialReader:
    reader: RunReader
    database: Database
    catalog: Catalog

    @property
    def assessment(self) -> Assessment:
        return self.reader.assessment

    @property
    def api(self) -> Api:
        return self.reader.api

    def without_hearsay(self, experiment: Experiment) -> Experiment:
        """The record, with each answer that only a marker has told read from its run instead."""
        trials: list[Trial] = []
        for number, trial in enumerate(experiment.trials, 1):
            if trial.hearsay and self._can_judge(experiment):
                is_repeat = trial.run in (*experiment.earlier.runs, *(one.run for one in trials))
                run = runs.run(self.api, trial.run) if trial.run and not is_repeat else None
                trial = self._borne_out(trial, run, experiment, number == len(experiment.trials))
            trials.append(trial)
        checked = experiment.with_trials(*trials)
        as_told = [replace(one, hearsay=False) for one in experiment.trials]
        is_same = as_told == [replace(one, hearsay=False) for one in trials]
        return checked if is_same else checked.revised()

    def _borne_out(
        self, trial: Trial, run: Run | None, experiment: Experiment, is_last: bool
    ) -> Trial:
        if not trial.run and not trial.answer:
            return trial  # its run has yet to be found
        if not run and not trial.answer:
            return self._judged(trial, run, experiment)  # it may be too new to be read
        if not run or not self._is_its_run(run, trial, experiment):
            return replace(trial, run=None, answer=Answer.LOST, ignored=(), hearsay=False)
        if not trial.answer:
            return replace(trial, hearsay=False)
        read = self._judged(trial, run, experiment)
        return replace(read, hearsay=False) if read.answer or is_last else trial

    def _is_its_run(self, run: Run, trial: Trial, experiment: Experiment) -> bool:
        if not experiment.may_have_started(run, self.assessment.snapshot.identity):
            return False
        if not (experiment.fix and experiment.scratch):
            return True
        if not trial.parts:
            return run.sha == experiment.fix.base
        commit = objects.commit(self.api, run.sha)
        return bool(commit and commit.parents == (experiment.fix.base,))

    def _can_judge(self, experiment: Experiment) -> bool:
        has_target = find_target(self.assessment, experiment.sought)
        if experiment.unconfirmed or not experiment.is_running:
            return False
        if KINDS[experiment.kind].seeks and not has_target:
            return False
        return packages_of(experiment, self.assessment) is not None

    def follow(self, before: Experiment) -> ExperimentFacts:
        """The record and the trial's journal entry, with its run and answer as far as known."""
        experiment, write = before, (entered := self._journal_entry(before))
        if not before.trials[-1].run:
            experiment, write = self._with_its_run(before, write)
            experiment = self.without_hearsay(experiment)
        trial = experiment.under_way
        if trial and trial.run and not trial.hearsay and self._can_judge(experiment):
            run = runs.run(self.api, trial.run)
            run = self.reader.opened(run) if run and run.finished else run
            judged = self._judged(trial, run, experiment)
            experiment = experiment.with_trials(*experiment.trials[:-1], judged)
            if run and judged.answer is Answer.GOOD and self._took_a_retry(run, experiment):
                experiment = replace(experiment, has_flaked=True)
            if run and self._is_barred(run, find_target(self.assessment, before.sought)):
                why = Reason("cannot_start", {"login": run.actor}).words()
                experiment = experiment.answered(Answer.LOST).stopped(Stop.TROUBLE, why)
            if run and self._never_runs_it(run, experiment):
                experiment = experiment.stopped(Stop.TROUBLE, Reason("always_skipped", {}).words())
            if write and run and run.finished:
                took = (job.duration.total_seconds() for job in run.jobs or () if job.started)
                write = replace(write, seconds=sum(took))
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

    def _judged(self, trial: Trial, run: Run | None, experiment: Experiment) -> Trial:
        """The trial with what its run says, which is no answer while it cannot be told."""
        snapshot, trial = self.assessment.snapshot, replace(trial, answer=None, ignored=())
        if not run:  # too new to be read, or deleted
            return trial if snapshot.now - trial.at < SETTLING_TIME else _lost(trial)
        if run.is_live(snapshot.now):
            return trial
        if not run.finished or (experiment.scratch and run.sha != trial.commit):
            return _lost(trial)
        run = self.reader.opened(run) if run.jobs is None else run
        target = find_target(self.assessment, experiment.sought)
        try:
            answer = self._answer(run, trial, experiment, target)
            ran = answer in (Answer.GOOD, Answer.BAD)
            ignored = self._ignored(run, trial, experiment, target) if ran else ()
            if ignored or (target and answer is Answer.NO_ANSWER):
                names = _jobs_that_tell(run, target)
                require_logs(self.reader.results(run, names, most_others=0), names)
        except NotYet:
            return trial
        except LogUnread:  # that says nothing of the commit, so a bisect may run it once more
            lost = (one for one in experiment.trials if one.answer is Answer.LOST)
            if experiment.fix or any(t.commit == trial.commit and t.at < trial.at for t in lost):
                raise
            return _lost(trial)
        if answer is Answer.NO_ANSWER and run.conclusion == "cancelled":
            # GitHub calls a run cancelled when a job runs out of time, too.
            endings = {ended.ending for ended in job_endings(run, snapshot.file)}
            answer = answer if endings.intersection(WITH_A_LOG) else Answer.LOST
        return replace(trial, answer=answer, ignored=ignored)

    def _answer(
        self, run: Run, trial: Trial, experiment: Experiment, target: Target | None
    ) -> Answer:
        if not target or not KINDS[experiment.kind].seeks:
            state = judge(run, self.assessment.snapshot).state
            by_state = {State.PASSING: Answer.GOOD, State.FAILING: Answer.BAD}
            return by_state.get(state, Answer.NO_ANSWER) if state else Answer.NO_ANSWER
        levels = experiment.sought.levels or target.sought.levels
        target = replace(target, sought=replace(target.sought, levels=levels))
        if experiment.fix and trial.parts:
            return self._answer_to_a_change(run, target, is_a_revert=bool(experiment.fix.commit))
        retry_is_bad = experiment.flaky or bool(experiment.fix)
        return self.reader.answer(run, target, retry_is_bad=retry_is_bad)

    def _answer_to_a_change(self, run: Run, target: Target, *, is_a_revert: bool) -> Answer:
        """A change has not mended a test that needs a second try or a re-run, or that it skips."""
        if run.provisional and run.attempt > 1:  # its earlier attempts could not be read
            self.reader.wait_for(run)
            return Answer.LOST
        answers = [self.reader.answer(a, target, retry_is_bad=True) for a in (run, *run.earlier)]
        if Answer.BAD in answers:
            return Answer.BAD
        if answers[0] is not Answer.ABSENT:
            return answers[0]
        if is_a_revert and (revert := commits.with_files(self.api, run.sha)):
            results = self.reader.results(run, [target.job], most_others=0)
            if was_taken_away(target, results, revert.files or ()):
                return Answer.ABSENT
        return Answer.NO_ANSWER

    def _took_a_retry(self, run: Run, experiment: Experiment) -> bool:
        """Whether a good probe failed at first, which shows that the failure comes and goes."""
        target = find_target(self.assessment, experiment.sought)
        if experiment.fix or not target or target.series:
            return False
        answers = (self.reader.answer(a, target, retry_is_bad=True) for a in (run, *run.earlier))
        return Answer.BAD in answers

    def _ignored(
        self, run: Run, trial: Trial, experiment: Experiment, target: Target | None
    ) -> Parts:
        """Those of the trial's pins, or removals of pins, that its logs do not bear out."""
        if not (trial.parts and (packages := packages_of(experiment, self.assessment))):
            return ()
        names = _jobs_that_tell(run, target)
        results = self.reader.results(run, names, most_others=0)
        jobs = [job for job in results.all_jobs() if job.job.name in names]
        if target:
            seen = [job.report.log.environment for job in jobs if job.report]
            held = (n for n in trial.parts if any(has_installed(one, packages[n]) for one in seen))
            return tuple(sorted({*trial.parts}.difference(held)))
        # An unpin counts if each job that got as far as its tests with the package had another.
        through = (job for job in jobs if job.tests or job.job.conclusion == "success")
        seen, [freed] = [job.report.log.environment for job in through if job.report], packages
        stays = [has_installed(one, freed) for one in seen if versions_in(one, freed.name)]
        return () if stays and not any(stays) else trial.parts

    def _is_barred(self, run: Run, target: Target | None) -> bool:
        """Whether a run could not start although its workflow file is one that has run before.

        Then the fault is not that commit's, and the next trial would fare no better.
        """
        return run.conclusion == "startup_failure" and self._has_a_known_file(run, target)

    def _never_runs_it(self, run: Run, experiment: Experiment) -> bool:
        """Whether trials skip what is sought, like a step that is tied to the main branch."""
        answers = {trial.answer for trial in experiment.trials} - {Answer.NOT_SENT, Answer.LOST}
        target, snapshot = find_target(self.assessment, experiment.sought), self.assessment.snapshot
        if not target or answers != {Answer.NO_ANSWER}:
            return False
        ends = {job.name: job.conclusion for job in run.jobs or ()}
        by_design = is_skipped_by_design(
            target.job, run.branch, ends, snapshot.file, snapshot.called
        )
        # A probe is of an old commit, which may call other workflows than today's.
        is_sure = experiment.runs > 1 or (by_design and experiment.fix)
        is_skipped = by_design or was_passed_over(target, run)
        return bool(is_sure and is_skipped and self._has_a_known_file(run, target))

    def _has_a_known_file(self, run: Run, target: Target | None) -> bool:
        """Whether the run's workflow file is one with which a run of the watch's has started."""
        snapshot = self.assessment.snapshot
        started = (one.sha for one in snapshot.runs if one.conclusion != "startup_failure")
        ends = (target.good, target.bad) if target else ()
        known = {*islice(started, 1), *(end.sha for end in ends if end)}
        if target and not target.sought.job and not target.series:  # it is a failure to start
            known = {target.good.sha} if target.good else set()
        own = self.catalog.versions(self.api, run.sha).get(run.path)
        return any(self.catalog.versions(self.api, sha).get(run.path) == own for sha in known)


def _jobs_that_tell(run: Run, target: Target | None) -> list[str]:
    """The target's job, or all if the run has no such job."""
    names = [job.name for job in run.jobs or ()]
    return [target.job] if target and target.job in names else names


def _lost(trial: Trial) -> Trial:
    return replace(trial, answer=Answer.LOST, hearsay=False)
