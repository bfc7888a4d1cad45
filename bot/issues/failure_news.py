"""Which failures an issue has yet to tell of. Its marker holds enough to know without a database.

The marker names the last run whose failures have all been told, and holds a short digest of each
failure that was open or flaky then.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.config.watch import Watch
from bot.core.globs import matches
from bot.core.runs import Run
from bot.failures.evidence import Evidence
from bot.failures.records import UNEXPLAINED, Failure, Told
from bot.health.records import RunMark
from bot.issues.records import Marker
from bot.logs.tests.records import same_test

MOST_REMEMBERED = 1000  # digests in a marker
WAIT_FOR_LOGS = timedelta(hours=2)  # so that one run makes one comment, even when quota is short

_WIDTH = 6  # characters in a digest


def new_failures(evidence: Evidence, run: Run, old: Marker | None, now: datetime) -> list[Failure]:
    """The failures that are news to an issue with that marker. `run` is the deciding run."""
    if not old:
        return [one for one in evidence.failures if one.is_trouble]
    if any(one.unread == "later" for one in evidence.findings) and _is_recent(run, now):
        return []
    told = _told(old, run)
    return [one for one in _untold(evidence, old, told) if _is_sure(one, evidence, old, told)]


def with_failures_told(
    marker: Marker, evidence: Evidence, run: Run, old: Marker, now: datetime, *, afresh: bool
) -> Marker:
    """Notes the failures in the marker. `afresh` says that the whole issue is news just now."""
    told = _told(old, run)
    untold = _untold(evidence, old, told)
    news = {id(one) for one in new_failures(evidence, run, old, now)}
    waiting = [] if afresh else [one for one in untold if id(one) not in news and not one.dated]
    held = not afresh and not news and evidence.awaited and _is_recent(run, now)
    held_back = {id(one) for one in (untold if held else waiting)}
    listed = [
        one for one in evidence.failures if one.status != "fixed" and id(one) not in held_back
    ]
    digests = [_digest(one) for one in sorted(listed, key=lambda one: (-one.first.number, one.key))]
    if evidence.unfinished:  # what a lost database has not refilled yet must not be forgotten
        fixed = {_digest(one) for one in evidence.failures if one.status == "fixed"}
        digests += [digest for digest in _split(told.digests) if digest not in fixed]
    digests = list(dict.fromkeys(digests))
    too_many = len(digests) > MOST_REMEMBERED
    all_told = afresh or not (waiting or evidence.awaited) or (too_many and bool(news))
    through = (run.number, run.attempt) if all_told else told.through
    partial = too_many or (evidence.awaited and (through > told.through or not told.complete))
    kept = "".join(sorted(digests[:MOST_REMEMBERED]))
    return replace(marker, failures=Told(through, kept, not partial, evidence.rules))


def without_what_passed(marker: Marker, evidence: Evidence) -> Marker:
    """Forgets the failures that a green run has ended, so that one which returns is news."""
    if not (told := marker.failures):
        return marker
    left = {_digest(one) for one in evidence.failures if one.status != "fixed"}
    digests = "".join(digest for digest in _split(told.digests) if digest in left)
    return replace(marker, failures=replace(told, digests=digests))


def found_late(evidence: Evidence, old: Marker) -> list[Failure]:
    """The failures of a run that was told of before all its logs were read. They get no comment."""
    told = old.failures
    if not told or told.complete or len(told.digests) >= MOST_REMEMBERED * _WIDTH:
        return []
    digests = set(_split(told.digests))
    troubles = (one for one in evidence.failures if one.is_trouble)
    return [
        one for one in troubles if one.first.place <= told.through and _digest(one) not in digests
    ]


def owners_of(failures: Sequence[Failure], watch: Watch) -> tuple[str, ...]:
    """The logins and teams that the config names for these failures' tests and jobs."""
    names = {name for one in failures for name in (one.job, one.symptom.test) if name}
    # A JUnit report spells `tests/moe/test_a.py` as `tests.moe.test_a`, and so does the key.
    keys = {one.key for one in failures if one.symptom.test}
    owned = (
        glob
        for glob in watch.owners
        if any(matches(name, [glob]) for name in names)
        or any(matches(key, [same_test(glob)]) for key in keys)
    )
    return tuple(dict.fromkeys(owner for glob in owned for owner in watch.owners[glob]))


def _told(marker: Marker, run: Run) -> Told:
    """What the marker says. One from an earlier release has told all up to its deciding run."""
    last: RunMark | None = marker.run
    if not last or not last.is_of_workflow(run):
        return Told(digests=marker.failures.digests if marker.failures else "")
    return marker.failures or Told((last.number, last.attempt))


def _is_recent(run: Run, now: datetime) -> bool:
    return now - run.updated_at < WAIT_FOR_LOGS


def _untold(evidence: Evidence, marker: Marker, told: Told) -> list[Failure]:
    """The open failures that began after what the marker has told, as far as is known."""
    digests = set(_split(told.digests))
    last_seen = (marker.run.number, marker.run.attempt) if marker.run else (0, 0)

    def came_back_unseen(failure: Failure) -> bool:
        return bool(failure.last_good and failure.last_good.place > last_seen)

    return [
        one
        for one in evidence.failures
        if one.is_trouble
        and one.first.place > told.through
        and (_digest(one) not in digests or came_back_unseen(one))
    ]


def _is_sure(failure: Failure, evidence: Evidence, marker: Marker, told: Told) -> bool:
    """Whether an untold failure is surely no old one whose past has not been read."""
    if failure.key == UNEXPLAINED:  # wait for the log, which will make a better comment
        return not evidence.awaited and failure.last_good is not None and failure.first_is_certain
    same_keys = bool(failure.symptom.test) or told.rules == evidence.rules
    if failure.first_is_certain or (failure.dated and not marker.causes):
        return True
    return told.complete and same_keys


def _digest(failure: Failure) -> str:
    whole = hashlib.sha256(f"{failure.job}\n{failure.key}".encode(errors="replace")).digest()
    return base64.b32encode(whole).decode().lower()[:_WIDTH]


def _split(digests: str) -> Sequence[str]:
    return [digests[start : start + _WIDTH] for start in range(0, len(digests), _WIDTH)]
