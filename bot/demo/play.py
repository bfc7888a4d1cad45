"""Plays the week: GitHub's side from the script, the bot's side from the real daemon."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from threading import Event
from time import monotonic

from bot.config import load_config
from bot.config.watch import Watch
from bot.core.clock import SimulatedClock
from bot.core.errors import BotError
from bot.demo import projects, script, week
from bot.demo.observer import BotAction, BotObserver
from bot.demo.screen import Screen
from bot.demo.stage import Stage, open_stage
from bot.github.budget import Budget

SECONDS_A_SCENE, SECONDS_A_LINE = 0.7, 0.2  # which makes about 36 seconds of the week
_TOLD_AT_FIRST = ("error", "failing", "runner", "opened")


class _LastScene:
    """The time and the daemon's health as of the last scene, for the dashboard.

    Between two scenes the clock leaps by hours, and every watch would look overdue.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage, self.clock = stage, SimulatedClock(stage.clock.now())
        stage.daemon.settle()
        self.take()

    def take(self) -> None:
        self.clock.advance_to(self._stage.clock.now())
        self.health = self._stage.daemon.health()


def play(*, once: bool, port: int, stop: Event) -> None:
    screen = Screen()
    screen.say("One week of six GPU nightlies", "bold")
    screen.say(
        "The projects exist, but every run, log, commit and comment here is invented. The bot is"
        " the real one, against a stand-in GitHub on this machine: no token, no network."
    )
    with ExitStack() as stack:
        stage = stack.enter_context(open_stage(load_config(projects.CONFIG), script.BEGINNING))
        observer = BotObserver(stage)
        coming = warm_up(stage)
        still = _LastScene(stage)
        url = "" if once else _serve(stack, stage, still, port)
        if url:
            screen.say(f"The dashboard follows along at {url}")
        pace = 1 if screen.is_terminal and not once else 0
        screen.scene(script.MONDAY, "all six", "The bot starts, and reads the past weeks.")
        screen.actions("", [action for action in observer.news() if action.verb in _TOLD_AT_FIRST])
        read_by = monotonic() + pace * SECONDS_A_SCENE
        for watch, scene, actions in perform(stage, observer, coming):
            still.take()
            # The bot has worked on this scene while the last one was being read.
            if stop.wait(max(0, read_by - monotonic())):
                return
            screen.scene(scene.at, watch, scene.text)
            screen.actions(watch, actions)
            read_by = monotonic() + pace * (SECONDS_A_SCENE + SECONDS_A_LINE * len(actions))
        _sum_up(screen, stage, observer)
        if once:
            screen.say("`bot demo` without --once also serves the dashboard.", "dim")
            return
        screen.say(f"The dashboard is at {url} until Ctrl-C. Its links to GitHub are invented too.")
        while not stop.wait(1):
            pass


def warm_up(stage: Stage) -> list[tuple[str, script.Scene]]:
    """Plays the earlier weeks and the bot's first pass. Gives the scenes that are still to come."""
    scenes = week.scenes(stage.workflows)
    for _, scene in scenes:
        if scene.at < script.MONDAY:
            stage.clock.advance_to(scene.at)
            scene.act()
    stage.clock.advance_to(script.MONDAY)
    for watch in stage.bot.config.watches:
        _read_the_past(stage, watch)
    stage.bot.poll(stage.bot.config.watches)
    return [(watch, scene) for watch, scene in scenes if scene.at >= script.MONDAY]


def _read_the_past(stage: Stage, watch: Watch) -> None:
    """A first issue waits only seconds for the past, so a slow machine would tell another story."""
    while True:
        budget = Budget.unhurried()
        stage.bot.collector.look_now(watch, budget=budget)
        if not budget.out_of_time:
            return


def perform(
    stage: Stage, observer: BotObserver, scenes: Iterable[tuple[str, script.Scene]]
) -> Iterator[tuple[str, script.Scene, list[BotAction]]]:
    """Plays the scenes, and yields those worth showing with what the bot did about each."""
    for watch, scene in scenes:
        if not scene.only_if():
            continue
        stage.clock.advance_to(scene.at)
        scene.act()
        if scene.text:
            stage.daemon.settle()
            # Other issues have their routine runs added meanwhile, which is not worth telling.
            yield (
                watch,
                scene,
                [d for d in observer.news() if d.watch == watch or d.verb != "edited"],
            )


def _serve(stack: ExitStack, stage: Stage, still: _LastScene, port: int) -> str:
    from bot.web.app import create_app
    from bot.web.server import serving
    from bot.web.site import Site

    bot = stage.bot
    app = create_app(Site(bot.settings, bot.watches, bot.store, still.clock, lambda: still.health))
    try:
        return stack.enter_context(serving(app, "127.0.0.1", port))
    except BotError:
        return stack.enter_context(serving(app, "127.0.0.1", 0))


def _sum_up(screen: Screen, stage: Stage, observer: BotObserver) -> None:
    screen.say()
    screen.say("Sunday evening", "bold")
    screen.board(observer.statuses(), observer.overviews())
    for issue in stage.workflows[week.FEATURED].repo.open_issues:
        screen.say()
        screen.issue(issue)
    screen.say()
    screen.say("For your own workflows: `bot init OWNER/REPO`, then `bot poll --dry-run`.")
