"""What to do with a watch's one issue. docs/lifecycle.md has the table that this follows."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from bot.decide.facts import Facts, Tracker
from bot.model.issues import MARKER_VERSION, Issue, Marker, News, RunMark
from bot.model.repos import Repository, is_bot
from bot.model.runs import Run
from bot.model.verdict import State, Verdict

REOPEN_WITHIN = timedelta(days=7)
DISMISSED_FOR = timedelta(days=14)
GREENS_AFTER_REOPENING = 3
DAILY_CAP = 10
CAUSES_REMEMBERED = 30


@dataclass(frozen=True)
class Move:
    kind: Literal["open", "adopt", "edit", "reopen", "close"]
    reason: str
    marker: Marker
    comment: bool = False  # tell the marker's news


@dataclass(frozen=True)
class Hold:
    reason: str


CAPPED = Hold(f"{DAILY_CAP} issues were opened within a day, so it is in the summary issue")


def plan_issue(facts: Facts, verdict: Verdict, causes: tuple[str, ...]) -> Move | Hold | None:
    issue, marker = facts.tracker.issue, facts.tracker.marker
    if marker and marker.v > MARKER_VERSION:
        return Hold("a newer version of the bot keeps this issue; upgrade")
    if is_behind(facts, verdict):
        return Hold("GitHub lists only runs older than the one in the issue")
    if issue and issue.is_open:
        return _while_open(facts, verdict, causes, issue)
    if verdict.state.healthy:
        return None
    if held := _too_soon(facts, verdict) or (issue and dismissal(facts, verdict, issue)):
        return held
    if issue and marker and facts.now - _closed_at(issue) <= REOPEN_WITHIN:
        earlier = replace(marker, state="", causes=(), reopened=marker.reopened + 1)
        told = _tell(_marker(facts, verdict, causes, earlier), "reopened")
        return Move("reopen", verdict.reason, told, comment=True)
    if len(facts.tracker.opened_today) >= DAILY_CAP:
        return CAPPED
    first = replace(_blank(facts), previous=issue.number if issue else None)
    return Move("open", verdict.reason, _marker(facts, verdict, causes, first))


def barred(watched: Repository, tracker: Tracker) -> str:
    """Why nothing may be written to the issue repository, if so."""
    target, identity = tracker.repository, tracker.identity
    if watched.private and not target.private:
        return f"{watched.name} is private and {target.name} is not; change `issue.repo`"
    if not is_bot(identity) and not target.can_triage:
        return (
            f"{identity} has no triage or write role in {target.name}, so nothing is filed there;"
            " set `issue.repo` to a repository of yours"
        )
    if target.archived:
        return f"{target.name} is archived and takes no issues; set `issue.repo`"
    if not target.has_issues:
        return f"{target.name} has issues turned off; turn them on, or set `issue.repo`"
    return ""


def dismissal(facts: Facts, verdict: Verdict, issue: Issue) -> Hold | None:
    """Whether a person's closing of the issue still stands."""
    if issue.is_open or not issue.marker or issue.marker.phase != "failing":
        return None
    closed = _closed_at(issue)
    green_since = verdict.last_green and verdict.last_green.updated_at > closed
    if issue.dismissed and not green_since and facts.now - closed < DISMISSED_FOR:
        return Hold("a person dismissed the issue, so it is quiet until a green run or for 14 days")
    if not verdict.latest_at or verdict.latest_at <= closed:
        return Hold("a person closed the issue, and nothing has started since")
    return None


def is_behind(facts: Facts, verdict: Verdict) -> bool:
    """Whether the issue knows of a later run than GitHub lists."""
    run, known = verdict.run, facts.tracker.marker.run if facts.tracker.marker else None
    if not run or not known or (run.workflow_id, run.branch) != (known.workflow, known.branch):
        return False
    # A re-run can turn the deciding run into one that decides nothing; then it is still listed.
    listed = any(o.run.id == known.id and o.run.attempt >= known.attempt for o in verdict.history)
    return not listed and (run.number, run.attempt) < (known.number, known.attempt)


def greens(facts: Facts, verdict: Verdict, marker: Marker) -> tuple[int, int]:
    """Green runs since the trouble began, and how many it takes to close."""
    needed = max(facts.watch.close_after, GREENS_AFTER_REOPENING if marker.reopened else 1)
    if verdict.state is not State.PASSING:
        return 0, needed
    # Part of the streak may be older than the trouble: after silence, or when a re-run passes.
    seen = sum(_answers(outcome.run, marker) for outcome in verdict.streak)
    if verdict.streak_is_longer and seen == len(verdict.streak):
        return seen, min(seen, needed)  # runs with no result leave no room for more
    return max(seen, int(marker.state in (State.FAILING, State.HOLLOW))), needed


def _answers(green: Run, marker: Marker) -> bool:
    """A run that was under way when the trouble began does so only if it ended the trouble."""
    if not marker.since or green.started_at > marker.since:
        return True
    return green.updated_at > marker.since and green.id > (marker.green or 0)


def _while_open(
    facts: Facts, verdict: Verdict, causes: tuple[str, ...], issue: Issue
) -> Move | Hold:
    # An adopted issue was filed by a run that may still be going; no earlier green answers it.
    old = issue.marker or replace(_blank(facts), since=issue.created_at)
    if old.phase == "recovered" and (verdict.state.healthy or _too_soon(facts, verdict)):
        return Hold("a person reopened the issue, so it stays open")
    new = _marker(facts, verdict, causes, old)
    seen, needed = greens(facts, verdict, old)
    if seen >= needed:
        recovered = replace(_tell(new, "recovered"), phase="recovered")
        return Move("close", verdict.reason, recovered, comment=True)
    if not issue.marker:
        return Move("adopt", "github-actions[bot] opened it under the same title", new)
    changed = _tell(new, "changed")
    if new.state != (old.state or new.state) or new.phase != old.phase:
        return Move("edit", f"now {new.state}: {verdict.reason}", changed, comment=True)
    # A cause is no news if only its log was late, or the issue has had no state yet.
    late_log = not old.state or (not old.causes and new.run == old.run)
    if set(causes) - set(old.causes) and not late_log:
        return Move("edit", f"a new cause: {verdict.reason}", changed, comment=True)
    retry = new.retry
    if retry and retry.automatic and (not old.retry or old.retry.key != retry.key):
        started = retry.outcome != "refused"
        return Move("edit", "it was retried", _tell(new, "retried"), comment=started)
    return Move("edit", verdict.reason, new)


def _too_soon(facts: Facts, verdict: Verdict) -> Hold | None:
    if verdict.detail == "manual":
        return Hold("a workflow that a person disabled gets no issue")
    count, needed = len(verdict.streak), facts.watch.open_after
    too_few = count < needed and not verdict.streak_is_longer
    if verdict.state in (State.FAILING, State.HOLLOW) and too_few:
        return Hold(f"{count} of the {needed} bad runs that `open_after` asks for")
    return None


def _blank(facts: Facts) -> Marker:
    return Marker(MARKER_VERSION, facts.watch.name, "failing")


def _marker(facts: Facts, verdict: Verdict, causes: tuple[str, ...], old: Marker) -> Marker:
    run = verdict.run
    marker = replace(
        old,
        v=MARKER_VERSION,
        phase="failing",
        run=RunMark(run.workflow_id, run.id, run.number, run.attempt, run.branch)
        if run
        else old.run,
        snooze=facts.snooze,
        retry=facts.spends[-1] if facts.spends else None,
        own=tuple(run.id for run in facts.runs if run.id in facts.own),
    )
    if verdict.state.healthy:
        return marker
    since = verdict.since or facts.now
    if old.state == verdict.state and old.since and (verdict.streak_is_longer or not verdict.since):
        since = min(since, old.since)
    known = [cause for cause in old.causes if cause not in causes]
    return replace(
        marker,
        state=verdict.state.value,
        since=since,
        green=verdict.last_green.id if verdict.last_green else old.green,
        causes=(*known, *sorted(set(causes)))[-CAUSES_REMEMBERED:],
    )


def _tell(marker: Marker, news: News) -> Marker:
    return replace(marker, told=marker.told + 1, news=news)


def _closed_at(issue: Issue) -> datetime:
    return issue.closed_at or issue.updated_at
