"""Tells a cause that identifies one fault from one that any failure could have printed."""

import re

from bot.logs.lines import without_labels
from bot.logs.records import Diagnosis

# Words that say that something failed, but not what.
_GENERIC_WORDS = re.compile(
    r"""(?ix) e | an? | the | is | was | were | has | have | with | to | of | by | in | on | at
    | not? | non | zero | true | false | none | null | some | one | or | more | due
    | assert(?:ion)?(?:failed)?(?:error)?
    | (?:runtime|value|type|calledprocess)?(?:error|exception)s?
    | fail(?:ed|ures?)? | fatal | unexpected | unknown | occurred | subprocess
    | process | command | script | step | job | build | tests? | operation | make
    | exit(?:ed|code)? | code | status | return(?:ed)? | completed | cancell?ed
    | expected | equality | these | values | received | actual
    | killed | aborted | terminated | segmentation | fault | core | dumped | python
    | signal | sig[a-z]{3,4} | pid | line | timeout | timed | out | after | seconds | minutes
    """
)
_PATH = re.compile(r"(?<![^\s'\"])[^\s'\"]*/[^\s'\"]*")


def is_specific(diagnosis: Diagnosis) -> bool:
    """Whether two jobs with this cause probably share a fault.

    "Exit code 1", a bare `AssertionError` and `assert 1 == 2` are not specific. Neither is a
    cause of the kind `unknown`, which is only the last thing that a step printed.
    """
    if diagnosis.cause is None or diagnosis.kind == "unknown":
        return False
    text = without_labels(diagnosis.cause.text.encode()).decode(errors="replace")
    return has_specific_words(text)


def has_specific_words(text: str) -> bool:
    """Whether a message has a word, outside its paths, that not every failure could have."""
    words = re.findall(r"[^\W\d]{2,}", _PATH.sub(" ", text))
    return any(not _GENERIC_WORDS.fullmatch(word) for word in words)
