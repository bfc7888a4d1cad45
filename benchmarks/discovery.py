"""What it costs to find an organization's nightlies: `python -m benchmarks.discovery`."""

import argparse
import json
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.config import Settings, load_config
from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn
from bot.demo.standin.world.workflows import NIGHTLY
from bot.service.assembly import open_bot
from bot.service.matching import with_stored_matches
from bot.service.watch_updater import WatchUpdater

HALF_AN_HOURS_QUOTA = 2_500
PAID_IN_A_QUIET_HOUR = 100
QUIET_HOURS = 6
PATTERN = {"repo": "acme/*", "workflow": "*", "branch": ["main", "release/*"]}
ON_PUSH = NIGHTLY.replace('schedule:\n    - cron: "0 3 * * *"', "push:")
LONG_AGO = timedelta(days=1)


def populate(hub, repos, others):
    """Each repository has three nightlies, and one in nine has them on a release branch too.

    No two files have the same text, so that none is fetched once for many repositories.
    """
    made = [hub.repo(f"acme/r{number}") for number in range(repos)]
    for number, repo in enumerate(made):
        files = {f"nightly-{n}.yml": NIGHTLY for n in range(3 + (number == 0))}
        files |= {f"build-{n}.yml": ON_PUSH for n in range(others)}
        for file, text in files.items():
            repo.workflow(file, f"{text}# {number} {file}\n", ago=LONG_AGO)
        if number % 9 == 8:
            repo.branch("release/1")
    return made


def trial(as_app, options, folder):
    """Prints the figures for one kind of credential, and returns whether the targets are met."""
    clock = SimulatedClock(datetime(2026, 3, 2, 12, 0, tzinfo=UTC))
    with StandIn(now=clock.now, keep_requests=0) as hub:
        repos = populate(hub, options.repos, options.others)
        credentials = {"github_token": hub.token}
        if as_app:
            app = hub.app()
            app.install(*repos)
            credentials = {"bot_app_id": str(app.id), "bot_app_private_key": app.private_key}
        (path := folder / "bot.yml").write_text(json.dumps({"watches": [PATTERN]}))
        database = f"sqlite:///{folder}/{as_app}.db"
        settings = Settings(
            github_api_url=hub.url, bot_database_url=database, bot_config=path, **credentials
        )
        clock.advance(LONG_AGO)
        with open_bot(settings, load_config(path), clock) as bot:
            updater = WatchUpdater(bot, lambda: None)

            def paid_in(minutes):
                before = hub.quota.spent
                for _ in range(minutes):
                    clock.advance(timedelta(minutes=1))
                    updater.discover()
                return hub.quota.spent - before

            started = time.process_time()
            first, matches = paid_in(1), len(bot.watches)
            seconds = time.process_time() - started
            print(f"{'An App' if as_app else 'A token'}, {len(repos):,} repositories")
            print(f"  first discovery: {matches:,} matches, {first:,} paid, {seconds:.0f} s of CPU")
            for problem in updater.discovery_problems:
                print(f"  problem: {problem}")
            quiet = max(paid_in(60) for _ in range(QUIET_HOURS))
            print(f"  the dearest of {QUIET_HOURS} unchanged hours: {quiet:,} paid")
            matches = len(bot.watches)
            for repo in repos[::10]:
                repo.commit()
            repos[-1].workflow("weekly.yml")
            busy, new = paid_in(60), len(bot.watches) - matches
            print(f"  an hour with a push to every tenth: {busy:,} paid, {new} of 1 new one found")
            started = time.process_time()
            with_stored_matches(load_config(path), bot.store)
            seconds = time.process_time() - started
            print(f"  {matches:,} matches from the database: {seconds:.2f} s of CPU")
    return first <= HALF_AN_HOURS_QUOTA and quiet < PAID_IN_A_QUIET_HOUR and new == 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=int, default=300)
    parser.add_argument("--others", type=int, default=3, help="unscheduled workflows in each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [trial(as_app, options, Path(folder)) for as_app in (False, True)]
    print("The targets are met." if all(met) else "A target is missed.")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
