"""What benchmark tools write."""

import pytest

from tests.numbers import test_numbers_in_logs as in_logs
from tests.numbers.test_readers import artifact, figures, read

LOW, HIGH = "lower", "higher"


def whole(reading):
    return {one.name: (one.value, one.unit, one.better) for one in reading.values}


JMH = {"benchmark": "x.Sort.run", "mode": "avgt", "params": {"n": "8"}, "threads": 1}
GC = {"gc.alloc.rate": {"score": 9, "scoreUnit": "MB/sec"}}
ASV = {
    "b.Sort.time_run": [[1, None], [["8", "9"]]],
    "b.PeakMemRun": [[5], []],
    "b.TimeSuite.track_rows": [[7], []],
    "b.time_broken": [None, []],
}
ADD = {"title": "benchmark", "name": "add", "batch": 1, "complexityN": -1, "median(elapsed)": 2}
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
            {
                "b.Sort.time_run(8)": (1, "s", LOW),
                "b.PeakMemRun": (5, "B", LOW),
                "b.TimeSuite.track_rows": (7, None, None),
            },
        ),
        ({"b.time_run": {"param_names": [], "rounds": 2}, "version": 2}, {}),
        ({"machine": "ci", "num_cpu": "2", "ram": "16000", "version": 1}, {}),
        ({"results": [{"command": "ls", "mean": 2, "times": [2]}]}, {"ls": (2, "s", LOW)}),
        (
            {"results": [ADD, ADD | {"batch": 4}, ADD | {"title": "set", "complexityN": 10}]},
            {"add": (2, "s", LOW), "add #2": (0.5, "s", LOW), "set add N=10": (2, "s", LOW)},
        ),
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
NANOBENCH = """\
| complexityN |      ms/byte |       byte/s |    err% |     total | set
|------------:|-------------:|-------------:|--------:|----------:|:----
|          10 |     2,000.00 |         0.50 |    0.2% |      0.01 | `a | b`
|          20 |       500.00 |         2.00 |   27.1% |      0.01 | :wavy_dash: `add` (Unstable)"""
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
        (NANOBENCH, {"set a | b N=10": (2, "s", LOW), "set add N=20": (0.5, "s", LOW)}),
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


@pytest.mark.parametrize("end", ["", " ", "\t "])
def test_gos_packages_stay_apart_whatever_ends_their_lines(end):
    text = "".join(
        f"pkg: {p}{end}\nBenchmarkA-8 10 {len(p)} ns/op{end}\n" for p in ("a/x", "my-app")
    )
    assert figures(read(text, "go.txt")) == {"a/x BenchmarkA": 3, "my-app BenchmarkA": 6}


def test_tritons_csv_has_its_unit_in_its_name():
    reading = read("M,N,Triton\n256.000000,64.000000,3.5\n512.000000,64.000000,7", "mm-TFLOPS.csv")
    assert {one.name for one in reading.values if one.better} == {"M=256 Triton", "M=512 Triton"}


def test_nanobenchs_csv_gives_only_its_times():
    text = '"title";"name";"unit";"batch";"elapsed";"error %";"total"\n"set";"add";"op";4;2;0.1;9'
    assert whole(read(text, "a.csv")) == {"set add": (0.5, "s", LOW)}
