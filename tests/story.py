"""A small world for a test to tell its story in: a clock, the stand-in GitHub, and the bot."""

import io
import json
import os
import sqlite3
import zlib
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from bot.cli import main
from bot.config import load_config, load_settings
from bot.core.clock import Clock
from bot.database import tables
from bot.demo.standin import Job
from bot.reconcile.store import Store
from bot.service.assembly import open_bot
from tests import builders

START = builders.START
THOROUGH = bool(os.environ.get("THOROUGH"))


def log(*lines, step="./ci.sh"):
    """A failed job's log with these lines as its output."""
    frame = [f"##[group]Run {step}", step, "##[endgroup]", *lines]
    frame += ["##[error]Process completed with exit code 1.", "Post job cleanup."]
    return "".join(f"2026-03-03T03:10:00.0000000Z {line}\n" for line in frame)


def broken(name="test", cause="ValueError: the tensor is empty", **more):
    return Job(name, **{"failed_step": "Unit tests", "log": log(cause), **more})


@cache
def _empty_database():
    with TemporaryDirectory() as folder:
        Store(f"sqlite:///{folder}/empty.db", Clock()).close()
        return Path(folder, "empty.db").read_bytes()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Story:
    """Starts with acme/gpu, whose nightly.yml runs at 03:00, and one watch on it: `nightly`."""

    def __init__(self, hub, clock, folder, monkeypatch):
        self.hub, self.clock, self.folder = hub, clock, folder
        self.setenv, self.delenv = monkeypatch.setenv, monkeypatch.delenv
        self.repo = hub.repo("acme/gpu")
        self.nightly = self.repo.workflow("nightly.yml")
        self._databases, self._given = count(), None
        self._polls = count(zlib.crc32(os.environ.get("PYTEST_CURRENT_TEST", "").encode()))
        self.setenv("GITHUB_API_URL", hub.url)
        self.setenv("GITHUB_TOKEN", hub.token)
        self.setenv("BOT_CONFIG", str(folder / "bot.yml"))
        self.lose_database()
        self.watch()

    def configure(self, config):
        text = config if isinstance(config, str) else json.dumps(config, indent=1)
        (self.folder / "bot.yml").write_text(text, encoding="utf-8")

    def watch(self, **keys):
        watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
        self.configure({"watches": [watch | keys]})

    def lose_database(self):
        self.use_database(self.folder / f"state-{next(self._databases)}.db")

    def use_database(self, path):
        self.database = path
        self.setenv("BOT_DATABASE_URL", f"sqlite:///{path}")

    def wait(self, **span):
        self.clock.advance(timedelta(**span))

    def until(self, hour, minute=0):
        """Moves on to the next time that the clock shows this."""
        now = self.clock.now()
        then = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
        self.clock.advance_to(then if then > now else then + timedelta(days=1))

    def night(self, conclusion=None, jobs=None, **how):
        """The next scheduled run, seen half an hour after its slot."""
        self.until(3, 30)
        return self.nightly.run(conclusion, jobs, **how)

    def red_night(self, cause="ValueError: the tensor is empty"):
        return self.night(jobs=[broken(cause=cause)])

    @contextmanager
    def bot(self):
        if not self.database.exists() and self.database.parent == self.folder:
            self.database.write_bytes(_empty_database())
        settings = self._settings()
        with open_bot(settings, load_config(settings.bot_config), self.clock) as bot:
            yield bot

    def _settings(self):
        """The settings, which are read again only if one of them may have changed."""
        given = dict(os.environ)
        url = given.pop("BOT_DATABASE_URL", None)
        if given != self._given or not url or Path(".env").exists():
            self._given, self._read = given, load_settings()
            return self._read
        return self._read.model_copy(update={"bot_database_url": SecretStr(url)})

    def poll_all(self, **options):
        """One pass over every watch, and nothing more."""
        with self.bot() as bot:
            return bot.poll(bot.config.watches, **options)

    def poll_once(self, **options):
        return self.poll_all(**options)[0]

    def poll(self):
        """The first watch's status, after checking that the pass has left nothing to do.

        The check costs more than the pass. So one that wrote nothing is not repeated, and only
        every third is repeated without the database. `THOROUGH=1` makes every check.
        """
        with self.bot() as bot:
            before = len(self.hub.writes)
            statuses = bot.poll(bot.config.watches)
            assert [status.error for status in statuses if status.error] == []
            if THOROUGH or self.hub.writes[before:]:
                self._assert_quiet(lambda: bot.poll(bot.config.watches), "a second pass")
        if THOROUGH or next(self._polls) % 3 == 0:
            self._assert_quiet(self._poll_without_the_database, "a pass without the database")
        return statuses[0]

    def assert_settled(self):
        """Another pass writes nothing, and neither does one without the database."""
        self._assert_quiet(self.poll_all, "a second pass")
        self._assert_quiet(self._poll_without_the_database, "a pass without the database")

    def _assert_quiet(self, poll, what):
        written = len(self.hub.writes)
        poll()
        assert self.hub.writes[written:] == [], f"{what} wrote"

    def _poll_without_the_database(self):
        database = self.database
        self.lose_database()
        self.poll_all()
        self.use_database(database)

    def cli(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            try:
                main([str(argument) for argument in arguments])
            except SystemExit as stop:
                return Result(stop.code or 0, out.getvalue(), err.getvalue())
        raise AssertionError("the command did not exit")

    def kept(self, part, name="nightly"):
        """What a part of the store, such as `watches` or `evidence`, has on a watch."""
        with self.bot() as bot:
            return getattr(bot.store, part).get(name)

    @property
    def stored(self):
        """Every byte of every database so far, and their compressed records unpacked."""
        found = [path.read_bytes() for path in self.folder.glob("*.db*") if path.is_file()]
        for path in self.folder.glob("*.db"):
            with closing(sqlite3.connect(path)) as database:
                for table in tables.metadata.tables:
                    cells = chain.from_iterable(database.execute(f"SELECT * FROM {table}"))
                    found += [zlib.decompress(cell) for cell in cells if isinstance(cell, bytes)]
        return b"".join(found).decode(errors="replace")

    @property
    def issue(self):
        """The only one."""
        [issue] = self.repo.issues
        return issue

    @property
    def comments(self):
        return [comment.body for comment in self.issue.comments]
