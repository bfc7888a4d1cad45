"""`dispatch`: starts a new run of a watch's workflow. `Preparer.watch_dispatch` builds it."""

from collections.abc import Iterable
from dataclasses import replace

from bot.commands.invocation import CommandReply, Invocation
from bot.commands.launch import launch_once
from bot.commands.parse import Command
from bot.launches.launch import Launch
from bot.render.reasons import Mistake


def parse_inputs(pairs: Iterable[str]) -> dict[str, str]:
    """The inputs from words like `name=value`. Raises BadInput."""
    inputs: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise Mistake("not_an_input", typed=pair)
        if inputs.setdefault(name, value) != value:
            raise Mistake("input_twice", name=name)
    return inputs


def preset_and_inputs(command: Command) -> tuple[str | None, dict[str, str]]:
    words = list(command.words)
    preset = words.pop(0) if words and "=" not in words[0] else None
    return preset, parse_inputs(words)


def answer(asked: Invocation) -> CommandReply:
    """`/bot dispatch [PRESET] [name=value …]`"""
    assessment, (preset, given) = asked.assessment, preset_and_inputs(asked.command)

    def prepare() -> Launch:
        launch = asked.preparer.watch_dispatch(
            assessment.watch, lambda: assessment.verdict, preset=preset, given=given
        )
        return replace(launch, private=frozenset(map(str.casefold, given)))

    return launch_once(asked, prepare)
