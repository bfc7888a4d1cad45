"""Two things that one run measures are never one series, and one thing stays one."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.config.metrics import MetricSource
from bot.numbers.identity import series_id, totals_by_series, values_by_series
from bot.numbers.readers.names import RunMarks, namings
from bot.numbers.readings import Naming, PlacedReading, Reading, Value
from bot.numbers.records import Series
from tests import builders
from tests.numbers.test_readers import artifact, figures, read

ANY = MetricSource(artifact="*")
OLD, NEW = "eval (model-2024-05-13)", "eval (model-2024-08-06)"
LOSS, ACCURACY = (MetricSource(job="*", match=rf"{word}: (\S+)") for word in ("loss", "accuracy"))
SAVED = ".benchmarks/Linux-CPython-3.12-64bit"


def marks(day):
    return RunMarks((f"41{day}",), at=datetime(2026, 3, day, 3, tzinfo=UTC))


def series_of(*nights):
    """The values in each series after these nights, each of which is a list of readings."""
    known, points = {}, {}
    for night in nights:
        for placed in night:
            for series, value in values_by_series(placed, known).items():
                known[series.id] = series
                points.setdefault(series.id, []).append(value)
    return sorted(points.values())


def places(day, values):
    named = namings([name.format(day=day) for name in values], marks(day))
    return [
        PlacedReading(ANY, 1, naming, Reading((Value("score", value),)))
        for naming, value in zip(named, values.values(), strict=True)
    ]


def sources(*readings, configured=None):
    configured = configured or tuple(source for source, _ in readings)
    return [
        PlacedReading(source, 1, Naming("eval", "eval"), Reading((Value("value", n),)), configured)
        for source, n in readings
    ]


@pytest.mark.parametrize(
    ("nights", "series"),
    [
        ([{OLD: 1, NEW: 2}, {NEW: 2, OLD: 1}], [[1, 1], [2, 2]]),
        ([{OLD: 1, NEW: 2}, {NEW: 2}, {OLD: 1}], [[1, 1], [2, 2]]),
        ([{OLD: 1}, {NEW: 2, OLD: 1}, {NEW: 2}], [[1, 1], [2, 2]]),
        ([{"eval": 1, "eval-2024-05-13": 2}] * 2, [[1, 1], [2, 2]]),
        ([{"java build 11": 1, "java build 17": 2}] * 2, [[1, 1], [2, 2]]),
        ([{"rev-3fa9c1d-41{day}": 1, "rev-77ab0e2-41{day}": 2}] * 2, [[1, 1], [2, 2]]),
        ([{OLD + " 2026-03-0{day}": 1, NEW + " 2026-03-0{day}": 2}] * 2, [[1, 1], [2, 2]]),
        ([{"perf-2026-03-0{day}": 1}] * 3, [[1, 1, 1]]),
        ([{"torch-3fa9c1d": 1}, {"torch-77ab0e2": 1}], [[1, 1]]),
    ],
)
def test_jobs_and_artifacts(nights, series):
    assert series_of(*(places(day, night) for day, night in enumerate(nights, 1))) == series


@pytest.mark.parametrize(
    "nights",
    [
        [sources((LOSS, 1), (ACCURACY, 2)), sources((ACCURACY, 2), (LOSS, 1))],
        [sources((LOSS, 1)), sources((ACCURACY, 2), (LOSS, 1)), sources((ACCURACY, 2))],
        [
            sources((ACCURACY, 2), configured=(LOSS, ACCURACY)),
            sources((LOSS, 1), configured=(LOSS, ACCURACY)),
            sources((LOSS, 1), (ACCURACY, 2)),
        ],
    ],
)
def test_two_sources_of_one_job(nights):
    assert series_of(*nights) == [[1, 1], [2, 2]]


@pytest.mark.parametrize("names", [(None, "k", "k"), ("k", None, None), ("a", "b", "a")])
@pytest.mark.parametrize(
    ("file", "text", "match"), [("a.csv", "name,value\nx,1", None), ("a.log", "x 1", r"x (\d)")]
)
def test_an_edited_name_goes_on_with_its_series(names, file, text, match):
    def night(name):
        source = MetricSource(artifact="*", name=name, match=match)
        reading = artifact({file: text}, name=name, match=match)
        return [PlacedReading(source, 1, Naming("perf", "perf"), reading, (source,))]

    assert series_of(*map(night, names)) == [[1, 1, 1]]


@pytest.mark.parametrize(
    ("number", "names", "shown"),
    [
        (8, "b-tp-8", "b-tp-8"),
        (8, "x-4 x-8 logs-8", "x-4 x-8 logs"),
        (3, "shard-3 shard-4", "shard-3 shard-4"),
        (13, "m-2024-05-13 m-2024-08-06", "m-2024-05-13 m-2024-08-06"),
        (11, "m-2024-11-20 m-2024-08-06", "m-2024-11-20 m-2024-08-06"),
        (8, "b-tp-8-8", "b-tp-8"),
        (412, "b-tp-412", "b-tp"),
        (8, "x-4 x-7 x-8", "x-4 x-7 x"),
    ],
)
def test_a_setting_that_equals_the_runs_number_stays_in_a_name(number, names, shown):
    run = RunMarks((str(number),))
    assert [one.shown for one in namings(names.split(), run)] == shown.split()
    files = {f"{name}.json": '{"a": 1}' for name in names.split()}
    assert list(figures(artifact(files, run))) == [f"{name}: a" for name in shown.split()]


@pytest.mark.parametrize(
    ("names", "known", "shown"),
    [
        ("gemm-8", "gemm-8", "gemm-8"),
        ("gemm-8", "gemm", "gemm"),
        ("gemm-8", "", "gemm"),
        ("gemm-8-8", "gemm-8", "gemm-8"),
        ("gemm-8-2026-03-04", "gemm-8", "gemm-8"),
        ("gemm gemm-8", "gemm gemm-8", "gemm gemm-8"),
        ("shard-7 shard-8", "shard-7 shard-8", "shard-7 shard-8"),
        ("kept-7 kept-8", "kept kept-7 kept-8", "kept-7 kept"),
        ("jdk-build-8 jdk-build-17", "jdk-build-8 jdk-build-17", "jdk-build-8 jdk-build-17"),
    ],
)
def test_the_runs_number_stays_in_a_name_that_a_series_has(names, known, shown):
    run = RunMarks(("8",), known=known.split)
    assert [one.shown for one in namings(names.split(), run)] == shown.split()
    files = {f"{name}.json": '{"a": 1}' for name in names.split()}
    assert list(figures(artifact(files, run))) == [f"{name}: a" for name in shown.split()]


@pytest.mark.parametrize("names", [(None, "k", "k"), ("k", None, None), ("a", "b", "a")])
@pytest.mark.parametrize("pair", [(OLD, NEW), ("rev-3fa9c1d", "rev-77ab0e2"), ("m", "m-3fa9c1d")])
@pytest.mark.parametrize("named", ["rows", "files", "artifacts"])
def test_an_edited_name_keeps_apart_what_differs_in_a_date_or_hash(names, pair, named):
    def night(name):
        source, values = MetricSource(artifact="*", name=name), dict(zip(pair, (1, 2), strict=True))
        rows = "".join(f"{one},{n}\n" for one, n in values.items())
        uploads = {
            "rows": {"perf": {"a.csv": f"name,value\n{rows}"}},
            "files": {"perf": {f"{one}.json": f'{{"a": {n}}}' for one, n in values.items()}},
            "artifacts": {one: {"a.json": f'{{"a": {n}}}'} for one, n in values.items()},
        }[named]
        return [
            PlacedReading(source, 1, naming, artifact(files, marks(1), name=name), (source,))
            for naming, files in zip(namings([*uploads], marks(1)), uploads.values(), strict=True)
        ]

    assert series_of(*map(night, names)) == [[1, 1, 1], [2, 2, 2]]


def test_a_short_hash_of_only_digits_is_taken_out_of_a_name():
    run = RunMarks.of(replace(builders.run(1), sha="12345678" + "a" * 32))
    assert [*figures(artifact({"ci/12345678-py3.json": '{"a": 1}'}, run))] == ["ci/py3: a"]


def test_an_edited_pattern_goes_on_with_its_series():
    assert series_of(sources((LOSS, 1)), sources((ACCURACY, 1))) == [[1, 1]]


@pytest.mark.parametrize(
    ("name", "stored", "unit", "value"),
    [
        ("tokens_per_sec", "sec", "tokens/sec", 2),
        ("bits_per_byte", "byte", None, 2),
        ("fwd_us", "ms", "ms", 0.002),
    ],
)
@pytest.mark.parametrize("row", [{}, {"name": "llama"}])
def test_a_series_of_0_3_keeps_its_unit_unless_that_was_misread(row, name, stored, unit, value):
    placed = replace(places(1, {"perf": 0})[0], reading=read(row | {name: 2}))
    [series] = values_by_series(placed, {})
    known = {series.id: replace(series, unit=stored, origin=None)}
    [(kept, point)] = values_by_series(placed, known).items()
    assert (kept.id, kept.unit, point) == (series.id, unit, value)


@pytest.mark.parametrize(
    ("stored", "is_regressed", "goes_on"),
    [
        (None, False, False),
        ("as a measurement", False, True),
        ("by 0.3", False, False),
        ("by 0.3", True, True),
    ],
)
def test_a_total_only_goes_on_with_a_series(stored, is_regressed, goes_on):
    def table(rows):
        return replace(places(1, {"perf": 0})[0], reading=read(f"name,value\n{rows}", "a.csv"))

    *_, series = values_by_series(table("a,1\nb,2\ntotal,4"), {})
    series = replace(series, origin=None) if stored == "by 0.3" else series
    known, regressed = {series.id: series} if stored else {}, [series.id] * is_regressed
    found = totals_by_series(table("a,1\nb,2\ntotal,3"), known, regressed)
    assert found == ({series: 3} if goes_on else {})


JMH = {"benchmark": "Sort.run", "mode": "thrpt", "threads": 1, "params": {"n": "8"}}
TIMED = {"command": "ls", "mean": 2, "times": [2]}
BUSBW = "# size count type redop root time algbw busbw #wrong\n# Avg bus bandwidth : 2\n"
RENAMED = [
    ("Sort.run n=8 threads=1 primaryMetric.score", "a.json", JMH | {"primaryMetric": {"score": 2}}),
    ("results mean", "a.json", {"results": [TIMED]}),
    ("results command=ls mean", "a.json", {"results": [TIMED, TIMED | {"command": "du"}]}),
    ("Avg bus bandwidth", "a.log", f"+ ./all_reduce_perf_mpi\n{BUSBW}"),
    ("copy (NOW)", "a.log", "Name (time in us)  Min  Mean\ncopy (NOW)  1.0  2.0\n"),
]


@pytest.mark.parametrize("was_stored", [True, False])
@pytest.mark.parametrize(("former", "file", "content"), RENAMED)
def test_a_renamed_number_stays_one_series_and_fits_only(former, file, content, was_stored):
    old = Series(series_id("perf", former), "", "perf", former)
    known = {old.id: old} if was_stored else {}
    for day in (1, 2, 3):
        [placed] = places(day, {"perf-3fa9c1{day}": 0})
        placed = replace(placed, reading=read(content, file, only=former))
        [series] = values_by_series(placed, known)
        known[series.id] = series
    assert len(known) == 1


def test_a_former_name_that_is_in_use_again_is_another_series():
    old = Series(series_id("perf", "Avg bus bandwidth"), "", "perf", "Avg bus bandwidth")
    known, [placed] = {old.id: old}, places(1, {"perf": 0})
    for text in (f"+ ./all_reduce_perf_mpi\n{BUSBW}", BUSBW) * 2:
        [series] = values_by_series(replace(placed, reading=read(text, "a.log")), known)
        known[series.id] = series
        assert (series.id == old.id) == (text != BUSBW)
    assert len(known) == 2


def test_namesakes_are_shown_with_the_words_of_their_patterns():
    placed = sources((LOSS, 1), (ACCURACY, 2))
    names = [series.name for one in placed for series in values_by_series(one, {})]
    assert names == ["value (loss)", "value (accuracy)"]


def test_rows_that_differ_only_in_a_date_keep_their_series_in_any_order():
    old, new = "gpt-2024-05-13,1\n", "gpt-2024-08-06,2\n"
    template = places(1, {"perf": 0})[0]
    nights = (
        [replace(template, reading=read(f"name,value\n{rows}", "a.csv"))]
        for rows in (old + new, new + old, new, old)
    )
    assert series_of(*nights) == [[1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize(
    ("paths", "read"),
    [
        (
            [f"{SAVED}/000{n}_{str(n) * 39}a_2026030{n}_031500" for n in (3, 4)],
            {f"{SAVED[1:]}/0001: a": 1},
        ),
        ([f"{SAVED}/0010_base", f"{SAVED}/0009_base"], {f"{SAVED[1:]}/0001_base: a": 0}),
        (["out_2026-03-03T03-15-00", "out_2026-03-04T03-15-00"], {"out: a": 1}),
        (["2026-03-04/out", "2026-03-03/out"], {"out: a": 0}),
        (["m-2024-05-13", "m-2024-08-06"], {"m-2024-05-13: a": 0, "m-2024-08-06: a": 1}),
        (["1024_gemm", "2048_gemm"], {"1024_gemm: a": 0, "2048_gemm: a": 1}),
    ],
)
def test_of_a_kept_folder_only_tonights_files_count(paths, read):
    files = {f"{path}.json": f'{{"a": {value}}}' for value, path in enumerate(paths)}
    assert figures(artifact(files, marks(4))) == read
