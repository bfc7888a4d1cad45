"""A failure may hide in a probe. The search, or what comes after it, has to notice."""

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import BY_INPUT, KNOWN, SOUGHT, Breakage, pytest_job
from tests.experiments.drift import SILENT, Drift
from tests.story import log
from tests.web.visiting import visit, words

DOUBT = "a bisect named it, but later runs cast doubt"


def pages(story):
    """The text of the watch's page, and of that of the failure that is sought."""
    with visit(story) as site:
        found = site.get("/api/failures").json()["failures"]
        [sought] = [one["id"] for one in found if one["test"] == SOUGHT]
        return [words(site.get(path)) for path in ("/watches/nightly", f"/failures/{sought}")]


@pytest.mark.parametrize("how", ["retry", pytest.param("re-run", marks=pytest.mark.slow)])
def test_a_probe_that_passes_at_a_second_try_makes_the_search_repeat_passes(story, how):
    scene = Breakage(story, count=4, culprit=0)
    story.cli("bisect", "nightly")
    [probe], [passing] = scene.probes, scene.jobs_at(scene.good)
    assert probe.tested.contains(scene.culprit)
    if how == "retry":
        lines = ["=== test session starts ===", f"{SOUGHT} RERUN [ 50%]", f"{SOUGHT} PASSED [ 50%]"]
        probe.finish(jobs=[Job("test", log=log(*lines, "=== 1 passed, 1 rerun in 9.00s ==="))])
    else:
        scene.answer(probe)
        probe.rerun(jobs=[passing])
    assert scene.play().culprit == scene.culprit.sha


def test_a_result_says_what_it_rests_on_and_that_later_nights_cast_doubt_on_it(story):
    scene = Breakage(story)
    scene.answer_at_once()
    story.poll_once()
    assert "Its parent ran once" in story.cli("bisect", "nightly", "--wait").out
    assert "The parent ran once" in story.comments[-1]
    for failed in [(KNOWN,), (KNOWN, SOUGHT)] * 2:
        assert "come and gone" not in story.issue.body + "".join(pages(story))
        story.night(jobs=[pytest_job(*failed)])
        story.poll_once()
    assert "It has since come and gone by itself" in story.issue.body
    assert ["has since come and gone" in page for page in pages(story)] == [True, True]
    assert "Its latest spell began run" in pages(story)[1]


class Misled(Drift):
    """The first probe is of the true culprit, and passes by luck."""

    def __init__(self, story, error=SILENT):
        super().__init__(story, {"auto": ["revert"]}, (), error, bisect=BY_INPUT)
        self.answer_at_once()
        story.poll_once()

    def failures_at(self, commit):
        return super().failures_at(commit) if len(self.trials) != 1 else []

    def bisect(self):
        return self.story.cli("bisect", "nightly", "--wait", "--json").json

    def failure(self):
        [found] = self.story.cli("failures", "--json").json["failures"]
        return found


@pytest.mark.parametrize("loses_database", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_culprit_whose_revert_does_not_help_is_searched_for_again(story, loses_database):
    scene = Misled(story)
    innocent = scene.bisect()["culprit"]
    assert innocent == story.repo.head().sha
    assert scene.play().state == "disproved"
    if loses_database:
        story.lose_database()
    story.poll_once()
    assert (scene.failure()["culprit"], scene.failure()["suspects"][0]["sha"]) == (None, innocent)
    assert DOUBT in story.issue.body
    assert "`/bot bisect` would settle it" in story.issue.body
    assert "/bot revert" not in story.issue.body
    assert "culprit" not in story.cli("brief", "nightly").out.casefold()
    with visit(story) as site:
        page = words(site.get(f"/failures/{scene.failure()['id']}"))
    assert DOUBT in page and f"found {innocent[:7]} , which is now in doubt" in page
    assert scene.bisect()["culprit"] == scene.culprit.sha
    story.wait(days=1)
    story.poll_once()
    assert (scene.failure()["culprit"], DOUBT in story.issue.body) == (scene.culprit.sha, False)
    assert f"`/bot revert {scene.culprit.sha[:7]}` would test" in story.issue.body


def test_a_search_for_a_hang_repeats_passes_from_the_start(story):
    scene = Misled(story, "Failed: Timeout >600.0s")
    assert scene.bisect()["culprit"] == scene.culprit.sha


@pytest.mark.slow
def test_a_culprits_revert_is_offered_after_that_of_another_commit_has_conflicted(story):
    scene = Drift(story, {}, (), SILENT, bisect=BY_INPUT).answer_at_once()
    other = story.repo.head()
    story.repo.commit("Say more", {"README.md": "A fast ring\n"})
    story.poll_once()
    ended = story.cli("revert", "nightly", "--commit", other.sha, "--wait", "--json").json
    assert ended["state"] == "conflict"
    story.cli("bisect", "nightly", "--wait")
    assert f"`/bot revert {scene.culprit.sha[:7]}` would test" in story.issue.body


def hidden_for_a_night(story, commit):
    """Asks for a bisect once the failure is back. With `commit`, one lands after its pass."""
    scene = Drift(story, {}, (), SILENT, bisect=BY_INPUT).answer_at_once()
    story.poll_once()
    story.night(jobs=scene.jobs_at(scene.nightly.runs[0].commit))
    story.poll_once()
    if commit:
        story.repo.commit("Tidy more")
    scene.night()
    scene.ask("/bot bisect")
    return scene


@pytest.mark.parametrize(
    ("commit", "loses_database"),
    [(True, False), pytest.param(False, True, marks=pytest.mark.slow)],
)
def test_a_failure_that_hid_for_a_night_is_sought_where_it_began(story, commit, loses_database):
    scene = hidden_for_a_night(story, commit)
    for _ in range(8):
        if loses_database:
            story.lose_database()
        found = story.poll_once().bisect
    assert found.culprit == scene.culprit.sha
    scene.ask("/bot revert")
    assert (scene.play().commit, len(scene.pulls)) == (scene.culprit.sha, 1)


def test_a_commit_that_lands_after_a_stray_failure_is_still_searched(story):
    scene = Breakage(story)
    story.night(jobs=[pytest_job(KNOWN)])
    newest = story.repo.commit("Break it for good")
    story.night(jobs=[pytest_job(KNOWN, SOUGHT)])
    said = story.cli("bisect", "nightly", "--dry-run").out
    assert f"{scene.good.sha[:7]}..{newest.sha[:7]}, 5 commits" in said


@pytest.mark.parametrize(
    ("green_nights", "state"),
    [(1, "inconclusive"), pytest.param(3, "environment", marks=pytest.mark.slow)],
)
def test_the_environment_is_not_blamed_for_what_passed_for_just_one_night(
    story, green_nights, state
):
    scene = Breakage(story)
    for failed in [(KNOWN,)] * green_nights + [(KNOWN, SOUGHT)]:
        story.repo.commit()
        story.night(jobs=[pytest_job(*failed)])
    scene.answer_at_once()
    story.poll_once()
    said = story.cli("bisect", "nightly", "--wait").out
    assert story.poll_once().bisect.state == state
    with visit(story) as site:
        texts = (said, story.comments[-1], words(site.get("/watches/nightly")))
    assert ["passed by luck" in text for text in texts] == [state == "inconclusive"] * 3
    assert story.cli("brief", "nightly", SOUGHT, "--json").json["suspects"] == []
