"""Reads JSON: the results of the benchmark and evaluation tools that we know, and plain records."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from bot.numbers.readers.digits import measured
from bot.numbers.readers.records import MAX_DEPTH, Record, is_measurement, read_records
from bot.numbers.readers.selection import Unreadable
from bot.numbers.records import Value

_NOT_BLANK = re.compile(r"\S")
_SERVING_KEY = re.compile(r"\w+_throughput|(mean|median|std|p[\d.]+)_\w+_ms")
_NOT_A_SCORE = re.compile(r"alias|name|samples?(_len|_count)?|.*_stderr.*")
_LISTS = ("benchmarks", "benches", "results", "metrics", "measurements", "data")


def parse_json(text: str) -> tuple[list[Any], str | None]:
    """The documents in a text, be it one or many, and what is wrong with the rest of it."""
    documents: list[Any] = []
    decoder, position = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            return documents, f"is not valid JSON at line {error.lineno}: {error.msg}"
        except RecursionError:
            return documents, f"is nested deeper than the limit of {MAX_DEPTH}"
        except ValueError:
            return documents, "has a number with thousands of digits"
        documents.append(document)
    return documents, None


def read_documents(documents: Sequence[Any], *, in_log: bool = False) -> Iterator[list[Value]]:
    """A table for each tool's result, and one for all plain records. A log's must be clear."""
    records: list[Record] = []
    for document in documents:
        for item in document if isinstance(document, list) else [document]:
            if not isinstance(item, dict) or "doc_id" in item:  # lm-eval's record of one sample
                continue
            if (table := _known_tool(item)) is not None:
                yield table
            else:
                records += (one for one in _unwrapped(item) if not in_log or is_measurement(one))
    try:
        yield read_records(records)
    except RecursionError:
        raise Unreadable(f"is nested deeper than the limit of {MAX_DEPTH}") from None


def objects_in(items: object) -> list[Record]:
    """The objects of a JSON list. Anything else has none."""
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _object(item: object) -> Record:
    return item if isinstance(item, dict) else {}


def _unwrapped(document: Record) -> list[Record]:
    lists = (objects_in(document.get(key)) for key in _LISTS)
    return next((items for items in lists if items and is_measurement(items[0])), [document])


def _known_tool(document: Record) -> list[Value] | None:
    benchmarks = objects_in(document.get("benchmarks"))
    if any("stats" in one for one in benchmarks):
        return _pytest_benchmark(benchmarks)
    if any("real_time" in one for one in benchmarks):
        return google_benchmark(benchmarks)
    tasks = _object(document.get("results"))
    has_filters = any("," in key for scores in tasks.values() for key in _object(scores))
    if has_filters or (tasks and ("versions" in document or "higher_is_better" in document)):
        return _lm_eval(tasks, _object(document.get("higher_is_better")))
    if ("request_throughput" in document and "completed" in document) or "mean_ttft_ms" in document:
        keys = filter(_SERVING_KEY.fullmatch, document)
        return [value for key in keys for value in measured(key, document[key])]
    return None


def _pytest_benchmark(benchmarks: Sequence[Record]) -> list[Value]:
    return [
        value
        for one in benchmarks
        for value in measured(
            str(one.get("fullname") or one.get("name")), _object(one.get("stats")).get("mean"), "s"
        )
    ]


def google_benchmark(benchmarks: Sequence[Record]) -> list[Value]:
    """Each benchmark's real time. Of several repetitions it takes the median."""
    repetitions: dict[str, list[Value]] = defaultdict(list)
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
                repetitions[name].append(value)
    for name, values in repetitions.items():
        medians[name] = replace(values[0], value=median(value.value for value in values))
    return list(medians.values())


def _lm_eval(tasks: Record, higher_is_better: Record) -> list[Value]:
    values = []
    for task, scores in tasks.items():
        for key, score in _object(scores).items():
            metric, _, filter_name = key.partition(",")
            if not _NOT_A_SCORE.fullmatch(metric):
                stated = _object(higher_is_better.get(task)).get(metric)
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
