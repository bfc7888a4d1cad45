"""Guesses which commits of a range caused a failure, from what they have in common with it."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.changes.bm25 import Bm25
from bot.changes.records import Link, Suspect, Symptoms
from bot.changes.touched import ChangedFiles, Touch, is_document
from bot.changes.words import words
from bot.core.repos import Commit

SHOWN = 3
# No more than this is read of a failure, so that each costs about the same.
MAX_NAMES = 50
MAX_NAME_CHARS = 500
MAX_ERROR_CHARS = 4000
# Where more commits than this change files that the failure names, none of them stands out.
MAX_RIVALS = 2

_NAMED = (Link.TEST_FILE, Link.ERROR_FILE)
_REVERT = re.compile(r'Revert "(.+)"(?: \(#\d+\))?')
_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$")
_WHY = {
    Link.ERROR_FILE: "changes `{path}`, which the error names",
    Link.TEST_FILE: "changes `{path}`, the test's own file",
    Link.RELATED_FILE: "changes `{path}`, which is named like what failed",
    Link.WORKFLOW: "changes the workflow, `{path}`",
    Link.WORDS: "shares {words} with the failure",
    Link.ONLY_COMMIT: "is the only commit in the range",
}


def first_parents(commits: Iterable[Commit], head: str) -> tuple[Commit, ...]:
    """The commits that the branch itself went through to reach `head`, oldest first.

    A merge stands for all that it brought in. The line ends where `commits` does, so it reaches
    back to a given commit only if that is the first parent of its oldest.
    """
    by_sha = {commit.sha: commit for commit in commits}
    line = []
    while commit := by_sha.pop(head, None):
        line.append(commit)
        head = commit.parents[0] if commit.parents else ""
    return tuple(reversed(line))


class CommitIndex:
    """The commits of one range, indexed once so that any number of failures can be looked up.

    The order of the commits has no bearing on the ranking. `repo` is "owner/name": a project's
    own name is in most of its paths, and so tells nothing.
    """

    def __init__(self, commits: Iterable[Commit], repo: str = "") -> None:
        self._commits = {commit.sha: commit for commit in commits}
        self._project = set(words(repo.rpartition("/")[2]))
        self._undone = _undone(self._commits.values())
        self._only_documents = set()
        self._changed_by: dict[str, list[str]] = defaultdict(list)
        texts = {}
        for sha, commit in self._commits.items():
            files = commit.touches if commit.files is None else commit.files
            texts[sha] = words(" ".join((commit.subject[:MAX_NAME_CHARS], *files)))
            for path in files:
                self._changed_by[path].append(sha)
            if commit.files and not commit.files_cut and all(map(is_document, commit.files)):
                self._only_documents.add(sha)
        self._texts, self._files = Bm25(texts), ChangedFiles(self._changed_by)

    def suspects(self, symptoms: Symptoms, limit: int = SHOWN) -> tuple[Suspect, ...]:
        """The likeliest commits, best first.

        Those that change a file that the failure names lead, and BM25 orders them and the rest.
        A commit that shares nothing with the failure is no suspect, unless it is the only one.
        """
        symptoms = _bounded(symptoms)
        text = (*symptoms.tests, symptoms.series, *symptoms.jobs, symptoms.error, *symptoms.files)
        query = (word for word in words(" ".join(text)) if word not in self._project)
        shared = self._texts.matches(query)
        scores = {sha: sum(worth.values()) for sha, worth in shared.items()}
        touches: dict[str, Touch] = {}
        for group in self._files.pointed_to(symptoms):  # each counts as one more shared word
            by_commit = {sha: one for one in group for sha in self._changed_by[one.path]}
            for sha, touch in by_commit.items():
                scores[sha] = scores.get(sha, 0) + self._texts.rarity(len(by_commit))
                touches.setdefault(sha, touch)
        if len(self._commits) == 1:
            scores = dict.fromkeys(self._commits, 0.0) | scores
        scores = {
            sha: score
            for sha, score in scores.items()
            if self._could_cause(sha, symptoms, touches.get(sha))
        }
        named = [sha for sha in scores if sha in touches and touches[sha].link in _NAMED]
        lead = max(scores.values(), default=0)
        scores |= {sha: scores[sha] + lead for sha in named}
        best = heapq.nlargest(limit, scores, key=lambda sha: (scores[sha], sha))
        strong = best[:1] if 0 < len(named) <= MAX_RIVALS else []
        return tuple(
            replace(
                _suspect(self._commits[sha], scores[sha], touches.get(sha), shared.get(sha, {})),
                strong=sha in strong,
            )
            for sha in best
        )

    def _could_cause(self, sha: str, symptoms: Symptoms, touch: Touch | None) -> bool:
        """A document can break a job that builds or checks it, or a test that stands in it."""
        if sha in self._only_documents and (symptoms.tests or symptoms.series):
            return touch is not None and touch.link is Link.TEST_FILE
        return sha not in self._undone


def _bounded(symptoms: Symptoms) -> Symptoms:
    def cut(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name[:MAX_NAME_CHARS] for name in names[:MAX_NAMES])

    error, half = symptoms.error, MAX_ERROR_CHARS // 2
    return replace(
        symptoms,
        tests=cut(symptoms.tests),
        jobs=cut(symptoms.jobs),
        files=cut(symptoms.files),
        series=symptoms.series[:MAX_NAME_CHARS],
        # Both ends are kept, since a traceback ends with what matters.
        error=error if len(error) <= MAX_ERROR_CHARS else f"{error[:half]}\n{error[-half:]}",
    )


def _undone(commits: Iterable[Commit]) -> set[str]:
    """The commits that cancel out: one that was reverted within the range, and its revert."""
    by_subject = defaultdict(list)
    for commit in commits:
        by_subject[commit.subject].append(commit.sha)
    undone: set[str] = set()
    # The longest first, since a revert that was itself reverted undoes nothing.
    for subject in sorted(by_subject, key=len, reverse=True):
        reverts = [sha for sha in by_subject[subject] if sha not in undone]
        reverted = _REVERT.fullmatch(subject)
        originals = by_subject.get(reverted[1], []) if reverted else []
        if len(originals) == len(reverts):  # otherwise it landed again
            undone |= {*originals, *reverts}
    return undone


def _suspect(
    commit: Commit, score: float, touch: Touch | None, shared: dict[str, float]
) -> Suspect:
    path, link = touch or ("", Link.WORDS if shared else Link.ONLY_COMMIT)
    whole = (word for word in shared if not any(word in other for other in shared.keys() - {word}))
    best = () if touch else tuple(heapq.nlargest(3, whole, key=shared.__getitem__))
    why = _WHY[link].format(path=path, words=", ".join(f"`{word}`" for word in best))
    number = commit.pull_request
    if number is None and (named := _PULL_REQUEST.search(commit.subject)):
        number = int(named[1] or named[2])
    return Suspect(commit.sha, commit.subject, commit.url, why, score, number, link, path, best)
