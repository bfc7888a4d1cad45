"""One run of the suite: it checks the sandbox, says what it will do, does it, and cleans up."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.core.errors import BadInput
from bot.issues.lifecycle import DAILY_CAP
from tests.live.facts import Broken, Score, Untried, describe, say
from tests.live.sandbox import NAME, Sandbox
from tests.live.scene import MOST_PROBES, MOST_TRIALS, Scene
from tests.live.steps import STEPS

MOST_JOBS = 2 * (3 + MOST_PROBES + MOST_TRIALS) + 2  # three dispatches, and two re-runs of one job
PLAN = f"""\
As {{login}}, this will write to {{repo}} at {{url}}:
  - 6 commits on {{main}}, with a workflow and two files, and a README if it has no commit yet
  - branches below {NAME}/, one issue with its labels and comments, and one draft pull request
It starts up to {MOST_JOBS} jobs of a few seconds on GitHub's runners. In a private repository
each is billed as a minute.
At the end it deletes its files, branches and runs, and those that an earlier run has left.
The commits, the labels, the closed issue and the closed pull request stay."""


def check_sandbox(api):
    """Returns the sandbox, or raises BadInput if the suite may not use it. It only reads."""
    try:
        sandbox = Sandbox(api)
        found = sandbox.survey()
    except (Broken, ValueError) as error:  # the latter is a page that is not JSON
        raise BadInput(
            f"cannot read {api.repo}: {describe(error)}\n"
            "Check its name, and give a personal token as docs/internals/contributing.md describes."
        ) from None
    if foreign := list(dict.fromkeys(found.foreign)):
        more = f" and {len(foreign) - 8} more" if foreign[8:] else ""
        raise BadInput(
            f"{api.repo} is not an empty sandbox: it has {', '.join(foreign[:8])}{more}.\n"
            "Nothing was written. Create a new repository for this."
        )
    about = sandbox.about
    if about["archived"] or not about["has_issues"] or not about["permissions"]["push"]:
        raise BadInput(f"{api.repo} must have issues turned on, and {sandbox.login} able to push")
    since = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"
    if sum("head" not in one and one["created_at"] > since for one in found.issues) >= DAILY_CAP:
        raise BadInput(f"the bot files only {DAILY_CAP} issues a day in {api.repo}; use another")
    return sandbox


def run_suite(api, agree=lambda: True, steps=STEPS):
    """Returns the score. Raises BadInput before any write, and KeyboardInterrupt after clean-up."""
    sandbox, score = check_sandbox(api), Score()
    say(PLAN.format(login=sandbox.login, repo=api.repo, url=api.url, main=sandbox.main))
    if not agree():
        raise BadInput("nothing was written")
    try:
        with TemporaryDirectory() as folder:
            _play(Scene(sandbox, score, Path(folder)), score, steps)
    finally:
        say("\nCleaning up. If this is cut short, the next run does the rest.")
        time.sleep(api.pace.pause)  # for the last write to be listed
        with score.fact("Nothing of the suite's is left open or in place"):
            sandbox.clear()
        score.sum_up()
    return score


def _play(scene, score, steps):
    try:
        scene.sandbox.clear()
    except Broken as error:
        score.fail("What an earlier run has left can be removed", error)
        return
    for step in steps:
        title = step.__name__.replace("_", " ").capitalize()
        say(f"\n{title}")
        try:
            step(scene)
        except Untried as why:
            score.skip(f'The rest of "{title}"', why)
        except Exception as error:
            score.fail(f'"{title}" can read what it needs', error)
