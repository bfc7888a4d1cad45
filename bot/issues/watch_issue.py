"""The topic of a watch's issue: when its verdict calls for one, ends it, or is news."""

from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.runs import Run
from bot.decisions.news import after_telling
from bot.failures.news import FailureNews
from bot.health.records import RunMark, State, Verdict
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment, for_a_marker
from bot.issues.dismissal import dismissal, dismissal_elsewhere
from bot.issues.failure_news import failure_news, with_failures
from bot.issues.lifecycle import Move, with_news
from bot.issues.quarantined import (
    may_be_quarantined,
    only_quarantined_are_left,
    others_have_passed,
    state_is_quarantined,
)
from bot.issues.records import MARKER_VERSION, Issue, Marker, News, Reminders
from bot.numbers.acceptances import acceptances_to_keep, closing_acceptance
from bot.numbers.news import owners_of_numbers, regressions_told, untold
from bot.render.reasons import Hold

GREENS_AFTER_REOPENING = 3
CAUSES_REMEMBERED = 30


@dataclass(frozen=True)
class WatchTopic:
    assessment: Assessment
    waits_for_its_retry: bool = False

    @property
    def snapshot(self) -> Snapshot:
        return self.assessment.snapshot

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @cached_property
    def news(self) -> FailureNews:
        return failure_news(self.assessment)

    @property
    def name(self) -> str:
        return self.snapshot.watch.name

    @property
    def reason(self) -> str:
        return self.verdict.reason

    @property
    def troubled(self) -> bool:
        return not self.verdict.state.healthy and not self.snapshot.ended

    @property
    def closing_news(self) -> News:
        return "ended" if self.snapshot.ended else "quarantined" if self.troubled else "recovered"

    def doubt(self) -> Hold | None:
        if self.verdict.state is State.REGRESSED and self.assessment.numbers.unjudged:
            return Hold("numbers_unread")
        behind = is_behind(self.snapshot, self.verdict)
        return Hold("runs_behind") if behind else None

    def too_soon(self) -> Hold | None:
        verdict, marker = self.verdict, self.assessment.tracker.marker
        if verdict.detail == "manual":
            return Hold("disabled_by_a_person")
        if only_quarantined_are_left(self.assessment) and not self.news.flaky:
            return Hold("quarantined")
        if may_be_quarantined(self.assessment):
            return Hold("quarantine_unread")
        if held := dismissal_elsewhere(self.assessment):
            return held
        if verdict.state not in (State.FAILING, State.HOLLOW) or not verdict.run:
            return None
        closing = marker.run if marker and marker.phase == "recovered" else None
        if closing and closing.is_of_workflow(verdict.run) and verdict.run.number < closing.number:
            return Hold("closed_for_later_run", {"run": closing.number})
        if self.waits_for_its_retry:
            return Hold("before_issue")
        count, needed = verdict.streak_length, self.snapshot.watch.open_after
        if count < needed:
            return Hold("open_after", {"count": count, "needed": needed})
        is_a_flake = verdict.state is State.FAILING and self.news.only_told_flakes
        return (
            Hold("only_flaky") if is_a_flake and not self.assessment.numbers.regressions else None
        )

    def dismissal(self, closed: Issue) -> Hold | None:
        return dismissal(self.assessment, closed)

    def is_over(self, marker: Marker) -> bool:
        seen, needed = greens(self.snapshot, self.verdict, marker)
        evidence = self.assessment.evidence
        if only_quarantined_are_left(self.assessment):
            return others_have_passed(self.assessment, needed)
        proven = seen >= needed and not (evidence.missing_jobs or evidence.missing_tests)
        return proven or bool(self.snapshot.ended)

    def comments_on(self, marker: Marker) -> bool:
        if marker.news != "recovered":
            return True
        old, told = self.assessment.tracker.marker or marker, marker.failures
        closing = closing_acceptance(self.assessment.numbers, old.accepted)
        if marker.state == State.REGRESSED and closing and closing.was_answered:
            return False  # the reply to `/bot accept` has said it
        return not (told and told.reopened_by_a_flake)

    def marker(self, old: Marker, *, opening: bool) -> Marker:
        snapshot, verdict, causes = self.snapshot, self.verdict, self.assessment.evidence.signatures
        marker = replace(
            old,
            v=MARKER_VERSION,
            phase="failing",
            run=RunMark.of(verdict.run) if verdict.run else old.run,
            snooze=snapshot.snooze,
            common=self.assessment.common,
            decisions=after_telling(
                self.assessment.decisions, self.assessment.ended_decisions, snapshot.now
            ),
            bisect=for_a_marker(self.assessment.experiment),
            # A new issue takes the accepted levels over.
            accepted=(self.assessment.tracker.marker or old).accepted,
            retry=snapshot.spends[-1] if snapshot.spends else None,
            own=tuple(run.id for run in snapshot.runs if run.id in snapshot.own),
        )
        # What was told stays so while all is well, as it may return before the issue closes.
        if not (numbers := self.assessment.public.numbers).unjudged:
            before = snapshot.watch.public(old.regressions)
            told = before if verdict.state.healthy else regressions_told(numbers)
            marker = replace(marker, accepted=acceptances_to_keep(numbers), regressions=told)
        if verdict.state.healthy:
            has_passed = verdict.state is State.PASSING and marker.failures
            return replace(marker, failures=self.news.after_a_green_run()) if has_passed else marker
        if old.reopened and not old.state and snapshot.watch.remind_after:
            marker = replace(marker, reminders=Reminders(0, snapshot.now))
        # What is quarantined makes no comment, so it must not change the state that was told.
        is_unchanged = old.state and state_is_quarantined(self.assessment)
        marker = replace(marker, state=old.state if is_unchanged else verdict.state.value)
        since = verdict.since or snapshot.now
        start_unknown = verdict.streak_is_longer or not verdict.since or old.state != verdict.state
        if old.state == marker.state and old.since and start_unknown:
            since = min(since, old.since)
        if opening:  # no comment tells of these regressions, so the body mentions their owners
            owners = owners_of_numbers(self.assessment.numbers.regressions, snapshot.watch)
            marker = replace(marker, owners=owners)
        known = [cause for cause in old.causes if cause not in causes]
        return replace(
            with_failures(self.news, self.assessment, marker, old, opening=opening),
            since=since,
            green=verdict.last_green.id if verdict.last_green else old.green,
            causes=(*known, *sorted(set(causes)))[-CAUSES_REMEMBERED:],
        )

    def edit(self, old: Marker, new: Marker) -> Move:
        changed = with_news(new, "changed")
        if new.state != (old.state or new.state) or new.phase != old.phase:
            return Move("edit", f"now {new.state}: {self.reason}", changed, comment=True)
        # An issue that has had no state yet is only being filled in.
        if old.state and self.troubled and (news := self.news.broken or self.news.flaky):
            count = len({failure.id for failure, _ in news})
            what = "a new failure" if count == 1 else f"{count} new failures"
            return Move("edit", f"{what}: {self.reason}", changed, comment=True)
        if old.state and (worse := untold(self.assessment.numbers, old.open_regressions)):
            what = "a number" if len(worse) == 1 else f"{len(worse)} numbers"
            return Move("edit", f"{what} regressed: {self.reason}", changed, comment=True)
        if self.assessment.ended_decisions:
            return Move("edit", f"a decision has ended: {self.reason}", changed, comment=True)
        retry = new.retry
        if retry and retry.automatic and (not old.retry or old.retry.key != retry.key):
            started = retry.outcome != "refused"
            return Move("edit", "it was retried", with_news(new, "retried"), comment=started)
        if self.troubled and (reminders := self._reminder_due(old)):
            reminded = replace(with_news(new, "reminded"), reminders=reminders)
            return Move("edit", "nobody has answered the issue", reminded, comment=True)
        return Move("edit", self.reason, new)

    def _reminder_due(self, marker: Marker) -> Reminders | None:
        """The count to note, if it is time to remind people of the issue."""
        snapshot, tracker = self.snapshot, self.assessment.tracker
        if not snapshot.watch.remind_after or not tracker.issue:
            return None
        last = marker.reminders or Reminders(0, tracker.issue.created_at)
        if tracker.touched_at and tracker.touched_at > last.at:
            last = Reminders(0, tracker.touched_at)
        due = snapshot.now - last.at >= snapshot.watch.remind_after * 2 ** min(last.count, 10)
        return Reminders(last.count + 1, snapshot.now) if due else None


def is_behind(snapshot: Snapshot, verdict: Verdict) -> bool:
    """Whether the issue knows of a later run than GitHub lists."""
    run, known = verdict.run, snapshot.reported.run
    if not run or not known or not known.is_of_workflow(run):
        return False
    # A re-run can turn the deciding run into one that decides nothing; then it is still listed.
    listed = any(o.run.id == known.id and o.run.attempt >= known.attempt for o in verdict.history)
    return not listed and (run.number, run.attempt) < (known.number, known.attempt)


def greens(snapshot: Snapshot, verdict: Verdict, marker: Marker) -> tuple[int, int]:
    """How many green runs there were since the trouble began, and how many it takes to close."""
    needed = max(snapshot.watch.close_after, GREENS_AFTER_REOPENING if marker.reopened else 1)
    if verdict.state is not State.PASSING:
        return 0, needed
    if marker.state == State.REGRESSED:
        # Its runs were green all along. With no run since, the level was accepted.
        since = sum(outcome.run.id > (marker.green or 0) for outcome in verdict.streak)
        return (since, needed) if since else (1, 1)
    # Part of the streak may be older than the trouble: after silence, or when a re-run passes.
    seen = sum(_came_after(outcome.run, marker) for outcome in verdict.streak)
    return max(seen, int(marker.state in (State.FAILING, State.HOLLOW))), needed


def _came_after(green: Run, marker: Marker) -> bool:
    """Whether a green run answers the trouble. One that was under way must have ended it."""
    if not marker.since or green.started_at > marker.since:
        return True
    return green.updated_at > marker.since and green.id > (marker.green or 0)
