"""Every kind of write: how to bring the bot to the brink of it, and what must come of it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from bot.issues.lifecycle import DAILY_CAP
from tests.story import broken

NOTE = "\n\nAlice is looking at the driver."
LAG = timedelta(minutes=9)


@dataclass(frozen=True)
class Scene:
    """The next pass sends a request that matches `method` and `path`."""

    method: str
    path: str
    seen: Callable[[], object]
    wanted: object
    spends: bool = False  # runner time: better lost than doubled


def tracker(story):
    return [(i.state, len(i.comments), i.body.endswith(NOTE)) for i in story.repo.issues]


def replies(story):
    return sum(comment.author == "nightly-bot" for comment in story.issue.comments)


def with_an_issue(story):
    story.red_night()
    story.poll_once()
    story.issue.edit(body=story.issue.body + NOTE)


def issue(story):
    story.red_night()
    return Scene("POST", "*/issues", lambda: tracker(story), [("open", 0, False)])


def assignees(story):
    story.watch(issue={"assignees": ["alice"]})
    story.red_night()
    return Scene("POST", "*/assignees", lambda: story.issue.assignees, ["alice"])


def assigned_issue(story):
    return Scene("POST", "*/issues", assignees(story).seen, ["alice"])


def comment(story):
    with_an_issue(story)
    story.red_night("RuntimeError: HIP error: invalid device function")
    return Scene("POST", "*/comments", lambda: tracker(story), [("open", 1, True)])


def comment_without_a_run(story):
    with_an_issue(story)
    story.nightly.delete()
    return Scene("POST", "*/comments", lambda: tracker(story), [("open", 1, True)])


def edit(story):
    with_an_issue(story)
    story.red_night()

    def seen():
        return tracker(story), story.issue.body.count("Red for 2 runs")

    return Scene("PATCH", "*/issues/1", seen, ([("open", 0, True)], 1))


def close(story):
    with_an_issue(story)
    story.night()
    return Scene("PATCH", "*/issues/1", lambda: tracker(story), [("closed", 1, True)])


def reopen(story):
    close(story)
    story.poll_once()
    story.red_night()
    return Scene("PATCH", "*/issues/1", lambda: tracker(story), [("open", 2, True)])


def duplicate(story):
    with_an_issue(story)
    story.repo.open_issue(story.issue.title, story.issue.body, by="nightly-bot")
    wanted = [("open", 0, True), ("closed", 0, True)]
    return Scene("PATCH", "*/issues/2", lambda: tracker(story), wanted)


def summary(story):
    story.red_night()
    for number in range(DAILY_CAP):
        marker = f'<!-- nightly-health-bot {{"v":1,"watch":"w{number}","phase":"failing"}} -->'
        story.repo.open_issue("Another watch's", marker, by="nightly-bot")

    def seen():
        return [issue.title for issue in story.repo.issues[DAILY_CAP:]]

    return Scene("POST", "*/issues", seen, ["Many workflows are unhealthy at once"])


def reply(story):
    with_an_issue(story)
    story.issue.comment("alice", "/bot dispatch")
    return Scene(
        "POST", "*/comments", lambda: (len(story.nightly.dispatches), replies(story)), (1, 1)
    )


def commanded_dispatch(story):
    reply(story)
    return Scene("POST", "*/dispatches", lambda: len(story.nightly.dispatches), 1, spends=True)


def dispatch(story):
    story.watch(retry={"dispatch": ["failing"], "max_per_day": 5})
    story.nightly.on_dispatch = lambda run: run.finish(jobs=[broken()])
    story.red_night()
    return Scene("POST", "*/dispatches", lambda: len(story.nightly.dispatches), 1, spends=True)


def rerun(story):
    story.watch(retry={"rerun": "always", "max_per_day": 5})
    story.nightly.on_rerun = lambda run: run.finish(jobs=[broken()])
    story.red_night()
    return Scene("POST", "*/rerun-failed-jobs", lambda: len(story.nightly.reruns), 1, spends=True)


SCENES = [
    issue,
    assignees,
    assigned_issue,
    comment,
    comment_without_a_run,
    edit,
    close,
    reopen,
    duplicate,
    summary,
    reply,
    commanded_dispatch,
    dispatch,
    rerun,
]


def assert_recovers(story, scene, *, lost=False):
    """`lost` says that the write never reached GitHub, and that the bot cannot know it."""
    story.wait(minutes=1)
    story.poll_all()
    story.hub.heal()
    story.wait(minutes=11)
    assert [status.error for status in story.poll_all() if status.error] == []
    assert scene.seen() == (0 if lost and scene.spends else scene.wanted)
    written = len(story.hub.writes)
    story.poll_all()
    assert story.hub.writes[written:] == []
