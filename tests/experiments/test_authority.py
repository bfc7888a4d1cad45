"""What a marker can and cannot make of an experiment, as plain calls."""

from dataclasses import replace

import pytest

from bot.experiments.authority import Consent, confirmed
from bot.experiments.copies import later_copy
from bot.experiments.records import (
    Answer,
    CandidateCommit,
    EarlierExperiments,
    ExperimentState,
    Stop,
    Trial,
)
from bot.failures.evidence import Evidence
from tests.builders import DAY, HOUR, assessment, marker, snapshot, watch
from tests.experiments.test_plan import BISECT, NOW, WATCH
from tests.experiments.test_targets import failure

SENT, PASSED = Trial("50", NOW, run=7), Trial("50", NOW, run=7, answer=Answer.GOOD)
FOUND = ExperimentState.FOUND
NEXT = Trial("75", NOW)
STOPPED = BISECT.stopped(Stop.ASKED)


def copy(*trials, of=BISECT, **changes):
    return replace(of.with_trials(*trials), **changes)


def heard(trial):
    return replace(trial, hearsay=True)


def later(*trials, **changes):
    return copy(*trials, **{"revision": 2} | changes)


def corrected(*trials, **changes):
    """Later than the marker's, so that the marker is written again."""
    return copy(*trials, **{"revision": 3} | changes)


@pytest.mark.parametrize(
    ("stored", "marked", "taken"),
    [
        # A process with another database has taken it further, or has stopped it.
        (copy(SENT), later(PASSED, NEXT), later(heard(PASSED), heard(NEXT))),
        (copy(PASSED), later(PASSED, NEXT), later(PASSED, heard(NEXT))),
        (BISECT, later(placed=("50",)), later(placed=("50",))),
        (BISECT, later(of=STOPPED), later(of=STOPPED)),
        (later(), later(), None),
        (later(), BISECT, None),
        # An edit changes no term, takes back no run, and revives nothing.
        (BISECT, later(max_runs=50, agreed=True, forced=True, good="1"), corrected()),
        (BISECT, later(started_at=NOW + DAY), corrected()),
        (copy(PASSED), later(), corrected(PASSED)),
        (copy(PASSED), later(replace(SENT, answer=Answer.NOT_SENT)), corrected(PASSED)),
        (
            copy(SENT),
            later(replace(SENT, answer=Answer.NOT_SENT)),
            corrected(heard(replace(SENT, answer=Answer.LOST))),
        ),
        (STOPPED, later(), corrected(of=STOPPED)),
        # A result has to follow from the runs again, and a commit to run is never its word.
        (copy(PASSED), later(PASSED, state=FOUND, wound_up=True), corrected(PASSED)),
        (None, later(PASSED, state=FOUND), later(heard(PASSED), unconfirmed=True)),
        (BISECT, later(ready=((0,), "a fork's")), corrected()),
        (None, later(ready=((0,), "a fork's")), later(unconfirmed=True)),
        # One that the database does not have has yet to be confirmed.
        (None, later(placed=("50",)), later(placed=("50",), unconfirmed=True)),
        (None, later(of=STOPPED), later(of=STOPPED)),
        (None, later(max_runs=50), later(unconfirmed=True)),
        (None, later(ref="release", placed=("50",)), later(ref="release", unconfirmed=True)),
        (
            copy(PASSED, key="auto:1"),
            later(),
            later(
                unconfirmed=True,
                earlier=EarlierExperiments((7,), 9, NOW, bisect=copy(PASSED).status),
            ),
        ),
        (copy(key="cli:2", started_at=NOW + HOUR), later(), None),
        (None, later(kind="unheard of"), None),
        (None, later(started_at=NOW.replace(tzinfo=None)), None),
    ],
)
def test_a_marker_tells_how_far_it_has_come_and_gives_it_no_run(stored, marked, taken):
    assert later_copy(WATCH, marker(bisect=marked.as_marker()), stored) == taken


CULPRIT = (CandidateCommit("50", ""),)
ENDED = later(PASSED, state=FOUND, left=CULPRIT, wound_up=True)
NEXT_ONE = later(key="cli:2", earlier=ENDED.as_earlier(), revision=3)


@pytest.mark.parametrize(
    ("stored", "marked", "hearsay"),
    [
        (None, ENDED, [True]),
        (None, NEXT_ONE, [True]),
        (STOPPED, NEXT_ONE, [True]),
        (ENDED, NEXT_ONE, [False]),
        (None, replace(ENDED, wound_up=False, stop=Stop.TROUBLE), []),
    ],
)
def test_a_result_that_only_a_marker_has_is_hearsay(stored, marked, hearsay):
    taken = later_copy(WATCH, marker(bisect=marked.as_marker()), stored)
    assert [one.hearsay for one in taken.results] == hearsay


@pytest.mark.parametrize("stored", [None, BISECT])
@pytest.mark.parametrize("scratch", [False, True])
def test_so_is_one_that_rests_on_a_markers_word_for_what_an_input_was(stored, scratch):
    marked, stored = later(PASSED, scratch=scratch), stored and replace(stored, scratch=scratch)
    assert later_copy(WATCH, marker(bisect=marked.as_marker()), stored).hearsay is not scratch


MARKED = replace(BISECT, good="sha8", bad="sha9", unconfirmed=True, agreed=True, forced=True)
FAILING = Evidence(failures=(failure("t"),))


def confirm(key, consent=None, auto=True, evidence=FAILING, **changes):
    seen = snapshot(watch=watch(bisect={"branch": "bot/bisect", "auto": auto}), now=NOW)
    record = replace(MARKED, key=key, **changes)
    return confirmed(record, assessment(seen, evidence=evidence), consent)


@pytest.mark.parametrize(
    ("asked", "agreed", "forced", "max_runs"),
    [
        ({"key": "command:1", "consent": Consent()}, False, False, 12),
        ({"key": "command:1", "consent": Consent(yes=True)}, True, False, 12),
        ({"key": "command:1", "consent": Consent(force=True)}, False, True, 12),
        ({"key": "command:1", "consent": Consent(runs_since=5)}, False, False, 7),
        (
            {"key": "command:1", "consent": Consent(runs_since=1), "probes": (SENT,)},
            False,
            False,
            12,
        ),
        ({"key": "auto:9"}, False, False, 12),
    ],
)
def test_it_goes_on_within_what_was_asked_for(asked, agreed, forced, max_runs):
    found = confirm(**asked)
    assert (found.is_running, found.unconfirmed) == (True, False)
    assert (found.agreed, found.forced, found.max_runs) == (agreed, forced, max_runs)


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        ({"key": "cli:1"}, "not started with this database"),
        ({"key": "anything"}, "not started with this database"),
        ({"key": "command:1"}, "its comment is gone"),
        ({"key": "command:1", "consent": Consent(), "good": "older"}, "its commits are not"),
        ({"key": "auto:9", "auto": False}, "would not start"),
        ({"key": "auto:10"}, "would not start"),
        ({"key": "auto:9", "began_in": 1}, "would not start"),
        ({"key": "auto:9", "earlier": EarlierExperiments(through=9)}, "would not start"),
        ({"key": "auto:9", "earlier": EarlierExperiments(automatic_at=NOW)}, "would not start"),
    ],
)
def test_without_authority_it_stops_and_says_why(asked, why):
    found = confirm(**asked)
    assert (found.stop, why in found.note) == (Stop.TROUBLE, True)
    assert found.note.endswith("`/bot bisect`")


def test_it_stays_unconfirmed_until_its_failure_has_been_read():
    assert confirm("auto:9", evidence=Evidence(unfinished=True)).unconfirmed
