"""Reads the runs of a branch that bear on a pull request, and finds its base among them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.changes.collect import CommitReader
from bot.changes.touched import is_document
from bot.core.repos import Comparison, PullRequest
from bot.core.runs import RECENT_RUNS, Run
from bot.failures.account import account
from bot.failures.legs import RunsInHand
from bot.failures.records import Failure
from bot.failures.results import AttemptResults
from bot.github import runs
from bot.github.budget import no_details
from bot.github.errors import Unanswered
from bot.health.snapshot import counts
from bot.pulls.reader import RunReader
from bot.pulls.records import EVENTS, Branch

AROUND_THE_BASE = 5  # runs that are read on either side of it
NEWEST = 10  # runs that are read besides, where the account is stored and need not be made


@dataclass
class BranchReader:
    """Reads one workflow on the branch that the reader's snapshot names."""

    reader: RunReader
    workflow_id: int
    failures: Sequence[Failure] | None  # the stored account; None if the bot keeps none
    _results: dict[object, list[AttemptResults]] = field(default_factory=dict)

    @property
    def runs(self) -> list[Run]:
        """The branch's own runs among the newest hundred of its name, oldest first."""
        return self._listing[0]

    def around(self, run: Run, pull: PullRequest | None, jobs: Collection[str]) -> Branch:
        """The branch as it bears on those failed jobs of a run, which may be a pull request's."""
        snapshot, listed = self.reader.snapshot, _before_the_merge(self.runs, pull)
        if not listed:
            return Branch(snapshot.branch)
        base, split, reaches_base = self._place(run, pull, listed)
        # Once the branch has run with the pull request, the stored account has its failures too.
        failures = self.failures if len(listed) == len(self.runs) else None
        newest = RECENT_RUNS if failures is None else NEWEST
        near = listed[max(split - AROUND_THE_BASE, 0) : split + AROUND_THE_BASE]
        wanted = {one.id for one in (*near, *listed[-newest:])}
        legs = (leg for one in failures or () for leg in one.legs if leg.job in jobs)
        wanted.update(sorted({leg.latest.id for leg in legs if leg.status == "flaky"})[-NEWEST:])
        before, after = (
            [each for one in part if one.id in wanted for each in self._attempts(one, jobs)]
            for part in (listed[:split], listed[split:])
        )
        if failures is None:
            on_pushes = any(one.event == "push" for one in listed)
            in_hand = RunsInHand([*before, *after], 0, snapshot.file, on_pushes=on_pushes)
            failures = account("", in_hand)
        found = Branch(snapshot.branch, base, before, after, reaches_base, failures)
        last = next((one.sha for one in reversed(listed[:split]) if one.finished), base)
        if last == base:
            return found
        between = self.reader.changed_files(last, base)
        alike = last if between and all(map(is_document, between)) else ""
        own_files = self.reader.changed_files(base, run.sha)
        return replace(found, like_the_base=alike, own_files=own_files)

    @cached_property
    def _listing(self) -> tuple[list[Run], bool]:
        """The runs, and whether there are older ones."""
        self.reader.reads.spend()
        snapshot = self.reader.snapshot
        page = next(runs.by_the_hundred(self.reader.api, self.workflow_id, branch=snapshot.branch))
        # Any run of the branch's own commits is evidence. A dispatch may have tested another.
        events = {*snapshot.events, "push", "schedule"} - {"workflow_dispatch"}
        wider = replace(snapshot, events=tuple(events))
        seen = [*(run for run in page.value if counts(run, wider)), *snapshot.runs[:RECENT_RUNS]]
        latest = {run.id: run for run in sorted(seen, key=lambda run: run.progress)}
        own = (run for run in latest.values() if not run.outdated)
        return sorted(own, key=lambda run: run.number), bool(page.next)

    def _place(
        self, run: Run, pull: PullRequest | None, listed: Sequence[Run]
    ) -> tuple[str, int, bool]:
        """The base, how many runs had no later commit, and whether that is known."""
        # GitHub tests a pull request merged into its base. Any other run has its own commit alone.
        merged = pull and run.event in EVENTS
        base = pull.base_sha if pull and merged else run.sha
        split = max((n for n, one in enumerate(listed, 1) if one.sha == base), default=0)
        if not split:
            since = self._compare(base, listed[-1].sha)
            split = _first_among(listed, since)
            if since.status == "unknown" or (since.commits_cut and not split):
                return base, 0, False
            base = base if merged else since.merge_base or base
        # The base may have moved on since the run, which then lacks what was pushed later.
        late = [one for one in listed[:split] if one.created_at > run.created_at]
        if merged and (late := [one for one in late if one.event == "push"]):
            lacking = _first_among(late, self._compare(run.sha, late[-1].sha))
            if late[lacking:]:
                split = listed.index(late[lacking])
                base = listed[split - 1].sha if split else ""
        return base, split, bool(split) or not self._listing[1]

    def _compare(self, base: str, tip: str) -> Comparison:
        self.reader.reads.spend()
        found = CommitReader(self.reader.api, no_details()).compare(base, tip, None)
        if not found:
            raise Unanswered(f"GitHub did not compare {base[:7]} with {tip[:7]}")
        return found

    def _attempts(self, run: Run, jobs: Collection[str]) -> list[AttemptResults]:
        if (key := (run.id, frozenset(jobs))) not in self._results:
            run = self.reader.opened(run)
            attempts = (*run.earlier[::-1], run)
            ended = (a for a in attempts if a.finished or any(j.conclusion for j in a.jobs or ()))
            self._results[key] = [self.reader.results(one, run, jobs) for one in ended]
        return self._results[key]


def _first_among(listed: Sequence[Run], since: Comparison) -> int:
    """The position of the first run of any of those commits, or else the number of runs."""
    shas = {commit.sha for commit in since.commits}
    first = next((n for n, run in enumerate(listed) if run.sha in shas), len(listed))
    return 0 if since.commits_cut else first


def _before_the_merge(listed: list[Run], pull: PullRequest | None) -> list[Run]:
    """The runs without the pull request. Once it is merged, the branch has its failures too."""
    if not pull or not pull.merged_at:
        return listed
    own = (pull.merge_commit, pull.head_sha)
    has_it = (n for n, r in enumerate(listed) if r.sha in own or r.created_at >= pull.merged_at)
    return listed[: next(has_it, None)]
