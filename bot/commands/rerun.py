"""`rerun`: runs a run's failed jobs again, or one job, or all."""

from bot.commands.invocation import CommandReply, Invocation
from bot.commands.launch import launch_once
from bot.github.api import Api
from bot.issues.assessment import Assessment
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.render.reasons import Refusal


def reruns_of_watch(
    preparer: Preparer, api: Api, assessment: Assessment, job: str | None, *, all_jobs: bool
) -> list[Launch]:
    """The re-runs of the watch's deciding run, to be sent in turn. Raises BadInput or Refused."""
    if not (run := assessment.verdict.run):
        raise Refusal("no_run", watch=assessment.watch.name)
    return preparer.reruns(api, run.id, assessment.watch, job, all_jobs=all_jobs)


def just_one(launches: list[Launch], *, can_wait: bool) -> Launch:
    """Raises Refused if there are several, since GitHub re-runs one job at a time."""
    if len(launches) > 1:
        jobs = [one.job.name for one in launches if one.job]
        raise Refusal("one_job_at_a_time", jobs=jobs, can_wait=can_wait)
    return launches[0]


def answer(asked: Invocation) -> CommandReply:
    """`/bot rerun [JOB|all]`"""
    all_jobs = asked.command.says_just("all")
    job = None if all_jobs else asked.command.name("--job")

    def prepare() -> Launch:
        found = reruns_of_watch(asked.preparer, asked.api, asked.assessment, job, all_jobs=all_jobs)
        return just_one(found, can_wait=False)

    return launch_once(asked, prepare)
