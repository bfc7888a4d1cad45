"""Which step and which line are blamed, and what is shown of them."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.logs.records import Diagnosis
from tests.logs.joblog import cause, diagnosis, failing, job, step

COMPILE = "a.c:1:2: error: expected ';'"
TOKEN = "ghp_" + "a1B2" * 9


def test_a_green_log_has_no_cause_whatever_it_printed():
    log = job(step("pytest", "ERROR: expected\nValueError: caught\n=== 3 passed in 1s ==="))
    assert diagnosis(log) == Diagnosis()


def test_the_echoed_script_is_not_the_cause():
    script = 'check || echo "##[error]No space left on device"\nValueError: in a heredoc'
    assert cause(job(step(script, "too heavy", code=1))) == "too heavy"


def test_errors_in_steps_that_passed_are_not_the_cause():
    log = job(step("probe", COMPILE), step("weigh", "too heavy", code=1), step("tidy", COMPILE))
    assert cause(log) == "too heavy"


def test_a_group_that_a_script_opens_does_not_hide_its_output():
    assert cause(failing(f"##[group]Run the build\n{COMPILE}\n##[endgroup]\ndone")) == COMPILE


def test_an_upload_that_fails_after_the_failure_is_not_the_cause():
    upload = step("actions/upload-artifact@v4", "##[error]The path is not a folder")
    assert cause(job(step("weigh", "too heavy", code=1), upload)) == "too heavy"


def test_a_step_that_was_allowed_to_fail_gives_way_to_a_clearer_failure():
    log = job(step("mv a b", "mv: cannot stat 'a'", code=1), step("make", COMPILE, code=2))
    assert cause(log) == COMPILE


def test_the_step_that_github_names_is_believed():
    log = job(step("make", COMPILE, code=2), step("weigh", "too heavy", code=1))
    assert (cause(log), cause(log, failed_step="Run weigh")) == (COMPILE, "too heavy")
    assert cause(log, failed_step="A name that the log does not show") == COMPILE


def test_the_exit_code_is_the_cause_only_when_the_step_said_nothing():
    assert cause(failing("")) == "Process completed with exit code 1."


@pytest.mark.parametrize(("code", "kind"), [(124, "timeout"), (137, "memory"), (139, "crash")])
def test_some_exit_codes_say_more_than_the_last_line(code, kind):
    found = diagnosis(failing("epoch 3 of 9", code))
    assert (found.kind, found.transient) == (kind, False)


@pytest.mark.parametrize(("code", "kind"), [(1, "error"), (124, "timeout"), (137, "memory")])
def test_a_scripts_own_error_beats_the_exit_code_which_still_gives_the_kind(code, kind):
    found = diagnosis(failing("##[error]The watchdog stopped the trainer", code))
    assert (found.cause.text, found.kind) == ("The watchdog stopped the trainer", kind)


def test_a_shutdown_explains_the_errors_before_it():
    shutdown = "##[error]The runner has received a shutdown signal."
    found = diagnosis(job(step("train", "OSError: interrupted", code=143), shutdown))
    assert (found.kind, found.transient) == ("runner", True)


def test_a_hiccup_that_the_step_outlived_does_not_earn_a_retry():
    hiccup = "curl: (56) Connection reset by peer\n"
    assert diagnosis(failing(hiccup)).transient
    assert not diagnosis(failing(hiccup + "working\n" * 1000)).transient


OUTAGE = "E   HTTPError: 503 Server Error: Service Unavailable\n"


@pytest.mark.parametrize(
    ("between", "transient"), [(OUTAGE, True), ("E   KeyError: 'rope'\n", False)]
)
def test_any_test_that_failed_for_another_reason_forbids_a_retry(between, transient):
    assert diagnosis(failing(OUTAGE * 30 + between + OUTAGE * 30)).transient is transient


def test_a_hiccup_in_a_step_that_may_fail_gives_way_to_a_failed_test():
    warm = step("./warm.sh", "curl: (22) The requested URL returned error: 503", code=22)
    found = diagnosis(job(warm, step("./test.sh", "FAILED t.py::test_a - assert 0", code=1)))
    assert (found.kind, found.transient) == ("test", False)


def test_a_cause_megabytes_before_the_end_keeps_its_line_number_and_excerpt():
    noise = ("x" * 200 + "\n") * 12_000
    found = diagnosis(failing(f"{noise}before\n{COMPILE}\nafter\n{noise}"))
    assert found.cause.line == 4 + 12_000 + 2
    assert f"before\n{COMPILE}\nafter" in found.excerpt


def test_a_flood_of_errors_keeps_its_first_and_hides_no_graver_fault():
    flood = "".join(f"a.c:{n}:2: error: {'x' * 150}\n" for n in range(15_000))
    assert diagnosis(failing(flood * 2)).cause.line == 5
    gone = "##[error]The runner has received a shutdown signal."
    assert (
        diagnosis(failing(f"{flood[:500_000]}\n{gone}\n{flood}" + "ok\n" * 9000)).kind == "runner"
    )


def test_a_long_line_is_cut_around_its_error():
    text = cause(failing(". " * 600_000 + "Fatal Python error: Segmentation fault"))
    assert len(text) <= 500
    assert text.endswith("Segmentation fault")


def test_every_failed_test_is_kept_up_to_the_limit(monkeypatch):
    log = failing("\n".join(f"FAILED t.py::test_{n} - assert 0" for n in range(500)))
    assert len(diagnosis(log).failed_tests) == 500
    monkeypatch.setattr("bot.logs.diagnosis.scanner.MAX_TESTS", 300)
    assert len(diagnosis(log).failed_tests) == 300


@pytest.mark.parametrize("padding", [0, 215, 475, 16_360])
def test_a_secret_is_masked_before_its_line_is_cut(padding):
    line = f"{'.' * padding} {TOKEN} {'. ' * 20_000}"
    found = diagnosis(failing(f"FAILED t.py::test[{TOKEN}]\nValueError: {line}"))
    assert "ghp_" not in repr(found)


@pytest.mark.parametrize("prefix", ["", "#7 0.31 ", "key: "])
def test_a_private_key_is_masked_though_the_excerpt_starts_inside_it(prefix):
    key = [
        "-----BEGIN PRIVATE KEY-----",
        *["Qk9U" * 16] * 40,
        "Qk9U==",
        "-----END PRIVATE KEY-----",
    ]
    found = diagnosis(failing("\n".join(prefix + line for line in key) + "\nValueError: bad key"))
    assert "Qk9U" not in repr(found)
    assert found.cause.text == "ValueError: bad key"


def signature(line: str) -> str:
    return diagnosis(failing(line)).signature


@given(
    st.datetimes(),
    st.integers(1024, 65535),
    st.uuids(),
    st.lists(st.from_regex(r"[a-z0-9_.-]{1,12}", fullmatch=True), min_size=1, max_size=4),
    st.floats(0, 9999),
)
def test_a_signature_ignores_times_ports_ids_and_paths(time, port, id, folders, seconds):
    line = "RuntimeError: at {} worker {} on node-3:{} lost /{}/shard.bin after {:.2f}s"
    usual = line.format("2026-01-02 03:04:05", "0x7f3a", 80, "tmp", 1)
    assert signature(line.format(time, id, port, "/".join(folders), seconds)) == signature(usual)


def test_a_missing_file_is_the_same_fault_in_any_folder():
    line = "/{0}/a.c:1:2: error: /{0}/include/verbs.h: No such file or directory"
    assert signature(line.format("north")) == signature(line.format("south"))


FAILURES = {
    "test_a": "assert 1 == 2",
    "test_b": "ModuleNotFoundError: No module named 'apex'",
    "test_c": "Failed: Timeout >60.0s",
    "test_d": "assert 3 == 4",
}


def pytest_report(tests) -> str:
    reports = [f"____ {test} ____\nE   {FAILURES[test]}\n" + "output\n" * 30 for test in tests]
    return "".join(reports + [f"FAILED t.py::{test} - {FAILURES[test]}\n" for test in tests])


@pytest.mark.parametrize("tests", [("test_a", "test_b", "test_c"), ("test_a", "test_d")])
def test_a_signature_ignores_the_order_in_which_tests_finished(tests):
    assert len({signature(pytest_report(order)) for order in permutations(tests)}) == 1


def test_a_test_that_fails_for_a_new_reason_changes_the_signature():
    known = ["test_a", "test_b"]
    assert signature(pytest_report(known)) != signature(pytest_report([*known, "test_c"]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'lr'", "KeyError: 'momentum'"),
        ("a.c:1:2: error: hip/hip.h: No such file", "a.c:1:2: error: ib/verbs.h: No such file"),
        ("error: HTTP 500", "error: HTTP 503"),
        ("E   assert 1 == 2\nFAILED t.py::test_a", "E   assert 1 == 2\nFAILED t.py::test_b"),
    ],
)
def test_different_faults_have_different_signatures(one, other):
    assert signature(one) != signature(other)
