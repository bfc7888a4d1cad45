"""Finds the replies to `/bot` commands whose runs have ended, and that do not say so yet."""

from collections.abc import Iterator

from bot.commands.records import RunResult, reply_key
from bot.core.runs import LONGEST_LIFE, Run
from bot.core.writes import SETTLING_TIME, Write
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.health.snapshot import counts
from bot.issues import listing
from bot.issues.assessment import Assessment
from bot.issues.collect import own_comments
from bot.issues.lifecycle import why_not_writable


def results_to_show(assessment: Assessment, api: Api, issue_api: Api) -> tuple[RunResult, ...]:
    """None are given if GitHub fails, since a reply must not hold up the issue."""
    try:
        return tuple(_results(assessment, api, issue_api))
    except (Rejected, Unanswered):
        return ()


def _results(assessment: Assessment, api: Api, issue_api: Api) -> Iterator[RunResult]:
    issue, now = assessment.tracker.issue, assessment.snapshot.now
    if not issue or why_not_writable(assessment.snapshot.repository, assessment.tracker):
        return
    for write in assessment.snapshot.spends:
        awaited = write.comment_id and write.made and now - write.at < LONGEST_LIFE
        done = f"result:{write.key}"
        if not awaited or api.cache.get(done, bool) or not (run := _ended(api, write)):
            continue
        comments = listing.comments(issue_api, issue.number, None)
        reply = own_comments(assessment.snapshot.identity, issue, comments).get(
            reply_key(write.comment_id)
        )
        if reply and not reply.final:
            yield RunResult(
                reply.id, write, runs.with_jobs(api, run), counts(run, assessment.snapshot)
            )
        elif (
            reply or now - run.updated_at > SETTLING_TIME * 2
        ):  # a lost reply is sent again by then
            api.cache.put(done, bool, True, LONGEST_LIFE)


def _ended(api: Api, write: Write) -> Run | None:
    """The attempt that the write started, once that has ended."""
    run = runs.run(api, write.made) if write.made else None
    if not run or (write.kind == "rerun" and run.attempt < max(write.attempt, 2)):
        return None
    number = write.attempt or (1 if write.kind == "dispatch" else run.attempt)
    run = run if run.attempt == number else runs.attempt(api, run.id, number)
    return run if run.finished else None
