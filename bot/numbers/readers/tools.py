"""Reads the JSON results of the benchmark tools that the bot knows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from statistics import median

from bot.numbers.readers.digits import measured, parse
from bot.numbers.readers.json_text import Record, as_list, as_object, objects_in
from bot.numbers.readers.limits import MAX_FOUND
from bot.numbers.readers.models import read_model_results
from bot.numbers.readers.names import numbered
from bot.numbers.readings import Value

_TOOLS_KEYS = frozenset(
    ("benchmarks", "results", "primaryMetric", "reason", "mean", "completed", "mean_ttft_ms")
)
_ASV_PREFIX = re.compile(r"(?P<s>[Tt]ime(?:raw)?)[A-Z_]|(?P<B>(?:[Pp]eak)?[Mm]em)[A-Z_]")
_CRITERION_OTHER = re.compile(
    r"(^|/)((base|change)/estimates|(new|base)/(benchmark|sample|tukey|raw))\.(json|csv)$"
)


def read_known_tool(document: Record) -> list[Value] | None:
    """The values of a JSON object that a known tool wrote. None if it is no such tool's."""
    if _TOOLS_KEYS.isdisjoint(document):
        return [] if _describes_asv(document) else None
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
    if timed := [one for one in objects_in(results) if "times" in one and "command" in one]:
        return _hyperfine(timed)
    if timed := [one for one in objects_in(results) if "median(elapsed)" in one]:
        return nanobench(timed, "median(elapsed)", "results ")
    if document.get("reason") in ("benchmark-complete", "group-complete"):  # cargo-criterion
        typical = as_object(document.get("typical"))
        return measured(str(document.get("id")), typical.get("estimate"), typical.get("unit"))
    if "point_estimate" in (mean := as_object(document.get("mean"))):  # Criterion's estimates.json
        return measured("mean", mean["point_estimate"], "ns")
    return read_model_results(document)


def _hyperfine(runs: Sequence[Record]) -> list[Value]:
    values: list[Value] = []
    uses = Counter[str]()
    for one in runs:
        words = (f"command={one['command']}",) if len(runs) > 1 else ()
        found = measured(numbered(str(one["command"]), uses), one.get("mean"), "s")
        values += (replace(it, former_name=" ".join(("results", *words, "mean"))) for it in found)
    return values


def nanobench(results: Sequence[Record], time: str, path: str = "") -> list[Value]:
    """The median time for each unit of work. The key `time` has the seconds for a whole batch.

    `path` is what 0.3 put before each name.
    """
    values: list[Value] = []
    uses = Counter[str]()
    for one in results:
        title = one.get("title", "") if one.get("title") != "benchmark" else ""  # its default
        size, batch = parse(one.get("complexityN")), parse(one.get("batch"))
        words = (title, one.get("name", ""), f"N={size[0]:.0f}" if size and size[0] > 0 else "")
        name = numbered(" ".join(map(str, filter(None, words))), uses)
        if seconds := parse(one.get(time)):
            found = measured(name, seconds[0] / ((batch and batch[0]) or 1), "s")
            # 0.3 kept a whole batch's time, which only a batch of one can go on with.
            former = f"{path}{one.get('name')} batch=1 {time}" if batch and batch[0] == 1 else ""
            values += (replace(it, former_name=former) for it in found)
    return values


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
        function = name.rpartition(".")[2]  # a class such as `TimeSuite` may track anything
        unit = prefix.lastgroup if (prefix := _ASV_PREFIX.match(function)) else None
        settings = islice(
            product(*map(as_list, as_list(row.get("params")))),
            MAX_FOUND + 1 - min(len(values), MAX_FOUND),
        )
        for setting, result in zip(settings, as_list(row.get("result")), strict=False):
            label = f"{name}({', '.join(map(str, setting))})" if setting else name
            values += (replace(one, name=label) for one in measured(function, result, unit))
    return values


def _describes_asv(document: Record) -> bool:
    """Whether it is `machine.json` or `benchmarks.json`, which asv writes beside its results."""
    if "version" not in document:
        return False
    is_machine = {"machine", "num_cpu", "ram"} <= document.keys() and not any(
        isinstance(field, dict | list | float) for field in document.values()
    )
    return is_machine or any("param_names" in as_object(one) for one in document.values())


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
