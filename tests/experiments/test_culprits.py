"""What a bisect has shown takes the place of the guesses."""

from dataclasses import replace

import pytest

from bot.changes.records import Change, Suspect
from bot.core.serialization import digest
from bot.experiments.culprits import with_culprits
from bot.experiments.records import Answer, CandidateCommit, ExperimentState, Fix, Trial
from tests.experiments.test_plan import BISECT, NOW
from tests.experiments.test_targets import assessed, failure

GUESSES = (Suspect("strong", "", "", "", 2, strong=True), Suspect("weak", "", "", "", 1))
AS_GUESSED, PROVEN = [("strong", "words"), ("weak", "words")], [("c", "bisect")]
FOUND = replace(
    BISECT, good="sha8", state=ExperimentState.FOUND, left=(CandidateCommit("c", "Fuse"),)
)
MOVED = replace(BISECT, good="sha8", state=ExperimentState.ENVIRONMENT)
UNDECIDED = replace(
    BISECT,
    good="sha8",
    bad="sha9",
    state=ExperimentState.INCONCLUSIVE,
    candidates=2,
    left=(CandidateCommit("weak", ""), CandidateCommit("c", "")),
)
PASS = Trial("p", NOW, answer=Answer.GOOD)
ON_ONE_PASS = replace(FOUND, parent="p", probes=(PASS,))


def guessed(test="t", marks="PPF", **how):
    one = failure(test, **how)
    leg = replace(one.lead, marks=marks, suspects=GUESSES, package=Change("torch", "1", "2"))
    return replace(one, legs=(leg,))


@pytest.mark.parametrize(
    ("experiment", "looked_at", "suspects"),
    [
        (FOUND, guessed(), PROVEN),
        (FOUND, guessed(job="mi300"), PROVEN),
        (replace(BISECT, key="cli:2", earlier=FOUND.as_earlier()), guessed(), PROVEN),
        (FOUND, guessed("other"), [("c", "same_run"), ("strong", "words")]),
        (FOUND, guessed("other", run=5), AS_GUESSED),
        (replace(FOUND, began_in=5), guessed(), AS_GUESSED),
        (BISECT, guessed(), AS_GUESSED),
        (UNDECIDED, guessed(), [("weak", "words")]),
        (UNDECIDED, guessed("other"), AS_GUESSED),
        (replace(UNDECIDED, candidates=30), guessed(), AS_GUESSED),
        (replace(UNDECIDED, good="chosen"), guessed(), AS_GUESSED),
        (MOVED, guessed(), []),
        (MOVED, guessed("other"), AS_GUESSED),
        (replace(MOVED, good="chosen"), guessed(), AS_GUESSED),
    ],
)
def test_which_guesses_a_result_replaces(experiment, looked_at, suspects):
    revised = with_culprits(assessed(guessed(), looked_at, experiment=experiment.as_marker()))
    leg = revised.evidence.failures[1].lead
    assert [(one.sha, one.link) for one in leg.suspects] == suspects
    assert bool(leg.package) is (suspects != PROVEN)
    assert with_culprits(revised) == revised


@pytest.mark.parametrize(
    ("experiment", "marks", "link"),
    [
        (ON_ONE_PASS, "PPFF", "bisect"),
        (ON_ONE_PASS, "PPFR", "doubted"),
        (replace(ON_ONE_PASS, probes=(PASS, PASS)), "PPFR", "bisect"),
    ],
)
def test_a_culprit_that_rests_on_one_pass_is_doubted_once_the_test_flakes(experiment, marks, link):
    revised = with_culprits(assessed(guessed(marks=marks), experiment=experiment.as_marker()))
    assert [one.link for one in revised.evidence.failures[0].lead.suspects] == [link]


def after_a_vain_revert(test, commit="c"):
    return replace(
        BISECT,
        key="cli:2",
        kind="revert",
        sought=replace(BISECT.sought, name=test, digest=digest(guessed(test).key)),
        fix=Fix("tip", commit=CandidateCommit(commit, "")),
        state=ExperimentState.DISPROVED,
        probes=(Trial("r", NOW, answer=Answer.BAD, parts=(0,)),),
        earlier=ON_ONE_PASS.as_earlier(),
    ).as_marker()


@pytest.mark.parametrize(
    ("test", "commit", "link"),
    [("t", "c", "doubted"), ("other", "c", "bisect"), ("t", "d", "bisect")],
)
def test_only_its_own_failure_outlasting_its_own_revert_casts_doubt(test, commit, link):
    seen = assessed(guessed(), guessed("other"), experiment=after_a_vain_revert(test, commit))
    assert [one.link for one in with_culprits(seen).evidence.failures[0].lead.suspects] == [link]


def test_a_doubted_culprit_is_no_longer_suspected_of_what_began_in_the_same_run():
    found = with_culprits(assessed(guessed(), guessed("other"), experiment=ON_ONE_PASS.as_marker()))
    doubted = with_culprits(replace(found, experiment=after_a_vain_revert("t")))
    assert [one.sha for one in found.evidence.failures[1].lead.suspects] == ["c", "strong"]
    assert [one.sha for one in doubted.evidence.failures[1].lead.suspects] == ["strong"]
