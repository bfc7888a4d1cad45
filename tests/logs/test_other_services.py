"""Logs with no `##[error]`: green only on evidence, and otherwise the likeliest line."""

import pytest

from tests.logs.joblog import cause, job, step

ERROR = "ImportError: No module named 'ring'"
TRAVIS = '\x1b[0K\x1b[31;1mThe command "make" exited with {0}.\x1b[0m\n'
TRAVIS += "\nDone. Your build exited with {0}."
FAILED = [
    TRAVIS.format(2),
    'The command "make" failed and exited with 1 during .\n\nYour build has been stopped.',
    "Cleaning up project directory\nERROR: Job failed: exit code 1",
    "Exited with code exit status 1\nCircleCI received exit code 1",
    "ERROR: script returned exit code 1\nFinished: FAILURE",
    "🚨 Error: The command exited with status 1",
    "Error: Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes",
]


@pytest.mark.parametrize("closing", [*FAILED, "", "Done."])
def test_an_error_is_the_cause_under_any_closing_lines(closing):
    assert cause(f"loading\n{ERROR}\n{closing}\n".encode()) == ERROR


@pytest.mark.parametrize("closing", FAILED)
def test_a_job_that_is_said_to_have_failed_has_a_cause_whatever_went_well(closing):
    assert cause(f"3 passed in 1s\nthe wheel is too big\n{closing}\n".encode())


def test_the_command_that_failed_is_searched_and_not_those_that_passed():
    passed = 'a.c:1:2: error: a probe\nThe command "configure" exited with 0.'
    assert (
        cause(f"{passed}\nthe wheel is too big\n{FAILED[0]}\n".encode()) == "the wheel is too big"
    )


@pytest.mark.parametrize(
    "closing",
    [
        TRAVIS.format(0),
        "Job succeeded",
        "Finished: SUCCESS",
        "BUILD SUCCESS",
        "3 passed in 1s",
        "OK",
        "# tests 5\n# pass 5\n# fail 0\n# duration_ms 30",
        "ℹ pass 5\nℹ fail 0",  # noqa: RUF001
        "40 examples, 0 failures",
        "3 passed in 1s\nArtifacts uploaded successfully",
        "ok  \texample.com/cache\t0.1s",
    ],
)
def test_a_log_that_ends_in_success_has_no_cause(closing):
    assert cause(f"loading\n{ERROR}\n{closing}\n".encode()) is None


@pytest.mark.parametrize("closing", FAILED)
def test_another_services_words_in_a_green_log_of_githubs_fail_nothing(closing):
    assert cause(job(step("./show-old-log.sh", f"{ERROR}\n{closing}"))) is None


@pytest.mark.parametrize(
    "closing",
    [
        "Artifacts uploaded successfully",
        "Cache saved successfully",
        "Successfully removed 3 containers",
        "Notification sent: success",
        "Phase complete: POST_BUILD State: SUCCEEDED",
        "Phase complete: UPLOAD_ARTIFACTS State: SUCCEEDED",
        "Merged test suites, total number tests is 0, with 0 failures and 0 errors.",
        "0 examples, 0 failures",
    ],
)
def test_a_chore_that_went_well_does_not_take_an_error_back(closing):
    assert cause(f"loading\n{ERROR}\n{closing}\n".encode()) == ERROR


@pytest.mark.parametrize(
    "verdict",
    [
        "FAIL Required test coverage of 90% not reached. Total coverage: 71.00%",
        'Jest: "global" coverage threshold for lines (90%) not met: 71%',
        "Failure/Error: expect(1).to eq 2\n3 examples, 1 failure",
    ],
)
def test_a_failed_check_is_not_taken_back_by_tests_that_passed(verdict):
    assert cause(f"{verdict}\n=== 12 passed in 1s ===\n".encode()) == verdict.split("\n")[0]


def test_a_cache_miss_that_fails_its_step_is_the_cause():
    error = "Failed to restore cache entry. Exiting as fail-on-cache-miss is set."
    assert cause(job(step("actions/cache@v4", f"loading\n##[error]{error}"))) == error


def test_a_script_that_would_report_an_error_is_none():
    assert cause(b'type jq || { echo "::error ::jq is required"; exit 1; }\nready\n') is None


@pytest.mark.parametrize(
    "chore",
    [
        "Uploading artifacts for failed job\nUploading artifacts...\nERROR: No files to upload",
        "Saving cache for failed job\nCreating cache main...\nCreated cache",
        "Cleaning up project directory and file based variables",
    ],
)
def test_gitlabs_own_lines_are_no_cause(chore):
    log = f"$ ./check\nthe wheel is too big\n{chore}\nERROR: Job failed: exit code 1\n"
    assert cause(log.encode()) == "the wheel is too big"


@pytest.mark.parametrize(
    "closing",
    [
        "Login Succeeded",
        "Connection to db 5432 port [tcp] succeeded!",
        "Successfully installed codecov-2.1",
        "The health probe passed",
        "Docker image for the build was pushed successfully",
    ],
)
def test_an_unrelated_success_does_not_take_an_error_back(closing):
    assert cause(f"loading\n{ERROR}\n{closing}\n".encode()) == ERROR


@pytest.mark.parametrize(
    "output",
    [
        "Cache not found for input keys: linux-1",
        "Failed to restore: Cache service responded with 400",
        "Unable to find image 'mongo:4' locally",
        "ninja not found, it will be downloaded",
        "DEBUG config: Failed to load local config",
        "10 files inspected, no offenses detected",
        "fatal: ref HEAD is not a symbolic ref",
        "a must be built because the last build failed\nyarn: Done in 2s",
    ],
)
def test_what_tools_say_in_any_run_is_no_failure(output):
    assert cause(f"loading\n{output}\nready\n".encode()) is None
