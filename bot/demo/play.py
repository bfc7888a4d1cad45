"""Plays the week: GitHub's side from the script, the bot's side from the real daemon."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from threading import Event

from bot.config import load_config
from bot.demo import projects, week
from bot.demo.screen import Screen
from bot.demo.stage import Stage, open_stage
from bot.demo.witness import Deed, Witness
from bot.model.errors import BotError

SECONDS_A_SCENE, SECONDS_A_LINE = 1.2, 0.5


def play(*, once: bool, port: int, stop: Event) -> None:
    screen = Screen()
    screen.say("One week of six GPU nightlies", "bold")
    screen.say(
        "The projects exist, but every run, log, commit and comment here is invented. The bot is"
        " the real one, against a stand-in GitHub on this machine: no token, no network."
    )
    with ExitStack() as stack:
        stage = stack.enter_context(open_stage(load_config(projects.CONFIG), week.BEGINNING))
        coming = warm_up(stage)
        witness = Witness(stage)
        url = "" if once else _serve(stack, stage, port)
        if url:
            screen.say(f"The dashboard follows along at {url}")
        pace = 1 if screen.is_terminal and not once else 0
        for watch, scene, deeds in perform(stage, witness, coming):
            screen.scene(scene.at, watch, scene.text)
            stop.wait(pace * SECONDS_A_SCENE)
            screen.deeds(watch, deeds)
            if stop.wait(pace * (SECONDS_A_SCENE + SECONDS_A_LINE * len(deeds))):
                return
        _sum_up(screen, stage, witness)
        if once:
            screen.say("`bot demo` without --once also serves the dashboard.", "dim")
            return
        screen.say(f"The dashboard is at {url} until Ctrl-C. Its links to GitHub are invented too.")
        while not stop.wait(1):
            pass


def warm_up(stage: Stage) -> list[tuple[str, week.Scene]]:
    """Plays the earlier weeks and the bot's first pass. Gives the scenes that are still to come."""
    scenes = week.scenes(stage.workflows)
    for _, scene in scenes:
        if scene.at < week.MONDAY:
            stage.clock.advance_to(scene.at)
            scene.act()
    stage.clock.advance_to(week.MONDAY)
    stage.daemon.settle()
    return [(watch, scene) for watch, scene in scenes if scene.at >= week.MONDAY]


def perform(
    stage: Stage, witness: Witness, scenes: Iterable[tuple[str, week.Scene]]
) -> Iterator[tuple[str, week.Scene, list[Deed]]]:
    """The scenes worth telling, each with what the bot did about it."""
    for watch, scene in scenes:
        stage.clock.advance_to(scene.at)
        scene.act()
        if scene.text:
            stage.daemon.settle()
            yield watch, scene, witness.news()


def _serve(stack: ExitStack, stage: Stage, port: int) -> str:
    from bot.web.app import create_app
    from bot.web.server import serving
    from bot.web.site import Site

    bot = stage.bot
    app = create_app(Site(bot.settings, bot.watches, bot.store, bot.clock, stage.daemon.health))
    try:
        return stack.enter_context(serving(app, "127.0.0.1", port))
    except BotError:
        return stack.enter_context(serving(app, "127.0.0.1", 0))


def _sum_up(screen: Screen, stage: Stage, witness: Witness) -> None:
    screen.say()
    screen.say("Sunday evening", "bold")
    screen.board(witness.statuses(), witness.overviews())
    for issue in stage.workflows[week.FEATURED].repo.open_issues:
        screen.say()
        screen.issue(issue)
    screen.say()
    screen.say("For your own workflows: `bot init OWNER/REPO`, then `bot poll --dry-run`.")
