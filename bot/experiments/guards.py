"""Makes a trial ready to send, or finds what stands in its way. This only reads."""

from dataclasses import dataclass

from bot.config.watch import BisectOptions
from bot.core.errors import BadInput, Refused
from bot.core.repos import ACTIONS_BOT
from bot.database.connection import Database
from bot.experiments import scratch
from bot.experiments.kinds import KINDS
from bot.experiments.plan import TrialCheck
from bot.experiments.records import Experiment
from bot.experiments.store import ExperimentStore
from bot.experiments.targets import Target, find_target
from bot.github import commits
from bot.github.api import Api
from bot.github.errors import Rejected
from bot.health.context import run_data
from bot.issues.assessment import Assessment
from bot.launches.chains import chain_after, started_by_writing
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.render.reasons import Hold, Mistake, Refusal, WordedError, public_words


class StartsOthers(Refusal):
    """Putting the scratch branch at this commit would start runs that nobody asked for."""


@dataclass(frozen=True)
class Guards:
    """Checks the trials of one watch."""

    assessment: Assessment
    api: Api
    database: Database
    preparer: Preparer

    def check(self, experiment: Experiment, commit: str) -> tuple[TrialCheck, Launch | None]:
        """What the guards say of the experiment's next trial, and its launch if none objects."""
        watch, target = self.assessment.watch, find_target(self.assessment, experiment.sought)
        options = KINDS[experiment.kind].options(watch)
        assert target and options  # or the plan would have asked for no trial
        if experiment.scratch and not experiment.placed and self.placed_by_others(experiment.ref):
            return TrialCheck(wait=Hold("branch_in_use", {"branch": experiment.ref})), None
        try:
            self.check_origin(target, experiment.bad)
            launch = self.launch(options, target, commit, forced=experiment.forced)
            if (launch.workflow_id, launch.ref) != (experiment.workflow, experiment.ref):
                raise Refusal("config_changed", key="dispatch")
            for conflict in launch.conflicts:  # its group may be named after the inputs
                hold = Hold("trial_conflicts", {"url": conflict.run.url}, (str(conflict),))
                return TrialCheck(wait=hold), None
            launch.check(yes=experiment.agreed, force=False)
            if not experiment.scratch:
                return TrialCheck(), launch
            return TrialCheck(
                tip=scratch.own_tip(self.api, experiment.ref, experiment.placed)
            ), launch
        except (BadInput, Refused, Rejected) as error:
            why = public_words(error, watch)
            # On a scratch branch each commit has its own workflow files, so another may do.
            of_the_commit = experiment.scratch and isinstance(error, BadInput | StartsOthers)
            return TrialCheck(skip=why) if of_the_commit else TrialCheck(stop=why), None

    def launch(
        self, options: BisectOptions, target: Target, commit: str, *, forced: bool
    ) -> Launch:
        """The dispatch at a commit. Raises BadInput or Refused."""
        snapshot, verdict, sought = self.assessment.snapshot, self.assessment.verdict, target.sought
        known = {
            "run": run_data(verdict.run),
            "last_green": run_data(verdict.last_green),
            "failure": {"test": "" if sought.is_number else sought.name, "job": sought.job},
        }
        try:
            launch = self.preparer.trial(snapshot.watch, options, known, commit)
        except WordedError:
            raise
        except BadInput as error:  # it may quote an input, and so the test's name
            raise Mistake("undispatchable", quoted=str(error).splitlines()) from None
        if not forced:
            self._check_starts_nothing_else(launch, commit, on_scratch=bool(options.branch))
        return launch

    def _check_starts_nothing_else(self, launch: Launch, commit: str, *, on_scratch: bool) -> None:
        catalog, api, branch = self.preparer.catalog, launch.api, launch.ref
        assert launch.context.file
        if chain := chain_after(catalog, api, launch.context.file, branch, fresh=True).workflows:
            raise Refusal("starts_a_chain", branch=branch, workflows=chain)
        # What a workflow's own token pushes starts no run.
        pushes = on_scratch and self.assessment.snapshot.identity != ACTIONS_BOT
        if pushes and (started := started_by_writing(catalog, api, branch, commit)):
            raise StartsOthers("starts_others", branch=branch, commit=commit, workflows=started)

    def check_origin(self, target: Target, bad: str) -> None:
        """Raises Refused unless the watched branch has had the commit: a trial runs its code."""
        snapshot = self.assessment.snapshot
        if bad in (target.bad.sha, *(run.sha for run in snapshot.runs)):
            return
        since = commits.compare(self.api, bad, snapshot.branch, limit=1)
        if not since or not since.tip_contains_base:
            raise Refusal("foreign_commit", bad=bad, branch=snapshot.branch)

    def placed_by_others(self, branch: str) -> tuple[str, ...]:
        """The commits at which the experiments of other watches hold this branch just now."""
        watch = self.assessment.watch
        names = {
            o.name for o in self.preparer.watches if o.repo.casefold() == watch.repo.casefold()
        }
        others = ExperimentStore(self.database).of(names - {watch.name})
        return tuple(sha for other in others if other.ref == branch for sha in other.placed)
