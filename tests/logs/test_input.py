"""Logs in every wrapping, and input that is no log."""

import gzip
import io
import itertools
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.errors import BadFile
from bot.logs.diagnosis.rules import load_rules
from bot.logs.read import read_log
from bot.logs.records import KINDS
from bot.logs.sources import open_logs
from tests.logs.joblog import failing, report
from tests.logs.test_tools import FORMATS

LOG = failing("KeyError: 'größe'")
OTHER = failing("ValueError: other")


def explained(path, data: bytes) -> dict:
    path.write_bytes(data)
    logs = open_logs(str(path))
    return {name.removeprefix(str(path)): read_log(chunks, load_rules()) for name, chunks in logs}


def in_columns(job: bytes, log: bytes) -> bytes:
    return b"".join(job + b"\tUNKNOWN STEP\t" + line for line in log.splitlines(keepends=True))


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


WRAPPED = {
    "gzip": gzip.compress(LOG),
    "gzip in two members": gzip.compress(LOG[:99]) + gzip.compress(LOG[99:]),
    "CRLF": LOG.replace(b"\n", b"\r\n"),
    "CR": LOG.replace(b"\n", b"\r"),
    "UTF-16": LOG.decode().encode("utf-16-le"),
    "gh": in_columns(b"build", LOG).replace(b"\x1b", b"^["),
}


@pytest.mark.parametrize("form", WRAPPED)
def test_a_log_reads_the_same_in_any_wrapping(tmp_path, form):
    assert explained(tmp_path / "log", WRAPPED[form]) == {"": report(LOG)}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_ascii_text_in_utf_16_needs_no_byte_order_mark(tmp_path, encoding):
    assert explained(tmp_path / "log", OTHER.decode("utf-8-sig").encode(encoding)) == {
        "": report(OTHER)
    }


def test_each_job_in_ghs_output_is_a_log_with_the_files_line_numbers(tmp_path):
    data = in_columns(b"a (1)", LOG) + b"a line with no columns\n" + in_columns(b"b", OTHER)
    logs = explained(tmp_path / "log", data)
    assert list(logs) == [" (a (1))", " (b)"]
    assert data.split(b"\n")[logs[" (b)"].diagnosis.cause.line - 1].endswith(b"ValueError: other")


def test_githubs_zip_gives_each_job_once(tmp_path):
    members = {"0_a.txt": LOG, "a/1_Test.txt": LOG, "a/system.txt": b"waiting"}
    members |= {"b/10_Post.txt": b"done\n", "b/2_Test.txt": OTHER}
    logs = explained(tmp_path / "logs.zip", zipped(members))
    assert logs == {" (a)": report(LOG), " (b)": report(OTHER)}


def test_a_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"ok\n")))
    assert [(name, b"".join(chunks)) for name, chunks in open_logs("-")] == [("-", b"ok\n")]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadFile, match=r"gone\.log: cannot be read"):
        next(open_logs(str(tmp_path / "gone.log")))


def test_half_a_zip_is_refused(tmp_path):
    with pytest.raises(BadFile, match="not a whole zip"):
        explained(tmp_path / "logs.zip", zipped({"0_a.txt": LOG})[:200])


@pytest.mark.parametrize(
    "log", [LOG, in_columns(b"a", LOG) + in_columns(b"b", LOG)], ids=["1", "2"]
)
def test_a_truncated_gzip_is_read_as_far_as_it_goes(tmp_path, log):
    *_, last = explained(tmp_path / "log", gzip.compress(log)[:-9]).values()
    assert (last.unread, last.diagnosis.cause.text) == ("broken", "KeyError: 'größe'")


@pytest.mark.parametrize("data", [random.Random(0).randbytes(9999), bytes(9999)], ids=["any", "0"])
def test_a_binary_file_has_no_cause(data):
    found = report(data)
    assert (found.unread, found.diagnosis.cause) == ("binary", None)


def test_binary_output_inside_a_log_is_passed_over():
    found = report(random.Random(0).randbytes(100_000) + b"\n" + LOG)
    assert (found.unread, found.diagnosis.cause.text) == ("", "KeyError: 'größe'")


def test_an_endless_log_stops_at_the_size_limit():
    found = read_log(itertools.repeat(LOG), load_rules(), max_bytes=10_000)
    assert (found.unread, found.diagnosis) == ("size", report(LOG).diagnosis)


def test_a_log_of_exactly_the_limit_is_whole():
    assert report(LOG, max_bytes=len(LOG)).unread == ""


def test_a_stream_that_never_delivers_stops_at_the_time_limit():
    assert read_log(itertools.repeat(b""), load_rules(), seconds=0).unread == "time"


def test_the_error_of_a_download_is_passed_on():
    def download():
        yield LOG
        raise ConnectionError

    with pytest.raises(ConnectionError):
        read_log(download(), load_rules())


FRAGMENTS = st.sampled_from(
    [
        *(output.replace("→", "").encode() for output in FORMATS.values()),
        *LOG.splitlines(keepends=True),
        *(b"\n", b"\r", b"\x1b[", b"\xff\xfe", b"\x1f\x8b", b"##[error]", b"Package Version\n"),
    ]
)


@settings(deadline=None)
@given(st.lists(FRAGMENTS | st.binary()).map(b"".join), st.integers(1, 300))
def test_any_bytes_in_any_chunks_give_the_same_bounded_report(data, size):
    found = report(data)
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert read_log(chunks, load_rules()) == found
    diagnosis = found.diagnosis
    assert diagnosis.kind in KINDS
    assert diagnosis.excerpt.count("\n") < 15
    assert "\x1b" not in diagnosis.excerpt
    assert bool(diagnosis.signature) == bool(diagnosis.cause)
    assert diagnosis.cause is None or len(diagnosis.cause.text) <= 500
