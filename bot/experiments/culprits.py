"""Puts what bisects have shown in place of the guessed suspects. This is pure."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar
from urllib.parse import quote

from bot.changes.records import Link, Suspect
from bot.experiments.records import CandidateCommit, Experiment, ExperimentState, latest
from bot.experiments.records.earlier import Result, TriedRevert
from bot.experiments.targets import Target, find_target, targets
from bot.failures.records import Leg
from bot.issues.assessment import Assessment
from bot.numbers.records import Regression

Assessed = TypeVar("Assessed", bound=Assessment)
Subject = TypeVar("Subject", Leg, Regression)

_SCORE = 100.0  # well above any guess's, so that another bisect tries this commit first
_WHY = {
    Link.BISECT: "found by a bisect",
    Link.DOUBTED: "a bisect named it, but later runs cast doubt on the one pass of its parent",
    Link.SAME_RUN: "a bisect found it behind something else that began in the same run",
}


def with_culprits(assessment: Assessed) -> Assessed:
    """The same assessment, with the suspects that are left after the watch's bisects."""
    if not (settled := {id(one.subject): found for one, found in _settled(assessment)}):
        return assessment

    def revised(subject: Subject) -> Subject:
        return replace(subject, suspects=settled.get(id(subject), subject.suspects))

    def revised_leg(leg: Leg) -> Leg:
        is_proven = any(one.is_culprit for one in settled.get(id(leg), ()))
        return replace(revised(leg), package=None) if is_proven else revised(leg)

    evidence, numbers = assessment.evidence, assessment.numbers
    failures = (replace(one, legs=tuple(map(revised_leg, one.legs))) for one in evidence.failures)
    return replace(
        assessment,
        evidence=replace(evidence, failures=tuple(failures)),
        numbers=replace(numbers, regressions=tuple(map(revised, numbers.regressions))),
    )


def _settled(assessment: Assessment) -> Iterator[tuple[Target, tuple[Suspect, ...]]]:
    """Each target that a result bears on, with its suspects. A later entry outranks an earlier."""
    last, home = latest(assessment), assessment.snapshot.repository.url
    if not last:
        return
    yield from _narrowed(assessment, last)
    proven = []
    for result in last.results:
        sought = find_target(assessment, result.sought)
        if not sought or not _was_bad_in(sought, result.began_in):
            continue  # it has been fixed since, and this is another spell
        if not result.culprit and not (sought.good and sought.good.sha == result.good):
            continue  # a person chose the good commit, so an earlier one may be to blame
        link = Link.DOUBTED if _may_have_been_misled(result, sought, last) else Link.BISECT
        for one in targets(assessment):
            if (one.good, one.bad) != (sought.good, sought.bad):
                continue
            if _is_the_same_trouble(one, sought):
                found = (_suspect(result.culprit, link, home),) if result.culprit else ()
                proven.append((one, found))
            elif result.culprit and not any(guess.is_culprit for guess in one.subject.suspects):
                guesses = tuple(s for s in one.subject.suspects if s.link is not Link.SAME_RUN)
                own = (s for s in guesses if s.strong and s.sha != result.culprit.sha)
                led = (_suspect(result.culprit, Link.SAME_RUN, home), *own)
                yield one, led if link is Link.BISECT else guesses
    yield from proven


def _narrowed(
    assessment: Assessment, last: Experiment
) -> Iterator[tuple[Target, tuple[Suspect, ...]]]:
    """What an inconclusive bisect sought, without the suspects that it has ruled out."""
    names_all = len(last.left) == last.candidates
    if last.fix or last.state is not ExperimentState.INCONCLUSIVE or not names_all:
        return
    sought, left = find_target(assessment, last.sought), {one.sha for one in last.left}
    for one in targets(assessment):
        has_its_ends = one.good and (one.good.sha, one.bad.sha) == (last.good, last.bad)
        if sought and has_its_ends and _is_the_same_trouble(one, sought):
            yield one, tuple(guess for guess in one.subject.suspects if guess.sha in left)


def _may_have_been_misled(result: Result, target: Target, last: Experiment) -> bool:
    """Whether the one pass that a result rests on now looks like luck.

    It does once the failure has come and gone by itself, or has outlasted the culprit's revert.
    """
    if not (result.culprit and result.on_one_pass):
        return False
    vain = TriedRevert(result.culprit.sha, target.sought.digest, result.began_in, was_vain=True)
    return target.has_flaked or vain in last.reverts


def _was_bad_in(target: Target, run: int) -> bool:
    subject = target.subject
    last = subject.latest.number if isinstance(subject, Leg) else subject.latest
    return target.bad.number <= run <= last


def _is_the_same_trouble(one: Target, other: Target) -> bool:
    """Whether the two are one number, or legs of one failure with one error."""
    if isinstance(one.subject, Leg) and isinstance(other.subject, Leg):
        return (one.sought.digest, one.subject.error) == (other.sought.digest, other.subject.error)
    return one.subject is other.subject


def _suspect(culprit: CandidateCommit, link: Link, home: str) -> Suspect:
    url = f"{home}/commit/{quote(culprit.sha, safe='')}"  # a marker can be edited
    return Suspect(
        culprit.sha,
        culprit.subject,
        url,
        _WHY[link],
        _SCORE,
        culprit.pull_request,
        link,
        strong=True,
    )
