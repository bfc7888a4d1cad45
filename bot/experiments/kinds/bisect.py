"""The bisect: which commit brought the failure? It keeps no state between calls."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from statistics import fmean

from bot.core.repos import Commit
from bot.experiments.kinds.odds import FLAKY, STEADY, USUAL, information, weigh
from bot.experiments.records import (
    DEFAULT_MAX_RUNS,
    Answer,
    Decision,
    Experiment,
    ExperimentState,
    Obstacle,
)

SURE = 0.945  # the probability at which a search stops
SURE_ENOUGH = 0.7  # and that at which it still names a result when it cannot go on
FAILURES_NEEDED = 2  # of a culprit, or of the last good commit if the environment is to blame

# What is believed before the first trial.
_ENVIRONMENT = 0.1
_NOT_REPRODUCED = 0.03
_TRUST_IN_SUSPECTS = 0.5  # of the rest, the share that goes to the suspects alone

_REHEARSALS = 32
_MOST_REHEARSED = 32  # commits; beyond that each doubling is taken to cost one run
_SILENT = (Answer.NO_ANSWER, Answer.NOT_SENT)


Answers = Sequence[tuple[str, Answer]]  # the commit and the answer of each trial so far


@dataclass(frozen=True)
class Search:
    """What a bisect is to search, and what is known before it starts."""

    good: str  # the last good commit
    commits: tuple[str, ...]  # those after it along first parents, oldest first, up to the bad one
    weights: dict[str, float] = field(default_factory=dict)  # the scores of any suspects, by commit
    max_runs: int = DEFAULT_MAX_RUNS
    flaky: bool = False  # the failure is known to come and go, so that one pass proves little
    has_flaked: bool = False  # it has varied before, so that the culprit's parent must pass twice
    failed_at: str = ""  # a commit at which one of the watch's own runs has failed


def search_of(experiment: Experiment, commits: Sequence[Commit]) -> Search:
    shas = tuple(commit.sha for commit in commits)
    known = (experiment.flaky, experiment.has_flaked, experiment.failed_at)
    return Search(experiment.good, shas, experiment.weights, experiment.max_runs, *known)


def decide(experiment: Experiment, commits: Sequence[Commit]) -> Decision:
    answers = [(trial.commit, trial.answer) for trial in experiment.trials if trial.answer]
    step = advance(search_of(experiment, commits), answers)
    if step.state is ExperimentState.ENVIRONMENT and experiment.good_by_luck:
        return Decision(ExperimentState.INCONCLUSIVE, obstacle=Obstacle.BEGAN_EARLIER)
    return step


def advance(search: Search, trials: Answers = ()) -> Decision:
    """Says which commit to run next, or how the search ends.

    Runs are counted from `trials`, so every trial that was sent must be there. Do not ask while
    one is under way.
    """
    commits, line = search.commits, [search.good, *search.commits]
    passed, failed, skipped = _tally(line, trials)
    failures = [count + (sha == search.failed_at) for sha, count in zip(line, failed, strict=True)]
    varies = search.has_flaked or min(_contradictions(passed, failures)) > 0
    noises = FLAKY if search.flaky else USUAL if varies else STEADY
    places = weigh(_prior(commits, search.weights), passed, failed, noises)
    runs = sum(answer != Answer.NOT_SENT for _, answer in trials)
    best = max(range(len(places)), key=lambda place: places[place].chance)
    # A place is shown by a pass of the parent and two failures of its commit. The watch's own run
    # can be only one of those. A pass that may be luck is repeated, however likely the place is.
    is_absent = (line[best - 1], Answer.ABSENT) in trials
    passes_needed = 2 if (search.flaky or search.has_flaked) and not is_absent else 1
    unshown = [best - 1] if best > 0 and passed[best - 1] < passes_needed else []
    unshown += [best] if best < len(line) and failures[best] < FAILURES_NEEDED else []
    silent = {commit for commit in skipped if not passed[commit] and not failed[commit]}
    sure = sum(places[place].chance for place in _alike(best, silent)) >= SURE
    # The last runs go to showing the likeliest place, since nothing else can bring a result.
    last_chance = search.max_runs - runs <= len(unshown) and places[best].chance > 0.5
    choices = unshown if sure or last_chance else range(len(line))
    if sure and silent.intersection(unshown):
        choices = []
    choices = [commit for commit in choices if commit not in skipped]
    candidates = _candidates(search, passed, failed)

    if choices and runs < search.max_runs:
        bits = information(places)
        answered = {commit for commit in range(len(line)) if passed[commit] or failed[commit]}
        odds = _odds_of_an_answer(len(line), skipped, answered)
        chosen = max(choices, key=lambda commit: bits[commit] * odds[commit])
        return Decision(ExperimentState.RUNNING, candidates, commit=line[chosen])
    if unshown or places[best].chance < SURE_ENOUGH:
        obstacle = Obstacle.OUT_OF_RUNS if choices else Obstacle.UNTESTABLE
        return Decision(ExperimentState.INCONCLUSIVE, candidates, obstacle=obstacle)
    if best == 0:
        return Decision(ExperimentState.ENVIRONMENT)
    if best == len(line):  # a failure that comes and goes clears no commit
        obstacle = Obstacle.NOT_REPRODUCED
        return Decision(ExperimentState.INCONCLUSIVE, commits, obstacle=obstacle)
    return Decision(ExperimentState.FOUND, (line[best],))


def expected_runs(search: Search) -> float:
    """How many runs a search takes on average, if a commit is to blame and no result is flaky."""
    shares = list(accumulate(_prior(search.commits, search.weights)[1:-1]))
    marks = ((number + 0.5) / _REHEARSALS * shares[-1] for number in range(_REHEARSALS))
    culprits = Counter(bisect_left(shares, mark) for mark in marks)
    runs = []
    for culprit in culprits:
        bad = set(search.commits[culprit:])
        trials: list[tuple[str, Answer]] = []
        while commit := advance(search, trials).commit:
            trials.append((commit, Answer.BAD if commit in bad else Answer.GOOD))
        runs.append(len(trials))
    return fmean(runs, list(culprits.values()))


@cache
def usual_runs(count: int, *, has_flaked: bool = False) -> int:
    """About how many runs a search of that many commits takes, with no help from suspects."""
    rehearsed = min(count, _MOST_REHEARSED)
    commits = tuple(map(str, range(rehearsed)))
    search = Search("good", commits, max_runs=100, has_flaked=has_flaked, failed_at=commits[-1])
    return round(expected_runs(search) + math.log2(count / rehearsed))


def _tally(line: Sequence[str], trials: Answers) -> tuple[list[int], list[int], set[int]]:
    """How often each commit passed and failed, and which are not to be tried again."""
    counts = Counter(trials)
    passed = [counts[commit, Answer.GOOD] + counts[commit, Answer.ABSENT] for commit in line]
    failed = [counts[commit, Answer.BAD] for commit in line]
    skipped = {commit for commit, answer in counts if answer in _SILENT}
    return passed, failed, {number for number, commit in enumerate(line) if commit in skipped}


def _prior(commits: Sequence[str], weights: Mapping[str, float]) -> list[float]:
    if not commits:
        raise ValueError("a search needs at least one commit after the good one")
    # Squared, because a suspect with twice the score is far more than twice as likely.
    scores = [max(weights.get(commit, 0), 0) ** 2 for commit in commits]
    total = sum(scores)
    trust = _TRUST_IN_SUSPECTS if total else 0
    shares = [(1 - trust) / len(commits) + trust * score / (total or 1) for score in scores]
    in_a_commit = 1 - _ENVIRONMENT - _NOT_REPRODUCED
    return [_ENVIRONMENT, *(in_a_commit * share for share in shares), _NOT_REPRODUCED]


def _alike(place: int, silent: set[int]) -> range:
    """The places that no trial can tell from this one, because the commits between are silent."""
    first = last = place
    while first - 1 in silent:
        first -= 1
    while last in silent:
        last += 1
    return range(first, last + 1)


def _odds_of_an_answer(count: int, skipped: set[int], answered: set[int]) -> list[float]:
    """How likely each commit is to give an answer. A broken build lasts for some commits."""
    odds = [1.0] * count
    for commits in (range(count), range(count - 1, -1, -1)):
        last_skipped = None
        for commit in commits:
            if commit in skipped:
                last_skipped = commit
            elif commit in answered:
                last_skipped = None
            elif last_skipped is not None:
                distance = abs(commit - last_skipped)
                odds[commit] *= distance / (distance + 1)
    return odds


def _candidates(search: Search, passed: Sequence[int], failed: Sequence[int]) -> tuple[str, ...]:
    """The commits that the fewest answers speak against.

    So only an answer that contradicts the others can bring a commit back. For a flaky failure it
    takes two passes to speak against a commit.
    """
    passed = [count // 2 for count in passed] if search.flaky else passed
    against = _contradictions(passed, failed)[1:-1]
    fewest = min(against)
    return tuple(sha for sha, count in zip(search.commits, against, strict=True) if count == fewest)


def _contradictions(passed: Sequence[int], failed: Sequence[int]) -> list[int]:
    """For each place, how many results would be wrong: failures before it, and passes from it."""
    changes = (fails - passes for passes, fails in zip(passed, failed, strict=True))
    return list(accumulate(changes, initial=sum(passed)))
