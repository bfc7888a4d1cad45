"""The database that one run hands to the next through the Actions cache."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from bot.action.job import Job
from bot.action.privacy import holds_private_data
from bot.core.clock import Clock
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.errors import GitHubError
from bot.github.repos import moment
from bot.reconcile.store import Store

# action.yml has these two names too.
FOLDER, KEY_PREFIX = "bot-state", "bot-state-"
# An entry is given up this long after so many runs could not restore it, or nothing would be
# saved again.
GIVE_UP_AFTER, FAILED_RESTORES = timedelta(days=3), 3


@dataclass(frozen=True)
class State:
    url: str
    may_be_saved: bool = True
    warning: str = ""


def prepare_state(job: Job, api: Api, clock: Clock, *, is_public: bool) -> State:
    """The database to poll with, after the cache step has tried to restore it."""
    folder = job.runner_temp / FOLDER
    url = f"sqlite:///{folder / 'bot.db'}"
    if job.restored_key:
        if fault := _why_unfit(folder / "bot.db", clock, is_public):
            shutil.rmtree(folder, ignore_errors=True)
        return State(url, warning=fault)
    shutil.rmtree(folder, ignore_errors=True)  # a restore that failed may have left a part
    try:
        saved_at = _last_saved(api, job.github_ref)
        if not saved_at:
            return State(url)
        failed = _runs_between(job, api, saved_at, clock.now() - GIVE_UP_AFTER)
    except GitHubError as error:
        warning = f"the cache could not be listed, so this run's database is not saved: {error}"
        return State(url, may_be_saved=False, warning=warning)
    if failed < FAILED_RESTORES:
        warning = "the database could not be restored, so this run does without it and saves none"
        return State(url, may_be_saved=False, warning=warning)
    return State(url, warning="the database could not be restored for days, so a new one is begun")


def _runs_between(job: Job, api: Api, start: datetime, end: datetime) -> int:
    """How often the bot's workflow ran in that time. A pause is no sign of a broken entry."""
    if start >= end or not (workflow := repos.workflow(api, Path(job.workflow_path).name)):
        return 0
    created = f"{start:%Y-%m-%dT%H:%M:%SZ}..{end:%Y-%m-%dT%H:%M:%SZ}"
    listed = next(runs.past(api, workflow.id, created=created)).value
    return sum(run.conclusion in ("success", "failure") for run in listed)


def _last_saved(api: Api, ref: str) -> datetime | None:
    """When the newest entry was saved. Only this tells a failed restore from a miss."""
    url = api.url("/actions/caches", key=KEY_PREFIX, ref=ref, sort="created_at", per_page=1)
    times = api.get(url, lambda data: [moment(one["created_at"]) for one in data["actions_caches"]])
    return max(times, default=None)


def _is_sound(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as database:
            return bool(database.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def _why_unfit(file: Path, clock: Clock, is_public: bool) -> str:
    if not _is_sound(file):
        return "the database was corrupt, so a new one is begun"
    with closing(Store(f"sqlite:///{file}", clock)) as store:
        if is_public and holds_private_data(store):
            return (
                "the database described a private repository, so a new one is begun;"
                f" delete this repository's older {KEY_PREFIX}* caches"
            )
    return ""
