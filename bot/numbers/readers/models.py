"""Reads the JSON and the tables of tools that evaluate or serve a model: lm-eval, vLLM and such."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.numbers.readers.digits import measured
from bot.numbers.readers.json_text import Record, as_object
from bot.numbers.readers.units import split_unit
from bot.numbers.readings import Value

_SERVING_KEY = re.compile(r"\w+_(throughput|goodput)|(mean|median|std|p[\d.]+)_\w+_ms|failed")
_NOT_A_SCORE = re.compile(r"alias|name|samples?(_len|_count)?|.*_stderr.*")
# A serving benchmark begins by printing its arguments.
PROMPTS = re.compile(r"Namespace\(.*\bnum_prompts=(\d{1,9})\b")


def read_model_results(document: Record) -> list[Value] | None:
    """The values of an evaluation or a serving benchmark. None if the object is neither."""
    tasks = as_object(document.get("results"))
    has_filters = any("," in key for scores in tasks.values() for key in as_object(scores))
    if has_filters or (tasks and ("versions" in document or "higher_is_better" in document)):
        return _lm_eval(tasks, as_object(document.get("higher_is_better")))
    if ("request_throughput" in document and "completed" in document) or "mean_ttft_ms" in document:
        return _serving(document)
    return None


def _serving(document: Record) -> list[Value]:
    """The results of vLLM's and SGLang's benchmarks. Older versions do not count what failed."""
    asked, completed = document.get("num_prompts"), document.get("completed")
    if isinstance(asked, int) and isinstance(completed, int):
        document = {**document, "failed": document.get("failed", max(asked - completed, 0))}
    keys = [*filter(_SERVING_KEY.fullmatch, document)]
    values = [value for key in keys for value in measured(key, document[key])]
    return values if "failed" in keys else values + measured("completed", completed, None, "higher")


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


def read_eval_table(lines: Sequence[str]) -> list[Value]:
    header = [cell.strip().lower() for cell in lines[0].split("|")[1:-1]]
    values, task, filter_name = [], "", ""
    for line in lines[1:]:
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if len(cells) != len(header):
            continue
        row = dict(zip(header, cells, strict=True))
        task = cells[0].lstrip("- ") or task
        filter_name = row.get("filter") or filter_name
        higher = "↓" not in cells
        values += eval_score(task, row.get("metric", ""), filter_name, row.get("value"), higher)
    return values


def read_serving_table(lines: Sequence[str]) -> list[Value]:
    values = []
    for line in lines[1:]:
        label, _, number = line.rpartition(":")
        name, unit = split_unit(label.strip())
        for value in measured(name, number, unit):
            # The other counts, the duration and the rate asked for describe the load.
            is_result = unit not in (None, "s") and "configured" not in name
            is_result |= name == "Failed requests"
            values.append(value if is_result else replace(value, better=None))
    return values


def with_failed_requests(table: list[Value], asked: int) -> list[Value]:
    """Adds what older serving benchmarks do not print: how many of the `asked` requests failed.

    Where that is unknown, it adds the completed ones as a number that must not fall. They get a
    series of their own, since the past of `Successful requests` may hold changes of the load.
    """
    counts = {one.name: one.value for one in table}
    successful = counts.get("Successful requests")
    if successful is None or "Failed requests" in counts:
        return table
    if asked and asked >= successful:
        return table + measured("Failed requests", asked - successful)
    return table + measured("Completed requests", successful, None, "higher")
