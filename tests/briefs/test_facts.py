"""Each part of a brief, by plain calls."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from bot.briefs.constraints import constraints
from bot.briefs.context import brief_data
from bot.briefs.records import Brief, LoggedJob, Quote
from bot.briefs.size import MAX_CHARACTERS, worded
from bot.changes.records import Change, Suspect
from bot.failures.listing import WatchFailure
from bot.failures.records import Failure, Leg, Spell, Symptom
from bot.logs.checksums import checksums
from bot.logs.records import Cause, Diagnosis, Environment, FailedStep, LogReport, RunnerFailures
from bot.logs.stream import BLOCK_BYTES
from bot.render.templates import Templates
from tests import builders
from tests.briefs.logs import RUN, failed_tests, quoted, reproduced, session, step

OUTPUTS = Path(__file__).parents[1] / "logs/outputs"
TEST = "a.py::test_b"
HOOK = "##[group]Run '/k8s/index.js'\nshell: node {0}\n##[endgroup]\n"
ERROR = "ring.cpp:3:1: error: expected ';'"


@pytest.mark.parametrize(
    ("text", "test", "script"),
    [
        (
            step("make\n\nshell: no", ERROR) + step("./clean", fails=False),
            None,
            "make\n\nshell: no",
        ),
        (
            step("pytest || true", *session(TEST), fails=False) + step("./gate"),
            TEST,
            "pytest || true",
        ),
        (
            step("tox -e a", *session("x.py::test_y")) + step("tox -e b", *session(TEST)),
            TEST,
            "tox -e b",
        ),
        (step("make", fails=False) + f"{HOOK}{ERROR}\n##[error]Exit 1\n", None, "make"),
        (step("make", ERROR), "a.JUnitName::test_b", "make"),
        (step("make", fails=False) + f"Post job cleanup.\n##[error]{ERROR}\n", None, ""),
    ],
)
def test_the_script_is_that_of_the_step_which_printed_the_failure(text, test, script):
    assert reproduced(text, test).script == script


def test_a_script_is_whole_wherever_a_block_of_the_log_ends():
    script = "\n".join(f"echo {n}" for n in range(40))
    text = ("x" * 99 + "\n") * (BLOCK_BYTES // 100 - 5) + step(script, ERROR)
    assert (reproduced(text).script, reproduced(text).shell) == (script, "bash -e {0}")


def test_a_long_script_says_that_it_is_cut():
    assert reproduced(step("echo a long line\n" * 900, ERROR)).script_is_cut


def test_an_action_is_named_without_its_inputs():
    found = reproduced(f"##[group]Run a/b@v1\nwith:\n  key: x\n##[endgroup]\n##[error]{ERROR}\n")
    assert (found.action, found.script) == ("a/b@v1", "")


@pytest.mark.parametrize(
    "printed",
    ["a.py::test_b[<Ring at 0x7f00aa11bb>]", "../lib/python3.11/site-packages/ring/a.py::test_b"],
)
def test_a_name_that_was_changed_for_keeping_gets_no_command(printed):
    [kept] = failed_tests(text := step("pytest", *session(printed)))
    assert reproduced(text, kept.name).command is None


def test_a_name_from_a_report_or_a_crash_gets_no_command():
    assert reproduced(step("pytest", *session(TEST)), TEST).command
    assert reproduced(step("pytest", *session(TEST)), "a::test_b").command is None
    crash = (OUTPUTS / "pytest-abort.log").read_text(encoding="utf-8") + step("x")
    assert [reproduced(crash, one.name).command for one in failed_tests(crash)] == [None]


@pytest.mark.parametrize(
    "output",
    [
        "pytest",
        "unittest",
        "googletest",
        "go-v",
        "go-json",
        "cargo",
        "jest",
        "vitest",
        "bun",
        "maven",
    ],
)
def test_a_quote_has_each_test_s_error_under_the_log_s_line_numbers(output):
    text = (OUTPUTS / f"{output}.log").read_text(encoding="utf-8")
    for test in (one for one in failed_tests(text) if "exit" not in one.error.lower()):
        lines = quoted(text, test.name, test.error).lines
        assert any(test.error.split()[0] in one.text for one in lines), test
        assert all(text.split("\n")[one.line - 1].startswith(one.text[:4]) for one in lines)


def test_a_quote_has_no_private_key_and_no_setting_of_the_step():
    key = (
        "-----BEGIN PRIVATE KEY-----",
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
        "-----END PRIVATE KEY-----",
    )
    text = " ".join(one.text for one in quoted(step("make", "env:", *key, ERROR)).lines)
    assert ERROR in text
    assert "MIIE" not in text
    assert "hidden" not in text


@pytest.mark.parametrize(
    "line", ["DB_PASS=hunter2 make", "export SSH_KEY='a hunter2'", "x --auth=hunter2"]
)
def test_what_a_script_assigns_to_a_secret_s_name_is_masked(line):
    text = step(f"{line}\nAPP_KEY=$KEY ./x", ERROR)
    assert "hunter2" not in f"{reproduced(text)}{quoted(text)}"
    assert "APP_KEY=$KEY" in reproduced(text).script


def test_an_error_that_begins_with_a_secret_is_not_sought_at_the_log_s_start():
    assert quoted(step("make", ERROR), error="*** is refused").lines == ()


def test_constraints_are_the_good_run_s_versions_at_the_step_that_fails_now():
    good = Environment(
        {"attrs": "1.0", "openssl": "1.1.1w", "ring": "9", "torch": "3.0", "hub": "4.0.dev0"},
        replaced={"torch": {"2.9.0": 5}},
        own=("ring",),
        commits={"hub": {"abc1234": 2}},
    )
    assert constraints(good, Environment(failed_in=3), [Change("torch", "2.9.0", "2.10.0")]) == [
        "torch==2.9.0",
        "attrs==1.0",
        "# hub was at the commit abc1234",
        "# openssl was 1.1.1w",
    ]


def swollen(letter, size):
    """A brief in which every text has that many letters, and every list is long."""
    text, many = letter * size, range(300)
    name = f"a.py::test_b[{text}]"
    symptom = Symptom(name, text, files=(text,) * 20, step=text)
    suspects = (Suspect("sha", text, "url", text, 1),) * 3
    leg = Leg(text, name, symptom, "new", RUN, RUN, RUN, marks="P" * 400 + "F", suspects=suspects)
    leg = replace(leg, spells=(Spell(text, RUN, RUN),) * 9)
    failed = FailedStep(text * 6, runners=(RunnerFailures("pytest", checksums([name])),))

    def logged(version):
        found = Environment(
            {f"p{n}": version for n in range(2000)}, {f"{n}{text}": text for n in many}
        )
        log = LogReport(Diagnosis(Cause(1, text)), found, failed_steps=(failed,))
        return LoggedJob(builders.job("test"), log)

    entry = WatchFailure("nightly", Failure("id", name, (leg,) * 256)).as_json()
    quote = Quote(tuple(Cause(n, text) for n in many))
    jobs = logged("2.0"), logged("2.0"), logged("1.0")
    return brief_data(Brief(builders.watch(), "id", leg, entry, *jobs, quote=quote))


@pytest.mark.parametrize(
    ("letter", "size"), [("x", 60), ("`", 900), ("'", 900), ("\U0001f600", 900)]
)
def test_a_brief_is_under_the_limit_whatever_it_is_made_from(letter, size):
    whole = swollen(letter, size)
    data, text = worded(whole, Templates())

    assert max(len(json.dumps(data)), len(text)) + 1 < MAX_CHARACTERS
    assert data["reproduce"]["command"] in (whole["reproduce"]["command"], None)
    assert data["left_out"]["constraints"] == 2000 - len(data["constraints"])
    assert "some was left out of" in text.splitlines()[-1]
    assert data["history"]["recent"][-1] == "failed"
    assert data["reproduce"]["script_is_cut"] == ("script" in data["left_out"])


def test_what_is_absent_is_said_in_words():
    added = {"name": "ring", "before": None, "after": "1.0", "suspected": False}
    legs = [{"job": None, "cause": None, "status": "new", "first_run": 1}] * 2
    data = swollen("x", 3) | {"cause": None, "moved": [added], "legs": legs}
    text = worded(data, Templates())[1]
    assert "`ring` from absent to `1.0`" in text
    assert "None" not in text
