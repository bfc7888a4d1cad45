"""Weighs the words of a commit and of a failure by where they stand."""

import math
import re
from collections.abc import Sequence

from bot.changes.records import Symptoms
from bot.changes.touched import PATH, file_stem, named_paths
from bot.changes.words import is_document, is_plain, is_test, phrases, terms

# What a word counts for, by where the failure has it.
_IN_LIBRARY, _IN_TEST, _IN_ERROR, _IN_JOB, _IN_ERROR_FOLDER = 1.5, 1.0, 0.7, 0.5, 0.25
# And by where the commit has it.
_IN_SUBJECT, _IN_FILE_NAME, _IN_FOLDER = 1.0, 1.0, 0.5
# The share of that which is left to a plain word, and to the path of a test or a document.
_PLAIN, _TEST, _DOCUMENT = 0.4, 0.5, 0.1

_LIBRARY = re.compile(r"(?<![\w-])[\w-]+(?=\.(?:so|dll|dylib|lib|a)\b)")
_EXTENSION = re.compile(r"\.(?:py|cc|cpp|cu|[jt]sx?|rs|go|sh|ll|mlir)\b")


def words_of_commit(subject: str, files: Sequence[str]) -> dict[str, tuple[float, str]]:
    """Each term with its weight, and the file that has it. No file stands for the subject."""
    # A sweeping change shares words with everything, so each of them says less.
    focus = 1 / (1 + math.log10(1 + len(files) / 10))
    found: dict[str, tuple[float, str]] = {}
    for path in files:
        share = focus * (_DOCUMENT if is_document(path) else _TEST if is_test(path) else 1)
        places = ((file_stem(path), _IN_FILE_NAME), (path.rpartition("/")[0], _IN_FOLDER))
        for text, weight in places:
            for term in terms(text):
                if share * weight > found.get(term, (0, ""))[0]:
                    found[term] = share * weight, path
    for term in terms(subject) | phrases(subject):
        found[term] = _IN_SUBJECT + found.get(term, (0, ""))[0] / 2, ""
    return found


def words_of_failure(symptoms: Symptoms) -> dict[str, tuple[float, str]]:
    """Each term with its weight and its spelling. Where it stands twice, the higher counts."""
    without_folders = PATH.sub(lambda path: re.split(r"[/\\]", path[0])[-1], symptoms.error)
    places = (
        (_IN_ERROR_FOLDER, named_paths(symptoms)),
        (_IN_JOB, symptoms.jobs),
        (_IN_ERROR, (without_folders, *map(file_stem, symptoms.files))),
        (_IN_TEST, (*symptoms.tests, symptoms.series)),
        (_IN_LIBRARY, _LIBRARY.findall(symptoms.error)),
    )
    return {
        term: (weight * (_PLAIN if is_plain(term) else 1), word)
        for weight, texts in places
        for term, word in terms(_EXTENSION.sub("", " ".join(texts))).items()
    }
