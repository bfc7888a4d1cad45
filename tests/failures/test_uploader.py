"""Which job a test report belongs to."""

import pytest

from bot.core.runs import Artifact
from bot.failures.uploader import uploader
from bot.logs.reports import JobReport
from bot.logs.tests.records import FailedTest, TestResults
from bot.logs.uploads_and_retries import UploadsAndRetries
from tests.builders import HOUR, MINUTE, failed, job, rerun, run

FAILING = TestResults(failed=(FailedTest("t"),))
PUBLISH = "Publish Test Results"
CASES = {
    "a job that publishes": ("test-results", [job(PUBLISH), failed("unit")], "unit"),
    "one that starts later": ("test-results", [failed("unit"), job(PUBLISH, waited=HOUR)], "unit"),
    "one with its words": ("unit-results", [job("Report unit results"), failed("ci")], "ci"),
    "a green job with a word of it": ("gpu-junit", [job("build-gpu"), failed("unit")], "unit"),
    "two red jobs": ("results", [failed("docs", steps={"Sphinx": "failure"}), failed("ci")], "ci"),
    "a leg": ("junit-py310", [failed("t (py3.12)"), failed("t (py3.10)")], "t (py3.10)"),
    "a green leg that may fail": ("junit-2", [failed("t (1)"), job("t (2)")], "t (2)"),
    "a green job named in full": ("optional-junit", [failed("docs"), job("optional")], "optional"),
}


@pytest.mark.parametrize(("name", "jobs", "expected"), CASES.values(), ids=CASES)
def test_a_report_with_failures_goes_to(name, jobs, expected):
    attempt = run(1, *jobs)
    artifact = Artifact(1, name, 10, attempt.started_at + MINUTE)
    assert uploader(artifact, FAILING, attempt, attempt.jobs, {}).name == expected


def test_a_log_that_tells_of_the_upload_settles_it():
    attempt, noted = run(1, failed("junit"), failed("other")), UploadsAndRetries()
    noted.add(
        b"Artifact junit has been successfully uploaded! Final size is 9 bytes. Artifact ID is 77"
    )
    logs = {attempt.jobs[1].id: JobReport(uploads=tuple(noted.uploads))}
    artifact = Artifact(77, "junit", 9, attempt.updated_at)
    assert uploader(artifact, FAILING, attempt, attempt.jobs, logs).name == "other"


def test_a_report_is_out_of_date_once_its_job_has_run_again():
    first = run(1, failed("unit"))
    second = rerun(first, job("unit"))
    assert (
        uploader(Artifact(1, "junit", 10, first.updated_at), FAILING, second, second.jobs, {})
        is None
    )
