"""What benchmark tools write, and the units and directions in people's own files."""

import pytest

from bot.numbers.readers import json_text, sheets
from bot.numbers.readers.digits import measured
from tests.numbers import test_numbers_in_logs as in_logs
from tests.numbers.test_readers import artifact, figures, read

LOW, HIGH = "lower", "higher"


def whole(reading):
    return {one.name: (one.value, one.unit, one.better) for one in reading.values}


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


JMH = {"benchmark": "x.Sort.run", "mode": "avgt", "params": {"n": "8"}, "threads": 1}
GC = {"gc.alloc.rate": {"score": 9, "scoreUnit": "MB/sec"}}
ASV = {"b.Sort.time_run": [[1, None], [["8", "9"]]], "b.peakmem_run": [[5], []]}
SERVED = {"request_throughput": None, "completed": 700}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            [JMH | {"primaryMetric": {"score": 2, "scoreUnit": "us/op"}, "secondaryMetrics": GC}],
            {
                "x.Sort.run avgt n=8": (2, "us/op", LOW),
                "x.Sort.run:gc.alloc.rate avgt n=8": (9, "MB/sec", None),
            },
        ),
        (
            {"benchmarks": [{"runs": [{}, {"values": [1, 3]}]}], "metadata": {"name": "sum"}},
            {"sum": (2, "s", LOW)},
        ),
        (
            {"result_columns": ["result", "params"], "results": ASV},
            {"b.Sort.time_run(8)": (1, "s", LOW), "b.peakmem_run": (5, "B", LOW)},
        ),
        ({"results": [{"command": "ls", "mean": 2, "times": [2]}]}, {"ls": (2, "s", LOW)}),
        ({"results": [{"name": "add", "median(elapsed)": 2}]}, {"add": (2, "s", LOW)}),
        (
            {"reason": "benchmark-complete", "id": "fib", "typical": {"estimate": 2, "unit": "ns"}},
            {"fib": (2, "ns", LOW)},
        ),
        (SERVED | {"failed": 300}, {"failed": (300, None, LOW)}),
        (SERVED | {"num_prompts": 1000}, {"failed": (300, None, LOW)}),
        (SERVED, {"completed": (700, None, HIGH)}),
    ],
)
def test_a_tools_json(document, expected):
    assert whole(read(document)) == expected


def test_of_criterions_folder_only_the_new_estimates_count():
    files = {
        f"fib/{folder}/estimates.json": f'{{"mean": {{"point_estimate": {n}}}}}'
        for n, folder in enumerate(("base", "change", "new"))
    }
    assert whole(artifact(files)) == {"fib/new/estimates: mean": (2, "ns", LOW)}


GO = """\
pkg: example.com/a
BenchmarkCopy/size=64-2   \t    1000\t        30.5 ns/op\t2098.36 MB/s\t  64 B/op\t  1 allocs/op
BenchmarkCopy/size=64-2   \t    1000\t        31.5 ns/op\t2098.36 MB/s\t  64 B/op\t  1 allocs/op
pkg: example.com/b
BenchmarkCopy/size=64-2   \t    1000\t        7 ns/op"""
CRITERION = """\
fib 20                  time:   [24.660 ns 24.682 ns 24.704 ns]
                        change: [-4.3522% -3.6862% -3.0672%] (p = 0.00 < 0.05)
a/rather/long/name/of/a/benchmark
                        time:   [998.1 ns 1.0021 µs 1.0101 µs]
                 change:
                        time:   [-0.6352% +0.1301% +0.8489%] (p = 0.74 > 0.05)"""
JMH_TABLE = """\
Benchmark   (n)   Mode  Cnt     Score     Error   Units
Sort.quick    8  thrpt    5  4629.477 ± 44.990   ops/s
Sort.slow   N/A   avgt         12,381            ns/op"""
CATCH2 = """\
benchmark name                       samples       iterations    est run time
                                     mean          low mean      high mean
                                     std dev       low std dev   high std dev
-------------------------------------------------------------------------------
sorting a list that is                         100             2     8.4318 ms
long                                     43.186 us     41.402 us     46.246 us
                                         11.719 us      7.847 us     17.747 us"""
TRITON = """\
matmul-fp16:
       M      N  cuBLAS (TFLOPS)  Triton (TFLOPS)
0  256.0  256.0            4.096            3.641
done"""
COMPARED = """\
Name (time in us)          Min     Mean
copy (0001_3fa9c1d)     9.0 (1.0)     10.5 (1.0)
copy (NOW)     9.0 (1.0)     12.5 (1.0)"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            GO,
            {
                "example.com/a BenchmarkCopy/size=64": (31, "ns/op", LOW),
                "example.com/a BenchmarkCopy/size=64 MB/s": (2098.36, "MB/s", HIGH),
                "example.com/a BenchmarkCopy/size=64 B/op": (64, "B/op", LOW),
                "example.com/a BenchmarkCopy/size=64 allocs/op": (1, "allocs/op", LOW),
                "example.com/b BenchmarkCopy/size=64": (7, "ns/op", LOW),
            },
        ),
        ("test fib ... bench:  20,143 ns/iter (+/- 400)", {"fib": (20143, "ns/iter", LOW)}),
        (
            CRITERION,
            {
                "fib 20": (24.682, "ns", LOW),
                "a/rather/long/name/of/a/benchmark": (1.0021, "µs", LOW),
            },
        ),
        (
            JMH_TABLE,
            {
                "Sort.quick thrpt n=8": (4629.477, "ops/s", HIGH),
                "Sort.slow avgt": (12.381, "ns/op", LOW),
            },
        ),
        (CATCH2, {"sorting a list that is long": (43.186, "us", LOW)}),
        (
            TRITON,
            {
                "matmul-fp16 M=256 N=256 cuBLAS (TFLOPS)": (4.096, "TFLOPS", HIGH),
                "matmul-fp16 M=256 N=256 Triton (TFLOPS)": (3.641, "TFLOPS", HIGH),
            },
        ),
        ("add:\n     size  Torch\n0  4096.0    9.6", {"add size=4096 Torch": (9.6, None, None)}),
        ("sum: Mean +- std dev: 281 ns +- 7 ns", {"sum": (281, "ns", LOW)}),
        (
            "Benchmark 1: ls -l\n  Time (mean ± \N{GREEK SMALL LETTER SIGMA}):   5.9 ms ±  4.9 ms",
            {"ls -l": (5.9, "ms", LOW)},
        ),
        ("fib x 11,465 ops/sec ±1.12% (91 runs sampled)", {"fib": (11465, "ops/sec", HIGH)}),
        (COMPARED, {"copy": (12.5, "us", LOW)}),
        (
            "=== Serving Benchmark Result ===\nFailed requests:   300",
            {"Failed requests": (300, None, LOW)},
        ),
        ("Traceback:\n  File x\n0 1 2", {}),
    ],
)
@pytest.mark.parametrize("prefix", ["", "[rank0]: "])
def test_a_tools_printed_results(text, expected, prefix):
    assert whole(in_logs.read(f"starting\n{text}\n", prefix)) == expected


@pytest.mark.parametrize(
    ("before", "after", "program"),
    [
        ("+ mpirun ./build/all_reduce_perf_mpi -g 1", "", "all_reduce_perf "),
        ("# Collective test starting: alltoallv_perf_mpi", "", "alltoallv_perf "),
        ("# Collective test starting: my_own", "", "my_own "),
        ("", "# Collective test concluded: gather_perf", "gather_perf "),
        ("# Collective test concluded: gather_perf", "", ""),
        ("+ ./sendrecv_perf-mpi | tee -a all_reduce_perf.log", "", "sendrecv_perf "),
        ("+ ./sendrecv_perf > out/all_reduce_perf.txt 2>&1", "", "sendrecv_perf "),
        ("+ ./run.sh | tee gather_perf.log", "", "gather_perf "),
        ("+ for op in all_reduce_perf gather_perf", "", ""),
    ],
)
def test_a_collective_takes_only_its_own_programs_name(before, after, program):
    table = f"# size count type {in_logs.TIMINGS}\n# Avg bus bandwidth : 2.5"
    reading = in_logs.read(f"{before}\n{table}\n{after}\n")
    assert figures(reading) == {f"{program}Avg bus bandwidth": 2.5}


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("a,1\nb,2\nTotal,3", "a b"),
        ("TOTAL:,3.01\na,1\nb,2", "a b"),
        ("a,1\nTotal,1", "a"),
        ("a,1\nb,4\ngeomean,2\nAverage,2.5", "a b"),
        ("a,1\nSubtotal fwd,1\nb,2\nSum,3", "a b"),
        ("load,1\nrun,2\ntotal,9", "load run total"),
        ("mean,2\np99,9", "mean p99"),
        ("min,1\nmean,2\nmax,3", "min mean max"),
        ("total_time,3\na,1\nb,2", "total_time a b"),
    ],
)
def test_a_row_that_sums_up_the_others_is_no_series(rows, names):
    assert list(figures(read(f"name,value\n{rows}", "a.csv"))) == names.split()


@pytest.mark.parametrize(
    ("only", "names"),
    [("overall", "Overall"), (["*overall*", "math"], "math Overall"), ("*", "math logic")],
)
def test_a_total_is_kept_if_only_names_it(only, names):
    reading = read("task,score\nmath,70\nlogic,80\nOverall,75", "a.csv", only=only)
    assert list(figures(reading)) == names.split()


@pytest.mark.parametrize(
    ("content", "totals"),
    [
        ("x,a,5\nx,b,3\nx,Total,8", ["Total ms"]),
        ("x,a,5\nx,b,3\nx,Mean,4\ny,c,70\ny,d,90", ["Mean ms"]),
        (
            "x,a,5\nx,Subtotal,5\ny,b,3\ny,Subtotal,3",
            ["Subtotal suite=x ms", "Subtotal suite=y ms"],
        ),
        ("x,a,5\nx,b,3\nx,total,20", []),
        ("a,sum,5\nb,sum,3\nTotal,all,8", ["all ms"]),
        ("x,sum,5\nx,prod,5.01", []),
        ("x,min,1\nx,max,3\nx,mean,2", []),
        ({"time_ms": {"a": 5, "b": 3, "total": 8}}, ["time_ms.total"]),
        ({"a": {"ms": 5}, "b": {"ms": 3}, "Overall": {"ms": 4}}, ["Overall.ms"]),
        ({"time_ms": {"load": 5, "run": 3, "total": 20}}, []),
        ({"time_ms": {"min": 1, "max": 3, "average": 2}}, []),
    ],
)
def test_a_total_is_found_in_any_column_and_among_keys(content, totals):
    reading = (
        read(f"suite,kernel,ms\n{content}", "a.csv") if isinstance(content, str) else read(content)
    )
    assert [one.name for one in reading.totals] == totals
    assert not set(totals) & set(figures(reading))


def test_a_total_among_keys_is_kept_if_only_names_it():
    assert figures(read({"a": 5, "b": 3, "total": 8}, only="*total")) == {"total": 8}


@pytest.mark.parametrize("end", ["", " ", "\t "])
def test_gos_packages_stay_apart_whatever_ends_their_lines(end):
    text = "".join(
        f"pkg: {p}{end}\nBenchmarkA-8 10 {len(p)} ns/op{end}\n" for p in ("a/x", "my-app")
    )
    assert figures(read(text, "go.txt")) == {"a/x BenchmarkA": 3, "my-app BenchmarkA": 6}


def test_a_total_is_named_like_the_other_rows():
    reading = read("layer,time_ms\nfwd,1\nbwd,2\nTotal,3", "a.csv")
    assert list(figures(reading)) == ["layer=fwd time_ms", "layer=bwd time_ms"]
    assert [one.name for one in reading.totals] == ["layer=Total time_ms"]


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


def test_tritons_csv_has_its_unit_in_its_name():
    reading = read("M,N,Triton\n256.000000,64.000000,3.5\n512.000000,64.000000,7", "mm-TFLOPS.csv")
    assert {one.name for one in reading.values if one.better} == {"M=256 Triton", "M=512 Triton"}


def test_two_columns_of_one_name_stay_apart():
    assert figures(read("kernel,time,time\na,1,2", "a.csv")) == {"a time": 1, "a time #2": 2}


@pytest.mark.parametrize(
    ("module", "limit", "content", "name"),
    [
        (sheets, "MAX_CELLS", "k,a,b\nx,1,2\n", "a.csv"),
        (json_text, "MAX_JSON_ITEMS", "[1,2,3,4,5]", "a.json"),
        (json_text, "MAX_JSON_CONTAINERS", "[[[[]]]]", "a.json"),
    ],
)
def test_what_is_past_a_limit_is_refused_and_proves_no_absence(
    monkeypatch, module, limit, content, name
):
    monkeypatch.setattr(module, limit, 3)
    reading = read(content, name)
    assert "more than the limit of 3" in reading.problems[0] and not reading.is_whole
