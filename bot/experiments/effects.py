"""Reads what a changed commit's run mends and breaks, beside a run without the change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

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
    without_the_unknown,
)
from bot.experiments.judging import answer_by_tests, has_worsened
from bot.experiments.kinds import KINDS
from bot.experiments.reading import LogUnread, RunReader, require_logs
from bot.experiments.records import Answer, Effects, Experiment, Parts, Some, Sought
from bot.experiments.targets import (
    Target,
    answer_by_level,
    find_target,
    runs_like_the_nightly,
    targets,
)
from bot.failures.records import Leg, without_step
from bot.failures.results import AttemptResults
from bot.health.jobs import decides
from bot.numbers.judging import criteria_of
from bot.numbers.records import source_key
from bot.numbers.store import NumberStore
from bot.workflow import is_skipped_by_design

MOST_NAMED = 10


@dataclass(frozen=True)
class _Sides:
    """What the runs with a change show, and those without it."""

    after: list[AttemptResults]  # the latest first
    before: list[AttemptResults]  # the base's, and then the last good one
    alike: list[AttemptResults]  # those of `before` that were meant to run as much as a trial


@dataclass(frozen=True)
class _Comparison:
    sides: _Sides
    broken: Failures
    short: list[str]  # the jobs that ran less with the change
    worse: list[Sought]  # numbers
    unread: list[str]  # the red jobs of which a log is lacking, with the change or without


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
    if experiment.kind == "unpin":
        found = _compare_an_unpin(reader, changed, base, database)
    else:
        found = _compare_a_mend(reader, changed, base, database, target)
    if kind.proposes and found.unread and not (found.broken or found.worse):
        raise LogUnread(found.unread[0])
    if kind.proposes and _calls_for_another_run(found, experiment, parts):
        return _without(experiment, run.id)
    for results in found.sides.after if kind.proposes and not found.broken else ():
        require_logs(results, found.short)
    short = _some_jobs(found.short if kind.proposes else ())
    return replace(_effects(reader, run, base, found), left_out=short)


def _compare_a_mend(
    reader: RunReader,
    changed: Sequence[Run],
    base: Run | None,
    database: Database,
    target: Target | None,
) -> _Comparison:
    """Takes the runs together, so that trouble in just one of them is put down to chance."""
    good = reader.run(target.good.id if target and target.good else None)
    sides = _read_sides(reader, changed, base, good)
    leg = target.subject if target and isinstance(target.subject, Leg) else None
    sought = without_step(leg.key) if leg else None
    broken, unread = _broken(reader, sides.after, sides.before, sought)
    cut = _that_decide(reader.assessment.watch, left_out(sides.after, sides.alike), sides.alike)
    # Going back may bring the last good run's numbers back, such as the time that all tests take.
    worse = list(_worse_numbers(reader, changed, base, database, good))
    short = _unless_by_design(reader, cut, changed[0], target)
    return _Comparison(sides, broken, short, worse, unread)


def _compare_an_unpin(
    reader: RunReader, changed: Sequence[Run], base: Run | None, database: Database
) -> _Comparison:
    """Takes each run alone. What the pin holds off may hide in any job that fails or is skipped."""
    green = reader.assessment.verdict.last_green
    sides = _read_sides(reader, changed, base, reader.run(green.id if green else None))
    broken: Failures = {}
    cut: list[str] = []
    unread: list[str] = []
    worse: list[Sought] = []
    for run, results in zip(changed, sides.after, strict=True):
        new, unknown = _broken(reader, [results], sides.before)
        broken, unread = broken | new, unread + unknown
        if base:
            broken |= _unless_flaky(reader, failing_otherwise(results, sides.before[0]))
        cut += [*left_out([results], sides.alike), *held_up(results, sides.alike)]
        worse += _worse_numbers(reader, [run], base, database)
    short = _that_decide(reader.assessment.watch, dict.fromkeys(cut), sides.alike)
    return _Comparison(sides, broken, short, list(dict.fromkeys(worse)), unread)


def _read_sides(
    reader: RunReader, changed: Sequence[Run], base: Run | None, good: Run | None
) -> _Sides:
    after = list(map(reader.whole, changed))
    before = [reader.whole(one, changed[0]) for one in (base, good) if one]
    # Trials that are run in another way than the nightly may be meant to run less than it.
    is_alike = runs_like_the_nightly(reader.assessment.watch)
    return _Sides(after, before, before if is_alike else before[: bool(base)])


def _unless_by_design(
    reader: RunReader, names: Sequence[str], run: Run, target: Target | None
) -> list[str]:
    """Drops the jobs that no trial would run, unless the target fails in them too."""
    snapshot, failing = reader.assessment.snapshot, target.jobs if target else ()
    ends = {job.name: job.conclusion for job in run.jobs or ()}
    known = (run.branch, ends, snapshot.file, snapshot.called)
    return [name for name in names if name in failing or not is_skipped_by_design(name, *known)]


def _calls_for_another_run(found: _Comparison, experiment: Experiment, parts: Parts) -> bool:
    """Whether a lost runner, or for the first time a cancelled job, hides what a job would show."""
    if found.broken:
        return all(one.symptom.transient for one in found.broken.values())
    is_a_repeat = any(t.answer is Answer.LOST for t in experiment.trials if t.parts == parts)
    return not is_a_repeat and any(
        was_interrupted(found.sides.after[0].job(n)) for n in found.short
    )


def effects_of_a_branch(reader: RunReader, run: Run, database: Database) -> Effects:
    """The same for a run that a person has dispatched, beside the watch's latest. Raises NotYet."""
    latest, run = reader.assessment.verdict.run, reader.opened(run)
    base = reader.run(latest.id if latest else None)
    return _effects(reader, run, base, _compare_a_mend(reader, [run], base, database, None))


def _effects(reader: RunReader, run: Run, base: Run | None, compared: _Comparison) -> Effects:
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
    broken = [*_named(compared.broken), *compared.worse]
    not_run = [one for one in fared[None] if one.job not in compared.unread]
    lists = (broken, fared[Answer.GOOD], fared[Answer.BAD], not_run)
    effects = Effects(run.id, base.id if base else None, *map(_some, lists))
    unrun = _skipped(reader.assessment.watch, compared.sides)
    return replace(effects, skipped=unrun, unread=_some_jobs(compared.unread))


def _some(listed: Sequence[Sought]) -> Some:
    return Some(len(listed), tuple(listed[:MOST_NAMED]), len({one.digest for one in listed}))


def _some_jobs(names: Sequence[str]) -> Some:
    return _some([Sought(name, digest(name)) for name in names])


def _skipped(watch: Watch, sides: _Sides) -> Some:
    """The jobs that a change's runs have skipped, and then the steps."""
    changed, before = sides.after, sides.before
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
) -> tuple[Failures, list[str]]:
    found = _unless_flaky(reader, newly_failing(changed, before, sought), sought)
    return without_the_unknown(found, changed, before)


def _unless_flaky(reader: RunReader, found: Failures, sought: str | None = None) -> Failures:
    failures = reader.assessment.evidence.failures
    legs = (leg for one in failures for leg in one.legs if leg.status == "flaky")
    flaky = {without_step(leg.key) for leg in legs} - {sought}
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
