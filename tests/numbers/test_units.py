"""The units and directions in people's own files."""

import pytest

from bot.numbers.readers.digits import measured
from tests.numbers.test_readers import figures, read

LOW, HIGH = "lower", "higher"


@pytest.mark.parametrize(
    ("name", "unit", "better"),
    [
        ("bits_per_byte", None, LOW),
        ("tokens_per_sec", "tokens/sec", HIGH),
        ("train_samples_per_second", "samples/second", HIGH),
        ("requests_per_min", "requests/min", HIGH),
        ("tokens/s/gpu", "tokens/s/gpu", HIGH),
        ("bw_gb_s", "gb/s", HIGH),
        ("tok_s", "tok/s", HIGH),
        ("Triton (TFLOPS)", "TFLOPS", HIGH),
        ("ms_per_token", "ms/token", LOW),
        ("s/it", "s/it", LOW),
        ("time_per_output_token_ms", "ms", LOW),
        ("time_per_iter_s", "s", LOW),
        ("step_s", "s", LOW),
        ("decode_ms_p99", "ms", LOW),
        ("Forward (us) mean", "us", LOW),
        ("decodeMillis", "ms", LOW),
        ("peak_MiB", "MiB", LOW),
        ("errors_per_sec", "errors/sec", LOW),
        ("cost_per_hour", "cost/hour", LOW),
        ("tokens_per_gpu_sec", "tokens/gpu sec", HIGH),
        ("num_failed", None, LOW),
        ("error_count", None, LOW),
        ("perplexity_score", None, LOW),
        ("success_pct", "%", HIGH),
        ("acc_stderr", None, None),
        ("latency_reduction", None, None),
        ("accuracy_drop", None, None),
        ("loss_scale", None, None),
        ("num_layers", None, None),
        ("instructions_per_cycle", None, HIGH),
        ("cycles_per_instruction", None, LOW),
        ("time_saved_ms", "ms", None),
        ("uptime_s", "s", None),
        ("mtbf_hours", "hours", None),
        ("mean_time_between_failures", None, None),
        ("saved_model_load_ms", "ms", LOW),
        ("reduction time_ms", "ms", LOW),
        ("reduction throughput", None, HIGH),
        ("loss tokens_per_sec", "tokens/sec", HIGH),
        ("gc_pauses_per_sec", "pauses/sec", LOW),
        ("dropped_frames_per_second", "frames/second", None),
        ("context_switches_per_sec", "switches/sec", None),
    ],
)
def test_a_name_gives_its_unit_and_its_direction(name, unit, better):
    [value] = measured(name, 1)
    assert (value.unit, value.better) == (unit, better)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"name": "a", "mean": 2, "n": 9, "unit": "ms"}, {"a mean": "ms", "a n": None}),
        ({"name": "a", "took": 2, "threads": 8, "units": "us"}, {"a threads=8 took": "us"}),
        ({"fwd": 2, "fwd_unit": "ms", "n": 9}, {"fwd": "ms", "n": None}),
        ({"fwd": 2, "n": 9, "units": {"fwd": "ms"}}, {"fwd": "ms", "n": None}),
        ({"name": "a", "score": 2, "scoreUnit": "ms/op"}, {"a": "ms/op"}),
        ({"unit": "ms", "results": [{"name": "a", "value": 2}]}, {"a": "ms"}),
        ({"unit": "ms", "gemm": {"median": 2}}, {"gemm.median": "ms"}),
        ("kernel,fwd,n\n,ms,\na,2,9", {"a fwd": "ms", "a n": None}),
        ("command,mean,user,system\nls,2,x,y", {"ls mean": "s"}),
        ("metric,mean,n\nTTFT (ms),2,9", {"TTFT (ms) mean": "ms", "TTFT (ms) n": None}),
    ],
)
def test_a_unit_may_stand_beside_its_value(content, expected):
    values = read(content, "a.csv" if isinstance(content, str) else "a.json").values
    assert {one.name: one.unit for one in values} == expected
    assert all(one.better == (one.unit and LOW) for one in values)


@pytest.mark.parametrize(
    ("stated", "better"),
    [
        ({"lower_is_better": True}, LOW),
        ({"higherIsBetter": False}, LOW),
        ({"smaller_is_better": False}, HIGH),
        ({"direction": "minimize"}, LOW),
        ({"direction": "lower_is_better"}, LOW),
        ({"better": "up"}, HIGH),
        ({"direction": "send"}, None),
    ],
)
def test_a_direction_may_stand_beside_its_value(stated, better):
    for document in ({"name": "a", "value": 1} | stated, {"a": {"value": 1} | stated}):
        assert read(document).values[0].better == better


def test_a_row_of_zeros_is_a_failed_measurement_but_one_zero_is_a_value():
    reading = read("model,latency_ms,mem_mb,errors\na,0,0,0\nb,2,5,0\nc,FAILED,5,1", "a.csv")
    assert list(figures(reading)) == [
        "b latency_ms",
        "b mem_mb",
        "b errors",
        "c mem_mb",
        "c errors",
    ]
    assert "'a latency_ms' is not a measured number" in reading.problems[0]
