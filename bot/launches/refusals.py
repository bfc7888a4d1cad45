"""Recognises GitHub's refusals to start a run. refusals.md words them, with what to do next."""

from datetime import datetime

from bot.core.runs import RERUN_WITHIN, Run
from bot.github.errors import Rejected
from bot.render.reasons import Reason, Refusal

MAX_ATTEMPTS = 51

_BY_WORDS = {
    "disabled workflow": "disabled",
    "over a month ago": "too_old",
    "already running": "running",
    "cannot be retried": "not_retryable",
    "archived": "archived",
    "no ref found": "ref_gone",
}


def explain_refusal(error: Rejected, repo: str) -> Reason:
    """Refusals share status 403 with missing permissions, so the message has to be read."""
    for words, code in _BY_WORDS.items():
        if words in error.said.lower():
            return Reason(code)
    if error.lacks_a_permission or error.status == 404:
        return Reason("may_not_launch", {"repo": repo})
    if error.status == 403:  # it quotes no input, so its words are never withheld
        return Reason("github_forbade", {"said": error.said})
    return Reason("github_refused", quoted=(error.said,))


def refuse_rerun(run: Run, now: datetime, all_jobs: bool) -> None:
    """Raises Refused for what GitHub would refuse, or would answer with a failed run."""
    if not run.finished:
        raise Refusal("running")
    if now - run.created_at > RERUN_WITHIN:
        raise Refusal("too_old")
    if run.conclusion == "startup_failure":
        raise Refusal("not_retryable")
    if run.attempt >= MAX_ATTEMPTS:
        raise Refusal("too_many_attempts")
    if run.conclusion == "success" and not all_jobs:
        raise Refusal("run_passed", run=run.number)
