"""Lists a watched workflow's runs on pull requests, and makes the watch's part of each comment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.core.repos import PullRequest
from bot.core.runs import FAILED, Run
from bot.core.serialization import digest
from bot.failures.records import Mark
from bot.github import runs
from bot.health.jobs import decides
from bot.logs.collect import UPLOAD_TIME
from bot.pulls import comment
from bot.pulls.branch import BranchReader
from bot.pulls.comment import Part
from bot.pulls.context import part_context
from bot.pulls.following import FOLLOWED_FOR, Following
from bot.pulls.reader import RunReader
from bot.pulls.records import EVENTS, Judgement, tally
from bot.pulls.verdict import failed_jobs, judge
from bot.render.templates import Templates

# A re-run keeps its run's place in the listing, which can be far down.
LISTED_IN_FULL_EVERY = timedelta(hours=1)


def listed_runs(reader: RunReader, before: Following) -> tuple[list[Run], datetime | None]:
    """The workflow's newest runs on pull requests, and when a whole week's were last listed."""
    snapshot, found = reader.snapshot, []
    assert snapshot.workflow
    api, workflow, now = reader.api, snapshot.workflow.id, snapshot.now
    in_full = not before.listed_at or now - before.listed_at >= LISTED_IN_FULL_EVERY
    newest_known = max((one.place[0] for one in before.heads.values()), default=0)
    for event in (
        [one for one in EVENTS if one in snapshot.file.events] if snapshot.file else EVENTS
    ):
        reader.reads.spend()
        for page in runs.by_the_hundred(api, workflow, event=event):
            found += page.value
            if not page.next or now - page.value[-1].created_at > FOLLOWED_FOR:
                break
            if not in_full and page.value[-1].id <= newest_known:
                break
            reader.reads.spend()
    return found, now if in_full else before.listed_at


@dataclass(frozen=True)
class PartMaker:
    """Judges runs against the watched branch, and words what others may see of that."""

    branch: BranchReader
    templates: Templates
    issue_url: str = ""  # of the watch's open issue, if that is in the watched repository

    @property
    def reader(self) -> RunReader:
        return self.branch.reader

    @property
    def name(self) -> str:
        """The watch, as a comment's hidden lines know it."""
        return digest(self.reader.snapshot.watch.name.casefold())

    def basis(self) -> str:
        """A digest of all that a verdict rests on. The hour stands for logs that come late."""
        snapshot, failures = self.reader.snapshot, self.branch.failures or ()
        ended = [(run.id, run.attempt) for run in self.branch.runs if run.finished]
        flaky = [one.id for one in failures if one.status == "flaky"]
        legs = (leg for one in failures for leg in one.legs if leg.quarantine or leg.tracking)
        decided = [(leg.job, leg.key, leg.quarantine, leg.tracking) for leg in legs]
        rules, hour = self.reader.rules.fingerprint, f"{snapshot.now:%F %H}"
        return digest(ended, flaky, decided, snapshot.watch, rules, hour)

    def awaits_logs(self, run: Run) -> bool:
        """Whether the run has only just failed, and GitHub has yet to hand out a log."""
        if run.conclusion == "success" or self.reader.snapshot.now - run.updated_at >= UPLOAD_TIME:
            return False
        run = self.reader.opened(run)
        jobs = failed_jobs(self.reader.results(run, run))
        return any(job.report and job.unread is Mark.UNREAD for job in jobs)

    def part(self, run: Run, pull: PullRequest, *, again: bool = False) -> Part | None:
        """The part for a run that has ended. None if it neither passed nor failed.

        If it is judged `again`, None also says that its base has dropped out of sight.
        """
        snapshot, judgements = self.reader.snapshot, []
        assert snapshot.workflow
        watch = snapshot.watch
        if run.conclusion != "success":
            run = self.reader.opened(run)
            results = self.reader.results(run, run)
            jobs = {job.job.name for job in failed_jobs(results)}
            if not (jobs or results.could_not_start or results.green):
                return None
            if not results.green:
                branch = self.branch.around(run, pull, jobs)
                if again and not branch.reaches_base:
                    return None
                judgements = [self._shown(one) for one in judge(run, results, branch)]
        failed = [job for job in run.jobs or () if job.conclusion in FAILED]
        unjudged = tuple(job.id for job in failed if not decides(watch, job))
        workflow = snapshot.workflow.file_name
        context = part_context(run, workflow, snapshot.branch, self.issue_url, judgements)
        return Part(
            watch=self.name,
            sha=run.sha,
            run=(run.id, run.attempt),
            tally=tally(judgements),
            judged=tuple(job.id for job in failed if decides(watch, job)),
            unjudged=unjudged,
            stopped=any(one.stopped for one in judgements),
            gist=digest(list(map(_gist, judgements))),
            text=self.templates.part("pull_request.md", context | {"whole": not unjudged}),
        )

    def lead(self, parts: Sequence[Part], pull: PullRequest) -> str:
        context = comment.totals(parts, pull.head_sha) | {"branch": pull.base_branch}
        return self.templates.part("pull_request_lead.md", context)

    def _shown(self, judgement: Judgement) -> Judgement:
        """The judgement as strangers may see it. An issue in another repository may be private."""
        snapshot, tracking = self.reader.snapshot, judgement.tracking
        if tracking and not tracking.url.startswith(f"{snapshot.repository.url}/"):
            judgement = replace(judgement, tracking=None)
        return snapshot.watch.public(judgement)


def _gist(one: Judgement) -> tuple[object, ...]:
    """What is worth an edit of the comment. That another run shows the same is not."""
    return one.job, one.symptom.test, one.symptom.cause, one.verdict, one.quarantine, one.tracking
