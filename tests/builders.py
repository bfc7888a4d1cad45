"""Builds records for tables of plain calls. Every default is healthy, so a test changes one thing.

    snapshot(run(1), run(2, failed("test")))      a green night, then a red one
    snapshot(*nights("GRR"), watch=watch(open_after=3))
    assessment(snapshot(red(1)), issue=issue(marker(run=RunMark.of(red(1)))))

The world is a story's: acme/gpu, whose nightly.yml runs at 03:00, and the watch `nightly`.
Keyword arguments that a builder does not name replace the record's fields.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from zlib import crc32

from bot.config.watch import Watch
from bot.core.repos import Repository, Workflow
from bot.core.runs import FAILED, Job, Run, RunRef, Step
from bot.failures.ids import failure_id
from bot.failures.records import Failure, Leg, Symptom
from bot.health.snapshot import Snapshot, default_events
from bot.health.verdict import assess
from bot.issues.assessment import Assessment
from bot.issues.lifecycle import plan_issue
from bot.issues.records import MARKER_VERSION, Issue, IssueTracker, Marker
from bot.issues.watch_issue import WatchTopic
from bot.workflow import parse_workflow
from tests import workflows

START = datetime(2026, 3, 2, 12, 0, tzinfo=UTC)  # a Monday
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
BOT = "nightly-bot"
PATH = ".github/workflows/nightly.yml"
REPO = Repository(1, "acme/gpu", "https://github.com/acme/gpu", "main", False, True, True)
WORKFLOW = Workflow(3, "Nightly", PATH, "active", START)


def night(number):
    """The slot of that night's run. Night 1 is the first after START."""
    return START.replace(hour=3) + number * DAY


def job(name="test", conclusion="success", *, steps=None, waited=0 * HOUR, took=MINUTE, **fields):
    """A job that a runner took and ended. `steps` maps names to conclusions.

    Its times count from START, and `run` moves them to its own start.
    """
    ran = conclusion != "skipped" and fields.get("runner") != ""
    if steps is None:
        steps = {"Run tests": conclusion} if ran else {}
    usual = Job(
        id=0,
        name=name,
        status="completed" if conclusion else "in_progress",
        conclusion=conclusion,
        url="",
        created_at=START,
        started_at=START + waited,
        completed_at=START + waited + took if conclusion else None,
        runner="node-1" if ran else "",
        labels=("self-hosted", "gpu"),
        steps=tuple(Step(*step) for step in steps.items()),
    )
    return replace(usual, **fields)


def failed(name="test", **more):
    return job(name, "failure", **more)


def skipped(name="test", **more):
    return job(name, "skipped", **more)


def running(name="test", **more):
    return job(name, None, **more)


def queued(name="test", **more):
    return job(name, None, **{"status": "queued", "runner": "", **more})


def cancelled(name="test", why="", **more):
    """`why` is GitHub's annotation. With `runner=""` the job never left the queue."""
    return job(name, "cancelled", annotations=(why,) if why else (), **more)


def superseded(name="test", **more):
    why = "Canceling since a higher priority waiting request for nightly exists"
    return cancelled(name, why, **more)


def cancelled_by(login, name="test", **more):
    return cancelled(name, f"The run was canceled by @{login}.", **more)


def run(number=1, *with_jobs, at=None, **fields):
    """The scheduled run of night `number`, unless it starts `at` another time.

    Its status, conclusion and end follow from its jobs: by default one that passed.
    `jobs=None` is a run whose jobs are unread, and `jobs=()` one that has none.
    """
    at, run_id = at or night(number), 1000 + number
    url = f"{REPO.url}/actions/runs/{run_id}"
    jobs = tuple(_placed(one, at, url, fields.get("attempt", 1)) for one in with_jobs or [job()])
    conclusion = _overall(jobs)
    usual = Run(
        id=run_id,
        workflow_id=WORKFLOW.id,
        number=number,
        attempt=1,
        event="schedule",
        branch="main",
        sha=f"{number:07x}".ljust(40, "a"),
        status="completed" if conclusion else "in_progress",
        conclusion=conclusion,
        url=url,
        created_at=at,
        started_at=at,
        updated_at=max(one.completed_at or at for one in jobs),
        path=PATH,
        jobs=jobs,
    )
    return replace(usual, **fields)


def red(number=1, **more):
    return run(number, failed(), **more)


def nights(letters):
    """One run a night from night 1 on, each green (G) or red (R)."""
    return [{"G": run, "R": red}[letter](number) for number, letter in enumerate(letters, 1)]


def rerun(first, *jobs, after=HOUR, **fields):
    """The next attempt of a run."""
    earlier = (replace(first, earlier=()), *first.earlier)
    same = {"created_at": first.created_at, "event": first.event, "sha": first.sha}
    later = {"at": first.updated_at + after, "attempt": first.attempt + 1, "earlier": earlier}
    return run(first.number, *jobs, **same | later | fields)


def watch(**keys):
    return Watch(**{"name": "nightly", "repo": REPO.name, "workflow": "nightly.yml", **keys})


@cache
def workflow_file(text=workflows.NIGHTLY):
    return parse_workflow(text, PATH)


def snapshot(*runs, file=workflows.NIGHTLY, after=MINUTE, **fields):
    """These runs, given oldest first, seen `after` the last of them changed.

    `file` is the workflow's text, or None for one that cannot be parsed.
    """
    parsed, chosen = file and workflow_file(file), fields.pop("watch", None) or watch()
    newest_first = tuple(sorted(runs, key=lambda one: -one.number))
    usual = Snapshot(
        watch=chosen,
        now=max((one.updated_at for one in runs), default=START) + after,
        repository=REPO,
        branch="main",
        identity=BOT,
        workflow=WORKFLOW,
        file=parsed,
        events=chosen.events or default_events(parsed, [one.event for one in runs]),
        runs=newest_first,
        opened=frozenset(one.id for one in runs if one.jobs is not None),
    )
    return replace(usual, **fields)


def marker(**fields):
    """The marker of an issue about a watch that has been failing since night 1."""
    return replace(Marker(MARKER_VERSION, "nightly", "failing", "failing", night(1)), **fields)


def issue(marker=None, *, closed_at=None, **fields):
    """The bot's issue, opened after night 1, and open unless it was `closed_at` some time."""
    opened = night(1) + HOUR
    usual = Issue(
        number=1,
        url=f"{REPO.url}/issues/1",
        title="Nightly is failing on main",
        author=BOT,
        is_open=not closed_at,
        created_at=opened,
        updated_at=closed_at or opened,
        closed_at=closed_at,
        marker=marker,
    )
    return replace(usual, **fields)


def tracker(issue=None, **fields):
    return replace(IssueTracker(REPO, BOT, issue), **fields)


def assessment(snapshot, issue=None, **fields):
    """The snapshot with its verdict, and with the watch's latest issue if it has one."""
    tracked = fields.pop("tracker", None) or tracker(issue)
    snapshot = replace(snapshot, reported=tracked.reported)
    verdict = fields.pop("verdict", None) or assess(snapshot)
    return Assessment(snapshot=snapshot, verdict=verdict, tracker=tracked, **fields)


def planned(assessment):
    """The move that the watch's issue is due, or the hold that keeps it back, or None."""
    return plan_issue(WatchTopic(assessment), assessment.tracker, assessment.snapshot.now)


def failure(test="tests/test_ring.py::test_sum", cause="ValueError: the tensor is empty", **fields):
    """A test of the job `test` that passed in run 1 and is newly failing in run 2."""
    good, bad = RunRef.of(run(1)), RunRef.of(red(2))
    usual = {"job": "test", "status": "new", "first": bad, "latest": bad, "last_good": good}
    key, symptom = test or f"cause:{cause}", Symptom(test, cause)
    leg = Leg(**usual | {"key": key, "symptom": symptom} | fields)
    return Failure(failure_id("nightly", key), key, (leg,), leg.marks)


def joined(*failures):
    """One failure with the legs of all these. The first one leads."""
    return replace(failures[0], legs=tuple(leg for one in failures for leg in one.legs))


def _placed(job, at, run_url, attempt):
    """The job as one of a run that starts `at` that time."""
    shift, job_id = at - START, job.id or crc32(f"{run_url} {attempt} {job.name}".encode())
    return replace(
        job,
        id=job_id,
        url=f"{run_url}/job/{job_id}",
        created_at=job.created_at + shift,
        started_at=job.started_at + shift,
        completed_at=job.completed_at and job.completed_at + shift,
    )


def _overall(jobs):
    results = {"failure" if one.conclusion in FAILED else one.conclusion for one in jobs}
    return next(r for r in (None, "failure", "cancelled", "success", "skipped") if r in results)
