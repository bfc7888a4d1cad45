"""Compares a pull request's failure with the branch's.

This is stricter than the account, which must not call a changed value news. Here the costly
mistake is the other one: to take somebody's own error for the branch's.
"""

import re
from enum import Enum, auto

from bot.failures.errors import error_signature, same_error
from bot.failures.occurrences import Occurrence, has_no_known_error
from bot.failures.records import Symptom
from bot.health.records import Ending
from bot.logs.diagnosis.signature import steady_words

FEWEST_WORDS = 3  # of an error that its runner cut short, for it to be recognised
OF_THE_SOURCE = ("compile", "link", "lint")  # kinds of cause of which one job can have many
_COMPLAINT = re.compile(r"([\w+-]+\.\w+)[:(]\d+(.*)")  # a file's name, a line, and what is wrong


class Likeness(Enum):
    SAME = auto()
    DOUBTFUL = auto()
    OTHER = auto()


def compare(ours: Occurrence, theirs: Occurrence) -> Likeness:
    """How alike two failures of one test are, or two causes with one signature."""
    found = compare_symptoms(ours.symptom, theirs.symptom)
    if found is Likeness.OTHER and ours.error and ours.error == theirs.error:
        return Likeness.DOUBTFUL  # the logs agree, and only one side has a JUnit report's words
    if found is Likeness.SAME and not _complaints(ours) <= _complaints(theirs):
        return Likeness.DOUBTFUL
    return found


def compare_symptoms(ours: Symptom, theirs: Symptom) -> Likeness:
    """How alike they are by their symptoms alone, which is all that an account keeps."""
    if not ours.test:
        same = _is_explained(ours) and _reaches_no_further(ours, theirs)
    elif not same_error(error_signature(ours.cause), error_signature(theirs.cause)):
        return Likeness.OTHER
    else:
        same = _agree(ours.cause, theirs.cause)
    return Likeness.SAME if same else Likeness.DOUBTFUL


def _is_explained(symptom: Symptom) -> bool:
    """Whether more is known of a job's failure than the step in which it happened."""
    has_a_cause = bool(symptom.cause) and not has_no_known_error(symptom)
    return has_a_cause or symptom.ending is not Ending.FAILED


def _reaches_no_further(ours: Symptom, theirs: Symptom) -> bool:
    """Compares what a cause's signature leaves out: its step, its files and the tests it took."""
    return (
        ours.step == theirs.step
        and _files(ours) <= _files(theirs)
        and ours.tests_lost <= theirs.tests_lost
    )


def _agree(*errors: str) -> bool:
    """Whether two errors agree in all their words, where a signature has a few or none."""
    bare = (re.sub(r"^AssertionError: (?=assert\b)", "", error) for error in errors)
    (short, is_cut), (long, _) = sorted(
        ((steady_words(error), error.endswith(("...", "…"))) for error in bare),
        key=lambda one: len(one[0]),
    )
    if is_cut:
        return len(short.split()) >= FEWEST_WORDS and long.startswith(short)
    return bool(short) and short == long


def _files(symptom: Symptom) -> set[str]:
    return {re.split(r"[/\\]", path)[-1] for path in symptom.files}


def _complaints(found: Occurrence) -> set[tuple[str, str]]:
    """What a compiler or a linter says around the cause, which is only the first of its errors."""
    if not found.job or found.test or found.symptom.kind not in OF_THE_SOURCE:
        return set()
    diagnosis = found.job.diagnosis
    lines = [*diagnosis.excerpt.splitlines(), *(one.text for one in diagnosis.other_causes)]
    said = (_COMPLAINT.search(line) for line in lines if "warning" not in line.casefold())
    return {(match[1], steady_words(match[2])) for match in said if match}
