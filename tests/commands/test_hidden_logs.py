"""With `issue.logs: false`, no command, refusal or hold gives away a word from a log."""

import json

from bot.demo.standin import Job
from tests import workflows
from tests.notify.conftest import chat  # noqa: F401
from tests.story import log
from tests.web.visiting import visit

# Each has "zebra" in it, which nothing else has and no command types.
TEST, SERIES, PACKAGE = "tests/test_zebra.py::test_ring", "zebra_busbw", "zebralib"
WORKFLOW = f"""\
on:
  schedule: [{{cron: "0 3 * * *"}}]
  workflow_dispatch:
    inputs: {{commit: {{}}, only: {{}}, suite: {{type: choice, options: [smoke]}}}}
concurrency: {{group: "pool-${{{{ inputs.only }}}}", cancel-in-progress: true}}{workflows.JOB}"""
METRIC = {"job": "bench", "match": r"(?P<name>\w+) = (?P<value>[\d.]+)", "better": "higher"}
PAGES = ["/", "/watches/nightly", "/failures", "/report", "/api/watches", "/api/failures"]


def jobs(*, bad):
    installed = f"Successfully installed {PACKAGE}-{2 if bad else 1}.0"
    tests = log(
        installed,
        "=== test session starts ===",
        "=== short test summary info ===",
        f"FAILED {TEST} - ZebraError: {PACKAGE} lost its peer",
        "=== 1 failed, 40 passed in 9.00s ===",
    )
    test = Job("test", failed_step="Tests", log=tests) if bad else Job("test", log=log(installed))
    return [test, Job("bench", log=log(installed, f"{SERIES} = {10 if bad else 90}"))]


class Scene:
    def __init__(self, story, chat, logs):  # noqa: F811
        self.story, self.chat, self.logs, self.seen = story, chat, logs, []
        story.nightly.edit(WORKFLOW)
        self.configure()
        story.night(jobs=jobs(bad=False))
        story.repo.commit()
        story.night(jobs=jobs(bad=True))
        story.poll_once()

    def configure(self, **inputs):
        bisect = {"commit_input": "commit", "inputs": inputs}
        metrics = [METRIC | {"limit": 50}]
        self.story.watch(issue={"logs": self.logs}, metrics=metrics, bisect=bisect)

    def ask(self, *commands):
        for command in commands:
            self.story.issue.comment("alice", f"/bot {command}")
        self.story.wait(minutes=1)
        status = self.story.poll_once()
        assert not status.error
        self.seen += [self.story.issue.body, *status.held]
        return self.story.comments[-1]

    def all_that_others_see(self):
        """A dispatch is left out: its inputs are what the config asks for."""
        with visit(self.story) as client:
            pages = [client.get(page) for page in PAGES]
        assert {page.status_code for page in pages} == {200}
        writes = [w.body for w in self.story.hub.writes if not w.path.endswith("/dispatches")]
        assert writes and self.chat.messages
        return json.dumps([self.seen, str(writes), self.chat.messages, [p.text for p in pages]])


def test_every_verb_and_refusal_keeps_the_words_of_logs_back(story, chat):  # noqa: F811
    scene = Scene(story, chat, logs=False)
    assert "no failed test or number matches 'moe'" in scene.ask("bisect moe")
    assert "test_zebra" in story.cli("bisect", "nightly", "--test", "moe").err
    scene.ask("bisect ebra_busbx", "accept ebra_busbx", "rerun nope", "dispatch a=b", "help", "hi")
    for inputs in ({"suite": "{{ failure.test }}"}, {"only": "{{ {'a': 1}[failure.test] }}"}):
        scene.configure(**inputs)
        assert "a trial cannot be dispatched" in scene.ask("bisect ring")

    scene.configure(only="{{ failure.test }}")
    live = story.nightly.start(event="workflow_dispatch", inputs={"only": TEST})
    scene.ask("bisect ring")
    assert "may cancel the live run" in scene.seen[-1]
    live.cancel()
    scene.configure(suite="{{ failure.test }}")
    assert "has stopped" in scene.ask()

    scene.configure(only="{{ failure.test }}")
    story.hub.fail("POST", "*/dispatches", status=422, message=f"Provided value '{TEST}' is bad")
    assert "GitHub refused the run" in scene.ask("bisect ring")

    story.nightly.on_dispatch = story.nightly.on_rerun = lambda r: r.finish(jobs=jobs(bad=True))
    scene.ask("bisect busbw", "bisect", "bisect stop")
    scene.ask("bisect ring")
    for _ in range(3):  # a pass for each trial
        scene.ask()
    assert "blames the environment" in "".join(story.comments)
    assert "Accepted" in scene.ask("accept")
    scene.ask("rerun", "dispatch", "snooze 1d", "bisect", "snooze off")
    assert "zebra" not in scene.all_that_others_see().lower()


def test_the_same_words_do_show_where_logs_may_be_quoted(story, chat):  # noqa: F811
    scene = Scene(story, chat, logs=True)
    assert TEST in scene.ask("bisect moe")
    seen = scene.all_that_others_see()
    assert [word for word in (TEST, SERIES, PACKAGE, "ZebraError") if word not in seen] == []
