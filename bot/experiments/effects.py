"""Reads what a changed commit's run mends and breaks, beside a run without the change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from bot.core.runs import Run
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.experiments.judging import answer_by_tests, has_worsened, newly_failing
from bot.experiments.kinds import KINDS
from bot.experiments.reading import NotYet, RunReader
from bot.experiments.records import Answer, Effects, Experiment, Parts, Some, Sought
from bot.experiments.targets import answer_by_level, find_target, targets
from bot.failures.occurrences import Occurrence
from bot.failures.records import Mark
from bot.numbers.judging import criteria_of
from bot.numbers.records import source_key
from bot.numbers.store import NumberStore

MOST_NAMED = 10


def read_effects(
    experiment: Experiment, parts: Parts, reader: RunReader, database: Database
) -> Effects | Experiment:
    """The effects of a change that has passed. Raises NotYet.

    If a run turns out to prove nothing, it gives the record without that run instead.
    """
    assert experiment.fix
    kind, target = KINDS[experiment.kind], find_target(reader.assessment, experiment.sought)
    of_base = [one for one in experiment.judged(()) if one.answer is Answer.BAD or not kind.seeks]
    base_id = of_base[-1].run if of_base else experiment.fix.base_run
    base = reader.run(base_id)
    fails = base and target and reader.answer(base, target, retry_is_bad=True) is Answer.BAD
    if base_id and not (fails if kind.seeks else base):
        return _without(experiment, base_id)
    trials = [one for one in experiment.judged(parts) if one.answer is not Answer.BAD]
    trials = trials if kind.seeks else experiment.judged(parts)
    if not (run := reader.run(trials[-1].run)):
        return _without(experiment, trials[-1].run)
    broken = _broken(reader, run, base, unseen_counts=not kind.seeks)
    # What passed in another run of the same change has failed by chance.
    others = [other for one in trials[:-1] if (other := reader.run(one.run))]
    for other in others if broken else ():
        again = _broken(reader, other, base, unseen_counts=False)
        broken = {place: one for place, one in broken.items() if place in again}
    if kind.proposes and broken and all(one.symptom.transient for one in broken.values()):
        return _without(experiment, run.id)  # a lost runner hides what that job would have shown
    # Going back may bring the last good run's numbers back, such as the time that all tests take.
    good = target.good.id if target and target.good else None
    worse = _worse_numbers(reader, [run, *others], base, database, last_good=good)
    return _effects(reader, run, base, [*_named(broken), *worse])


def effects_of_a_branch(reader: RunReader, run: Run, database: Database) -> Effects:
    """The same for a run that a person has dispatched, beside the watch's latest. Raises NotYet."""
    latest, run = reader.assessment.verdict.run, reader.opened(run)
    base = reader.run(latest.id if latest else None)
    broken = _broken(reader, run, base, unseen_counts=True)
    return _effects(
        reader, run, base, [*_named(broken), *_worse_numbers(reader, [run], base, database)]
    )


def _effects(reader: RunReader, run: Run, base: Run | None, broken: Sequence[Sought]) -> Effects:
    """Adds how each of the watch's open failures and regressions has fared."""
    found = [one for one in targets(reader.assessment) if one.is_open]
    results = reader.results(run, {one.job for one in found if not one.series})
    values = reader.values(run, {one.series.id: one.series for one in found if one.series})
    fared = defaultdict(list)
    for one in found:
        if not (one.series and one.sought.levels):
            answer = answer_by_tests(one, results, flaky=True)
        elif one.series.id in values:
            answer = answer_by_level(values[one.series.id], *one.sought.levels)
        else:
            answer = None
        fared[answer if answer in (Answer.GOOD, Answer.BAD) else None].append(one.sought)
    lists = (broken, fared[Answer.GOOD], fared[Answer.BAD], fared[None])
    shown = (Some(len(listed), tuple(listed[:MOST_NAMED])) for listed in lists)
    return Effects(run.id, base.id if base else None, *shown)


def _broken(
    reader: RunReader, run: Run, base: Run | None, *, unseen_counts: bool
) -> dict[tuple[str, str], Occurrence]:
    changed = reader.results(run, ())
    red = {job for job, _ in changed.failures()}
    before = reader.results(base, red, most_others=0) if base else None
    jobs = (*changed.all_jobs(), *(before.all_jobs() if before else ()))
    if any(job.fault and job.job.name in red and job.unread is Mark.UNREAD for job in jobs):
        raise NotYet
    failures = reader.assessment.evidence.failures
    flaky = {leg.key for one in failures for leg in one.legs if leg.status == "flaky"}
    found = newly_failing(changed, before, unseen_counts=unseen_counts)
    return {(job, key): one for (job, key), one in found.items() if key not in flaky}


def _named(broken: dict[tuple[str, str], Occurrence]) -> Iterator[Sought]:
    return (Sought(job, digest(key), one.test or "") for (job, key), one in broken.items())


def _worse_numbers(
    reader: RunReader,
    changed: Sequence[Run],
    base: Run | None,
    database: Database,
    last_good: int | None = None,
) -> Iterator[Sought]:
    """The numbers that each run of a change has worse than the base, and than the last good run."""
    watch, store = reader.assessment.watch, NumberStore(database)
    sources = {source_key(one): one for one in watch.metrics}
    known = {key: one for key, one in store.series(watch.name).items() if one.source in sources}
    if not base or not (on_base := reader.values(base, known)):
        return
    known, summaries = {key: known[key] for key in on_base}, store.summaries(watch.name)
    on_good = reader.values(good, known) if (good := reader.run(last_good)) else {}
    measured = [reader.values(run, known) for run in changed]
    for key, series in known.items():
        history = summaries[key].state.values if key in summaries else ()
        criteria = criteria_of(series, sources[series.source])
        values = [one[key] for one in measured if key in one]
        pairs = product(values, (on_base[key], on_good.get(key, on_base[key])))
        if values and all(has_worsened(*pair, history, criteria) for pair in pairs):
            yield Sought(series.place, key, series.name, is_number=True)


def _without(experiment: Experiment, run_id: int | None) -> Experiment:
    assert experiment.fix
    fix = experiment.fix
    fix = replace(fix, base_run=None) if fix.base_run == run_id else fix
    trials = (replace(t, answer=Answer.LOST) if t.run == run_id else t for t in experiment.trials)
    return replace(experiment.with_trials(*trials), fix=fix).revised()
