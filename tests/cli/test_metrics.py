"""`bot metrics FILE…`, which needs no config, token or network."""

import json
import shutil
from pathlib import Path

import pytest

from bot.cli import main
from bot.core.sparkline import sparkline
from tests.story import Result


@pytest.fixture
def metrics(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["metrics", *arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


def write_history(benches, tool="customBiggerIsBetter"):
    entries = [{"tool": tool, "benches": [bench] if bench else []} for bench in benches]
    data = {"lastUpdate": 1, "entries": {"Benchmark": entries}}
    Path("data.js").write_text(f"window.BENCHMARK_DATA = {json.dumps(data, indent=2)};\n")


def ttft(value, unit="ms"):
    return {"name": "TTFT", "value": value, "unit": unit}


def test_each_file_is_a_line_of_json_and_a_bad_one_does_not_stop_the_rest(metrics):
    Path("a.csv").write_text("name;value;unit\ncopy;1,5;GB/s\n")
    result = metrics("missing.json", "a.csv", "--json")
    assert result.code == 2
    assert "missing.json" in result.err
    assert json.loads(result.out.splitlines()[-1]) == {
        "source": "a.csv",
        "values": [{"name": "copy", "value": 1.5, "unit": "GB/s", "better": "higher"}],
        "changes": [],
    }


def test_a_history_shows_what_would_have_been_told(metrics):
    write_history([None] + [ttft(40)] * 20 + [ttft(50)] * 4)
    assert metrics("data.js", "--json").json["changes"] == [
        {"name": "TTFT", "since": 20, "noticed": 21, "before": 40, "after": 50, "worse": True}
    ]
    assert "worse since 20, noticed at 21: 40 → 50 (+25.0%)" in metrics("data.js").out
    assert metrics("data.js", "--json", "--tolerance", "30%").json["changes"] == []
    assert metrics("data.js", "--json", "--limit", "45").json["changes"][0]["noticed"] == 20


def test_a_change_of_unit_or_a_missing_value_is_no_shift(metrics):
    write_history([ttft(40)] * 20 + [ttft(None)] * 5 + [ttft(40_000, "µs")] * 5)
    result = metrics("data.js", "--json").json
    assert (result["values"][0]["value"], result["changes"]) == (40, [])


def test_a_history_that_is_cut_short_is_refused(metrics):
    Path("data.js").write_text('window.BENCHMARK_DATA = {\n"entries": {')
    assert "not valid JSON at line 2" in metrics("data.js").err


def test_a_folder_and_its_zip_give_the_same_values(metrics):
    Path("out").mkdir()
    Path("out/client.log").write_text("score: 0.75\n")
    shutil.make_archive("out", "zip", "out")
    for target in ("out", "out.zip"):
        result = metrics(target, "--json", "--match", r"score: (\S+)", "--name", "accuracy")
        assert result.json["values"] == [
            {"name": "client: accuracy", "value": 0.75, "unit": None, "better": "higher"}
        ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "a.log has no numbers in a known format"),
        (("--match", "("), "--match: is not a valid pattern"),
        (("--tolerance", "5"), "write 5%"),
    ],
)
def test_what_cannot_be_read_names_its_cause(metrics, options, cause):
    Path("a.log").write_text("hello\n")
    result = metrics("a.log", *options)
    assert result.code == 2
    assert cause in result.err


def test_a_plot_shows_a_drop_and_a_gap_but_not_a_little_noise():
    assert sparkline([100, 100, None, 50]) == "██·▁"
    assert set(sparkline([100, 100.1] * 10)) <= set("▄▅")
    assert len(sparkline(range(500))) == 40
