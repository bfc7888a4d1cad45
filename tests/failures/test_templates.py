"""The issue's size with very many failures, and templates written before failures were listed."""

from dataclasses import replace

import pytest

from bot.failures.records import Failure, Told
from bot.github.budget import Budget
from bot.issues.records import Marker
from bot.issues.section import MAX_BODY, MAX_COMMENT
from bot.reconcile.wording import WatchWording
from tests import builders
from tests.failures.suites import LOST_PEER, MOE, RING, lead, pytest_job

# As a user who copied the bundled files of 0.2.0 has them, without the parts that do not matter.
OVERRIDES = {
    "evidence.md": '{% include state ~ ".md" %}\n\nAsk in the CI channel.',
    "causes.md": "{% for finding in findings %}{{ finding.failed_tests | join(' ') }}{% endfor %}",
    "comment.md": "{{ news }}: {{ findings[0].cause | code }} after {{ changes.total }} commit",
}


@pytest.mark.parametrize("names", [["evidence.md"], ["causes.md", "comment.md"]])
def test_overrides_from_before_hide_no_cause(story, names):
    (story.folder / "mine").mkdir()
    for name in names:
        (story.folder / "mine" / name).write_text(OVERRIDES[name])
    watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"templates": "mine", "watches": [watch]})
    story.night(jobs=[pytest_job([MOE])])
    story.poll_once()
    story.repo.commit("Fuse")
    story.night(jobs=[pytest_job({RING: LOST_PEER})])
    story.poll_once()
    assert LOST_PEER in lead(story.issue.body)
    assert LOST_PEER in story.comments[0]


def test_five_thousand_failures_with_long_names_leave_room_for_the_end_of_the_issue(story):
    story.watch(owners={"*": "@acme/ci"})
    story.night(jobs=[pytest_job([MOE])])
    story.night(jobs=[pytest_job([MOE, RING])])
    with story.bot() as bot:
        view = bot.collector.look_now(bot.config.watches[0], budget=Budget())
    legs = [f"test ({'long, ' * 30}{n})" for n in range(3)]

    def copy(one, name):
        leg = replace(one.lead, key=name, symptom=replace(one.lead.symptom, test=name, cause=name))
        return Failure(name, name, tuple(replace(leg, job=job) for job in legs))

    many = tuple(
        copy(one, f"{one.key}[{n}-{'x' * 300}]")
        for one in view.evidence.failures
        for n in range(834)
    )
    report = WatchWording(
        bot.templates, replace(view, evidence=replace(view.evidence, failures=many))
    )
    marker = Marker(1, "nightly", "failing", news="changed")
    body, comment = report.section(marker), report.comment(marker)
    assert len(body) <= MAX_BODY and "`/bot help`</sub>" in body
    assert "(834 failures)" in body and "834 known failures" in body
    assert len(comment) <= MAX_COMMENT and comment.endswith("Owners: @acme/ci")
    # All have been told. A comment that reopens the issue names them, also when it is shortened.
    told = replace(marker, failures=Told(through=(2, 1), seen=(2, 1)), news="reopened")
    tracker = replace(view.tracker, issue=builders.issue(told))
    again = replace(report, assessment=replace(report.assessment, tracker=tracker)).comment(told)
    assert "(1668 failures)" in again
