"""Plays a night on the stand-in GitHub."""

from collections.abc import Iterator
from datetime import timedelta

from benchmarks.failures import output
from benchmarks.failures.history import SUITES, UNIT, History, Night
from benchmarks.failures.jobs import Work, job_name
from bot.demo.standin import Job, Run
from tests.story import Story

WORKFLOW = """\
name: Nightly
on: {schedule: [{cron: "0 3 * * *"}], workflow_dispatch: }
concurrency: {group: nightly, cancel-in-progress: true}
jobs:
  build: {runs-on: ubuntu-latest, steps: [{run: ./ci.sh}]}
  docs: {runs-on: ubuntu-latest, steps: [{run: ./ci.sh}]}
  wheel:
    strategy: {fail-fast: false, matrix: {os: "${{ fromJSON(vars.WHEELS) }}"}}
    runs-on: ubuntu-latest
    steps: [{run: ./ci.sh}]
  %(unit)s: {needs: build, runs-on: ubuntu-latest, steps: [{run: make check}]}
  %(ops)s:
    needs: build
    strategy: {fail-fast: false, matrix: {shard: [1, 2]}}
    runs-on: ubuntu-latest
    steps: [{run: pytest}]
  %(gpu)s:
    needs: build
    strategy: {fail-fast: false, matrix: {card: [MI300, MI355]}}
    runs-on: [self-hosted, "${{ matrix.card }}"]
    steps: [{run: pytest}]
  publish:
    name: Publish Test Results
    needs: %(unit)s
    if: always()
    runs-on: ubuntu-latest
    steps: [{run: ./publish.sh}]
"""
TOOK = timedelta(minutes=20)


def perform(story: Story, history: History, night: Night, work: list[Work]) -> Iterator[None]:
    """Plays one night, and yields at each moment at which the bot looks."""
    names = {suite: job_name(history, night, suite) for suite in SUITES}
    if night.number == 1 or night.renamed:
        story.nightly.edit(WORKFLOW % names)
    story.repo.commit(f"Change {night.number}", files=[f"src/m{night.number % 7}.py"])
    story.until(3)
    for earlier in story.nightly.runs[-1:]:
        if not earlier.conclusion:
            earlier.cancel(by=None)

    jobs = [_job(one, history.style) for one in work]
    jobs.append(Job("Publish Test Results", waited=TOOK, took=timedelta(minutes=1)))
    if work[0].failed:  # GitHub lists a skipped matrix as one job.
        jobs += [Job(name, "skipped") for name in names.values()]
    elif night.dead_leg:
        jobs.append(Job(night.dead_leg.replace("gpu", names["gpu"]), status="queued", runner=""))
    run = story.nightly.start(jobs)
    story.wait(minutes=22)
    if not night.dead_leg or work[0].failed:
        run.finish()

    if night.late_reports and history.style == "junit":
        yield
        story.wait(minutes=3)
    _upload(run, work, history.style)
    story.wait(minutes=8)
    yield

    if again := [one.second_attempt() for one in work if one.is_rerun]:
        story.wait(hours=5)
        run.rerun(only=[one.name for one in again])
        story.wait(minutes=22)
        run.finish(jobs=[_job(one, history.style) for one in again])
        _upload(run, again, history.style)
        story.wait(minutes=8)
        yield
    if not run.conclusion:
        story.until(20)  # By now it is stuck.
        yield


def _job(work: Work, style: str) -> Job:
    step = "Run tests" if work.cases else "Run ./ci.sh"
    steps = {"Set up job": "success", step: "failure" if work.failed else "success"}
    return Job(work.name, steps=steps, log=output.log(work, style), took=TOOK)


def _upload(run: Run, work: list[Work], style: str) -> None:
    for one in work:
        if one.cases and style == "junit":
            suffix = "" if one.leg == UNIT else "-" + one.name.replace(" (", "-").rstrip(")")
            at = run.latest.started_at + TOOK - timedelta(seconds=10)
            run.upload(f"test-results{suffix}", {"report.xml": output.report(one)}, at=at)
