"""Three `bot serve` processes on one PostgreSQL, some of which die or freeze mid-pass."""

import hmac
import json
import re
import signal

import httpx
import pytest

from bot.issues.section import split
from tests.faults.processes import Processes
from tests.faults.scenes import NOTE
from tests.story import broken

pytestmark = pytest.mark.postgres

SECRET = "a secret that GitHub shares"


class Replicas:
    """Six green workflows. Polling is so slow that only a delivery brings news."""

    def __init__(self, story, processes, store, **watch):
        self.story, self.processes, self.store = story, processes, store
        self.workflows = [story.repo.workflow(f"w{number}.yml") for number in range(6)]
        watch |= {"repo": "acme/gpu"}
        watches = [watch | {"name": w.file, "workflow": w.file} for w in self.workflows]
        story.configure({"poll_interval": "1h", "watches": watches})
        story.until(3, 30)
        for workflow in self.workflows:
            workflow.run()
        # A token each, by which the stand-in can tell who is asking.
        tokens = [story.hub.personal_token() for _ in range(3)]
        self.by_token = {
            token: processes.start("serve", "--port=0", GITHUB_TOKEN=token) for token in tokens
        }
        self.all = list(self.by_token.values())
        for replica in self.all:
            replica.url = self.says(replica, r"listening on (\S+)")[1]
        self.settle()

    def until(self, condition):
        return self.processes.until(condition, seconds_a_step=0.25)

    def says(self, replica, pattern):
        return self.until(lambda: re.search(pattern, replica.log.read_text()))

    def settle(self):
        self.until(lambda: not self.store.watches.due(self.story.clock.now()))

    def deliver(self, run, *replicas):
        about = {"event": run.event, "head_branch": run.branch, "path": run.workflow.path}
        body = json.dumps({"workflow_run": about, "repository": {"full_name": "acme/gpu"}}).encode()
        signature = hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": "workflow_run", "X-Hub-Signature-256": f"sha256={signature}"}
        for replica in replicas:
            reply = httpx.post(f"{replica.url}/webhook", content=body, headers=headers, timeout=60)
            assert reply.json() == {"woken": [run.workflow.file]}

    def strike(self, method, path, number, **when):
        """Signals whoever sends it, before they hear the answer. Gives a list that gets them."""
        struck = []

        def send(request):
            replica = self.by_token[request.headers["authorization"].split()[1]]
            replica.send_signal(number)
            struck.append(replica)

        self.story.hub.after(method, path, send, **when)
        return struck

    def but(self, *others):
        return [replica for replica in self.all if replica not in others]


@pytest.fixture
def start(story, postgres_url, open_store):
    story.setenv("BOT_DATABASE_URL", postgres_url)
    story.setenv("BOT_WEBHOOK_SECRET", SECRET)
    with Processes(story) as processes:
        yield lambda **watch: Replicas(story, processes, open_store(postgres_url), **watch)


def test_any_replica_takes_a_delivery_and_all_of_them_together_write_once(story, start):
    replicas = start()
    for number, workflow in enumerate(replicas.workflows):
        takers = replicas.all[number : number + 1] or replicas.all * 3
        replicas.deliver(workflow.run(jobs=[broken()]), *takers)
    replicas.settle()
    created = [write.path for write in story.hub.writes if write.method == "POST"]
    assert created == ["/repos/acme/gpu/issues"] * 6  # edits link them, as they share a cause
    assert [len(issues_of(story, workflow)) for workflow in replicas.workflows] == [1] * 6
    for replica in replicas.all:
        replica.terminate()
    assert [replica.wait(60) for replica in replicas.all] == [0, 0, 0]


def issues_of(story, workflow):
    return [one for one in story.repo.issues if split(one.body).marker.watch == workflow.file]


def test_with_one_killed_and_one_frozen_the_third_doubles_and_loses_nothing(story, start):
    replicas = start(retry={"rerun": "always"}, issue={"assignees": ["alice"]})
    first, *rest = replicas.workflows
    dead = replicas.strike("POST", "*/issues", signal.SIGKILL)
    replicas.deliver(first.run(jobs=[broken()]), replicas.all[0])
    replicas.until(lambda: dead)
    frozen = replicas.strike("POST", "*/rerun-failed-jobs", signal.SIGSTOP)
    replicas.deliver(rest[0].run(jobs=[broken()]), replicas.but(*dead)[0])
    replicas.until(lambda: frozen)
    [survivor] = replicas.but(*dead, *frozen)
    for workflow in rest[1:]:
        replicas.deliver(workflow.run(jobs=[broken()]), survivor)
    replicas.settle()
    assert len(story.repo.open_issues) == 6  # with the frozen one still frozen

    frozen[0].send_signal(signal.SIGCONT)
    replicas.says(frozen[0], "the lock was lost")
    story.wait(minutes=11)
    for workflow in replicas.workflows:
        replicas.deliver(workflow.runs[-1], *frozen, survivor)
    replicas.settle()
    for workflow in replicas.workflows:
        [issue] = issues_of(story, workflow)
        assert (issue.state, issue.assignees, len(workflow.reruns)) == ("open", ["alice"], 1)


def test_a_frozen_replica_that_lost_its_lease_does_not_write_what_it_had_planned(story, start):
    replicas = start()
    workflow, frozen = replicas.workflows[0], []
    replicas.deliver(workflow.run(jobs=[broken()]), replicas.all[0])
    replicas.settle()

    def at_the_last_read_before_closing(_):
        frozen.append(replicas.strike("GET", "*/issues/1", signal.SIGSTOP))

    story.hub.after("POST", "*/comments", at_the_last_read_before_closing)
    replicas.deliver(workflow.run(), replicas.all[0])
    [sleeper] = replicas.until(lambda: frozen and frozen[0])
    story.issue.edit(body=story.issue.body + NOTE)
    replicas.settle()
    assert (story.issue.state, len(story.comments)) == ("closed", 1)
    replicas.deliver(workflow.run(jobs=[broken()]), *replicas.but(sleeper))
    replicas.settle()

    written = len(story.hub.writes)
    sleeper.send_signal(signal.SIGCONT)
    replicas.says(sleeper, "the lock was lost")
    sleeper.terminate()
    assert sleeper.wait(60) == 0
    assert story.hub.writes[written:] == []
    assert (story.issue.state, story.issue.body.endswith(NOTE)) == ("open", True)
    status = replicas.store.watches.get(workflow.file).status
    assert (status.state, status.error) == ("failing", "")
