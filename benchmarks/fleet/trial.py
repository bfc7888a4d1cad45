"""Runs the bot against one fleet, and notes what the stand-in saw."""

import json
import math
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.fleet import plain, subject
from benchmarks.fleet.clock import SharedClock
from benchmarks.fleet.nights import MIDNIGHT, Nights
from bot.demo.standin import Request, Run, StandIn
from bot.service.workers import WORKERS

START = MIDNIGHT - timedelta(hours=12)  # the last night's runs have ended
REQUEST_SECONDS = 0.2  # what each request is taken to last; the workers wait side by side
TOO_RECENT = timedelta(minutes=5)  # a run that ends this close to the trial's end is not judged


@dataclass(frozen=True)
class Cost:
    requests: int
    quota: int


@dataclass(frozen=True)
class Trial:
    watches: int
    scale: int  # how many watches of the fleet each stands for
    served: subject.Served
    quota: Counter[int]  # by minute since the epoch, as are the writes
    writes: Counter[int]
    worst_points: int  # of one endpoint in one minute
    refused: int  # requests, for want of quota
    tokens: int
    delays: list[float]  # seconds from each red run's end to its issue, shortest first
    wrong: int  # watches whose verdict or issue does not fit their last run
    quiet_poll: Cost  # at noon, when no run is live
    poll_exit: int
    plain: plain.Polled
    plain_cost: Cost
    unpruned: int


def run_trial(watches: int, scale: int, past: int, days: int, plain_minutes: int) -> Trial:
    clock = SharedClock(START)
    with StandIn(now=clock.now, keep_requests=0) as hub, tempfile.TemporaryDirectory() as folder:
        nights, app, refusals = Nights(hub, watches, past), hub.app(), []
        installation = app.install(*nights.repos)
        hub.quota.limit = 5000 // scale  # an App on this many repositories would be given more

        shown: dict[int, datetime] = {}

        def on_request(request: Request) -> None:
            if shown.setdefault(hour := minute(request.at) // 60, request.at) is request.at:
                spent = sum(hub.quota.by_minute[hour * 60 - n] for n in range(1, 61))
                print(f"{watches:,} watches, {request.at:%a %H}:00: {spent} quota", file=sys.stderr)
            clock.sleep(REQUEST_SECONDS * scale / WORKERS)
            nights.catch_up()

        hub.before("*", "*", on_request, times=None)
        hub.after("*", "*", lambda r: r.status == 403 and refusals.append(r), times=None)
        shared = _configure(Path(folder), hub, nights, app.login)
        as_app = shared | {"BOT_APP_ID": str(app.id), "BOT_APP_PRIVATE_KEY": app.private_key}
        as_person = shared | {"GITHUB_TOKEN": hub.token}

        served = subject.in_new_process(clock, as_app, subject.serve, days, watches * scale)
        nights.frozen = True
        judged_until = served.samples[-1].at - TOO_RECENT
        red = [
            r for r in nights.red_runs if served.verdicts_at < r.latest.updated_at < judged_until
        ]
        seen = {
            "quota": hub.quota.by_minute.copy(),
            "writes": Counter(minute(write.at) for write in hub.writes),
            "worst_points": hub.quota.worst_minute()[1],
            "refused": len(refusals),
            "tokens": len(installation.tokens),
            "delays": sorted(_delay(hub, run) for run in red),
            "wrong": _wrong(nights, served.states, judged_until),
        }

        def metered(work, *arguments, environment=as_person):
            hub.quota.forget()
            result = subject.in_new_process(clock, environment, work, *arguments)
            return result, Cost(hub.quota.requests, hub.quota.spent)

        for _ in range(2):  # it takes this token's ETags, across a renewal of the quota
            metered(subject.poll)
            clock.sleep(3600)
        poll_exit, quiet_poll = metered(subject.poll)
        files = [(n.workflow.repo.full_name, n.workflow.file) for n in nights.nightlies]
        its_own = shared | {"GITHUB_TOKEN": hub.personal_token("plain-poller")}
        polled, cost = metered(plain.poll_every_minute, files, plain_minutes, environment=its_own)
        return Trial(
            watches=watches,
            scale=scale,
            served=served,
            quiet_poll=quiet_poll,
            poll_exit=poll_exit,
            plain=polled,
            plain_cost=cost,
            unpruned=metered(subject.rows_that_outlive_pruning)[0],
            **seen,
        )


def minute(moment: datetime) -> int:
    return int(moment.timestamp()) // 60


def _configure(folder: Path, hub: StandIn, nights: Nights, author: str) -> dict[str, str]:
    watches = [
        {"name": n.name, "repo": n.workflow.repo.full_name, "workflow": n.workflow.file}
        for n in nights.nightlies
    ]
    config = {"defaults": {"issue": {"previous_authors": [author]}}, "watches": watches}
    (folder / "bot.yml").write_text(json.dumps(config, indent=1), encoding="utf-8")
    return {
        "GITHUB_API_URL": hub.url,
        "BOT_CONFIG": str(folder / "bot.yml"),
        "BOT_DATABASE_URL": f"sqlite:///{folder / 'bot.db'}",
        "NO_PROXY": "127.0.0.1",
    }


def _delay(hub: StandIn, run: Run) -> float:
    """Until an issue was opened, reopened or edited to name the run."""
    ended = run.latest.updated_at
    for write in hub.writes:
        to_an_issue = re.search(r"/issues(/\d+)?$", write.path)
        if write.at >= ended and to_an_issue and run.html_url in write.json.get("body", ""):
            return (write.at - ended).total_seconds()
    return math.inf


def _wrong(nights: Nights, states: dict[str, str], until: datetime) -> int:
    wrong = 0
    for nightly in nights.nightlies:
        runs = [run for run in nightly.workflow.runs if run.conclusion]
        if runs[-1].latest.updated_at >= until:
            continue
        title = f"{nightly.workflow.name} is "
        issues = sum(i.title.startswith(title) for i in nightly.workflow.repo.open_issues)
        red = [run.conclusion == "failure" for run in runs[-3:]]
        fitting = {1} if red[-1] else {0, 1} if any(red) else {0}  # reopened, it takes 3 greens
        state = "failing" if red[-1] else "passing"
        wrong += states[nightly.name] != state or issues not in fitting
    return wrong
