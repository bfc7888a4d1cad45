"""The failed jobs of a run, a pull request or a watch, each with what its log says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.core.names import PullAddress, RunAddress
from bot.core.repos import PullRequest, Repository
from bot.core.runs import Job, Run, as_it_ran
from bot.failures.job_results import JobResults
from bot.failures.records import Failure
from bot.github import pulls, runs
from bot.github.api import Api
from bot.github.called import read_called
from bot.github.errors import Forbidden
from bot.health.endings import WITH_A_LOG, job_endings
from bot.health.jobs import is_fault, passed_jobs
from bot.health.own_history import with_own_history
from bot.health.records import JobEnding
from bot.health.snapshot import Snapshot
from bot.logs.records import Environment, LogReport
from bot.logs.tests.records import TestResults
from bot.pulls.branch import BranchReader
from bot.pulls.reader import RunReader
from bot.pulls.records import EVENTS, Judgement
from bot.pulls.verdict import failed_jobs, judge
from bot.reconcile.collect import Collector
from bot.reconcile.scratch import sparing_the_history


@dataclass(frozen=True)
class FailedJob:
    job: Job
    log: LogReport
    tests: TestResults | None
    green: Environment | None  # what the same job ran on when it last passed


@dataclass(frozen=True)
class FailedRun:
    jobs: Sequence[FailedJob]
    branch: str = ""  # the one that it was judged against; empty for a run of that branch itself
    judgements: Sequence[Judgement] = ()


@dataclass(frozen=True)
class Explainer:
    """Reads logs on a person's request. It writes nothing to GitHub."""

    collector: Collector
    watches: Sequence[Watch]

    def of_watch(self, watch: Watch) -> Iterator[FailedRun]:
        with sparing_the_history(self.collector, watch) as collector:
            collected = collector.look_now(watch)
        if deciding := collected.verdict.deciding:
            green = collected.verdict.last_green
            green = runs.with_jobs_as_they_ran(collected.api, green) if green else None
            reader = self._reader(collected.api, collected.snapshot)
            yield FailedRun(_read(reader, deciding.run, deciding.endings, green))

    def of_run(self, address: RunAddress) -> Iterator[FailedRun]:
        api, repository = self._repository(address.repo)
        latest = runs.named_run(api, address.run)
        yield self._of_run(api, repository, latest, address, _pull_request_of(api, latest))

    def of_pull_request(self, address: PullAddress) -> Iterator[FailedRun]:
        """The newest run of each workflow on its head commit, unless that passed."""
        api, repository = self._repository(address.repo)
        pull = pulls.pull_request(api, address.number)
        for run in pulls.latest_runs(api, pull.head_sha):
            if run.conclusion not in ("success", "skipped"):
                yield self._of_run(api, repository, run, RunAddress(address.repo, run.id), pull)

    def _of_run(
        self,
        api: Api,
        repository: Repository,
        latest: Run,
        address: RunAddress,
        pull: PullRequest | None,
    ) -> FailedRun:
        run = _attempt(runs.with_jobs(api, runs.with_earlier_attempts(api, latest)), address)
        names = (api.repo.casefold(), address.repo.casefold())
        here = [watch for watch in self.watches if watch.repo.casefold() in names]
        ours = [watch for watch in here if self._workflow_id(api, watch) == run.workflow_id]
        branch = _branch_for(run, pull, ours, repository.default_branch)
        here = [one for one in here if (one.branch or repository.default_branch) == branch]
        watch = next((one for one in ours if one in here), None)
        # A watch on another branch still says where the workflow's test reports are.
        options = watch or next((one.model_copy(update={"name": ""}) for one in ours), None)
        reader = self._reader(api, self._snapshot(api, repository, branch, options, run.path))
        endings = [one for one in job_endings(run, None) if address.job in (None, one.job.id)]
        jobs = _read(reader, run, endings, _last_green(api, run))
        if _is_on(run, branch):
            return FailedRun(jobs)
        results = reader.results(run, run, [one.job.name for one in jobs])
        failed = {one.job.name for one in failed_jobs(results)} & {one.job.name for one in jobs}
        if not failed and not results.could_not_start:
            return FailedRun(jobs)
        own = BranchReader(reader, run.workflow_id, self._account(watch)).around(run, pull, failed)
        lacking = {name for name in failed if not any(one.job(name) for one in own.attempts)}
        others = [
            self._other_workflow(api, repository, branch, one).around(run, pull, lacking)
            for one in here
            if lacking and one not in ours and self._account(one) and self._workflow_id(api, one)
        ]
        judged = judge(run, results, own, others)
        shown = {0, *(one.job.id for one in jobs)}
        return FailedRun(jobs, branch, [one for one in judged if one.job_id in shown])

    def _other_workflow(
        self, api: Api, repository: Repository, branch: str, watch: Watch
    ) -> BranchReader:
        workflow = self.collector.catalog.workflow(api, watch.workflow)
        assert workflow
        reader = self._reader(api, self._snapshot(api, repository, branch, watch, workflow.path))
        return BranchReader(reader, workflow.id, self._account(watch))

    def _snapshot(
        self, api: Api, repository: Repository, branch: str, watch: Watch | None, path: str
    ) -> Snapshot:
        """What a reader needs of a workflow. All its jobs count, even where a watch picks some."""
        collector = self.collector
        watch = watch or Watch.model_construct(repo=repository.name, workflow=path)
        try:
            parsed = collector.catalog.file(api, path, branch)
        except Forbidden:  # it only tells which jobs follow from others
            parsed = None
        file = parsed.file if parsed else None
        return Snapshot(
            watch=watch.model_copy(update={"jobs": (), "ignore_jobs": ()}),
            now=collector.clock.now(),
            repository=repository,
            branch=branch,
            identity="",
            file=file,
            called=read_called(collector.catalog, api, file, branch),
            events=watch.events,
        )

    def _account(self, watch: Watch | None) -> Sequence[Failure] | None:
        """The failures that the bot lists for a watch, if it has polled it."""
        store = self.collector.store
        own = with_own_history(store, [watch] if watch else [])
        polled = any(one.run_url for one in store.watches.statuses(own))
        return store.evidence.get(watch.name).failures if watch and polled else None

    def _reader(self, api: Api, snapshot: Snapshot) -> RunReader:
        return RunReader(api, self.collector.store, self.collector.rules, snapshot)

    def _repository(self, name: str) -> tuple[Api, Repository]:
        return self.collector.catalog.repository(self.collector.github.repo(name))

    def _workflow_id(self, api: Api, watch: Watch) -> int | None:
        workflow = self.collector.catalog.workflow(api, watch.workflow)
        return workflow.id if workflow else None


def _read(
    reader: RunReader, run: Run, endings: Sequence[JobEnding], green: Run | None
) -> list[FailedJob]:
    faults = [replace(one, job=as_it_ran(one.job, run)) for one in endings if is_fault(one)]
    logs = {one.job.id: reader.log(one.job) for one in faults if one.ending in WITH_A_LOG}
    junit = reader.junit(run, run, logs) if faults else None
    passed, found = passed_jobs(green) if green else {}, []
    for fault in faults:
        job, report = fault.job, logs.get(fault.job.id)
        reported = junit.by_job.get(job.id) if junit else None
        shown = JobResults(job, fault, False, report, reported, rules=reader.rules.fingerprint)
        before = passed.get(job.name) if report else None
        found.append(
            FailedJob(
                job,
                replace(report.log if report else LogReport(), diagnosis=shown.diagnosis),
                shown.tests.results if shown.tests else None,
                reader.log(before).log.environment if before else None,
            )
        )
    return found


def _pull_request_of(api: Api, run: Run) -> PullRequest | None:
    """The pull request that started the run, if the token may list them."""
    try:
        found = pulls.of_run(api, run) if run.event in EVENTS else []
    except Forbidden:
        return None
    return max(found, key=lambda pull: pull.head_sha == run.sha, default=None)


def _branch_for(run: Run, pull: PullRequest | None, watches: Sequence[Watch], default: str) -> str:
    """The branch to judge a run against: its pull request's base, or else a watched one."""
    if pull:
        return pull.base_branch
    watched = [watch.branch or default for watch in watches] or [default]
    return next((name for name in (run.branch, default) if name in watched), watched[0])


def _is_on(run: Run, branch: str) -> bool:
    """Whether the run tested that branch itself. A fork's branch may have the same name."""
    return run.branch == branch and not run.from_fork and not run.event.startswith("pull_request")


def _last_green(api: Api, run: Run) -> Run | None:
    listed = next(runs.pages(api, run.workflow_id, branch=run.branch, status="success")).value
    green = next((r for r in listed if r.number < run.number and not r.from_fork), None)
    return runs.with_jobs_as_they_ran(api, green) if green else None


def _attempt(latest: Run, address: RunAddress) -> Run:
    """The newest that the URL can mean. A job's URL does not say which attempt it is from."""
    for run in (latest, *latest.earlier):
        job_ids = (job.id for job in run.jobs or ())
        if address.attempt in (None, run.attempt) and address.job in (None, *job_ids):
            return run
    raise BadInput(f"{latest.url} has no such {'job' if address.job else 'attempt'}")
