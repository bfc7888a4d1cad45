"""Compares a pull request's failure with the branch's.

This is stricter than the account, which must not call a changed value news. Here the costly
mistake is the other one: to take somebody's own error for the branch's.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto

from bot.failures.errors import error_signature, same_error
from bot.failures.occurrences import Occurrence, has_no_known_error
from bot.failures.read_job import ReadJob
from bot.failures.records import Symptom
from bot.health.records import Ending
from bot.logs.checksums import each_checksum
from bot.logs.diagnosis.signature import file_names, steady_words
from bot.logs.records import LogReport
from bot.pulls.values import same_values

FEWEST_WORDS = 3  # of an error that its runner cut short, for it to be recognised
_CUT = ("...", "…")
_ONLY_AN_EXIT_CODE = re.compile(r"(?i)(?:\S*process|command) \w+ with (?:non-zero )?exit code")
_GOES_ON = re.compile(r"set \+e|\$\?|\|\| *[{(]* *\w+\+*[=)]")
_SILENT_CHECK = re.compile(
    r"""(?m)(?:^|;)\s*(?:! )?(?:(?:test|\[+) -z ["']?\$\(|git diff\b.* --quiet|grep -\w*q|cmp -s)"""
    r"|> */dev/null(?: 2>&1)? *\|\| *\w+="
)


class Likeness(Enum):
    SAME = auto()
    DOUBTFUL = auto()
    OTHER = auto()


def compare(ours: Occurrence, theirs: Occurrence) -> Likeness:
    """How alike two failures of one test are, or two causes with one signature."""
    ranks = theirs.of_each_rank
    found = {closest(_compare_errors(one, other) for other in ranks) for one in ours.of_each_rank}
    # A rank of the branch's may have been killed before it printed the error that is ours alone.
    return found.pop() if len(found) == 1 else Likeness.DOUBTFUL


def closest(found: Iterable[Likeness]) -> Likeness:
    return min(found, key=lambda one: one.value)


def _compare_errors(ours: Occurrence, theirs: Occurrence) -> Likeness:
    found = compare_symptoms(ours.symptom, theirs.symptom)
    if found is Likeness.OTHER and ours.error and ours.error == theirs.error:
        return Likeness.DOUBTFUL  # the logs agree, and only one side has a JUnit report's words
    if found is Likeness.SAME and not ours.test and what_else(ours.job, [theirs.job]):
        return Likeness.DOUBTFUL
    return found


def compare_symptoms(ours: Symptom, theirs: Symptom) -> Likeness:
    """How alike they are by their symptoms alone, which is all that an account keeps."""
    if not ours.test:
        same = _is_explained(ours) and _reaches_no_further(ours, theirs)
    elif not same_error(error_signature(ours.cause), error_signature(theirs.cause)):
        return Likeness.OTHER
    else:
        same = _agree(ours.cause, theirs.cause) and _at_the_same_place(ours, theirs)
    same = same and same_values(ours.cause, theirs.cause, " ".join(ours.statements))
    return Likeness.SAME if same else Likeness.DOUBTFUL


def what_else(ours: ReadJob | None, theirs: Iterable[ReadJob | None]) -> str:
    """Why a job's failed steps may have a fault that none of those jobs' has. Empty if not."""
    if not (log := _failed_log(ours)):
        return ""
    own, others = log.complaints, [one.complaints for one in map(_failed_log, theirs) if one]
    # A flake may never have failed the branch's job, which then has no exit codes to compare.
    said = each_checksum(own.lines + own.exits * bool(others))
    if said.difference(*(each_checksum(one.lines + one.exits) for one in others)):
        return "says_more"
    if own.is_cut or log.unread:
        return "too_long"
    scripts = (step.script for step in log.failed_steps)
    return "silent_check" if any(map(_has_a_silent_check, scripts)) else ""


def _failed_log(job: ReadJob | None) -> LogReport | None:
    """There is none where GitHub ended the job, as its output then stops anywhere."""
    if not job or not job.fault or not job.report or job.symptom.ending is not Ending.FAILED:
        return None
    return job.report.log


def _has_a_silent_check(script: str) -> bool:
    """Whether a script goes on after a failure, and has a check that fails without a word."""
    return bool(_GOES_ON.search(script) and _SILENT_CHECK.search(script))


def _is_explained(symptom: Symptom) -> bool:
    """Whether more is known of a job's failure than its step and its exit code."""
    says_nothing = has_no_known_error(symptom) or _ONLY_AN_EXIT_CODE.match(symptom.cause)
    return bool(symptom.cause and not says_nothing) or symptom.ending is not Ending.FAILED


def _reaches_no_further(ours: Symptom, theirs: Symptom) -> bool:
    """Compares what a cause's signature leaves out: its step, its files and the tests it took."""
    return (
        ours.step == theirs.step
        and file_names(ours.files) <= file_names(theirs.files)
        and ours.tests_lost <= theirs.tests_lost
    )


def _at_the_same_place(ours: Symptom, theirs: Symptom) -> bool:
    """Compares two tracebacks, as far as both were printed."""
    if ours.statements and theirs.statements and ours.statements != theirs.statements:
        return False
    return not theirs.files or file_names(ours.files) <= file_names(theirs.files)


def _agree(*errors: str) -> bool:
    """Whether two errors agree in all their words, where a signature has a few or none."""
    bare = (re.sub(r"^AssertionError: (?=assert\b)", "", error) for error in errors)
    (short, is_cut), (long, _) = sorted(
        ((steady_words(error), error.endswith(_CUT)) for error in bare),
        key=lambda one: len(one[0]),
    )
    if is_cut:
        return len(short.split()) >= FEWEST_WORDS and long.startswith(short)
    return bool(short) and short == long
