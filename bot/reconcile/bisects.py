"""A bisect's part of one look: reads its probe, plans its step, and makes the next probe ready."""

from dataclasses import dataclass, replace

from bot.core.errors import BadInput, Refused
from bot.core.repos import Commit
from bot.experiments import scratch
from bot.experiments.collect import ProbeReader, read_line
from bot.experiments.probes import ProbePreparer, StartsOthers, Undispatchable
from bot.experiments.records import Bisect, Stop, latest
from bot.experiments.steps import Step, plan_step, stepped_around, stopped, winding_up, with_probe
from bot.experiments.targets import automatic_target, find_target
from bot.github import pulls
from bot.github.errors import Rejected, Unanswered
from bot.issues.lifecycle import why_not_writable
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.reconcile.collect import Collected, Collector
from bot.reconcile.proposals import Wishes, propose, searches_on_its_branch
from bot.render.reasons import Hold


@dataclass(frozen=True)
class Prospect:
    """A search's step, with its probe ready to send."""

    step: Step | None = None
    launch: Launch | None = None
    holds: tuple[Hold, ...] = ()


@dataclass(frozen=True)
class Bisector:
    """Serves one look at one watch. It writes nothing to GitHub."""

    collected: Collected
    collector: Collector
    preparer: Preparer

    def prospect(self, *, may_probe: bool) -> Prospect:
        """What the watch's search does now. With `bisect.auto`, that may be a new one."""
        bisect, holds = latest(self.collected), []
        try:
            bisect = self._followed(bisect) if bisect else None
            try:
                bisect = self._automatic() or bisect
            except (BadInput, Refused, Rejected) as error:
                why = str(error).splitlines()[0]
                holds.append(Hold("not_started", {"kind": "bisect", "why": why}))
            step, launch = self._step(bisect, may_probe) if bisect else (None, None)
            if step and step.bisect != bisect:
                step = replace(step, bisect=self._with_pull_request(step.bisect).revised())
        except (Unanswered, Rejected) as error:  # the issue matters more than the search
            waiting = Hold("experiment_waits", {"kind": "bisect", "why": error})
            return Prospect(Step(bisect) if bisect else None, holds=(waiting,))
        return Prospect(step, launch, tuple(filter(None, (*holds, step.hold if step else None))))

    def _followed(self, bisect: Bisect) -> Bisect:
        if not bisect.under_way:
            return bisect
        collected, store = self.collected, self.collector.store
        reader = ProbeReader(collected.api, collected.snapshot, store, self.collector.rules)
        found = reader.follow(bisect, find_target(collected, bisect.sought))
        if found != bisect:
            store.bisects.put(collected.watch.name, found := found.revised())
        return found

    def _automatic(self) -> Bisect | None:
        snapshot = self.collected.snapshot
        target = automatic_target(self.collected)
        if not target or why_not_writable(snapshot.repository, self.collected.tracker):
            return None
        bisects, key = self.collector.store.bisects, f"auto:{target.bad.id}"
        proposal = propose(self.collected, self.preparer, bisects, key, target, Wishes())
        proposal.check_agreed()
        return proposal.bisect

    def _step(self, bisect: Bisect, may_probe: bool) -> tuple[Step, Launch | None]:
        snapshot = self.collected.snapshot
        line = self._line(bisect) if bisect.is_running else ()
        while (step := plan_step(bisect, line, self.collected)).probe and may_probe:
            try:
                return self._prepared(step.bisect, step.probe)
            except (Undispatchable, StartsOthers) as error:
                entered = with_probe(step.bisect, step.probe, snapshot, None)
                bisect = replace(stepped_around(entered, str(error)), placed=bisect.placed)
            except (BadInput, Refused, Rejected) as error:
                return winding_up(stopped(step.bisect, Stop.TROUBLE, str(error)), snapshot), None
        return replace(step, probe=None), None

    def _prepared(self, bisect: Bisect, commit: str) -> tuple[Step, Launch | None]:
        collected, target = self.collected, find_target(self.collected, bisect.sought)
        assert target
        watches, bisects = self.preparer.watches, self.collector.store.bisects
        if not bisect.placed and searches_on_its_branch(collected.watch, watches, bisects):
            return Step(bisect, hold=Hold("branch_in_use", {"branch": bisect.ref})), None
        probes = ProbePreparer(self.preparer, collected.snapshot, collected.verdict, target)
        probes.check_origin(collected.api, bisect.bad)
        launch = probes.launch(commit, forced=bisect.forced)
        if (launch.workflow_id, launch.ref) != (bisect.workflow, bisect.ref):
            raise Refused("the watch's `dispatch` has changed in the config")
        if launch.conflicts:
            return Step(bisect, hold=Hold("trial_conflicts", {"why": launch.conflicts[0]})), None
        launch.check(yes=bisect.agreed, force=False)
        tip = scratch.own_tip(collected.api, bisect.ref, bisect.placed) if bisect.scratch else None
        return Step(with_probe(bisect, commit, collected.snapshot, tip), probe=commit), launch

    def _line(self, bisect: Bisect) -> tuple[Commit, ...]:
        try:
            return read_line(self.collected.api, bisect.good, bisect.bad)
        except (Refused, Rejected):
            return ()

    def _with_pull_request(self, bisect: Bisect) -> Bisect:
        if not (culprit := bisect.culprit):
            return bisect
        number = pulls.number_for_commit(self.collected.api, culprit.sha)
        return replace(bisect, left=(replace(culprit, pull_request=number),))
