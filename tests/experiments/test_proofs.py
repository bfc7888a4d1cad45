"""What each kind of fix makes of its trials, and what a log bears out, as plain calls."""

import random
from dataclasses import replace

import pytest

from benchmarks.pins import World, play
from bot.changes.records import Change, Link, Suspect
from bot.experiments.automatic import automatic_targets
from bot.experiments.judging import has_worsened
from bot.experiments.kinds import KINDS
from bot.experiments.offers import fix_offer
from bot.experiments.packages import has_installed
from bot.experiments.records import (
    Answer,
    CandidateCommit,
    EarlierExperiments,
    Effects,
    ExperimentState,
    Fix,
    Package,
    Trial,
)
from bot.experiments.records.earlier import Result
from bot.experiments.targets import own_run_of, targets
from bot.failures.evidence import Evidence
from bot.logs.records import Environment
from bot.numbers.detector import Criteria
from tests.builders import DAY, HOUR, assessment, issue, snapshot, watch
from tests.experiments.test_plan import BISECT, NOW
from tests.experiments.test_targets import failure

ANSWERS = {"+": "good", "-": "bad", "?": "no_answer", "_": "absent", "x": "lost", "i": "good"}
POINTED = {"packages": 8, "pointed": True}


def decided(kind, story, base_run=None, packages=1, pointed=False, asked=(), **known):
    """Answers each trial that the kind asks for with the next sign. `i` is an ignored pin."""
    fix = Fix("tip", base_run, asked, packages=tuple(map(str, range(packages))), pointed=pointed)
    record, asked = replace(BISECT, kind=kind, fix=fix, **known), []
    for sign in story:
        step = KINDS[kind].decide(record, ())
        assert step.state == "running"
        asked.append("".join(map(str, step.parts)) or "base")
        ignored = step.parts if sign == "i" else ()
        trial = Trial("c", NOW, 0, 1, Answer(ANSWERS[sign]), step.parts, ignored)
        record = record.with_trials(*record.trials, trial)
    end = KINDS[kind].decide(record, ())
    return " ".join(asked), (end.obstacle or end.state).value


@pytest.mark.parametrize(
    ("kind", "story", "known", "trials", "end"),
    [
        ("revert", "++", {"base_run": 1}, "0 0", "proven"),
        ("revert", "+-", {"base_run": 1}, "0 0", "disproved"),
        ("revert", "+-+", {}, "0 base 0", "proven"),
        ("revert", "_-", {}, "0 base", "proven"),
        ("revert", "-", {}, "0", "disproved"),
        ("revert", "++", {}, "0 base", "not_reproduced"),
        ("revert", "?", {}, "0", "untestable"),
        ("revert", "x+x-+", {}, "0 0 base base 0", "proven"),
        ("revert", "+", {"max_runs": 1}, "0", "out_of_runs"),
        ("revert", "+++", {"base_run": 1, "has_flaked": True}, "0 0 0", "proven"),
        ("revert", "++-", {"base_run": 1, "has_flaked": True}, "0 0 0", "disproved"),
        ("revert", "++-++", {"flaky": True, "rate": 0.8}, "0 base base 0 0", "proven"),
        ("revert", "+" * 6, {"base_run": 1, "flaky": True, "rate": 0.5}, "0 0 0 0 0 0", "running"),
        ("pin", "++", {"base_run": 1}, "0 0", "proven"),
        ("pin", "++", {"base_run": 1, "asked": ("torch",)}, "0 0", "proven"),
        ("pin", "+-", {"base_run": 1, "asked": ("torch",)}, "0 0", "disproved"),
        ("pin", "-", {"base_run": 1}, "0", "disproved"),
        ("pin", "_", {"base_run": 1}, "0", "untestable"),
        ("pin", "i", {"base_run": 1}, "0", "ignored"),
        ("pin", "i", {"packages": 8}, "01234", "ignored"),
        ("pin", "++", POINTED | {"base_run": 1}, "0 0", "proven"),
        ("pin", "+-+", POINTED, "0 base 0", "proven"),
        ("pin", "+++", POINTED | {"base_run": 1, "has_flaked": True}, "0 0 0", "proven"),
        ("pin", "+++", POINTED | {"base_run": 1, "has_little_history": True}, "0 0 0", "proven"),
        ("pin", "+-+", {"asked": ("x",), "has_little_history": True}, "0 base 0", "proven"),
        ("pin", "++", {"packages": 8}, "01234 base", "not_reproduced"),
        ("unpin", "+", {"base_run": 1}, "0", "proven"),
        ("unpin", "++", {"base_run": 1, "effects": Effects(1)}, "0 0", "proven"),
        ("unpin", "++", {}, "0 base", "proven"),
        ("unpin", "--", {}, "0 base", "proven"),  # if the two runs' failures are the same
        ("unpin", "?", {}, "0", "untestable"),
        ("try", "-", {}, "0", "proven"),
        ("try", "x", {}, "0", "untestable"),
    ],
)
def test_the_trials_that_a_kind_asks_for_and_its_end(kind, story, known, trials, end):
    assert decided(kind, story, **known) == (trials, end)


@pytest.mark.parametrize(
    ("world", "ending", "most_runs"),
    [
        (World(error="right", moved=False), "right", 2),
        (World(error="right", moved=True), "right", 3),
        (World(), "right", 8),
        (World(error="wrong"), "right", 9),
        (World(guilty=2, max_runs=24), "right", 14),
        (World(guilty=3, max_runs=24), "right", 20),
        (World(uninstallable=1), "right", 12),
        (World(guilty=0), "none", 4),
        (World(max_runs=2), "none", 2),
    ],
)
def test_a_search_among_eight_packages_with_clean_results(world, ending, most_runs):
    ends = [play(world, 8, random.Random(seed)) for seed in range(15)]
    assert {end for end, _ in ends} == {ending}
    assert max(runs for _, runs in ends) <= most_runs


@pytest.mark.parametrize(
    ("version", "log", "installed"),
    [
        ("2.9.0+rocm6.2", {"packages": {"torch": "2.9.0+rocm6.2"}}, True),
        ("2.9.0+rocm6.2", {"packages": {"torch": "2.9.0+cu128"}}, False),
        ("2.9", {"packages": {"torch": "2.9.0+cu128"}}, True),
        ("2.9.0", {"packages": {"torch": "2.9.0rc1"}}, False),
        ("2.9.0", {}, False),
        ("2.9.0", {"packages": {"torch": "3"}, "replaced": {"torch": {"2.9.0": 2}}}, False),
        ("abc1234", {"commits": {"torch": {"abc1234def": 1}}}, True),
        ("abc1234", {"commits": {"torch": {"abc1234": 1, "fff0000": 2}}}, False),
        ("abc1234", {"commits": {"pytorch": {"abc1234": 1}}, "built": {"pytorch": "torch"}}, True),
    ],
)
def test_whether_a_log_bears_a_pin_out(version, log, installed):
    assert has_installed(Environment(**log), Package("torch", version)) is installed


@pytest.mark.parametrize(
    ("value", "history", "limit", "worse"),
    [
        (80, (), None, True),
        (99.9, (), None, False),
        (120, (), None, False),
        (80, (90, 110) * 5, None, False),
        (99.9, (), 100, True),
    ],
)
def test_whether_a_number_is_worse_than_on_the_base(value, history, limit, worse):
    assert has_worsened(value, 100, history, Criteria("higher", 0.05, limit)) is worse


def changed(found, **changes):
    return replace(found, legs=(replace(found.lead, **changes),))


def known(found, last=None, **options):
    seen = snapshot(watch=watch(**options), now=NOW)
    record = (
        last
        and replace(BISECT, wound_up=True, state=ExperimentState.STOPPED, earlier=last).as_marker()
    )
    return assessment(seen, issue(), evidence=Evidence(failures=(found,)), experiment=record)


MOVED = changed(failure("t"), package=Change("torch", "2.9.0", "2.10.0", suspected=True))
BLAMED = changed(failure("t"), suspects=(Suspect("abc1234", "", "", "", 1, link=Link.BISECT),))
SHOWN = Result(BISECT.sought, 9, "sha8", CandidateCommit("abc1234", ""))
AUTO = {"pins": {"file": "c.txt"}, "auto": ["pin", "revert"]}


@pytest.mark.parametrize(
    ("found", "earlier", "kinds"),
    [
        (MOVED, None, ["pin"]),
        (BLAMED, EarlierExperiments(results=(SHOWN,)), ["revert"]),
        (BLAMED, EarlierExperiments(results=(replace(SHOWN, hearsay=True),)), []),
        (failure("t"), None, []),
        (changed(MOVED, status="flaky"), None, []),
        (MOVED, EarlierExperiments(tried=(("pin", 9),)), []),
        (MOVED, EarlierExperiments(automatic_fix_at=NOW - HOUR), []),
        (MOVED, EarlierExperiments(automatic_fix_at=NOW - DAY, automatic_at=NOW), ["pin"]),
    ],
)
def test_what_auto_starts(found, earlier, kinds):
    assert [kind for kind, _ in automatic_targets(known(found, earlier, fix=AUTO))] == kinds
    assert list(automatic_targets(known(found, earlier, fix=AUTO | {"auto": []}))) == []


@pytest.mark.parametrize(
    ("found", "fix", "offered"),
    [
        (changed(MOVED, marks="PF"), AUTO, {"kind": "pin", "runs": 4}),
        (changed(MOVED, marks="P" * 13 + "F"), AUTO, {"kind": "pin", "runs": 3}),
        (changed(MOVED, marks="P" * 13 + "F", returned=True), AUTO, {"kind": "pin", "runs": 4}),
        (changed(MOVED, marks="PF"), AUTO | {"max_runs": 3}, {"kind": "line"}),
        (MOVED, None, {"line": "torch==2.9.0"}),
        (changed(MOVED, package=Change("torch", "1; rm x", "2")), None, None),
        (BLAMED, {}, {"kind": "revert", "commit": "abc1234"}),
        (BLAMED, {"max_runs": 2}, None),
        (BLAMED, None, None),
    ],
)
def test_what_the_issue_offers(found, fix, offered):
    offer = fix_offer(known(found, fix=fix))
    assert (offer and {key: offer[key] for key in offered or offer}) == offered


@pytest.mark.parametrize("found", [MOVED, BLAMED])
@pytest.mark.parametrize(("tip", "runs"), [("sha9", 2), ("newer", 3)])
def test_an_offer_counts_a_run_of_the_base_only_if_the_tip_has_moved(found, tip, runs):
    assessed = known(changed(found, marks="P" * 13 + "F"), fix=AUTO)
    assert fix_offer(replace(assessed, tip=tip))["runs"] == runs


@pytest.mark.parametrize(
    ("found", "base", "fix", "stands_in"),
    [
        (failure("t"), "sha9", {}, True),
        (failure("t"), "newer", {}, False),
        (failure("t", transient=True), "sha9", {}, False),
        (failure("t"), "sha9", {"inputs": {"only": "t"}}, False),
    ],
)
def test_when_the_nightly_stands_for_a_trial_of_the_base(found, base, fix, stands_in):
    assessed = known(found, fix=fix)
    assert bool(own_run_of(base, assessed, targets(assessed)[0])) is stands_in


@pytest.mark.parametrize(
    ("marks", "other_job", "has_flaked"),
    [("PPFF", "PPFF", False), ("FFPF", "", False), ("PF-PF", "", True), ("PPFF", "PPFR", True)],
)
def test_what_shows_that_a_failure_comes_and_goes(marks, other_job, has_flaked):
    found = changed(failure("t"), marks=marks)
    found = replace(found, legs=(*found.legs, replace(found.lead, job="other", marks=other_job)))
    assert targets(known(found))[0].has_flaked is has_flaked
