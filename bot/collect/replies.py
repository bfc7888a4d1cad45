"""Finds the replies to `/bot` commands whose runs have ended, and that do not say so yet."""

from collections.abc import Iterator

from bot.decide.commands import RunResult, reply_key
from bot.decide.facts import Facts, counts
from bot.decide.lifecycle import why_not_writable
from bot.github import issues, runs
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.issues.tracker import own_comments
from bot.model.runs import LONGEST_LIFE, Run
from bot.model.writes import SETTLING_TIME, Write


def results_to_show(facts: Facts, api: Api, issue_api: Api) -> tuple[RunResult, ...]:
    """None are given if GitHub fails, since a reply must not hold up the issue."""
    try:
        return tuple(_results(facts, api, issue_api))
    except (Rejected, Unanswered):
        return ()


def _results(facts: Facts, api: Api, issue_api: Api) -> Iterator[RunResult]:
    issue, now = facts.tracker.issue, facts.now
    if not issue or why_not_writable(facts.repository, facts.tracker):
        return
    for write in facts.spends:
        awaited = write.comment_id and write.made and now - write.at < LONGEST_LIFE
        done = f"result:{write.key}"
        if not awaited or api.cache.get(done, bool) or not (run := _ended(api, write)):
            continue
        comments = issues.comments(issue_api, issue.number, None)
        reply = own_comments(facts.tracker.identity, issue, comments).get(
            reply_key(write.comment_id)
        )
        if reply and not reply.final:
            yield RunResult(reply.id, write, runs.with_jobs(api, run), counts(run, facts))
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
