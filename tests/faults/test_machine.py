"""Faults, runs, people and time in any order. `FAULT_EXAMPLES=500` makes the search long.

`FAULT_SEED` chooses other orders. A failure prints the steps that lead to it.
"""

import os
import sys
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from bot.core.clock import SimulatedClock
from bot.core.errors import BotError
from bot.demo.standin import Job, StandIn
from bot.issues import section
from tests.faults.trouble import full_disk, killed
from tests.story import START, Story, broken

RESULTS = {
    "green": [Job("test")],
    "red": [broken()],
    "a wide red": [broken(), *(Job(f"leg ({number})") for number in range(31))],
    "another red": [broken(cause="RuntimeError: HIP error: invalid device function")],
}
DETAILS = ["*/compare/*", "*/commits/*/pulls", "*/logs", "/blobs/*"]
OF_DETAILS = ("withhold", "fail_large_job_pages", "block_storage")
RETRIES = [{}, {"rerun": "always"}, {"dispatch": ["failing", "missed"]}]

results = st.sampled_from(sorted(RESULTS))
requests = st.sampled_from(
    [
        ("POST", "*/issues"),
        ("POST", "*/comments"),
        ("POST", "*/actions/*"),
        ("PATCH", "*"),
        ("GET", "*/issues*"),
        ("GET", "*/actions/*"),
    ]
)
troubles = st.one_of(
    st.none(),
    st.tuples(st.just("die"), st.integers(0, 2), st.booleans()),
    st.tuples(st.sampled_from(["fail", "drop", "garble"]), requests, st.booleans()),
    st.tuples(st.just("refuse"), requests, st.sampled_from([401, 429])),
    st.tuples(st.just("truncate"), st.sampled_from(["*/issues", "*/runs"]), st.integers(1, 4)),
    st.tuples(st.just("fill the disk"), st.integers(0, 2)),
    st.just(("spend the quota",)),
    st.tuples(st.just("withhold"), st.sampled_from(DETAILS), st.sampled_from([403, 429, 502])),
    st.tuples(st.sampled_from(["fail_large_job_pages", "overload_commits", "block_storage"])),
    st.just(("leave little quota",)),
)


class World(RuleBasedStateMachine):
    """Each rule is something that happens, and then a pass that may run into trouble."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        clock, enter = SimulatedClock(START), self.stack.enter_context
        self.hub = enter(StandIn(now=clock.now))
        folder = Path(enter(TemporaryDirectory()))
        self.story = Story(self.hub, clock, folder, enter(pytest.MonkeyPatch.context()))
        self.repo, self.nightly = self.story.repo, self.story.nightly
        self.notes, self.commands = [], 0
        self.numbers = count()
        self.retries = Counter()  # by occasion

    @initialize(retry=st.sampled_from(RETRIES), lag=st.sampled_from([0, 9]), trouble=troubles)
    def start(self, retry, lag, trouble):
        self.automatic = bool(retry)
        self.story.watch(retry=retry | {"max_per_day": 9}, issue={"assignees": ["alice"]})
        self.hub.list_lag = timedelta(minutes=lag)
        self.story.red_night()
        self.poll(trouble)

    @rule(result=results, trouble=troubles)
    def a_night_passes(self, result, trouble):
        self.finish_runs("red")
        self.repo.commit(f"Change {next(self.numbers)}", ["kernel.py"])
        self.story.night(jobs=RESULTS[result])
        self.poll(trouble)

    @rule(minutes=st.sampled_from([1, 11, 90, 600, 8 * 24 * 60]), trouble=troubles)
    def time_passes(self, minutes, trouble):
        self.story.wait(minutes=minutes)
        self.poll(trouble)

    @rule(result=results, trouble=troubles)
    def live_runs_end_or_a_person_reruns(self, result, trouble):
        self.story.wait(minutes=1)
        if not self.finish_runs(result):
            self.nightly.runs[-1].rerun(jobs=RESULTS[result], failed_only=False)
        self.poll(trouble)

    @rule(where=st.sampled_from(["above", "below", "in a browser", "instead"]), trouble=troubles)
    def a_person_writes(self, where, trouble):
        for issue in self.repo.issues[-1:]:
            note = f"Note {next(self.numbers)} of Alice's."
            if where == "instead":
                if not self.knows(issue):
                    continue  # with neither marker nor memory, nothing shows whose it is
                self.notes = [(other, text) for other, text in self.notes if other is not issue]
            body = {
                "above": f"{note}\n\n{issue.body}",
                "below": f"{issue.body}\n{note}",
                "in a browser": f"{issue.body}\n\n{note}".replace("\r", "").replace("\n", "\r\n"),
                "instead": note,
            }
            issue.edit(body=body[where])
            self.notes.append((issue, note))
        self.poll(trouble)

    @rule(
        deed=st.sampled_from(["close", "dismiss", "reopen", "lock", "delete", "transfer"]),
        trouble=troubles,
    )
    def a_person_handles_the_issue(self, deed, trouble):
        for issue in self.repo.issues[-1:]:
            if deed == "transfer":
                issue.transfer(self.hub.repo("acme/elsewhere"))
            elif deed == "dismiss":
                issue.close("not_planned")
            else:
                getattr(issue, deed)()
        self.poll(trouble)

    @rule(verb=st.sampled_from(["rerun all", "dispatch"]), trouble=troubles)
    def a_person_commands(self, verb, trouble):
        self.story.wait(minutes=1)
        for issue in self.repo.open_issues[:1] if not self.automatic else ():
            issue.comment("alice", f"/bot {verb} --force")
            self.commands += 1
        self.poll(trouble)

    @rule(trouble=troubles)
    def the_repository_is_renamed(self, trouble):
        self.repo.rename(f"{self.repo.full_name}x")
        self.poll(trouble)

    @rule(trouble=troubles)
    def the_database_is_lost(self, trouble):
        if all(section.split(issue.body).marker for issue in self.repo.issues):
            self.story.lose_database()
        self.poll(trouble)

    @invariant()
    def no_text_of_a_persons_is_lost(self):
        assert [note for issue, note in self.notes if issue.body.count(note) != 1] == []

    @invariant()
    def no_dispatch_or_rerun_is_doubled(self):
        if self.automatic:
            assert max(self.retries.values(), default=0) <= 1
        else:
            assert self.spent() <= self.commands

    def teardown(self):
        with self.stack:
            if self.nightly.runs and not sys.exception():  # one failure is enough to read
                self.settle()

    def settle(self):
        """A last night decides, once any dismissal has lapsed."""
        self.hub.list_lag = timedelta()
        self.story.wait(hours=1)
        self.poll(None)
        self.finish_runs("red")
        if any(issue.state_reason == "not_planned" for issue in self.repo.issues):
            self.story.wait(days=14)
        self.story.red_night()
        for _ in range(2):
            self.poll(None)
            self.finish_runs("red")
        status = self.story.poll_once()
        assert (status.state, status.error) == ("failing", "")
        self.story.assert_settled()
        phases = [section.split(issue.body).marker.phase for issue in self.repo.open_issues]
        assert phases.count("failing") == 1
        # The others are those that a person reopened after the bot was done with them.
        assert sum(i.state_reason != "reopened" for i in self.repo.open_issues) <= 1
        self.no_text_of_a_persons_is_lost()
        self.no_dispatch_or_rerun_is_doubled()

    def knows(self, issue):
        with self.story.bot() as bot:
            known = bot.store.watches.get("nightly").notes.issue
        return bool(known and known.number == issue.number)

    def spent(self):
        return len(self.nightly.dispatches) + len(self.nightly.reruns)

    def finish_runs(self, result):
        live = [run for run in self.nightly.runs if run.status != "completed"]
        return [run.finish(jobs=RESULTS[result]) for run in live]

    def poll(self, trouble):
        hub, spent, written = self.hub, self.spent(), len(self.hub.writes)
        with ExitStack() as stack:
            match trouble:
                case ("die", skip, after):
                    stack.enter_context(killed("*", "*", after=after, skip=skip))
                case ("fill the disk", writes):
                    stack.enter_context(full_disk(lambda: len(hub.writes) - written >= writes))
                case ("spend the quota",):
                    hub.exhaust(left=12)
                    stack.callback(self.story.wait, hours=1)
                case ("leave little quota",):
                    hub.exhaust(left=1000)
                case ("withhold", path, status):
                    hub.fail("GET", path, status, times=None)
                case (kind,):
                    getattr(hub, kind)()
                case ("truncate", path, times):
                    hub.truncate(path, times=times)
                case ("refuse", request, status):
                    hub.fail(*request, status)
                case (kind, request, after):
                    getattr(hub, kind)(*request, after_write=after, times=2)
            try:
                error = self.story.poll_once().error
                assert "crashed" not in error
                if trouble and trouble[0] in OF_DETAILS:  # they never make a pass fail
                    assert "GET " not in error
                    assert "too busy" not in error
            except BotError as error:
                assert "disk is full" in str(error)
        hub.heal()
        self.retries[self.occasion()] += self.spent() - spent

    def occasion(self):
        """What an automatic retry answers: the last scheduled run, or the last slot since."""
        run = [run for run in self.nightly.runs if run.event == "schedule"][-1]
        now = self.story.clock.now()
        silent = now - run.created_at > timedelta(hours=30)
        return run.id, (now - timedelta(hours=9)).date() if silent else None


@pytest.mark.slow
def test_the_bot_comes_through_any_mix_of_faults():
    run_state_machine_as_test(
        seed(int(os.environ.get("FAULT_SEED", "0")))(World),
        settings=settings(
            max_examples=int(os.environ.get("FAULT_EXAMPLES", "3")),
            stateful_step_count=15,
            deadline=None,
            database=None,
            phases=[Phase.generate],  # shrinking would take hundreds of worlds
            suppress_health_check=list(HealthCheck),
        ),
    )
