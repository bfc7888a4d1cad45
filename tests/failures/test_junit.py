"""JUnit reports, from a run's artifacts and from files, and `bot explain` for pull requests."""

from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests.failures.suites import IO, LOST_PEER, MOE, RING, junit, lead, pytest_job, statuses
from tests.logs.test_misleading_lines import REAL, raised, report, session
from tests.story import broken, log


def test_reports_name_the_tests_of_each_shard_where_the_logs_name_none(story):
    story.watch(tests={"artifacts": "junit-*"}, owners={"tests/test_ring.py::*": "@acme/comm"})

    def night(first, second):
        run = story.night(jobs=[broken(f"test ({n})", "make: *** Error 1") for n in (1, 2)])
        run.upload("junit-1", {"out/report.xml": junit(*first), "notes.txt": "no report"})
        run.upload("junit-2.xml", junit(*second))
        story.poll_once()

    night(({MOE: "assert 0"}, [RING]), ({IO: "assert 0"}, ["tests/a.py::test_a"]))
    night(({RING: LOST_PEER}, [MOE]), ({IO: "assert 0"}, ["tests/a.py::test_a"]))
    [comment] = map(lead, story.comments)
    assert f"test_allreduce` in `test (1)` (log): `{LOST_PEER}`" in comment
    assert comment.endswith("Owners: @acme/comm")
    assert list(statuses(story).values()) == ["new", "known", "fixed"]


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("expired", "junit-1 has expired"), ("broken", "report.xml"), ("none", "No artifact matches")],
)
def test_a_report_that_cannot_be_used_is_named_and_the_log_makes_no_second_failure(
    story, trouble, words
):
    story.watch(tests={"artifacts": "junit-*"})
    story.night(jobs=[pytest_job([RING])]).upload("junit-1", {"report.xml": junit({RING: "no"})})
    story.poll_once()
    run = story.night(jobs=[pytest_job([RING])])
    if trouble != "none":
        artifact = run.upload("junit-1", {"report.xml": "<testsuite><testcase"})
        if trouble == "expired":
            artifact.expire()
    story.poll_once()
    assert words in story.issue.body
    assert (statuses(story), story.comments) == ({RING: "known"}, [])


def test_explain_reads_a_report_without_a_config_or_a_token(story):
    story.delenv("GITHUB_TOKEN")
    (story.folder / "bot.yml").unlink()
    (story.folder / "report.xml").write_text(junit({RING: LOST_PEER}, [IO, MOE]))
    (story.folder / "cut.xml").write_text("<testsuite><testcase")
    found = story.cli("explain", "report.xml", "--json").json
    assert found["tests"] == {"passed": 2, "failed": 1, "skipped": 0, "flaky": 0}
    assert list(found["test_errors"].values()) == [LOST_PEER]
    result = story.cli("explain", "cut.xml", "report.xml")
    assert (result.code, "cut.xml" in result.err, LOST_PEER in result.out) == (2, True, True)


def test_a_test_is_not_called_new_where_the_reports_before_it_have_expired(story):
    story.watch(tests={"artifacts": "junit"})
    story.night()
    for _ in range(2):
        run = story.night(jobs=[broken()])
        run.upload("junit", {"report.xml": junit({RING: LOST_PEER})}, kept=timedelta(hours=12))
    story.poll_once()
    assert "**Failing since run 3 or earlier:**" in lead(story.issue.body)


def test_a_past_report_is_laid_over_its_log_too(story):
    story.watch(tests={"artifacts": "junit"})
    run = story.night(jobs=[pytest_job([IO], "a"), pytest_job(name="b")])
    run.upload("junit", {"report.xml": junit({IO: ""})})
    story.night(jobs=[pytest_job(name="a"), pytest_job([MOE], "b")])
    story.poll_once()
    assert statuses(story) == {MOE: "new", IO: "fixed"}


def test_a_report_without_its_log_does_not_change_the_error_of_a_tests_child(story):
    story.watch(tests={"artifacts": "junit"})
    story.night()
    whole = log(*session(report(stderr=raised(REAL))).splitlines())
    for text in (whole, 410, whole):
        run = story.night(jobs=[Job("test", failed_step="Run tests", log=text)])
        run.upload("junit", {"report.xml": junit({"t.py::test_a": "assert 1 == 0"})})
        story.poll_once()
    assert (list(statuses(story).values()), story.comments) == (["known"], [])


@pytest.mark.parametrize(
    ("trouble", "error"),
    [
        ("", "new"),
        ("expired", "old"),
        ("deleted", "old"),
        ("*/artifacts", "old"),
        ("/blobs/*", "old"),
    ],
)
def test_a_newer_reader_reads_reports_again_and_keeps_those_that_it_cannot(
    story, monkeypatch, trouble, error
):
    def errors():
        story.poll_once()
        return [one["cause"] for one in story.cli("failures", "--json").json["failures"]]

    story.watch(tests={"artifacts": "junit-*"})
    run = story.night(jobs=[broken()])
    run.upload("junit-a", {"r.xml": junit({RING: "new"})})
    artifact = run.upload("junit-b", {"r.xml": junit({}, [IO])})
    story.wait(hours=5)
    with monkeypatch.context() as earlier:
        earlier.setattr("bot.failures.junit.READER_VERSION", 0)
        earlier.setattr("bot.failures.collect.READER_VERSION", 0)
        earlier.setattr("bot.logs.tests.junit_cases.one_line", lambda _: "old")
        assert errors() == ["old"]
    if trouble == "expired":
        artifact.expire()
    elif trouble == "deleted":
        run.artifacts.remove(artifact)
    elif trouble:
        story.hub.fail("GET", trouble, status=503, times=None)
    assert (errors(), errors(), story.comments) == ([error], [error], [])
