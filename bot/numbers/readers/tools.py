"""Reads the JSON results of the benchmark and evaluation tools that the bot knows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from statistics import median

from bot.numbers.readers.digits import measured
from bot.numbers.readers.json_text import Record, as_list, as_object, objects_in
from bot.numbers.readers.limits import MAX_FOUND
from bot.numbers.readings import Value

_TOOLS_KEYS = frozenset(
    ("benchmarks", "results", "primaryMetric", "reason", "mean", "completed", "mean_ttft_ms")
)
# For hyperfine and nanobench: a key that marks a result, and the keys of its name and its time.
_TIMED_RESULTS = (("times", "command", "mean"), ("median(elapsed)", "name", "median(elapsed)"))
_SERVING_KEY = re.compile(r"\w+_(throughput|goodput)|(mean|median|std|p[\d.]+)_\w+_ms|failed")
_NOT_A_SCORE = re.compile(r"alias|name|samples?(_len|_count)?|.*_stderr.*")
_CRITERION_OTHER = re.compile(
    r"(^|/)((base|change)/estimates|(new|base)/(benchmark|sample|tukey|raw))\.(json|csv)$"
)


def read_known_tool(document: Record) -> list[Value] | None:
    """The values of a JSON object that a known tool wrote. None if it is no such tool's."""
    if _TOOLS_KEYS.isdisjoint(document):
        return None
    benchmarks, results = objects_in(document.get("benchmarks")), document.get("results")
    for mark, read in (("stats", _pytest_benchmark), ("real_time", google_benchmark)):
        if any(mark in one for one in benchmarks):
            return read(benchmarks)
    if any("runs" in one for one in benchmarks):
        return _pyperf(benchmarks, as_object(document.get("metadata")))
    if "primaryMetric" in document:
        return _jmh(document)
    if "result_columns" in document:
        return _asv(as_object(results), as_list(document["result_columns"]))
    for mark, name, time in _TIMED_RESULTS:
        if runs := [one for one in objects_in(results) if mark in one and name in one]:
            return _timed_results(runs, name, time)
    if document.get("reason") in ("benchmark-complete", "group-complete"):  # cargo-criterion
        typical = as_object(document.get("typical"))
        return measured(str(document.get("id")), typical.get("estimate"), typical.get("unit"))
    if "point_estimate" in (mean := as_object(document.get("mean"))):  # Criterion's estimates.json
        return measured("mean", mean["point_estimate"], "ns")
    return _of_a_model(document)


def _timed_results(runs: Sequence[Record], name: str, time: str) -> list[Value]:
    """The results of hyperfine or nanobench. `name` and `time` are keys."""
    values: list[Value] = []
    for one in runs:
        words = (f"command={one[name]}",) if len(runs) > 1 else ()
        former = " ".join(("results", *words, time)) if name == "command" else ""
        found = measured(str(one[name]), one.get(time), "s")
        values += (replace(value, former_name=former) for value in found)
    return values


def _of_a_model(document: Record) -> list[Value] | None:
    """The values of an evaluation or a serving benchmark. None if the object is neither."""
    tasks = as_object(document.get("results"))
    has_filters = any("," in key for scores in tasks.values() for key in as_object(scores))
    if has_filters or (tasks and ("versions" in document or "higher_is_better" in document)):
        return _lm_eval(tasks, as_object(document.get("higher_is_better")))
    if ("request_throughput" in document and "completed" in document) or "mean_ttft_ms" in document:
        return _serving(document)
    return None


def is_working_file(path: str) -> bool:
    """Whether Criterion keeps this file for itself: raw samples, or an earlier run's results."""
    return bool(_CRITERION_OTHER.search(path))


def median_of_each(values: Sequence[Value]) -> list[Value]:
    """One value for each name: the median of its repetitions."""
    repetitions = defaultdict(list)
    for value in values:
        repetitions[value.name].append(value)
    return [
        replace(alike[0], value=median(one.value for one in alike))
        for alike in repetitions.values()
    ]


def _serving(document: Record) -> list[Value]:
    """The results of vLLM's and SGLang's benchmarks. Older versions do not count what failed."""
    asked, completed = document.get("num_prompts"), document.get("completed")
    if isinstance(asked, int) and isinstance(completed, int):
        document = {**document, "failed": document.get("failed", max(asked - completed, 0))}
    keys = [*filter(_SERVING_KEY.fullmatch, document)]
    values = [value for key in keys for value in measured(key, document[key])]
    return values if "failed" in keys else values + measured("completed", completed, None, "higher")


def _pyperf(benchmarks: Sequence[Record], shared: Record) -> list[Value]:
    values = []
    for one in benchmarks:
        about = {**shared, **as_object(one.get("metadata"))}
        unit = {"second": "s", "byte": "B"}.get(str(about.get("unit", "second")))
        samples = (x for run in objects_in(one.get("runs")) for x in as_list(run.get("values")))
        if numbers := [sample for sample in samples if isinstance(sample, int | float)]:
            values += measured(str(about.get("name")), sum(numbers) / len(numbers), unit)
    return values


def _asv(results: Record, columns: Sequence[object]) -> list[Value]:
    """Each benchmark's result for each combination of its parameters. The prefix says its unit."""
    values: list[Value] = []
    for name, cells in results.items():
        row = dict(zip(map(str, columns), as_list(cells), strict=False))
        kind = name.rpartition(".")[2].partition("_")[0]
        unit = {"time": "s", "timeraw": "s", "mem": "B", "peakmem": "B"}.get(kind)
        settings = islice(
            product(*map(as_list, as_list(row.get("params")))),
            MAX_FOUND + 1 - min(len(values), MAX_FOUND),
        )
        for setting, result in zip(settings, as_list(row.get("result")), strict=False):
            label = f"{name}({', '.join(map(str, setting))})" if setting else name
            values += (replace(one, name=label) for one in measured(name, result, unit))
    return values


def _jmh(document: Record) -> list[Value]:
    name, mode = str(document.get("benchmark")), str(document.get("mode"))
    parameters = as_object(document.get("params"))
    settings = dict(parameters)
    if document.get("threads", 1) != 1:
        settings["threads"] = document["threads"]

    def read(label: str, metric: object) -> list[Value]:
        score, unit = (as_object(metric).get(key) for key in ("score", "scoreUnit"))
        return jmh_score(label, mode, settings, score, unit)

    pairs = [*sorted(parameters.items()), ("threads", document.get("threads"))]
    former = " ".join((name, *(f"{key}={value}" for key, value in pairs), "primaryMetric.score"))
    values = [replace(one, former_name=former) for one in read(name, document["primaryMetric"])]
    for key, metric in as_object(document.get("secondaryMetrics")).items():
        values += read(f"{name}:{key}", metric)
    return values


def jmh_score(name: str, mode: str, settings: Record, score: object, unit: object) -> list[Value]:
    """One score of JMH. Only its unit says which way is good, since its name is a method's."""
    words = (f"{key}={value}" for key, value in sorted(settings.items()) if value != "N/A")
    label, profiled = (
        " ".join((name.replace("\N{MIDDLE DOT}", ""), mode, *words)),
        name.partition(":")[2],
    )
    values = measured("", score, unit)
    # What a profiler counts for each second, or for the whole run, grows as the code gets faster.
    is_aimless = bool(profiled) and not str(unit).endswith("/op")
    return [replace(one, name=label, better=None if is_aimless else one.better) for one in values]


def _pytest_benchmark(benchmarks: Sequence[Record]) -> list[Value]:
    return [
        value
        for one in benchmarks
        for value in measured(
            str(one.get("fullname") or one.get("name")),
            as_object(one.get("stats")).get("mean"),
            "s",
        )
    ]


def google_benchmark(benchmarks: Sequence[Record]) -> list[Value]:
    """Each benchmark's real time. Of several repetitions it takes the median."""
    repetitions: list[Value] = []
    medians: dict[str, Value] = {}
    for one in benchmarks:
        if one.get("error_occurred") or one.get("skipped"):
            continue
        name = str(one.get("name"))
        summary = re.fullmatch(r"(.*)_(mean|median|stddev|cv|BigO|RMS)", name)
        if one.get("run_type") == "iteration":
            summary = None
        for value in measured(name, one.get("real_time"), one.get("time_unit") or "ns"):
            if summary and summary[2] == "median":
                medians[summary[1]] = replace(value, name=summary[1])
            elif not summary and one.get("run_type") != "aggregate":
                repetitions.append(value)
    return list((medians | {one.name: one for one in median_of_each(repetitions)}).values())


def _lm_eval(tasks: Record, higher_is_better: Record) -> list[Value]:
    values = []
    for task, scores in tasks.items():
        for key, score in as_object(scores).items():
            metric, _, filter_name = key.partition(",")
            if not _NOT_A_SCORE.fullmatch(metric):
                stated = as_object(higher_is_better.get(task)).get(metric)
                values += eval_score(task, metric, filter_name, score, stated)
    return values


def eval_score(
    task: str, metric: str, filter_name: str, score: object, higher: object
) -> list[Value]:
    """One score of lm-eval or lmms-eval. `higher` is a bool if the tool says which way is good."""
    name = " ".join(filter(None, (task, metric, filter_name)))
    found = measured(metric, score, fallback="lower" if higher is False else "higher")
    return [
        replace(value, name=name, better="lower" if higher is False else value.better)
        for value in found
    ]
