"""Which experiments `bisect.auto` and `fix.auto` start unasked. This is pure."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from bot.experiments.packages import moved_packages, pointed_to
from bot.experiments.records import EarlierExperiments, latest
from bot.experiments.records.earlier import Result
from bot.experiments.targets import Target, targets
from bot.failures.records import Leg
from bot.issues.assessment import Assessment

BETWEEN_AUTOMATIC_EXPERIMENTS = timedelta(days=1)
_CHEAPEST_FIRST = ("revert", "pin", "bisect")


def automatic_targets(assessment: Assessment) -> Iterator[tuple[str, Target]]:
    """Each kind that `auto` would start now, with its target. The first that can start does."""
    snapshot, tracker, last = assessment.snapshot, assessment.tracker, latest(assessment)
    # Without an issue there is no marker, and a lost database would start the experiment again.
    has_auto = any(one and one.auto for one in (snapshot.watch.bisect, snapshot.watch.fix))
    if not has_auto or not tracker.is_open:
        return
    if (last and not last.wound_up) or tracker.summary_open or snapshot.snoozed_until:
        return
    earlier, found = last.as_earlier() if last else EarlierExperiments(), targets(assessment)
    mended = last.mended if last else set()
    # An upgrade starts no run, though it may find news that the last release overlooked.
    told = tracker.marker.failures if tracker.marker else None
    upgraded_after = told.upgraded_after if told else 0
    fresh = [one for one in found if one.is_new and one.bad.number > upgraded_after]
    for kind in _CHEAPEST_FIRST:
        # A fix may come days after the bisect that it follows, when the failure is no longer new.
        due = (t for t in (fresh if kind == "bisect" else found) if t.bad.number not in mended)
        if target := next((t for t in due if auto_allows(kind, assessment, t, earlier)), None):
            yield kind, target


def automatic_key(kind: str, target: Target) -> str:
    return f"auto:{target.bad.id}" if kind == "bisect" else f"auto:{kind}:{target.bad.id}"


def auto_allows(
    kind: str, assessment: Assessment, target: Target, earlier: EarlierExperiments
) -> bool:
    """Whether the config's `auto` covers such an experiment, after the earlier ones."""
    watch, now, leg = assessment.watch, assessment.snapshot.now, target.subject
    if isinstance(leg, Leg) and not (
        leg.calls_for_an_issue and leg.dated and not leg.symptom.transient
    ):
        return False
    if kind == "bisect":
        is_due = target.bad.number > earlier.through and _has_rested(earlier.automatic_at, now)
        has_commits = isinstance(leg, Leg) and target.good and target.good.sha != target.bad.sha
        return bool(watch.bisect and watch.bisect.auto and is_due and has_commits)
    if not (watch.fix and kind in watch.fix.auto and _has_rested(earlier.automatic_fix_at, now)):
        return False
    if (kind, target.bad.number) in earlier.tried:
        return False
    shown = [one for one in earlier.results if not one.hearsay]
    if kind == "revert":
        return any(one.culprit and one.culprit.sha == target.culprit for one in shown)
    return bool(pointed_to(target)) or (
        environment_is_blamed(target, shown) and bool(moved_packages(assessment, target))
    )


def environment_is_blamed(target: Target, results: Iterable[Result]) -> bool:
    """Whether a bisect has found that the target's last good commit is bad today."""
    return any(
        not one.culprit and one.began_in == target.bad.number and target.is_the(one.sought)
        for one in results
    )


def _has_rested(last: datetime | None, now: datetime) -> bool:
    return not last or now - last >= BETWEEN_AUTOMATIC_EXPERIMENTS
