"""Reads what a changed commit's run mends and breaks, beside a run without the change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

from bot.config.watch import Watch
from bot.core.runs import Run
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.experiments.comparing import (
    Failures,
    failing_otherwise,
    held_up,
    left_out,
    newly_failing,
    skipped,
    skipped_steps,
    was_interrupted,
)
from bot.experiments.judging import answer_by_tests, has_worsened
from bot.experiments.kinds import KINDS
from bot.experiments.reading import RunReader
from bot.experiments.records import Answer, Effects, Experiment, Parts, Some, Sought
from bot.experiments.targets import answer_by_level, find_target, runs_like_the_nightly, targets
from bot.failures.records import Leg
from bot.failures.results import AttemptResults
from bot.health.jobs import decides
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

    def fails_in(run: Run) -> bool:
        sought = target if kind.seeks else None
        return bool(sought and reader.answer(run, sought, retry_is_bad=True) is Answer.BAD)

    if base_id and not (base and (fails_in(base) or not kind.seeks)):
        return _without(experiment, base_id)
    trials = [one for one in experiment.judged(parts) if one.answer is not Answer.BAD]
    trials = trials if kind.seeks else experiment.judged(parts)
    if not (run := reader.run(trials[-1].run)):
        return _without(experiment, trials[-1].run)
    changed = [run, *(other for one in trials[:-1] if (other := reader.run(one.run)))]
    for one in changed:  # it may have been re-run since it was judged
        if one.earlier and fails_in(one):
            return _without(experiment, one.id, Answer.BAD)
    return _compared(experiment, parts, changed, base, reader, database)


def _compared(
    experiment: Experiment,
    parts: Parts,
    changed: Sequence[Run],
    base: Run | None,
    reader: RunReader,
    database: Database,
) -> Effects | Experiment:
    """Compares a change's runs, the latest first, with the base's and the last good one."""
    kind, target = KINDS[experiment.kind], find_target(reader.assessment, experiment.sought)
    run = changed[0]
    good = reader.run(target.good.id if target and target.good else None)
    # An unpin seeks no failure, so any that the base has may hide what the pin holds off.
    is_an_unpin, green = kind.proposes and not kind.seeks, reader.assessment.verdict.last_green
    usual = reader.run(green.id) if is_an_unpin and green else good
    after, before = list(map(reader.whole, changed)), [reader.whole(base, run)] if base else []
    watch, earlier = reader.assessment.watch, [reader.whole(usual, run)] if usual else []
    sought = target.subject.key if target and isinstance(target.subject, Leg) else None
    # Trouble in just one run of a mend is put down to chance. An unpin must hold up in each.
    groups = [slice(None)] if kind.seeks else [slice(n, n + 1) for n in range(len(changed))]
    found = (_broken(reader, after[group], [*before, *earlier], sought) for group in groups)
    broken = {place: one for failures in found for place, one in failures.items()}
    for one, on_base in product(after, before) if is_an_unpin else ():
        broken |= _unless_flaky(reader, failing_otherwise(one, on_base))
    if kind.proposes and broken and all(one.symptom.transient for one in broken.values()):
        return _without(experiment, run.id)  # a lost runner hides what that job would have shown
    # Trials that are run in another way than the nightly may be meant to run less than it.
    alike = [*before, *earlier] if runs_like_the_nightly(watch) else before
    cut = [name for group in groups for name in left_out(after[group], alike)]
    cut += [name for one in after if is_an_unpin for name in held_up(one, alike)]
    short = _that_decide(watch, dict.fromkeys(cut), alike) if kind.proposes else []
    is_a_repeat = any(t.answer is Answer.LOST for t in experiment.trials if t.parts == parts)
    if not (broken or is_a_repeat) and any(was_interrupted(after[0].job(name)) for name in short):
        return _without(experiment, run.id)
    # Going back may bring the last good run's numbers back, such as the time that all tests take.
    numbers = (_worse_numbers(reader, changed[group], base, database, good) for group in groups)
    effects = _effects(reader, run, base, [*_named(broken), *dict.fromkeys(chain(*numbers))])
    unrun = _skipped(watch, after, [*before, *earlier])
    return replace(effects, left_out=_some_jobs(short), skipped=unrun)


def effects_of_a_branch(reader: RunReader, run: Run, database: Database) -> Effects:
    """The same for a run that a person has dispatched, beside the watch's latest. Raises NotYet."""
    latest, run = reader.assessment.verdict.run, reader.opened(run)
    base = reader.run(latest.id if latest else None)
    after, before = [reader.whole(run)], [reader.whole(base)] if base else []
    worse = _worse_numbers(reader, [run], base, database)
    effects = _effects(reader, run, base, [*_named(_broken(reader, after, before)), *worse])
    return replace(effects, skipped=_skipped(reader.assessment.watch, after, before))


def _effects(reader: RunReader, run: Run, base: Run | None, broken: Sequence[Sought]) -> Effects:
    """Adds how each of the watch's open failures and regressions has fared."""
    found = [one for one in targets(reader.assessment) if one.is_open]
    results = reader.whole(run)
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
    return Effects(run.id, base.id if base else None, *map(_some, lists))


def _some(listed: Sequence[Sought]) -> Some:
    return Some(len(listed), tuple(listed[:MOST_NAMED]), len({one.digest for one in listed}))


def _some_jobs(names: Sequence[str]) -> Some:
    return _some([Sought(name, digest(name)) for name in names])


def _skipped(
    watch: Watch, changed: Sequence[AttemptResults], before: Sequence[AttemptResults]
) -> Some:
    """The jobs that a change's runs have skipped, and then the steps."""
    steps = skipped_steps(changed, before)
    of_steps = (
        f"{job} / {step}" for job in _that_decide(watch, steps, before) for step in steps[job]
    )
    return _some_jobs([*_that_decide(watch, skipped(changed, before), before), *of_steps])


def _that_decide(watch: Watch, names: Iterable[str], runs: Sequence[AttemptResults]) -> list[str]:
    known = {one.job.name for run in runs for one in run.all_jobs() if decides(watch, one.job)}
    return [name for name in names if name in known]


def _broken(
    reader: RunReader,
    changed: Sequence[AttemptResults],
    before: Sequence[AttemptResults],
    sought: str | None = None,
) -> Failures:
    return _unless_flaky(reader, newly_failing(changed, before, sought), sought)


def _unless_flaky(reader: RunReader, found: Failures, sought: str | None = None) -> Failures:
    failures = reader.assessment.evidence.failures
    flaky = {leg.key for one in failures for leg in one.legs if leg.status == "flaky"} - {sought}
    return {(job, key): one for (job, key), one in found.items() if key not in flaky}


def _named(broken: Failures) -> Iterator[Sought]:
    return (Sought(job, digest(key), one.test or "") for (job, key), one in broken.items())


def _worse_numbers(
    reader: RunReader,
    changed: Sequence[Run],
    base: Run | None,
    database: Database,
    last_good: Run | None = None,
) -> Iterator[Sought]:
    """The numbers that each run of a change has worse than the base, and than the last good run."""
    watch, store = reader.assessment.watch, NumberStore(database)
    sources = {source_key(one): one for one in watch.metrics}
    known = {key: one for key, one in store.series(watch.name).items() if one.source in sources}
    if not base or not (on_base := reader.values(base, known)):
        return
    known, summaries = {key: known[key] for key in on_base}, store.summaries(watch.name)
    on_good = reader.values(last_good, known) if last_good else {}
    measured = [reader.values(run, known) for run in changed]
    for key, series in known.items():
        history = summaries[key].state.values if key in summaries else ()
        criteria = criteria_of(series, sources[series.source])
        values = [one[key] for one in measured if key in one]
        pairs = product(values, (on_base[key], on_good.get(key, on_base[key])))
        if values and all(has_worsened(*pair, history, criteria) for pair in pairs):
            yield Sought(series.place, key, series.name, is_number=True)


def _without(
    experiment: Experiment, run_id: int | None, answer: Answer = Answer.LOST
) -> Experiment:
    assert experiment.fix
    fix = experiment.fix
    fix = replace(fix, base_run=None) if fix.base_run == run_id else fix
    trials = (replace(t, answer=answer) if t.run == run_id else t for t in experiment.trials)
    return replace(experiment.with_trials(*trials), fix=fix).revised()
