"""A test that commits break again and again is no flake, and a flake stays one."""

import pytest

from tests.failures.histories import ERRORS, Ran, failures, night_by_night, standing, written
from tests.failures.suites import IO, lead, pytest_job, statuses

ERROR = "ImportError: cannot import name 'load'"


def play(story, nights, *, polled=True):
    """Each night has a commit. `f` fails, and `F` or `,` come after a change to the test's file."""
    for night in nights:
        path = "tests/test_io.py" if night in "F," else "src/other.py"
        story.repo.commit("Rework the loader" if night == "F" else "Tidy", files=[path])
        story.night(jobs=[pytest_job({IO: ERROR} if night in "fF" else {})])
        if polled:
            story.poll_once()


@pytest.mark.parametrize("past", ["..fff.....fff.....f", "...F....F....F", "...F....f....F"])
def test_a_third_breakage_is_news_with_its_suspect(story, past):
    play(story, past[:-2], polled=False)
    play(story, past[-2:])
    [found] = story.cli("failures", "--json").json["failures"]
    assert (found["status"], found["first_run"], len(found["suspects"])) == ("new", len(past), 1)
    assert "flaky" not in story.issue.body
    story.assert_settled()
    play(story, ".")
    assert statuses(story) == {IO: "fixed"}


@pytest.mark.parametrize(
    "nights",
    [
        ".f..f...ff...F....f...f....f..",
        ",F,,F,,,FF,,,F,,,,F,,,F,,,,F,,",
        "....F..,.f....F..f..ff..f...f.",
        ".f...f....f.....f....fff.....f",
    ],
    ids=["a chance suspect", "its file changes every night", "or now and then", "three in a row"],
)
def test_a_flake_on_8_of_30_nights_with_commits_makes_at_most_four_comments(story, nights):
    play(story, nights)
    assert len(story.comments) <= 4 and statuses(story) == {IO: "flaky"}


def test_a_flaky_test_is_still_flaky_when_its_breakage_has_ended(story):
    play(story, ".f.f.f.f", polled=False)
    play(story, "ffffff")
    assert "too often in a row" in story.comments[-1]
    story.night(jobs=[pytest_job(progress=[f"{IO} SKIPPED (no GPU) [ 50%]"])])
    story.poll_once()
    assert (story.issue.state, statuses(story)) == ("open", {IO: "known"})
    play(story, ".")
    assert (story.issue.state, statuses(story)) == ("closed", {IO: "flaky"})
    assert lead(story.comments[-1]) == "**Recovered:** run 16 passed."
    story.assert_settled()


BOUTS = {
    "each lasted": (".AAA.....AAA.....A", ("new", 18, 17)),
    "and the third is mended": (".AAA.....AAA.....AAA.", ("fixed", 18, 17)),
    "and there is a fourth": (".AAA.....AAA.....AAA...A", ("new", 24, 23)),
    "one was brief": (".AAAAA.....A.....A", ("flaky", 18, 17)),
    "it fails on most nights": (".AA.AAA.A", ("flaky", 9, 8)),
    "two short ones may be chance": (".AA....AA....A", ("flaky", 14, 13)),
    "and so may three": (".AA....AA....AA", ("flaky", 14, 13)),
    "unless they are far apart": (".AA........AA........AA", ("new", 22, 21)),
    "and those are no flake once mended": (".AA........AA........AA.", ("fixed", 22, 21)),
    "one was brief, but the others say enough": (".AAAAA.......A.......AA", ("new", 22, 21)),
    "a dense flake has a longer one": (".AA....AA.AAAA.", ("flaky", 11, 10)),
    "once flaky, two in a row stay so": ("AA..A.......AAA...........AA", ("flaky", 27, 26)),
    "a retry has passed": (".AAa.....AAA.....A", ("flaky", 18, 17)),
}


@pytest.mark.parametrize(("letters", "expected"), BOUTS.values(), ids=BOUTS)
@pytest.mark.parametrize("take", [failures, night_by_night])
def test_bouts_that_last_too_long_for_chance_are_breakages(take, letters, expected):
    assert standing(take(written(letters))[0].lead) == expected


@pytest.mark.parametrize(("kind", "status"), [("error", "new"), ("network", "flaky")])
def test_commits_explain_no_fault_of_the_machine(kind, status):
    nights = [[Ran(cause="it failed" * (one == "A"), kind=kind)] for one in ".AAA.....AAA.....A"]
    assert failures(nights)[0].status == status


def test_a_bout_that_began_with_no_commit_makes_it_flaky(story):
    play(story, "..fff.....", polled=False)
    story.night(jobs=[pytest_job({IO: ERROR})])
    play(story, "ff.....f", polled=False)
    story.poll_once()
    assert statuses(story) == {IO: "flaky"}


@pytest.mark.parametrize("with_commits", [True, False])
def test_a_flake_that_commits_could_explain_is_told_with_that_doubt(story, with_commits):
    for night in ".f..f..f":
        if with_commits:
            story.repo.commit("Tidy", files=["src/other.py"])
        story.night(jobs=[pytest_job({IO: ERROR} if night == "f" else {})])
        story.poll_once()
    assert "**Flaky:**" in story.comments[-1]
    assert ("commits may be the cause" in story.comments[-1]) is with_commits


def test_passes_on_a_retry_do_not_excuse_a_streak_of_outright_failures():
    retried = [[Ran(retried={IO: ERROR}, green=True)], [Ran()]] * 5
    legs = [failures([*retried, *[[Ran(failed={IO: ERROR})]] * n])[0].lead for n in (2, 3)]
    assert [(leg.status, leg.first.number) for leg in legs] == [("flaky", 11), ("new", 11)]


@pytest.mark.parametrize(("kind", "nights"), [("compile", 1), ("error", 2)])
def test_a_new_cause_in_an_erratic_job_did_not_come_and_go_before(kind, nights):
    past = [[Ran(cause=error) if error else Ran()] for one in "ABCD" for error in ("", ERRORS[one])]
    found = failures([*past, [Ran()], *[[Ran(cause=ERROR, kind=kind)]] * nights])
    assert [(one.status, one.lead.was_flaky) for one in found] == [("new", False), ("flaky", False)]
