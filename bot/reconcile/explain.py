"""The failed jobs of a run, a pull request or a watch, each with what its log says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.core.names import PullAddress, RunAddress
from bot.core.runs import FAILED, Job, Run, as_it_ran
from bot.failures.job_results import JobResults
from bot.failures.junit import read_junit
from bot.failures.news import parts_of
from bot.failures.records import Mark
from bot.github import pulls, runs
from bot.github.api import Api
from bot.health.endings import WITH_A_LOG, job_endings
from bot.health.jobs import is_fault, passed_jobs
from bot.health.records import JobEnding
from bot.logs.collect import read_job
from bot.logs.records import Environment, LogReport
from bot.logs.tests.records import TestResults
from bot.reconcile.collect import Collector


@dataclass(frozen=True)
class FailedJob:
    job: Job
    log: LogReport
    tests: TestResults | None
    green: Environment | None  # what the same job ran on when it last passed
    failures: dict[str, str]  # each failed test's name, or the cause, by its key
    compared_with: str = ""  # the watched branch, if the run is on another
    already_failing: tuple[str, ...] = ()  # those of the failures that it has too


@dataclass(frozen=True)
class Explainer:
    """Reads logs on a person's request. It writes nothing to GitHub."""

    collector: Collector
    watches: Sequence[Watch]

    def of_watch(self, watch: Watch) -> Iterator[FailedJob]:
        collected = self.collector.look_now(watch)
        if deciding := collected.verdict.deciding:
            green = collected.verdict.last_green
            green = runs.with_jobs(collected.api, green) if green else None
            yield from self._read(collected.api, deciding.run, deciding.endings, green, watch)

    def of_run(self, address: RunAddress) -> Iterator[FailedJob]:
        api, repository = self.collector.catalog.repository(
            self.collector.github.repo(address.repo)
        )
        latest = runs.named_run(api, address.run)
        return self._of_run(api, latest, address, repository.default_branch)

    def of_pull_request(self, address: PullAddress) -> Iterator[FailedJob]:
        """The failed jobs of the newest run of each workflow on its head commit."""
        api, _ = self.collector.catalog.repository(self.collector.github.repo(address.repo))
        pull = pulls.pull_request(api, address.number)
        for run in pulls.latest_runs(api, pull.head_sha):
            if run.conclusion not in ("success", "skipped"):
                yield from self._of_run(api, run, RunAddress(api.repo, run.id), pull.base_branch)

    def _of_run(self, api: Api, latest: Run, address: RunAddress, base: str) -> Iterator[FailedJob]:
        run = _attempt(runs.with_jobs(api, runs.with_earlier_attempts(api, latest)), address)
        endings = [one for one in job_endings(run, None) if address.job in (None, one.job.id)]
        repos = (api.repo.casefold(), address.repo.casefold())
        here = [watch for watch in self.watches if watch.repo.casefold() in repos]
        ours = [watch for watch in here if self._follows(api, watch, run)]
        branches = [watch.branch or base for watch in ours] or [base]
        branch = next((name for name in (run.branch, base) if name in branches), branches[0])
        watch = ours[branches.index(branch)] if ours else None
        found = self._read(api, run, endings, _last_green(api, run), watch)
        if _is_on(run, branch) or not any(map(is_fault, endings)):
            yield from found
            return
        known = self._failing_on(api, branch, run.workflow_id, watch)
        store = self.collector.store
        on_branch = [watch for watch in here if (watch.branch or base) == branch]
        if polled := [one.name for one in store.watches.statuses(on_branch) if one.run_url]:
            stored = store.evidence.failures(polled).values()
            known = {
                *(known or ()),
                *(leg.key for each in stored for _, leg in parts_of(each) if leg.is_open),
            }
        if known is None:  # nothing has run there, so nothing can be said
            yield from found
            return
        for job in found:
            shared = tuple(name for key, name in job.failures.items() if key in known)
            yield replace(job, compared_with=branch, already_failing=shared)

    def _follows(self, api: Api, watch: Watch, run: Run) -> bool:
        workflow = self.collector.catalog.workflow(api, watch.workflow)
        return bool(workflow and workflow.id == run.workflow_id)

    def _failing_on(
        self, api: Api, branch: str, workflow: int, watch: Watch | None
    ) -> set[str] | None:
        """The keys of the failures in the branch's newest run with a result, if it has one."""
        listed = next(runs.pages(api, workflow, branch=branch)).value
        decided = (run for run in listed if run.conclusion in ("success", *FAILED))
        newest = next((run for run in decided if _is_on(run, branch)), None)
        if not newest or newest.conclusion == "success":
            return set() if newest else None
        newest = runs.with_jobs(api, runs.with_earlier_attempts(api, newest))
        jobs = self._read(api, newest, job_endings(newest, None), None, watch)
        return {key for job in jobs for key in job.failures}

    def _read(
        self,
        api: Api,
        run: Run,
        endings: Sequence[JobEnding],
        green: Run | None,
        watch: Watch | None,
    ) -> Iterator[FailedJob]:
        rules, now = self.collector.rules, self.collector.clock.now()
        faults = [replace(one, job=as_it_ran(one.job, run)) for one in endings if is_fault(one)]
        with_a_log = (fault.job for fault in faults if fault.ending in WITH_A_LOG)
        logs = {job.id: read_job(api, job, rules, now) for job in with_a_log}
        junit = {}
        if watch and watch.tests and faults:
            jobs = [as_it_ran(job, run) for job in run.jobs or ()]
            junit = read_junit(api, run, jobs, logs, watch.tests, now, None).by_job
        passed = passed_jobs(green) if green else {}
        for fault in faults:
            job, report = fault.job, logs.get(fault.job.id)
            shown = JobResults(
                job, fault, False, report, junit.get(job.id), rules=rules.fingerprint
            )
            before = passed.get(job.name) if report else None
            yield FailedJob(
                job,
                replace(report.log if report else LogReport(), diagnosis=shown.diagnosis),
                shown.tests.results if shown.tests else None,
                read_job(api, before, rules, now).log.environment if before else None,
                failures={
                    key: seen.symptom.test or seen.symptom.cause or seen.symptom.kind
                    for key, seen in shown.failures.items()
                    if seen.mark is Mark.FAILED
                },
            )


def _is_on(run: Run, branch: str) -> bool:
    """Whether the run tested that branch itself. A fork's branch may have the same name."""
    return run.branch == branch and not run.from_fork and not run.event.startswith("pull_request")


def _last_green(api: Api, run: Run) -> Run | None:
    listed = next(runs.pages(api, run.workflow_id, branch=run.branch, status="success")).value
    green = next((r for r in listed if r.number < run.number and not r.from_fork), None)
    return runs.with_jobs(api, green) if green else None


def _attempt(latest: Run, address: RunAddress) -> Run:
    """The newest that the URL can mean. A job's URL does not say which attempt it is from."""
    for run in (latest, *latest.earlier):
        job_ids = (job.id for job in run.jobs or ())
        if address.attempt in (None, run.attempt) and address.job in (None, *job_ids):
            return run
    raise BadInput(f"{latest.url} has no such {'job' if address.job else 'attempt'}")
