"""`bot brief` and the issue's fold, from runs on the stand-in."""

from dataclasses import replace

from bot.demo.standin import Job
from tests.experiments.breakage import Breakage
from tests.failures.suites import pytest_job

TEST = "tests/test_ring.py::test_allreduce[it's bf16]"
COMMAND = """cd ring && pytest 'tests/test_ring.py::test_allreduce[it'"'"'s bf16]' -x"""
DIGEST = "sha256:" + "ab" * 32
TOKEN = "ghp_" + "a1B2" * 9
FAILED = (
    *("=== test session starts ===", "collected 2 items", "=== FAILURES ==="),
    "_______________ test_allreduce[it's bf16] _______________",
    "tests/test_ring.py:12: in test_allreduce",
    f"    connect({TOKEN!r})",
    "E   AttributeError: module 'torch' has no attribute 'ring'",
    "=== short test summary info ===",
    f"FAILED {TEST} - AttributeError: module 'torch' has no attribute 'ring'",
    "=== 1 failed, 1 passed in 1.00s ===",
)


def job(torch, *output):
    lines = [
        f"Digest: {DIGEST}",
        "Status: Downloaded newer image for acme/ci:latest",
        '##[command]/usr/bin/docker create --name x --entrypoint "tail" acme/ci "-f" "/dev/null"',
        *("##[group]Run pip install .", "\x1b[36;1mpip install .\x1b[0m", "##[endgroup]"),
        f"Successfully installed numpy-2.1.0 torch-{torch}",
        "##[group]Run cd ring",
        *(f"\x1b[36;1m{line}\x1b[0m" for line in ("cd ring", f"KEY={TOKEN} pytest -x")),
        *("shell: /usr/bin/bash -e {0}", "env:", "  DB: hunter2hunter2", "##[endgroup]"),
        *output,
        *(["##[error]Process completed with exit code 1."] if output else []),
    ]
    text = "".join(f"2026-03-03T03:10:00.0000000Z {line}\n" for line in lines)
    return Job("test", log=text, **({"failed_step": "Run tests"} if output else {}))


def break_it(story, *output):
    story.night(jobs=[job("2.9.0")])
    red = story.night(jobs=[job("2.10.0", *output)])
    story.poll()
    return red


def fold(story):
    return story.issue.body.partition("Reproduce it</summary>")[2].partition("</details>")[0]


def test_the_json_alone_is_enough_to_act_on(story):
    break_it(story, *FAILED)

    found, text = story.cli("brief", "nightly", "--json").json, story.cli("brief", "nightly").out

    how = found["reproduce"]
    assert (found["test"], how["command"], how["step"]) == (TEST, COMMAND, "Run tests")
    assert how["script"] == "cd ring\nKEY=*** pytest -x"
    assert (how["folder"], how["from_script"], how["variables"]) == ("ring", False, ["DB"])
    assert "a pass proves nothing" in text
    assert "a pass proves nothing" in fold(story)
    assert how["container"] == f"acme/ci@{DIGEST}"
    assert (found["last_good"]["number"], found["first_bad"]["number"]) == (1, 2)
    assert found["moved"] == [
        {"name": "torch", "before": "2.9.0", "after": "2.10.0", "suspected": True}
    ]
    assert found["constraints"] == ["torch==2.9.0", "numpy==2.1.0"]
    assert found["traceback"][0] == {"line": 19, "text": "tests/test_ring.py:12: in test_allreduce"}
    assert found["history"]["recent"] == ["passed", "failed"]
    assert found.keys() >= story.cli("failures", "--json").json["failures"][0].keys()
    assert f"```text\n{COMMAND}\n```" in text
    assert "20      connect('***')\n" in text
    assert COMMAND in fold(story)
    assert f"bot brief nightly {found['id']}" in fold(story)
    for secret in (TOKEN, "hunter2"):
        assert secret not in f"{found}{text}{story.issue.body}{story.stored}"
    assert story.cli("brief", "nightly", "--constraints").out == "torch==2.9.0\nnumpy==2.1.0\n"

    story.delenv("GITHUB_TOKEN")
    stored = story.cli("brief", "nightly", "allreduce", "--json").json
    assert (stored["reproduce"], stored["constraints"]) == (how, found["constraints"])
    assert "no credentials" in stored["gaps"][0]
    assert "has no attribute" in stored["excerpt"]


def test_a_failure_that_names_no_test_gets_its_script_and_the_lines_around_its_cause(story):
    break_it(story, "Linking", "ring.cpp:3:1: error: expected ';'")

    found, text = story.cli("brief", "nightly", "--json").json, story.cli("brief", "nightly").out

    assert (found["test"], found["reproduce"]["command"]) == (None, None)
    assert found["telling_lines"] == [{"line": 16, "text": "ring.cpp:3:1: error: expected ';'"}]
    assert found["telling_lines"][0] in found["traceback"]
    assert "hunter2" not in text
    assert "cd ring\nKEY=*** pytest -x" in fold(story)


def test_the_fold_quotes_nothing_where_the_issue_may_not_quote_logs(story):
    story.watch(issue={"logs": False})
    break_it(story, *FAILED)

    assert "bot brief nightly" in fold(story)
    for quoted in ("allreduce", "cd ring", "acme/ci", "pytest", "`DB`"):
        assert quoted not in story.issue.body


def test_each_job_has_its_own_brief(story):
    legs = {"test (MI300)": "OSError: no peer", "test (MI355)": "KeyError: rank"}
    story.night(jobs=[pytest_job({TEST: text}, name) for name, text in legs.items()])
    story.poll()

    for typed, leg in zip(((), ("--job", "mi355")), legs.items(), strict=True):
        found = story.cli("brief", "nightly", *typed, "--json").json
        assert (found["reproduce"]["job"], found["cause"]) == leg
        assert (found["last_good"], found["moved"], len(found["legs"])) == (None, None, 2)


def test_a_job_that_has_failed_in_a_live_run_has_a_whole_brief(story):
    story.night(jobs=[job("2.9.0")])
    story.night(jobs=[job("2.10.0", *FAILED), Job("slow", status="in_progress")])
    story.poll_once()

    found = story.cli("brief", "nightly", "--json").json

    assert (found["reproduce"]["command"], found["traceback_is_own"]) == (COMMAND, True)


def test_a_brief_has_the_experiments_and_decisions_of_its_own_failure_only(story):
    breakage = Breakage(story)
    story.poll_once()
    story.cli("bisect", "nightly", "--yes")
    breakage.play()
    story.cli("quarantine", "nightly", "test_allreduce")

    own, other = (story.cli("brief", "nightly", name, "--json").json for name in ("ring", "old"))

    [experiment] = own["experiments"]
    assert experiment["culprit"] == own["culprit"] == breakage.culprit.sha
    assert (other["experiments"], other["quarantined_until"]) == ([], None)
    text = story.cli("brief", "nightly", "ring").out
    assert f"quarantined until {own['quarantined_until'][:10]}" in text
    assert "kind `bisect`" in text


def test_a_log_that_has_expired_leaves_a_gap_and_all_that_is_stored(story):
    [red] = break_it(story, *FAILED).jobs
    object.__setattr__(red, "spec", replace(red.spec, log=410))  # the stand-in's logs never age

    found = story.cli("brief", "nightly", "--json").json

    assert (found["reproduce"]["command"], found["traceback"]) == (COMMAND, [])
    assert "The failed job's log could not be read" in found["gaps"][0]
