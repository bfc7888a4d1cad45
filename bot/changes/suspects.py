"""Guesses which commits of a range caused a failure, from what they have in common with it."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.changes.records import Link, Suspect, Symptoms
from bot.changes.shared_words import words_of_commit, words_of_failure
from bot.changes.touched import ChangedFiles, Touch, named_paths
from bot.changes.words import is_document, is_test, terms
from bot.core.repos import Commit

SHOWN = 3
# No more than this is read of a failure, so that each costs about the same.
MAX_NAMES = 50
MAX_NAME_CHARS = 500
MAX_ERROR_CHARS = 4000

# What a tie to the failure is worth, in rare words.
_FILE, _DEPENDENCY, _WORKFLOW = 3.0, 1.0, 0.5
# The share of its score that is left to a commit that can hardly break anything.
_ONLY_DOCUMENTS, _ONLY_OTHER_TESTS, _UNDONE = 0.1, 0.5, 0.3
_LARGE = 30  # files of code; up to here, a larger change is likelier to break something

_REVERT = re.compile(r'Revert "(.+)"(?: \(#\d+\))?')
_UPDATE = re.compile(
    r"(?i)\b(?:bump|roll|updat|upgrad|integrat)\w* (?:[\w.-]+/)*([\w.-]+)"
    r"(?: version| submodule| pin| hash)? +(?:to|from|at)\b"
)
_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$")
_WHY = {
    Link.ERROR_FILE: "changes `{path}`, which the error names",
    Link.TEST_FILE: "changes `{path}`, the test's own file",
    Link.RELATED_FILE: "changes `{path}`, which is named like what failed",
    Link.DEPENDENCY: "updates `{path}`, which the error comes from",
    Link.WORKFLOW: "changes the workflow, `{path}`",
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
        self._changed_by: dict[str, list[str]] = defaultdict(list)
        # For each word, the commits that have it: how much it counts there, and the file it is in.
        self._words: dict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
        self._updated_by: dict[str, list[str]] = defaultdict(list)
        for commit in self._commits.values():
            subject = commit.subject[:MAX_NAME_CHARS]
            files = commit.touches if commit.files is None else commit.files
            for path in files:
                self._changed_by[path].append(commit.sha)
            for term, place in words_of_commit(subject, files).items():
                self._words[term][commit.sha] = place
            if update := _UPDATE.search(subject):
                self._updated_by[update[1].lower()].append(commit.sha)
        project = repo.rpartition("/")[2]
        self._updated_by.pop(project.lower(), None)
        for term in terms(project) | terms(project.lower()):
            self._words.pop(term, None)
        self._files = ChangedFiles(self._changed_by)
        self._undone = _undone(list(self._commits.values()))
        self._share = {
            sha: _UNDONE if sha in self._undone else _share(commit)
            for sha, commit in self._commits.items()
        }

    def suspects(self, symptoms: Symptoms, limit: int = SHOWN) -> tuple[Suspect, ...]:
        """The likeliest commits, best first.

        A commit that shares nothing with the failure is no suspect, unless it is the only one.
        """
        symptoms = _bounded(symptoms)
        wanted = words_of_failure(symptoms)
        scores: dict[str, float] = defaultdict(float)
        for term, (weight, _) in wanted.items():
            if having := self._words.get(term):
                worth = weight * self._rarity(len(having))
                for sha, (there, _) in having.items():
                    scores[sha] += worth * there
        for sha in scores:
            scores[sha] *= self._share[sha]
        touches = self._touches(symptoms)
        for sha, found in touches.items():
            # Each further file adds half as much: a sweeping change touches a whole traceback.
            worth = sum(touch.strength / 2**place for place, touch in enumerate(found))
            share = self._share[sha]
            # Even a test or a document is to blame if it is the very file that failed.
            named = found[0].link in (Link.ERROR_FILE, Link.TEST_FILE) and sha not in self._undone
            scores[sha] += worth * (max(share, 1) if named else share)
        if not scores and len(self._commits) == 1:
            return tuple(_suspect(each, 0, Link.ONLY_COMMIT) for each in self._commits.values())
        best = heapq.nlargest(limit, scores, key=lambda sha: (scores[sha], sha))
        return tuple(self._explained(sha, scores[sha], touches.get(sha), wanted) for sha in best)

    def _rarity(self, commits: int) -> float:
        """What it says of a commit that it is one of so many to have something: BM25's IDF."""
        return math.log((len(self._commits) + 1) / (commits + 0.5))

    def _touches(self, symptoms: Symptoms) -> dict[str, list[Touch]]:
        """For each commit, its files that the failure points to, the most telling first."""
        workflow = [Touch(symptoms.workflow, Link.WORKFLOW, _WORKFLOW / _FILE)]
        touches = defaultdict(list)
        for group in (*self._files.pointed_to(symptoms), workflow):
            by_commit = {sha: one for one in group for sha in self._changed_by.get(one.path, ())}
            worth = _FILE * self._rarity(len(by_commit))
            for sha, touch in by_commit.items():
                touches[sha].append(Touch(touch.path, touch.link, touch.strength * worth))
        paths = (path.lower().replace("_", "-") for path in named_paths(symptoms))
        folders = {folder for path in paths for folder in path.split("/")[:-1]}
        for name, commits in self._updated_by.items():
            if name.replace("_", "-") in folders:
                touch = Touch(name, Link.DEPENDENCY, _DEPENDENCY * self._rarity(len(commits)))
                for sha in commits:
                    touches[sha].append(touch)
        return {sha: sorted(all_, key=lambda one: -one.strength) for sha, all_ in touches.items()}

    def _explained(
        self,
        sha: str,
        score: float,
        touches: list[Touch] | None,
        wanted: dict[str, tuple[float, str]],
    ) -> Suspect:
        commit = self._commits[sha]
        if touches:
            return _suspect(commit, score, touches[0].link, touches[0].path)
        by_place: dict[str, Counter[str]] = defaultdict(Counter)
        for term, (weight, word) in wanted.items():
            if sha in (having := self._words.get(term, {})):
                there, path = having[sha]
                by_place[path][word] += round(1000 * weight * there * self._rarity(len(having)))
        path = max(by_place, key=lambda path: by_place[path].total())
        words = [word for word, _ in by_place[path].most_common()]
        whole = [one for one in words if not any(_is_part(one, other) for other in words)]
        return _suspect(commit, score, Link.WORDS, path, tuple(whole[:3]))


def _is_part(word: str, other: str) -> bool:
    return len(word) < len(other) and word.lower() in other.lower()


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


def _share(commit: Commit) -> float:
    """How likely a commit is to break anything at all, next to one that changes one file."""
    if not commit.files:
        return 1
    changed = [path for path in commit.files if not is_document(path)]
    if code := sum(not is_test(path) for path in changed):
        return 1 + math.log10(min(code, _LARGE)) / 2
    return _ONLY_OTHER_TESTS if changed else _ONLY_DOCUMENTS


def _undone(commits: Sequence[Commit]) -> set[str]:
    """The commits that cancel out: one that was reverted within the range, and its revert."""
    by_subject = defaultdict(list)
    for commit in commits:
        by_subject[commit.subject].append(commit.sha)
    undone = set()
    for subject, reverts in by_subject.items():
        reverted = _REVERT.fullmatch(subject)
        originals = by_subject.get(reverted[1], []) if reverted else []
        if len(originals) == len(reverts):  # otherwise it landed again
            undone |= {*originals, *reverts}
    return undone


def _suspect(
    commit: Commit, score: float, link: Link, path: str = "", words: tuple[str, ...] = ()
) -> Suspect:
    if link is Link.WORDS:
        shared = f"shares {', '.join(f'`{word}`' for word in words)} with the failure"
        why = f"changes `{path}`, which {shared}" if path else f"its subject {shared}"
    else:
        why = _WHY[link].format(path=path)
    number = commit.pull_request
    if number is None and (named := _PULL_REQUEST.search(commit.subject)):
        number = int(named[1] or named[2])
    return Suspect(commit.sha, commit.subject, commit.url, why, score, number, link, path, words)
