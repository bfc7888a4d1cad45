"""The values that are read from files and artifacts, and their names and units."""

import io
import json
import zipfile

import pytest

from bot.config.metrics import MetricSource
from bot.numbers import readers as numbers
from bot.numbers.readers import json_text, sheets
from bot.numbers.readers.names import NO_MARKS, RunMarks, series_key, stable_name
from bot.numbers.readers.units import in_unit
from bot.numbers.readings import Value


def read(content, name="results.json", **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return numbers.read_file(file, name, MetricSource(artifact="*", **options))


def figures(reading):
    return {value.name: value.value for value in reading.values}


def artifact(texts, marks=NO_MARKS, **options):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, text in texts.items():
            archive.writestr(path, text)
    return numbers.read_artifact(file, "perf", MetricSource(artifact="*", **options), marks)


class TestJson:
    @pytest.mark.parametrize("ranks", [16, 16.0])
    def test_a_setting_is_part_of_the_name_however_it_is_written(self, ranks):
        record = {"name": "ep", "params": {"ranks": ranks}, "metrics": {"lat_us": 40}}
        assert figures(read(record)) == {"ep ranks=16 lat_us": 40}

    def test_the_unit_or_the_name_says_which_way_is_good(self):
        units = {"decode": "tok/s", "TTFT": "ms", "free memory": "MB", "heap": "MB", "tp": ""}
        reading = read([{"name": name, "unit": unit, "value": 1} for name, unit in units.items()])
        assert [one.better for one in reading.values] == [
            "higher",
            "lower",
            "higher",
            "lower",
            None,
        ]

    def test_pytest_benchmark_gives_the_mean(self):
        document = {"benchmarks": [{"fullname": "a.py::gemm", "stats": {"min": 1, "mean": 2}}]}
        assert read(document).values == (Value("a.py::gemm", 2, "s", "lower"),)

    def test_google_benchmark_gives_the_median_of_repetitions_and_skips_errors(self):
        rows = [{"name": "copy/8", "real_time": time, "time_unit": "us"} for time in (5, 90, 6)]
        rows += [
            {"name": "copy/8_stddev", "real_time": 40, "run_type": "aggregate"},
            {"name": "broken", "real_time": 0, "error_occurred": True},
        ]
        assert read({"benchmarks": rows}).values == (Value("copy/8", 6, "us", "lower"),)

    def test_lm_eval_gives_scores_without_their_errors(self):
        scores = {"alias": "qa", "acc,none": 0.5, "acc_stderr,none": 0.1, "odd,none": 3}
        reading = read({"results": {"qa": scores}, "higher_is_better": {"qa": {"odd": False}}})
        assert reading.values == (
            Value("qa acc none", 0.5, None, "higher"),
            Value("qa odd none", 3, None, "lower"),
        )

    def test_a_serving_benchmark_gives_results_without_its_settings(self):
        reading = read({"num_prompts": 8, "output_throughput": 90.5, "mean_ttft_ms": 41})
        assert reading.values == (
            Value("output_throughput", 90.5, None, "higher"),
            Value("mean_ttft_ms", 41, "ms", "lower"),
        )

    def test_json_lines_are_named_by_their_settings_and_not_by_their_run(self):
        lines = (
            json.dumps(
                {"category": "ep", "run_id": 7, "params": {"n": n}, "metrics": {"bw": n * 2}}
            )
            for n in (1, 2)
        )
        assert figures(read("\n".join(lines), "a.jsonl")) == {"ep n=1 bw": 2, "ep n=2 bw": 4}

    def test_a_plain_object_gives_every_number(self):
        document = {"timestamp": 17, "gemm": {"tflops": 600}, "ok": True}
        assert figures(read(document)) == {"gemm.tflops": 600}

    @pytest.mark.parametrize("written", ["NaN", "null", '"n/a"', "1e999", "true"])
    def test_what_is_not_a_number_is_no_zero_and_is_named(self, written):
        reading = read(f'[{{"name": "a", "value": {written}}}, {{"name": "b", "value": 2}}]')
        assert figures(reading) == {"b": 2}
        assert reading.problems == ("the value of 'a' is not a measured number",)

    def test_lines_before_a_cut_are_kept(self):
        reading = read('{"name": "a", "value": 1}\n{"name": "b", "val', "a.jsonl")
        assert figures(reading) == {"a": 1}
        assert "not valid JSON at line 2" in reading.problems[0]


class TestCsv:
    @pytest.mark.parametrize(
        "content",
        [
            "name,value,unit\ncopy,1234.5,GB/s\n",
            "\ufeffName;Value;Unit\r\ncopy;1234,5;GB/s\r\n",
            "sep=;\nname;value;unit\ncopy;1.234,5;GB/s\n",
            'Nightly results,,\n\nname,value,unit\n,,\ncopy,"1,234.5",GB/s\n',
            "value (GB/s)\tbenchmark\n1 234,5\tcopy",
            "name,value\ncopy,1234.5 GB/s\n",
            "name,value,unit\ncopy,1234.5,GB/s\n".encode("utf-16"),
        ],
    )
    def test_a_table_is_the_same_however_it_was_saved(self, content):
        assert read(content, "a.csv").values == (Value("copy", 1234.5, "GB/s", "higher"),)

    def test_a_row_keeps_its_name_when_the_others_are_missing(self):
        rows = ["date,model,batch,latency_ms", "2026-03-04,m,1,2.5", "2026-03-04,m,8,9"]
        both = {"m batch=1 latency_ms": 2.5, "m batch=8 latency_ms": 9}
        assert figures(read("\n".join(rows), "a.csv")) == both
        assert figures(read("\n".join(rows[:2]), "a.csv")) == {"m batch=1 latency_ms": 2.5}

    def test_a_row_of_units_is_not_taken_for_the_header(self):
        assert figures(read("model,latency\n-,ms\nm,2.5\n", "a.csv")) == {"m latency": 2.5}

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ('name,value\na,"1,234"\n', "'1,234' in line 2, where the comma may mark"),
            ("name,value\na,1,5\n", "more cells in line 2"),
            ("name,value\n", "no header with rows of numbers"),
            ("name,value\ncafé,1\n".encode("cp1252"), "save it as UTF-8"),
        ],
    )
    def test_an_unclear_table_gives_no_value_and_names_the_cause(self, content, cause):
        reading = read(content, "a.csv")
        assert not reading.values
        assert cause in reading.problems[0]


class TestEncodings:
    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
    @pytest.mark.parametrize(
        ("name", "text"), [("a.csv", "name,value\na,1\n"), ("a.json", '{"a": 1}')]
    )
    def test_padding_at_the_end_of_a_file_is_ignored(self, name, text, encoding):
        assert read(f"{text}\0\0".encode(encoding), name) == read(text, name)

    def test_a_pattern_reads_across_a_byte_that_is_not_utf_8(self):
        reading = read(
            "café time: 2\n".encode("cp1252"), "a.log", match=r"(?P<name>.+): (?P<value>.+)"
        )
        assert figures(reading) == {"caf\ufffd time": 2}

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
    @pytest.mark.parametrize(
        ("text", "is_history"),
        [
            ("\nwindow.BENCHMARK_DATA = {}", True),
            ('{"lastUpdate": 1, "entries": {}}', True),
            ('{"entries": 3}', False),
        ],
    )
    def test_a_history_is_known_in_any_encoding(self, text, is_history, encoding):
        assert numbers.is_history(io.BytesIO(f"\ufeff{text}".encode(encoding))) == is_history


class TestNames:
    @pytest.mark.parametrize(
        ("name", "stable"),
        [
            ("mmstar-validation-Qwen3-235B-21987654321", "mmstar-validation-Qwen3-235B"),
            ("out/results_2026-03-04T03-15-59.123456", "out/results"),
            ("20260304/perf-3fa9c1d", "perf"),
            ("perf-run-412", "perf"),
            ("results/fv-az183-669/3fa9c1d0-py3.12", "results/py3.12"),
            ("perf-pkrvmf6wy0o8zjz", "perf"),
            ("DeepSeek-R1-0528 1024/1024", "DeepSeek-R1-0528 1024/1024"),
            ("8589934592 float sum busbw", "8589934592 float sum busbw"),
        ],
    )
    def test_a_name_loses_what_belongs_to_one_run(self, name, stable):
        assert stable_name(name) == stable

    def test_an_artifact_gives_the_same_names_on_two_nights(self):
        for day, run in (("04", "412"), ("05", "413")):
            files = {f"2026-03-{day}/tp8-{run}.csv": "name,value\na,1", "notes.bin": "?"}
            assert figures(artifact(files, RunMarks((run,)))) == {"tp8: a": 1}

    def test_a_broken_file_does_not_hide_the_others(self):
        reading = artifact({"a.json": "{", "b.csv": "name,value\nx,1"})
        assert figures(reading) == {"b: x": 1}
        assert reading.problems[0].startswith("a.json is not valid JSON")

    def test_a_secret_in_a_name_is_hidden(self):
        [value] = read([{"name": "get ghp_" + "Zx9k" * 9, "value": 1}]).values
        assert "Zx9k" not in value.name


class TestUnits:
    @pytest.mark.parametrize(
        ("unit", "earlier", "value"),
        [("µs", "ms", 2), ("ns/iter", "us", 2), ("MB/s", "GB/s", 2), ("Gbps", "GB/s", 250)],
    )
    def test_a_new_unit_is_converted_to_the_earlier_one(self, unit, earlier, value):
        assert in_unit(Value("a", 2000, unit), earlier) == Value("a", value, earlier)

    def test_a_time_does_not_convert_to_a_rate(self):
        assert in_unit(Value("a", 1, "ms"), "tok/s") is None

    def test_a_unit_in_the_name_does_not_make_another_series(self):
        assert series_key("TTFT (ms)") == series_key("TTFT (µs)")
        assert series_key("copy (ms)") != series_key("copy (GB/s)")


class TestLimits:
    def test_too_many_values_are_refused_until_only_chooses_among_them(self, monkeypatch):
        for module in (numbers.selection, numbers.limits):
            monkeypatch.setattr(module, "MAX_VALUES", 100)
        rows = [{"name": f"v{n}", "value": n} for n in range(101)]
        assert len(read(rows[:100]).values) == 100
        assert not read(rows).values
        assert "more than the limit of 100 values; choose with `only`" in read(rows).problems[0]
        assert figures(read(rows, only="V7")) == {"v7": 7}

    @pytest.mark.parametrize("depth", [30, 100_000])
    def test_deep_nesting_is_refused(self, depth):
        assert "nested deeper" in read('{"a":' * depth + "1" + "}" * depth).problems[0]

    @pytest.mark.parametrize(
        ("options", "cause"),
        [({"files": "*.json"}, "has no file to read"), ({"only": "z"}, "such as 'x'")],
    )
    def test_a_source_that_gives_nothing_says_why(self, options, cause):
        assert cause in artifact({"b.csv": "name,value\nx,1"}, **options).problems[0]


@pytest.mark.parametrize("number", ["3", "5"])
def test_a_runs_number_is_not_taken_out_of_a_version(number):
    assert stable_name(f"eval-Qwen-3.5-35B-{number}", [number]) == "eval-Qwen-3.5-35B"
    assert stable_name("eval-Qwen-3.5-35B", [number]) == "eval-Qwen-3.5-35B"


def test_no_part_of_a_secret_stays_in_a_name():
    secret = "xoxb-1234567890123-1234567890123-AbCdEfGhIjKlMnOpQrStUvWx"
    rows = json.dumps([{"name": f"call {secret}", "value": 1}]).encode()
    [value] = numbers.read_file(io.BytesIO(rows), "a.json", MetricSource(artifact="*")).values
    assert "AbCdEfGh" not in value.name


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
