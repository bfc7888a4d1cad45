"""Tries the bot, and what it takes on trust about GitHub, in an empty sandbox repository.

The token is GITHUB_TOKEN or GH_TOKEN. With no repository, it runs against the stand-in.
Exit codes: 0 no fact failed; 1 one did; 2 refused, and nothing was written; 130 interrupted.
"""

import argparse
import os
import re
import signal
import sys
from pathlib import Path

from bot.config import load_settings
from bot.core.errors import BadInput
from tests.live.api import Api
from tests.live.facts import Pace, say
from tests.live.standin import standin_sandbox
from tests.live.suite import run_suite

GITHUB_PACE = Pace(pause=5, lag=120, run=600)
ENDINGS = (signal.SIGTERM, signal.SIGHUP)


def run_in(repo):
    if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repo, re.ASCII):
        raise BadInput("REPO should look like OWNER/SANDBOX")
    settings = load_settings(Path(os.devnull))  # the token in `.env` is meant for real work
    if not settings.token:
        raise BadInput("set GITHUB_TOKEN; docs/internals/contributing.md lists its permissions")
    return run_suite(Api(settings.github_api_url, settings.token, repo, GITHUB_PACE), agree)


def agree():
    return not sys.stdin.isatty() or input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")


def rehearse():
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    with standin_sandbox() as (_, api):
        score = run_suite(api)
    say("\nThat was the stand-in, so it shows nothing about GitHub. For that, give REPO.")
    return score


def stop(*_):
    """Cleans up as Ctrl-C does. A closing terminal or `make` repeats the signal, to no effect."""
    for ending in ENDINGS:
        signal.signal(ending, lambda *_: None)
    raise KeyboardInterrupt


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.live", description=__doc__)
    parser.add_argument("repo", nargs="?", metavar="OWNER/SANDBOX")
    repo = parser.parse_args(arguments).repo
    try:
        score = run_in(repo) if repo else rehearse()
    except BadInput as error:
        say(f"error: {error}")
        return 2
    except (KeyboardInterrupt, EOFError):
        say("Interrupted.")
        return 130
    return 1 if score.broken else 0


if __name__ == "__main__":
    for ending in ENDINGS:
        signal.signal(ending, stop)
    sys.exit(main())
