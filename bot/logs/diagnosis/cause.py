"""Chooses the step that failed the job, and makes a diagnosis of its best candidate."""

import re
from dataclasses import replace

from bot.logs.diagnosis.beside_tests import (
    deadly_exit,
    fault_after_tests,
    faults_before_tests,
    faults_of_ranks,
)
from bot.logs.diagnosis.candidates import Candidate
from bot.logs.diagnosis.choice import best_candidate, close_candidates, different_errors
from bot.logs.diagnosis.context import context_lines
from bot.logs.diagnosis.excerpt import cause_text, excerpt, named_files
from bot.logs.diagnosis.hosts import hosts_in, without_hosts
from bot.logs.diagnosis.rules import STRONG
from bot.logs.diagnosis.signature import signature
from bot.logs.diagnosis.steps import LogStep, LogSteps
from bot.logs.diagnosis.transient import with_network_fault, worth_a_retry
from bot.logs.diagnosis.unmarked import shows_a_failure
from bot.logs.lines import ERROR, without_labels
from bot.logs.records import Cause, Diagnosis, LogReport
from bot.logs.tests.outcomes import Outcomes

_OVERRULE = 15  # how much better a later step's cause must be than an earlier one's
_CLEAR = 55  # and the least that it must score
_DOUBT = 30
_AFTERMATH_STEPS = 5
_AFTERMATH = re.compile(rb"(?i)upload|report|publish-|codecov|coveralls|slack|notify|clean-?up")
_SOMETHING_MISSING = re.compile(
    rb"(?i)no such file|not found|does not exist|no module named|cannot find|could not find"
    rb"|no \w+( \w+)? (were )?found|input required"
)
_LAUNCHED = re.compile(r"(?:\S*/)?(\S+)\.py FAILED")
_ACTIVITIES = ("compile", "link", "lint", "dependency", "test")


def diagnose(steps: LogSteps, tests: Outcomes, hosts: tuple[str, ...]) -> LogReport:
    """Why the job failed, and what else went wrong beside its failed tests.

    The diagnosis is empty if no failure is seen in the log.
    """
    suspects = steps.suspects()
    best: tuple[LogStep, Candidate] | None = None
    rivals: list[Candidate] = []  # the clear causes of all the steps that failed
    for step in suspects:
        scanner = step.scanner
        scanner.tests = tests.between(scanner.start_place, scanner.end_place)
        scanner.hosts = hosts
        candidate = best_candidate(scanner)
        if not candidate or not (step.failed or shows_a_failure(steps, scanner, candidate)):
            continue
        if best is None or _overrules(step, candidate, *best):
            best = (step, candidate)
        if _trusted_score(step, candidate) >= _CLEAR and not _lacks_something(candidate):
            rivals.append(candidate)
    if not best:
        return LogReport()
    step, cause = best[0], with_network_fault(best[1])
    others = different_errors(cause, [*rivals, *close_candidates(step.scanner, best[1])])
    found = _diagnosis(step, cause, step.scanner.failed_tests())
    found = replace(found, other_causes=tuple(map(_quoted, others)))
    tested = [one for one in suspects if one.scanner.tests.failed] or suspects[:1]
    early = ((one, fault) for one in tested for fault in faults_before_tests(one.scanner))
    later = next(((one, f) for one in tested if (f := fault_after_tests(one.scanner, tests))), None)
    launch = later if any(one.failed for one in tests.stretches) else best
    exits = (_second(one, end) for one in tested if (end := deadly_exit(one.scanner)))
    return LogReport(
        found,
        before_tests=tuple(_second(*one) for one in early),
        after_tests=_second(*later) if later else None,
        of_other_ranks=_of_other_ranks(*launch) if launch else (),
        steps_failed=steps.failed_count,
        of_an_earlier_step=_of_an_earlier_step(suspects, tests),
        of_a_later_step=_of_a_later_step(suspects[-1], tests),
        deadly_exit=next(exits, None),
    )


def _second(step: LogStep, fault: Candidate) -> Diagnosis:
    """A fault beside failed tests, with the signature that it has on a night when they pass."""
    return _diagnosis(step, with_network_fault(fault), tests=None)


def _of_other_ranks(step: LogStep, fault: Candidate) -> tuple[Diagnosis, ...]:
    """The different exceptions of a launch's ranks, apart from this fault."""
    ranks = (_second(step, one) for one in faults_of_ranks(step.scanner, fault))
    different = {one.signature: one for one in ranks}
    different.pop(_second(step, fault).signature, None)
    return tuple(different.values())


def _of_an_earlier_step(steps: list[LogStep], tests: Outcomes) -> Diagnosis | None:
    """The cause of the first step that failed, if the failed tests all came after that step."""
    first = next((one for one in steps if one.failed), None)
    starts = [one.start for one in tests.stretches if one.failed]
    if not first or not starts or min(starts) < first.scanner.end_place:
        return None
    cause = best_candidate(first.scanner)
    return _diagnosis(first, with_network_fault(cause), tests=()) if cause else None


def _of_a_later_step(last: LogStep, tests: Outcomes) -> Diagnosis | None:
    """The cause of the last step that failed, if the failed tests all came before that step."""
    ends = [one.end for one in tests.stretches if one.failed]
    if not last.failed or not ends or max(ends) > last.scanner.start_place:
        return None
    cause = best_candidate(last.scanner)
    return _diagnosis(last, with_network_fault(cause), tests=()) if cause else None


def _lacks_something(candidate: Candidate) -> bool:
    return bool(_SOMETHING_MISSING.search(candidate.message))


def _quoted(candidate: Candidate) -> Cause:
    matched = candidate.ratings[0].rule.match if candidate.ratings else b""
    return Cause(candidate.number, cause_text(candidate.line.removeprefix(ERROR), matched))


def _overrules(
    step: LogStep, candidate: Candidate, earlier_step: LogStep, earlier: Candidate
) -> bool:
    """Whether a later step is to blame, which means that the earlier one was allowed to fail."""
    score, to_beat = _trusted_score(step, candidate), _trusted_score(earlier_step, earlier)
    if not step.failed:
        return score > to_beat
    soon_after = step.number - earlier_step.number <= _AFTERMATH_STEPS
    if soon_after and _lacks_something(candidate) and to_beat > 0:
        return False  # it lacks what the earlier step was to make
    if score >= STRONG and any(rating.transient for rating in earlier.ratings):
        return score > to_beat  # a job that went on after a hiccup was probably allowed to
    return score > to_beat + _OVERRULE and (score >= _CLEAR or to_beat < earlier.score)


def _trusted_score(step: LogStep, candidate: Candidate) -> float:
    """Steps that report on a failure fail with it, and one that passes can print errors."""
    error = step.scanner.last_error
    went_on = error is not None and step.scanner.end - error.number > 30
    does_the_work = candidate.score >= STRONG and any(
        r.kind in _ACTIVITIES for r in candidate.ratings
    )
    reports = bool(_AFTERMATH.search(step.title)) and not does_the_work
    return candidate.score - _DOUBT * (reports + went_on)


def _diagnosis(step: LogStep, candidate: Candidate, tests: tuple[str, ...] | None) -> Diagnosis:
    """`tests` are those that failed, or None if the candidate is known not to be of them."""
    lines = candidate.passage.lines
    kind, transient = _kind(candidate, step, tests)
    tests = tests or ()
    cause = _quoted(candidate)
    of_a_test = any(rating.explains_a_test for rating in candidate.ratings)
    reasons = [reason.decode(errors="replace") for reason in step.scanner.reasons if of_a_test]
    texts = (without_labels(cause.text.encode()).decode(errors="replace"), *reasons)
    said, *reasons = (without_hosts(text, hosts_in(text, step.scanner.hosts)) for text in texts)
    context = context_lines(candidate)
    # Every crash reads alike, but a launcher says which script it was.
    script = [match[1] for line in context if (match := _LAUNCHED.fullmatch(line))]
    return Diagnosis(
        cause=cause,
        kind=kind,
        transient=transient and worth_a_retry(candidate, step.scanner),
        signature=signature(kind, " ".join([said, *script]), tests, reasons),
        failed_tests=tests,
        excerpt=excerpt(lines, candidate.origin, candidate.index),
        files=named_files(lines, candidate.origin, candidate.index),
        context=context,
        is_clear=candidate.score >= _CLEAR and not candidate.is_wrapper,
    )


def _kind(candidate: Candidate, step: LogStep, tests: tuple[str, ...] | None) -> tuple[str, bool]:
    """The kind and whether it is transient: from the line, or else from what surrounds it."""
    if candidate.ratings and (matched := candidate.ratings[-1]).rule.own:
        return matched.kind or "error", matched.transient
    telling = [rating for rating in candidate.ratings if rating.kind not in (None, "error")]
    if telling:
        rating = next((each for each in telling if each.names_a_fault), telling[0])
        return str(rating.kind), rating.transient
    exited, is_scripts_own = step.scanner.last_error, candidate.line.startswith(ERROR)
    if is_scripts_own and exited and exited.rating.names_a_fault:  # as exit code 124 does
        return str(exited.rating.kind), False
    if tests:
        return "test", False
    for group in step.scanner.groups():
        rating = group.last.rating
        in_tests = step.scanner.tests.around(step.scanner.place_of(group.last.number))
        if tests is None and (in_tests or rating.kind == "test"):
            continue
        is_later = group.last.number > candidate.number
        if rating.redirect and group.of_tests:  # a heading, which launchers print too: "Failures:"
            if group.first.number < candidate.number <= group.last.number + rating.redirect.within:
                return "test", False
        elif rating.kind in _ACTIVITIES and is_later:
            return str(rating.kind), False
    return "error" if any(rating.kind for rating in candidate.ratings) else "unknown", False
