"""A bisect's part of one look: reads its probe, plans its step, and makes the next probe ready."""

from dataclasses import dataclass, replace

from bot.collect.bisects import ProbeReader, read_line
from bot.collect.collector import Collector, View
from bot.decide.bisects import Step, plan_step, stepped_around, stopped, winding_up, with_probe
from bot.decide.lifecycle import Hold, why_not_writable
from bot.decide.targets import automatic_target, find_target
from bot.github import pulls
from bot.github.errors import Rejected, Unanswered
from bot.launches import scratch
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.launches.probes import ProbePreparer, StartsOthers, Undispatchable
from bot.model.bisects import Bisect, Stop
from bot.model.errors import BadInput, Refused
from bot.model.repos import Commit
from bot.reconcile.proposals import Wishes, propose, searches_on_its_branch


@dataclass(frozen=True)
class Prospect:
    """A search's step, with its probe ready to send."""

    step: Step | None = None
    launch: Launch | None = None
    holds: tuple[Hold, ...] = ()


@dataclass(frozen=True)
class Bisector:
    """Serves one look at one watch. It writes nothing to GitHub."""

    view: View
    collector: Collector
    preparer: Preparer

    def prospect(self, *, may_probe: bool) -> Prospect:
        """What the watch's search does now. With `bisect.auto`, that may be a new one."""
        bisect, holds = self.view.facts.bisect, []
        try:
            bisect = self._followed(bisect) if bisect else None
            try:
                bisect = self._automatic() or bisect
            except (BadInput, Refused, Rejected) as error:
                holds.append(Hold(f"`bisect.auto` starts no search: {str(error).splitlines()[0]}"))
            step, launch = self._step(bisect, may_probe) if bisect else (None, None)
            if step and step.bisect != bisect:
                step = replace(step, bisect=self._with_pull_request(step.bisect).revised())
        except (Unanswered, Rejected) as error:  # the issue matters more than the search
            waiting = Hold(f"the bisect waits: {error}")
            return Prospect(Step(bisect) if bisect else None, holds=(waiting,))
        return Prospect(step, launch, tuple(filter(None, (*holds, step.hold if step else None))))

    def _followed(self, bisect: Bisect) -> Bisect:
        if not bisect.under_way:
            return bisect
        view, store = self.view, self.collector.store
        reader = ProbeReader(view.api, view.facts, store, self.collector.rules)
        found = reader.follow(bisect, find_target(view.evidence, bisect.sought))
        if found != bisect:
            store.bisects.put(view.facts.watch.name, found := found.revised())
        return found

    def _automatic(self) -> Bisect | None:
        facts = self.view.facts
        target = automatic_target(facts, self.view.evidence)
        if not target or why_not_writable(facts.repository, facts.tracker):
            return None
        bisects, key = self.collector.store.bisects, f"auto:{target.bad.id}"
        proposal = propose(self.view, self.preparer, bisects, key, target, Wishes())
        proposal.check_agreed()
        return proposal.bisect

    def _step(self, bisect: Bisect, may_probe: bool) -> tuple[Step, Launch | None]:
        facts, evidence = self.view.facts, self.view.evidence
        line = self._line(bisect) if bisect.is_running else ()
        while (step := plan_step(bisect, line, facts, evidence)).probe and may_probe:
            try:
                return self._prepared(step.bisect, step.probe)
            except (Undispatchable, StartsOthers) as error:
                entered = with_probe(step.bisect, step.probe, facts, None)
                bisect = replace(stepped_around(entered, str(error)), placed=bisect.placed)
            except (BadInput, Refused, Rejected) as error:
                return winding_up(stopped(step.bisect, Stop.TROUBLE, str(error)), facts), None
        return replace(step, probe=None), None

    def _prepared(self, bisect: Bisect, commit: str) -> tuple[Step, Launch | None]:
        view, target = self.view, find_target(self.view.evidence, bisect.sought)
        assert target
        watches, bisects = self.preparer.watches, self.collector.store.bisects
        if not bisect.placed and searches_on_its_branch(view.facts.watch, watches, bisects):
            return Step(bisect, hold=Hold(f"another watch's bisect is using {bisect.ref}")), None
        probes = ProbePreparer(self.preparer, view.facts, view.verdict, target)
        probes.check_origin(view.api, bisect.bad)
        launch = probes.launch(commit, forced=bisect.forced)
        if (launch.workflow_id, launch.ref) != (bisect.workflow, bisect.ref):
            raise Refused("the watch's `dispatch` has changed in the config")
        if launch.conflicts:
            return Step(bisect, hold=Hold(f"the next probe waits: {launch.conflicts[0]}")), None
        launch.check(yes=bisect.agreed, force=False)
        tip = scratch.own_tip(view.api, bisect.ref, bisect.placed) if bisect.scratch else None
        return Step(with_probe(bisect, commit, view.facts, tip), probe=commit), launch

    def _line(self, bisect: Bisect) -> tuple[Commit, ...]:
        try:
            return read_line(self.view.api, bisect.good, bisect.bad)
        except (Refused, Rejected):
            return ()

    def _with_pull_request(self, bisect: Bisect) -> Bisect:
        if not (culprit := bisect.culprit):
            return bisect
        number = pulls.number_for_commit(self.view.api, culprit.sha)
        return replace(bisect, left=(replace(culprit, pull_request=number),))
