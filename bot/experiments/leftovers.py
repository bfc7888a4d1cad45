"""Clears up after the experiment of a watch that has left the config, as no pass will."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.core.errors import Refused
from bot.core.repos import Repository
from bot.database.journal import Journal
from bot.experiments import scratch
from bot.experiments.apply import cancel_trial, sparing_its_draft
from bot.experiments.records import Experiment
from bot.experiments.reverts.merging import clear_merge_branch
from bot.github import commits, objects, refs, runs
from bot.github.api import Api
from bot.launches.spending import identify


@dataclass(frozen=True)
class Leftovers:
    """The run and the branch that an experiment may have left in a repository."""

    api: Api
    repository: Repository
    identity: str
    journal: Journal

    def clear(self, experiment: Experiment, *, dry_run: bool) -> Iterator[str]:
        """Cancels the run and deletes the branch, and says so in sentences."""
        experiment, branch = self._with_its_run(experiment), experiment.ref
        experiment = sparing_its_draft(self.api, experiment)
        for draft in (one for one in experiment.drafts if one.state == "open"):
            url = f"{self.repository.url}/pull/{draft.number}"
            yield (
                f"The draft {url} stays open."
                if draft.number
                else f"The branch {draft.branch} stays."
            )
        if experiment.fix and experiment.fix.commit and not dry_run:
            clear_merge_branch(self.api, branch)
        trial = experiment.under_way
        if trial and trial.run and (run := runs.run(self.api, trial.run)) and not run.finished:
            if dry_run:
                yield f"Would cancel the probe {run.url}"
            elif cancel_trial(self.api, experiment, self.identity):
                yield f"Cancelled the probe {run.url}"
            else:
                yield f"The probe {run.url} could not be cancelled."
        if not experiment.placed or not (tip := refs.branch_tip(self.api, branch)):
            return
        if tip not in experiment.placed or (
            experiment.unconfirmed and not self._is_ours(experiment, tip)
        ):
            yield f"The branch {branch} stays, since it may not be the bot's."
        elif dry_run:
            yield f"Would delete the branch {branch}."
        else:
            try:
                scratch.remove(self.api, experiment.ref, experiment.placed)
                yield f"Deleted the branch {branch}."
            except Refused as error:
                yield f"Left over: {error}."

    def _with_its_run(self, experiment: Experiment) -> Experiment:
        """The record, with the run of a trial that was sent just before the last pass ended."""
        if not (awaited := experiment.awaited_write(self.repository.id)):
            return experiment
        write = self.journal.get(awaited.key) or awaited
        if not write.made:
            write = (
                identify(write, runs.newest(self.api, experiment.workflow), self.identity) or write
            )
        *before, trial = experiment.trials
        return experiment.with_trials(*before, replace(trial, run=write.made))

    def _is_ours(self, experiment: Experiment, tip: str) -> bool:
        """Whether GitHub bears a marker out: a trial ran there, and the branch holds no work."""
        trials = (runs.run(self.api, one.run) for one in experiment.trials[-2:] if one.run)
        if not any(
            run and run.sha == tip and experiment.may_have_started(run, self.identity)
            for run in trials
        ):
            return False
        if experiment.fix and objects.author(self.api, tip) == self.identity:
            return True
        since = commits.compare(self.api, tip, self.repository.default_branch, limit=1)
        return bool(since and since.tip_contains_base)
