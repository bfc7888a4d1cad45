"""`known` and `quarantine`: record a person's decision in the marker of the watch's issue."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.core.durations import parse_duration
from bot.decisions.collect import issue_state
from bot.decisions.keeping import credible, lifted, with_decision
from bot.decisions.records import LONGEST_QUARANTINE, Decision, TrackingIssue
from bot.decisions.subjects import Subject, meant_by
from bot.failures.records import UNEXPLAINED
from bot.github.api import Api
from bot.github.errors import NotFound
from bot.issues import listing
from bot.issues.assessment import Assessment
from bot.issues.lifecycle import why_not_writable
from bot.issues.records import MARKER_VERSION
from bot.issues.writer import IssueWriter
from bot.render.reasons import Mistake, Refusal

ISSUE = re.compile(r"(?:(?:\S*/)?([\w.-]+/[\w.-]+)(?:#|/issues/)|#?)([0-9]{1,9})(?:[/#?]\S*)?")


@dataclass(frozen=True)
class Wish:
    """What a person asks for."""

    glob: str
    by: str
    at: datetime
    quarantine: bool
    off: bool = False
    span: timedelta | None = None
    issue: str = ""  # as it was typed


@dataclass(frozen=True)
class Decided:
    subjects: Sequence[Subject]
    made: Sequence[Decision]


def decide(wish: Wish, assessment: Assessment, api: Api, writer: IssueWriter) -> Decided:
    """Writes the decision to the issue, which is safe to repeat. Raises BadInput or Refused."""
    tracker, now = assessment.tracker, assessment.snapshot.now
    if bar := why_not_writable(assessment.snapshot.repository, tracker):
        raise Refusal(bar.code, **bar.data)
    if theirs := tracker.closed_elsewhere:  # its decisions are the ones in force
        raise Refusal("kept_elsewhere", url=theirs.url, author=theirs.author)
    if not tracker.issue or not tracker.marker or tracker.marker.v > MARKER_VERSION:
        raise Refusal("no_issue_yet", watch=assessment.watch.name)
    subjects = _subjects(wish, assessment)
    made = [Decision(wish.by, wish.at, "", until=wish.at + wish.span)] if wish.span else []
    if wish.issue:
        tracking = _tracking_issue(wish.issue, assessment, api, writer.api)
        made.append(Decision(wish.by, wish.at, "", issue=tracking))
    # An earlier command of this pass may have changed the marker.
    issue = listing.issue(writer.api, tracker.issue.number) or tracker.issue
    marker = issue.marker or tracker.marker
    decisions = credible(marker.decisions, now)
    if wish.off:
        decisions = lifted(decisions, subjects, quarantine=wish.quarantine)
    for one in made:
        decisions = with_decision(decisions, one, subjects)
    writer.remark(issue, replace(marker, decisions=decisions))
    return Decided(subjects, made)


def parse_span(text: str) -> timedelta:
    """How long a quarantine is to last. Raises BadInput."""
    try:
        span = parse_duration(text)
    except ValueError as error:
        raise Mistake("bad_snooze", why=error) from None
    if span > LONGEST_QUARANTINE:
        raise Mistake("quarantine_too_long", days=LONGEST_QUARANTINE.days)
    return span


def _subjects(wish: Wish, assessment: Assessment) -> list[Subject]:
    """What the glob means, of all that is failing or flaky. To turn off, of what was decided."""
    if not wish.off:
        if not (known := [one for one in assessment.subjects if _is_seen(one, wish, assessment)]):
            raise Refusal("nothing_to_decide")
        return meant_by(wish.glob, known)
    note_of = assessment.in_force.quarantine if wish.quarantine else assessment.in_force.tracking
    if not (decided := [one for one in assessment.subjects if note_of(one)]):
        raise Refusal("nothing_decided", quarantine=wish.quarantine)
    return meant_by(wish.glob, decided)


def _is_seen(subject: Subject, wish: Wish, assessment: Assessment) -> bool:
    """Whether it was there to see when the person asked. A comment may be read hours later."""
    if not (leg := subject.leg):
        return True
    if leg.status == "fixed" or (leg.key == UNEXPLAINED and assessment.evidence.awaited):
        return False
    attempts = (one for run in assessment.snapshot.runs for one in (run, *run.earlier))
    first = (one for one in attempts if (one.id, one.attempt) == (leg.first.id, leg.first.attempt))
    ends = [job.completed_at for one in first for job in one.jobs or () if job.name == leg.job]
    return leg.status == "flaky" or max(filter(None, ends), default=leg.first.at) <= wish.at


def _tracking_issue(typed: str, assessment: Assessment, api: Api, issue_api: Api) -> TrackingIssue:
    """The open issue that was named by its number or its URL."""
    here, watched = assessment.tracker.repository.name, assessment.snapshot.repository.name
    if not (found := ISSUE.fullmatch(typed.strip())):
        raise Mistake("not_an_issue", typed=typed)
    repo, number = found[1] or here, int(found[2])
    elsewhere = repo.casefold() != here.casefold()
    if elsewhere and repo.casefold() != watched.casefold():
        raise Mistake("issue_elsewhere", repos=list(dict.fromkeys((here, watched))))
    try:
        state = issue_state(api if elsewhere else issue_api, number)
    except NotFound:
        raise Mistake("no_such_issue", repo=repo, number=number) from None
    if not state.is_a_persons or state.closed_at:
        raise Mistake("unfit_issue", repo=repo, number=number, closed=state.is_a_persons)
    return TrackingIssue(number, elsewhere)
