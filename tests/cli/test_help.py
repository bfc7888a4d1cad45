"""Each command's help is of use to a newcomer."""

import pytest
import typer

from bot.cli import app

COMMANDS = [[name] for name in typer.main.get_command(app).commands if name != "app"]


@pytest.mark.parametrize("command", [*COMMANDS, ["app", "create"]], ids=" ".join)
def test_a_commands_help_has_an_example_and_no_bare_type(story, command):
    shown = story.cli(*command, "--help").out
    assert f"Example: bot {' '.join(command)}" in shown
    assert "<bool>" not in shown


def test_every_command_is_in_a_group(story):
    shown = story.cli("--help").out
    assert "Keep watch" in shown
    assert "Commands" not in shown and "<bool>" not in shown
