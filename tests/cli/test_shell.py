"""Help and completion, in a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import app

HEAVY = "alembic apprise apscheduler cryptography fastapi github httpx jinja2 pydantic re2"
HEAVY += " ruamel sqlalchemy uvicorn"


def bot(*arguments, **variables):
    return subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bot", *arguments],
        env=os.environ | variables | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
        check=True,
    )


def test_help_loads_none_of_the_heavy_libraries():
    lines = bot("--help").stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in loaded
    assert loaded.intersection(HEAVY.split()) == set()


def test_the_shell_completes_a_command():
    completed = bot(_BOT_COMPLETE="complete_bash", COMP_WORDS="bot ch", COMP_CWORD="1")
    assert completed.stdout.split() == ["check"]


@pytest.mark.parametrize("command", ["check", "describe", "explain", "init", "poll"])
def test_usage_marks_a_repeated_argument_once(command):
    lines = CliRunner().invoke(app, [command, "--help"]).output.splitlines()
    [usage] = (line for line in lines if "Usage:" in line)
    assert usage.count("...") == 1
