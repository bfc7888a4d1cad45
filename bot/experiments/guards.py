"""Makes a trial ready to send, or finds what stands in its way. This only reads."""

from dataclasses import dataclass

from bot.core.errors import BadInput, Refused
from bot.core.repos import ACTIONS_BOT
from bot.database.connection import Database
from bot.experiments import scratch
from bot.experiments.drafts import refuse_a_second_draft
from bot.experiments.kinds import KINDS, Way
from bot.experiments.plan import TrialCheck
from bot.experiments.records import Experiment, Sought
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
        kind = KINDS[experiment.kind]
        way = kind.way(watch, experiment.sought)
        assert way  # or the plan would have asked for no trial
        if experiment.scratch and not experiment.placed and self.placed_by_others(experiment.ref):
            return TrialCheck(wait=Hold("branch_in_use", {"branch": experiment.ref})), None
        try:
            self.check_origin(target, experiment.fix.base if experiment.fix else experiment.bad)
            theirs = experiment.ref if experiment.fix and not experiment.scratch else None
            launch = self.launch(way, target, commit, forced=experiment.forced, ref=theirs)
            if (launch.workflow_id, launch.ref) != (experiment.workflow, experiment.ref):
                raise Refusal("config_changed", key="dispatch")
            for conflict in launch.conflicts:  # its group may be named after the inputs
                hold = Hold("trial_conflicts", {"url": conflict.run.url}, (str(conflict),))
                return TrialCheck(wait=hold), None
            launch.check(yes=experiment.agreed, force=False)
            if not experiment.scratch:
                return TrialCheck(), launch
            if kind.proposes:
                refuse_a_second_draft(self.api, experiment.ref)
            tip = scratch.own_tip(self.api, experiment.ref, experiment.placed)
            return TrialCheck(tip=tip), launch
        except (BadInput, Refused, Rejected) as error:
            why = public_words(error, watch)
            # On a scratch branch each commit has its own workflow files, so another may do.
            has_others = experiment.scratch and kind.searches_commits
            of_the_commit = has_others and isinstance(error, BadInput | StartsOthers)
            return TrialCheck(skip=why) if of_the_commit else TrialCheck(stop=why), None

    def launch(
        self, way: Way, target: Target | None, commit: str, *, forced: bool, ref: str | None = None
    ) -> Launch:
        """The dispatch at a commit, or on a person's branch `ref`. Raises BadInput or Refused."""
        snapshot, verdict = self.assessment.snapshot, self.assessment.verdict
        sought = target.sought if target else Sought("", "")
        known = {
            "run": run_data(verdict.run),
            "last_green": run_data(verdict.last_green),
            "failure": {"test": "" if sought.is_number else sought.name, "job": sought.job},
        }
        inputs = {**way.inputs, **({way.commit_input: commit} if way.commit_input else {})}
        try:
            launch = self.preparer.trial(
                snapshot.watch, inputs, known, way.branch or ref, commit if way.branch else None
            )
        except WordedError:
            raise
        except BadInput as error:  # it may quote an input, and so the test's name
            raise Mistake("undispatchable", quoted=str(error).splitlines()) from None
        if not forced:
            self._check_starts_nothing_else(launch, commit, on_scratch=bool(way.branch))
        return launch

    def _check_starts_nothing_else(self, launch: Launch, commit: str, *, on_scratch: bool) -> None:
        catalog, api, branch = self.preparer.catalog, launch.api, launch.ref
        file, at = launch.context.file, launch.context.sha or branch
        assert file
        if chain := chain_after(catalog, api, file, branch, at, fresh=True).workflows:
            raise Refusal("starts_a_chain", branch=branch, workflows=chain)
        # What a workflow's own token pushes starts no run.
        pushes = on_scratch and self.assessment.snapshot.identity != ACTIONS_BOT
        if pushes and (started := started_by_writing(catalog, api, branch, commit)):
            raise StartsOthers("starts_others", branch=branch, commit=commit, workflows=started)

    def check_origin(self, target: Target | None, bad: str) -> None:
        """Raises Refused unless the watched branch has had the commit: a trial runs its code."""
        snapshot = self.assessment.snapshot
        if bad in (target and target.bad.sha, *(run.sha for run in snapshot.runs)):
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
