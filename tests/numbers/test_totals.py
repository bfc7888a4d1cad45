"""A new row is no regression of a total: it is either no series, or takes a new level."""

import pytest

from bot.numbers.detector import Criteria
from bot.numbers.following import NO_POINTS, follow
from bot.numbers.parts import parts_of
from bot.numbers.records import Series
from tests.numbers.test_readers import figures, read


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("a,1\nb,2\nTotal,3", "a b"),
        ("TOTAL:,3.01\na,1\nb,2", "a b"),
        ("a,1\nTotal,1", "a"),
        ("a,1\nb,2\nAll kernels,3", "a b"),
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


def test_a_total_is_named_like_the_other_rows():
    reading = read("layer,time_ms\nfwd,1\nbwd,2\nTotal,3", "a.csv")
    assert list(figures(reading)) == ["layer=fwd time_ms", "layer=bwd time_ms"]
    assert [one.name for one in reading.totals] == ["layer=Total time_ms"]


@pytest.mark.parametrize(
    ("total", "other", "is_part"),
    [
        ("perf: total_ms", "perf: gemm_ms", True),
        ("perf: gpt.totalTime", "perf: gpt.fwd", True),
        ("perf: gpuTotal", "perf: gpuCopy", True),
        ("perf: layer=Grand Total ms", "perf: layer=fwd ms", True),
        ("Geomean", "gemm", True),
        ("perf: task=Average acc", "perf: task=math acc", True),
        ("perf: Total total_ms", "perf: gemm total_ms", True),
        ("perf: BM_Average", "perf: BM_Sort", False),
        ("perf: gpt total_ms", "perf: bert fwd_ms", False),
        ("perf: total_ms", "other: gemm_ms", False),
        ("perf: total_ms", "perf: subtotal_ms", False),
        ("total: fwd_ms", "total: gemm_ms", False),
        ("perf: test_sum", "perf: test_sort", False),
        ("perf: totally_ms", "perf: gemm_ms", False),
    ],
)
def test_the_parts_of_a_total_are_named_like_it(total, other, is_part):
    others = [
        Series("part", "", "job", other, "ms"),
        Series("elsewhere", "", "another job", other, "ms"),
        Series("no time", "", "job", other, "MB"),
    ]
    assert parts_of(Series("total", "", "job", total, "ms"), others) == ["part"] * is_part


@pytest.mark.parametrize(("name", "parts"), [("Total", []), ("Geomean", ["part"])])
def test_a_new_part_explains_a_lower_mean_but_no_lower_sum(name, parts):
    total, part = (Series(n, "", "job", n, "tok/s", "higher") for n in (name, "part"))
    assert parts_of(total, [total, part]) == parts


@pytest.mark.parametrize(
    ("later", "new_part", "limit", "since"),
    [
        ([15] * 9, 20, None, None),
        ([11] * 9, 20, None, None),
        ([15] * 9, 15, None, 20),
        ([15] * 9, 21, None, 20),
        ([15] * 9, 20, 12, 20),
        ([15] * 9 + [20] * 3, 20, None, 29),
    ],
)
def test_a_total_takes_a_new_level_only_with_a_new_part(later, new_part, limit, since):
    points, rule = enumerate([10] * 20 + later), Criteria("lower", limit=limit)
    parts = [(0, 8), (new_part, 5)]
    worse = follow(NO_POINTS, points, rule, "id", (), lambda: parts).state.regression
    assert (worse and worse.since) == since


@pytest.mark.parametrize(
    ("better", "after", "new_parts", "is_regressed"),
    [
        ("lower", 16, [5], False),
        ("lower", 16, [2, 2, 2], False),
        ("lower", 100, [1], True),
        ("higher", 7, [1], False),
        ("higher", 1, [7], True),
    ],
)
def test_new_parts_excuse_no_more_than_they_explain(better, after, new_parts, is_regressed):
    points, parts = enumerate([10] * 20 + [after] * 9), [(20, value) for value in new_parts]
    summary = follow(NO_POINTS, points, Criteria(better), "id", (), lambda: parts)
    assert bool(summary.state.regression) == is_regressed


def test_a_new_kernel_opens_no_issue_but_a_slower_total_does(story):
    def nights(count, **times):
        for _ in range(count):
            rows = "".join(f"{name}_ms,{time}\n" for name, time in times.items())
            story.night().upload("perf", {"gemm-8.csv": f"name,value\n{rows}"})
        return story.poll_once()

    story.watch(metrics=[{"artifact": "perf"}])
    nights(7, fwd=4, total=10)
    nights(3, fwd=4, total=10)
    assert nights(3, fwd=4, bwd=5, total=15).state == "passing"
    assert nights(2, fwd=4, bwd=5, total=30).reason == "gemm-8: total_ms is 100% worse since run 14"
    assert "gemm: " not in story.cli("metrics", "nightly").out
