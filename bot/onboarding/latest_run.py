"""Finds the test reports and the numbers that a drafted watch's latest run really has."""

import re
from collections.abc import Iterable, Iterator, Sequence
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
        if not collected.verdict.run:
            return draft
        api, run = collected.api, runs.with_jobs(collected.api, collected.verdict.run)
        names = [job.name for job in run.jobs or ()]
        jobs = tuple(glob for glob in draft.jobs if any(matches(one, [glob]) for one in names))
        draft = _with_artifacts(replace(draft, jobs=jobs), api, run)
        return replace(draft, metrics=(*draft.metrics, *_in_logs(collector, api, run, jobs)))
    except BotError as error:
        return replace(draft, run_unread=str(error))


def _with_artifacts(draft: Draft, api: Api, run: Run) -> Draft:
    listed = artifacts.latest(artifacts.of_run(api, run.id))
    small = {one.name: one for one in listed if not one.expired and one.size <= LARGEST_TRIED}
    tests, metrics = [], []
    for glob, name in _samples(small, run):
        with suppress(NotFound, Unanswered, artifacts.TooLarge):
            has_tests, reading = _read(api, run, small[name])
            tests += [glob] if has_tests else []
            metrics += _source("artifact", glob, [reading])
    return replace(draft, tests=tuple(tests), metrics=tuple(metrics))


def _read(api: Api, run: Run, artifact: Artifact) -> tuple[bool, Reading]:
    """Whether the artifact holds a JUnit report, and its numbers."""
    with artifacts.download(api, artifact) as download:
        file, source = cast(BinaryIO, download), MetricSource(artifact="*")
        results, _ = read_reports(file, artifact.name, ["**/*.xml"])
        file.seek(0)
        return bool(results), readers.read_artifact(file, artifact.name, source, RunMarks.of(run))


def _in_logs(collector: Collector, api: Api, run: Run, only: Sequence[str]) -> Iterator[Source]:
    ran = {j.name: j for j in run.jobs or () if j.started and matches(j.name, only or ["*"])}
    for glob, name in _samples(ran, run):
        alone, source = replace(run, jobs=(ran[name],)), MetricSource(job="*")
        found = read_run(api, alone, [source], collector.rules, collector.clock.now())
        yield from _source("job", glob, [one.reading for one in found])


def _source(kind: str, glob: str, readings: Iterable[Reading]) -> list[Source]:
    """A source, if there are numbers that can get worse. Any JSON file has some that cannot."""
    names = [value.name for one in readings for value in one.values if value.better]
    return [Source(kind, glob, len(names), names[0])] if names else []


def _samples(names: Iterable[str], run: Run) -> list[tuple[str, str]]:
    """The globs to try, the likeliest first, each with one name that it matches."""
    by_glob = {lasting_glob(name, RunMarks.of(run).words): name for name in names}
    by_glob.pop("*", None)
    return sorted(by_glob.items(), key=lambda pair: not _LIKELY.search(pair[1]))[:MOST_TRIED]


def lasting_glob(name: str, words: Iterable[str]) -> str:
    """A glob for the name on any night and in any leg: without dates, ids and matrix values."""
    common = SequenceMatcher(None, name, stable_name(name, words), autojunk=False)
    pieces = ((tag, name[start:end]) for tag, start, end, _, _ in common.get_opcodes())
    parts = ("*" if tag != "equal" and re.search(r"\w", text) else text for tag, text in pieces)
    return re.sub(r"\*+", "*", _LEG.sub("*", "".join(parts)))
