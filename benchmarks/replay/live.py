"""Plays a seeded history with a live bot, and gathers what it writes as a replay tells it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from benchmarks.failures.jobs import work_of
from benchmarks.failures.nightly import perform
from benchmarks.failures.play import poll
from bot.issues import section


@dataclass(frozen=True)
class Written:
    action: str
    title: str
    text: str
    at: datetime = field(compare=False)


def play_live(story, history):
    """Plays every night, with a pass at each moment that the history names."""
    story.watch(**{"tests": {"artifacts": "test-results*"}} if history.style == "junit" else {})
    with story.bot() as bot:
        for night in history.until(history.length):
            night.late_reports = False  # GitHub does not tell afterwards that a listing lagged
            for _ in perform(story, history, night, work_of(history, night)):
                poll(bot)
                _follow_a_live_run(story, bot)
    return written_live(story)


def _follow_a_live_run(story, bot):
    """Looks every ten minutes until the run is stuck, as a daemon would at the least."""
    run = story.nightly.runs[-1]
    while not run.conclusion and story.clock.now() - run.latest.started_at < timedelta(hours=4):
        story.wait(minutes=10)
        poll(bot)


def written_live(story):
    """What the stand-in was sent, of the writes that notify people."""
    found, titles = [], []
    for write in story.hub.writes:
        route, given = write.path.partition("/issues")[2].split("/")[1:], write.json
        if not route:
            titles.append(given["title"])
        number = int(route[0]) if route else len(titles)
        titles[number - 1] = given.get("title", titles[number - 1])
        if route[1:] == ["comments"]:
            action, text = "comment", given["body"].partition("\n")[2]
        elif not route or "state" in given:
            action = {None: "open", "open": "reopen", "closed": "close"}[given.get("state")]
            text = section.split(given["body"]).text
        else:
            continue
        found.append(Written(action, titles[number - 1], text.strip(), write.at))
    return found


def replayed(story, *arguments):
    result = story.cli("replay", "--json", *arguments)
    assert result.code == 0 and "warning" not in result.err, result.err
    return [
        Written(one["action"], one["title"], one["text"], datetime.fromisoformat(one["at"]))
        for one in result.json["events"]
    ]
