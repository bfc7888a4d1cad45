"""Knows the lines with which other CI services end a command or a job."""

import re

# Travis, GitLab, CircleCI, Buildkite, AppVeyor, Jenkins, and text copied from GitHub's page.
_COMMAND_ENDS = re.compile(
    rb"""(?: The\ command\ ".*"\ (?:failed\ and\ )?exited\ with
           | ERROR:\ Job\ failed:\ (?:command\ terminated\ with\ )?exit\ (?:code|status)
           | Exited\ with\ code(?:\ exit\ status)?
           | \W{0,5} Error:\ The\ command\ exited\ with\ status
           | Command\ exited\ with\ code
           | ERROR:\ script\ returned\ exit\ code
           | (?:Error:\ )?Process\ completed\ with\ exit\ code
         ) \ (-?\d+) \b""",
    re.VERBOSE,
)
_JOB_PASSED = re.compile(rb"Done\. Your build exited with 0|Job succeeded$|Finished: SUCCESS$")
_JOB_FAILED = re.compile(
    rb"Done\. Your build exited with [1-9]|Your build has been stopped|ERROR: Job failed"
    rb"|The build has been terminated|Finished: (?:FAILURE|UNSTABLE|ABORTED)$"
)
# What a raw line must hold to be one of these.
SIGNS = (
    *(rb"xited with ", rb"returned exit code", rb"Process completed"),
    *(rb"Job (?:failed|succeeded)", rb"Finished: ", rb"build has been "),
)


def command_failed(line: bytes) -> bool | None:
    """Whether the command that a plain line ends has failed. None if the line ends none."""
    match = _COMMAND_ENDS.match(line)
    return match[1] != b"0" if match else None


def job_failed(line: bytes) -> bool | None:
    """Whether the job that a plain line ends has failed. None if the line ends none."""
    if _JOB_FAILED.match(line):
        return True
    return False if _JOB_PASSED.match(line) else None
