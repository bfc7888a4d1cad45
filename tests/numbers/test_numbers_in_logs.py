"""The values that are read from a job: printed tables, a user's pattern, and its duration."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from bot.config.metrics import MetricSource
from bot.core.runs import Job
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.numbers import readers as numbers
from bot.numbers.readings import Value

EVAL = """\
|Tasks|Version|Filter|n-shot|Metric|   |Value |   |Stderr|
|-----|------:|------|-----:|------|---|-----:|---|-----:|
|sums |      3|loose |     5|match |↑  |0.9100|±  |0.0057|
|     |       |strict|     5|match |↑  |0.8800|±  |0.0058|
|prose|      1|none  |     0|bits  |↓  |1.2500|±  |   N/A|
"""
SERVING = """\
============ Serving Benchmark Result ============
Successful requests:                     64
Output token throughput (tok/s):         {rate}
---------------Time to First Token----------------
Mean TTFT (ms):                          41.50
==================================================
"""
TIMINGS = "time algbw busbw #wrong time algbw busbw #wrong"


def read(text, prefix="", **options):
    """Reads a log as GitHub serves it, in chunks that end within lines."""
    lines = (f"2026-03-04T03:00:00.1234567Z {prefix}{line}\r\n" for line in text.splitlines())
    raw = "".join(lines).encode()
    log = numbers.LogNumbers(MetricSource(job="*", **options))
    read_log((raw[n : n + 50] for n in range(0, len(raw), 50)), load_rules(), readers=[log.add])
    return log.reading("bench")


def figures(reading):
    return {value.name: value.value for value in reading.values}


@pytest.mark.parametrize("prefix", ["", "[rank0]: ", "[1,0]<stdout>:", "\x1b[32m"])
def test_an_evaluation_table_is_read_behind_any_launcher(prefix):
    assert read(f"loading\n{EVAL}done", prefix).values == (
        Value("sums match loose", 0.91, None, "higher"),
        Value("sums match strict", 0.88, None, "higher"),
        Value("prose bits none", 1.25, None, "lower"),
    )


def test_a_serving_benchmark_that_counts_no_failures_must_not_complete_fewer_requests():
    assert read(SERVING.format(rate=900.25)).values == (
        Value("Successful requests", 64),
        Value("Output token throughput", 900.25, "tok/s", "higher"),
        Value("Mean TTFT", 41.5, "ms", "lower"),
        Value("Completed requests", 64, None, "higher"),
    )


@pytest.mark.parametrize(
    ("before", "failed"),
    [
        ("Namespace(backend='vllm', num_prompts=100, seed=0)", 36),
        ("benchmark_args=Namespace(num_prompts=64)", 0),
        ("Namespace(num_prompts=10)", None),
        ("starting", None),
    ],
)
def test_failed_requests_are_worked_out_only_from_that_benchmarks_arguments(before, failed):
    found = figures(read(f"{before}\n{SERVING.format(rate=9)}{SERVING.format(rate=8)}"))
    assert found.get("Failed requests") == failed and "Failed requests #2" not in found
    assert ("Completed requests #2" in found) == (failed is None)


def test_a_table_printed_twice_counts_once_and_another_gets_a_number():
    text = "".join(SERVING.format(rate=rate) for rate in (900, 900, 700))
    assert figures(read(text, only="*throughput*")) == {
        "Output token throughput": 900,
        "Output token throughput #2": 700,
    }


@pytest.mark.parametrize("time", ["35.20", "2112.2", "63896"])
@pytest.mark.parametrize(
    ("columns", "cells", "words"),
    [
        ("type redop root", "half sum -1", "half sum"),
        ("type redop", "half sum", "half sum"),
        ("type redop", "half", "half"),
        ("type root", "half 0", "half"),
        ("type", "half", "half"),
    ],
)
def test_every_layout_of_a_collective_table_gives_the_bus_bandwidth(columns, cells, words, time):
    text = (
        f"#  size count {columns} {TIMINGS}\n"
        "node:1:1 [0] NCCL INFO Launch mode Parallel\n"
        f"  1024 512 {cells} {time} 1.00 1.75 0 {time} 2.00 3.50 N/A\n"
        "# Avg bus bandwidth    : 2.625"
    )
    assert figures(read(text)) == {
        f"1024 {words} out-of-place busbw": 1.75,
        f"1024 {words} in-place busbw": 3.5,
        "Avg bus bandwidth": 2.625,
    }


def test_collectives_are_named_by_their_program_and_a_torn_row_gives_what_is_whole():
    text = "".join(
        f"+ ./build/{program} -g 8\n# size count type redop root {TIMINGS}\n"
        "8 2 float sum -1 9.10 1.00 1.75 0 node:1:1 [0] NCCL INFO 4 channels\n"
        for program in ("all_reduce_perf", "reduce_perf")
    )
    assert figures(read(text)) == {
        "all_reduce_perf 8 float sum out-of-place busbw": 1.75,
        "reduce_perf 8 float sum out-of-place busbw": 1.75,
    }


@pytest.mark.parametrize(
    "text",
    [
        "Benchmark   Time   CPU   Iterations\n------\ncopy   12.5 us   12.0 us   5000",
        "Name (time in us)     Min     Mean\n------\ncopy     9.0 (1.0)     12.5 (1.0)",
        '{"level": "info", "pid": 7}\n[\n  {"name": "copy", "value": 12.5, "unit": "us"}\n]',
        "name,value,unit\ncopy,12.5,us\nall done",
    ],
)
def test_other_printed_results_are_read(text):
    assert read(f"starting\n{text}\n").values == (Value("copy", 12.5, "us", "lower"),)


def test_a_log_without_numbers_says_so():
    assert read("3 passed in 1.5s").problems[0].startswith("bench has no numbers in a known format")


class TestMatch:
    def test_the_last_line_counts_but_not_the_echo_of_the_script(self):
        text = "score: 0.5\nscore: 0.75.\n\x1b[36;1mecho score: 0.1\x1b[0m"
        reading = read(text, match=r"score: (?P<value>[\d.]+)", name="mmstar", better="higher")
        assert reading.values == (Value("mmstar", 0.75, None, "higher"),)

    @pytest.mark.parametrize(
        ("pattern", "text", "values"),
        [
            (r"loss (?P<value>[\d.]+)", "loss 9.5\nloss nan", []),
            (r"loss (?P<value>[\d.]+)", "loss nan\nloss 9.5", [9.5]),
            (r"(a|b) loss=(?P<value>\d+\.\d+),", "a loss=9.5,\nb loss=-Inf,", []),
            (r"[(]\((?:loss) (\d+)", "((loss 9\n((loss None", []),
            (r"took ([\d.]+)ms", "took 2ms\ntook NaNms", []),
            (r"(?P<name>\w+)=(?P<value>\d+)", "a=1 b=2\na=nan b=3", [3]),
            (r"loss ([\d.]+)", "loss 2\nloss info saved\nloss nans: 0\ntest_loss FAILED", [2]),
            (r"loss.*?([\d.]+)", "loss (inf norm) 2", [2]),
            (r"loss ([\d.]+)", "step 1 loss 2\nstep 2 loss FAILED (out of memory)", []),
            (r"loss ([\d.]+)", "loss 2\nloss FAILED\nloss 3", [3]),
            (r"loss: ([\d.]+)", "loss: 2\nloss: error", []),
            (r"loss ([\d.]+)", "loss 2\nloss error bars saved\nloss ERRORS: 0", [2]),
            (r"took ([\d.]+) ms", "took 2 ms\ntook OOM", []),
            (r"([\d.]+) ms", "2 ms\nupload failed", [2]),
            (r"score.*?([\d.]+)", "score: 2\nscore upload skipped", [2]),
            (r"score.*?([\d.]+)", "score: 2\nscore: skipped", []),
            (r"(?P<name>\w+)=(?P<value>\d+)", "a=1 b=2\na=crashed status=failed", [2]),
        ],
    )
    def test_a_last_line_without_a_number_is_a_failed_measurement(self, pattern, text, values):
        assert list(figures(read(text, match=pattern)).values()) == values

    def test_it_may_capture_a_name_and_a_unit(self):
        pattern = r"^(?P<name>\w+) took (?P<value>\S+) (?P<unit>\S+)$"
        reading = read("load took 1,234.5 µs\nsave took nan ms", match=pattern)
        assert reading.values == (Value("load", 1234.5, "µs", "lower"),)
        assert reading.problems == ("`match` found 'nan', which is not a number",)

    @pytest.mark.parametrize(
        ("pattern", "cause"),
        [("(", "not a valid pattern"), ("a", "must capture"), ("(?P<valu>1)", "unknown group")],
    )
    def test_a_bad_pattern_is_refused(self, pattern, cause):
        with pytest.raises(ValidationError, match=cause):
            MetricSource(job="*", match=pattern)


def test_a_duration_leaves_out_the_queue_and_a_failed_job_has_none():
    queued, hour = datetime(2026, 3, 4, tzinfo=UTC), timedelta(hours=1)
    job = Job(1, "build", "completed", "success", "", queued, queued + 2 * hour, queued + 3 * hour)
    source = MetricSource(job="build", duration=True)
    assert numbers.read_duration(job, source).values == (Value("duration", 3600, "s", "lower"),)
    assert not numbers.read_duration(replace(job, conclusion="failure"), source).values
