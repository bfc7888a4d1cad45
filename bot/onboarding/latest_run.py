"""Finds the test reports and the numbers that a drafted watch's latest run really has."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import BinaryIO, cast

from bot.config.metrics import MetricSource
from bot.config.watch import Watch
from bot.core.errors import BotError
from bot.core.globs import matches
from bot.core.runs import Artifact, Run
from bot.github import artifacts, runs
from bot.github.api import Api
from bot.github.errors import NotFound, Unanswered
from bot.health.records import Verdict
from bot.logs.tests.junit import read_reports
from bot.numbers import readers
from bot.numbers.readers.names import RunMarks, stable_name
from bot.numbers.readings import Reading
from bot.numbers.values import read_run
from bot.onboarding.survey import Draft, Source
from bot.reconcile.collect import Collector

MOST_TRIED = 8  # artifacts of a run, and as many logs
LARGEST_TRIED = 20 * artifacts.MIB
_LEG = re.compile(r"(?<= \()[^()]+|(?<=[-_ ])\d+$")  # matrix values, or a shard's number
_LAST_WORD = re.compile(r"(?<=[-_ ])[A-Za-z0-9.]+$")
_PASSED = re.compile(r"(?<![a-z])pass(?:ed|es)$|passed[ _]?tests$", re.IGNORECASE)
_LIKELY = re.compile(r"junit|test|report|result|bench|perf|metric|eval|accuracy", re.IGNORECASE)


def with_latest_run(collector: Collector, draft: Draft) -> Draft:
    """The draft with `tests` and `metrics`. If the run cannot be read, it says so instead."""
    watch = Watch(
        repo=draft.repo,
        workflow=draft.workflow.file_name,
        events=draft.events,
        branch=draft.branch or None,
    )
    try:
        collected = collector.look_now(watch)
        api, tried = collected.api, _telling_runs(collected.verdict)
        if not tried:
            return draft
        whole = [runs.with_jobs_as_they_ran(api, run) for run in tried]
        names = [job.name for run in whole for job in run.jobs or ()]
        jobs = tuple(glob for glob in draft.jobs if any(matches(one, [glob]) for one in names))
        draft = replace(draft, jobs=jobs)
        for run in whole:
            draft = _with_logs(_with_artifacts(draft, api, run), collector, api, run)
        return _without_repeats(draft)
    except BotError as error:
        return replace(_without_repeats(draft), run_unread=str(error))


def _telling_runs(verdict: Verdict) -> list[Run]:
    """The latest run and, since a red one may have died early, the last green or the one before."""
    if not (run := verdict.run):
        return []
    earlier = (one.run for one in verdict.streak if one.run.number < run.number)
    before = None if run.conclusion == "success" else verdict.last_green or next(earlier, None)
    return [run, before] if before else [run]


def _with_artifacts(draft: Draft, api: Api, run: Run) -> Draft:
    listed = artifacts.latest(artifacts.of_run(api, run.id))
    small = {one.name: one for one in listed if not one.expired and one.size <= LARGEST_TRIED}
    samples, untried = _samples(small, run)
    tests, metrics = list(draft.tests), list(draft.metrics)
    for glob, name in samples:
        with suppress(NotFound, Unanswered, artifacts.TooLarge):
            has_tests, reading = _read(api, run, small[name])
            tests += [glob] if has_tests else []
            metrics += _source("artifact", glob, [reading])
    return replace(
        draft, tests=tuple(tests), metrics=tuple(metrics), untried=draft.untried + untried
    )


def _read(api: Api, run: Run, artifact: Artifact) -> tuple[bool, Reading]:
    """Whether the artifact holds a JUnit report, and its numbers."""
    with artifacts.download(api, artifact) as download:
        file, source = cast(BinaryIO, download), MetricSource(artifact="*")
        results, _ = read_reports(file, artifact.name, ["**/*.xml"])
        file.seek(0)
        return bool(results), readers.read_artifact(file, artifact.name, source, RunMarks.of(run))


def _with_logs(draft: Draft, collector: Collector, api: Api, run: Run) -> Draft:
    ran = {j.name: j for j in run.jobs or () if j.started and matches(j.name, draft.jobs or ["*"])}
    samples, untried = _samples(ran, run)
    metrics = list(draft.metrics)
    for glob, name in samples:
        alone, source = replace(run, jobs=(ran[name],)), MetricSource(job="*")
        found = read_run(api, alone, [source], collector.rules, collector.clock.now())
        metrics += _source("job", glob, [one.reading for one in found])
    return replace(draft, metrics=tuple(metrics), untried=draft.untried + untried)


def _source(kind: str, glob: str, readings: Iterable[Reading]) -> list[Source]:
    """A source, if there are numbers that can get worse. Any JSON file has some that cannot.

    What counts passed tests is a test report, whose times and counts only follow the suite's size.
    """
    names = [value.name for one in readings for value in one.values if value.better]
    is_a_report = any(map(_PASSED.search, names))
    return [Source(kind, glob, len(names), names[0])] if names and not is_a_report else []


def _samples(names: Iterable[str], run: Run) -> tuple[list[tuple[str, str]], tuple[str, ...]]:
    """The globs to try, each with one name that it matches, and the likely ones that are too many.

    One that is too many is joined with those that differ from it only in their last word.
    """
    likely_first = sorted(names, key=lambda name: not _LIKELY.search(name))
    by_glob = {lasting_glob(name, RunMarks.of(run).words): name for name in likely_first}
    by_glob.pop("*", None)
    sizes = Counter(map(_wider, by_glob))
    joined = {wide for wide in map(_wider, list(by_glob)[MOST_TRIED:]) if sizes[wide] > 1}
    ranked = list({_wider(g) if _wider(g) in joined else g: n for g, n in by_glob.items()}.items())
    return ranked[:MOST_TRIED], tuple(g for g, name in ranked[MOST_TRIED:] if _LIKELY.search(name))


def _wider(glob: str) -> str:
    """The glob with a star for its last word, unless that is a likely word such as `results`."""
    return _LAST_WORD.sub(lambda last: last[0] if _LIKELY.search(last[0]) else "*", glob)


def _without_repeats(draft: Draft) -> Draft:
    """The draft without the globs that another of them takes in."""

    def widest(globs: Sequence[str]) -> tuple[str, ...]:
        unique = dict.fromkeys(globs)
        return tuple(one for one in unique if not matches(one, [g for g in unique if g != one]))

    sources = {(one.kind, one.glob): one for one in draft.metrics}
    metrics = tuple(
        one
        for one in sources.values()
        if one.glob in widest([g for k, g in sources if k == one.kind])
    )
    return replace(draft, tests=widest(draft.tests), metrics=metrics, untried=widest(draft.untried))


def lasting_glob(name: str, words: Iterable[str]) -> str:
    """A glob for the name on any night and in any leg: without dates, ids and matrix values."""
    common = SequenceMatcher(None, name, stable_name(name, words), autojunk=False)
    pieces = ((tag, name[start:end]) for tag, start, end, _, _ in common.get_opcodes())
    parts = ("*" if tag != "equal" and re.search(r"\w", text) else text for tag, text in pieces)
    return re.sub(r"\*+", "*", _LEG.sub("*", "".join(parts)))
