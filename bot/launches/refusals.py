"""GitHub's refusals to start a run, in plain words and with the next step."""

from datetime import datetime, timedelta

from bot.core.errors import Refused
from bot.core.runs import Run
from bot.github.errors import Rejected

RERUN_WITHIN = timedelta(days=30)
MAX_ATTEMPTS = 51

DISABLED = "the workflow is disabled; enable it on its page, or with `gh workflow enable`"
TOO_OLD = "the run is over 30 days old, too old to re-run; start a new one with `bot dispatch`"
RUNNING = "the run is already running; wait for it to end"
NOT_RETRYABLE = "GitHub cannot re-run this run; mend the workflow file, then start a new run"

_BY_WORDS = (
    ("disabled workflow", DISABLED),
    ("over a month ago", TOO_OLD),
    ("already running", RUNNING),
    ("cannot be retried", NOT_RETRYABLE),
    ("archived", "the repository is archived; nothing can run there until that is undone"),
    ("no ref found", "the branch or tag is gone; pass another with --ref"),
)


def explain_refusal(error: Rejected, repo: str) -> str:
    """Refusals share status 403 with missing permissions, so the message has to be read."""
    said = error.said.lower()
    for words, meaning in _BY_WORDS:
        if words in said:
            return meaning
    if error.status in (403, 404):
        return f"no permission to start runs in {repo}; the token or App needs Actions: write there"
    return error.said


def refuse_rerun(run: Run, now: datetime, all_jobs: bool) -> None:
    """Raises Refused for what GitHub would refuse, or would answer with a failed run."""
    if not run.finished:
        raise Refused(RUNNING)
    if now - run.created_at > RERUN_WITHIN:
        raise Refused(TOO_OLD)
    if run.conclusion == "startup_failure":
        raise Refused(NOT_RETRYABLE)
    if run.attempt >= MAX_ATTEMPTS:
        raise Refused("GitHub allows 50 re-runs of a run; start a new one with `bot dispatch`")
    if run.conclusion == "success" and not all_jobs:
        raise Refused(
            f"run {run.number} passed, so it has no failed jobs; add --all to run them all"
        )
