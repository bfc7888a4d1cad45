"""The one place that writes an experiment's record."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.core.writes import Write
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.database.locks import Lease
from bot.experiments.copies import later_copy, refuse_a_second
from bot.experiments.records import Experiment, Stop
from bot.experiments.store import ExperimentStore
from bot.issues.assessment import Assessment
from bot.launches.spending import spending_scope
from bot.render.reasons import Refusal


@dataclass(frozen=True)
class RecordWriter:
    """Writes one watch's record, for as long as the watch's lock is held."""

    assessment: Assessment
    database: Database
    lease: Lease

    def save(self, experiment: Experiment, settled: Iterable[Write] = ()) -> None:
        """Stores what a pass has made of the record, and of its trial's journal entry."""
        current = self.current()
        for write in settled:
            Journal(self.database).record(write)
        if experiment != current and experiment.as_marker() != self.assessment.experiment:
            self._put(experiment)

    def start(self, experiment: Experiment) -> None:
        """Stores a new one, which the next round takes up. Raises Refused."""
        refuse_a_second(self.current())
        self._put(experiment)

    def stop(self) -> Experiment:
        """Marks it as stopped. The next round cancels its run and removes its branch."""
        if not (experiment := self.current()) or experiment.wound_up:
            raise Refusal("no_experiment")
        self._put(stopped := experiment.stopped(Stop.ASKED).revised())
        return stopped

    def current(self) -> Experiment | None:
        """The stored record, once it has caught up with the marker's."""
        snapshot, name = self.assessment.snapshot, self.assessment.watch.name
        stored = ExperimentStore(self.database).get(name)
        if not (marked := later_copy(snapshot.watch, self.assessment.tracker.marker, stored)):
            return stored
        # Without an entry in the journal, a trial is taken for one that was never sent.
        if write := marked.awaited_write(snapshot.repository.id):
            scope = spending_scope(snapshot.repository)
            Journal(self.database).begin(scope, replace(write, watch=name.casefold()))
        self._put(marked)
        return marked

    def _put(self, experiment: Experiment) -> None:
        self.lease.check()
        ExperimentStore(self.database).put(self.assessment.watch.name, experiment)
