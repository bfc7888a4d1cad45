"""A failure's page and its JSON."""

import re
import shlex
from dataclasses import replace
from html import unescape

import pytest

from bot.core.serialization import digest
from bot.demo.standin import Job
from bot.experiments.records import (
    Answer,
    Effects,
    Experiment,
    ExperimentState,
    Fix,
    OwnDraft,
    Package,
    Some,
    Sought,
    Trial,
)
from tests.experiments.breakage import TAKES_A_COMMIT
from tests.experiments.drift import Drift
from tests.failures.suites import LOST_PEER, MOE, RING, pytest_job
from tests.web.visiting import LOGIN, PASSWORD, failure_pages, visit, words


def a_test_with_a_past(story):
    """It failed in runs 2 and 3. Since run 5 it fails again, with another error."""
    for errors in (None, "assert 1 == 2", "assert 1 == 2", None, LOST_PEER, LOST_PEER):
        story.repo.commit("Fuse the ring reduce", ["src/ring.py"])
        versions = [f"Successfully installed hushlib-{2 if errors == LOST_PEER else 1}.0"]
        failed = {RING: errors} if errors else {}
        story.night(jobs=[pytest_job(failed, job, before=versions) for job in ("cpu", "gpu")])
    story.poll_once()


def test_the_page_has_all_that_the_brief_has_and_every_mention_leads_to_it(story):
    a_test_with_a_past(story)
    with visit(story) as client:
        [path] = failure_pages(client)
        for other in ("/?since=3d", "/watches/nightly", "/failures", "/report"):
            assert f'{path[1:]}"' in client.get(other).text
        story.hub.requests.clear()
        page, data = client.get(path), client.get(f"/api{path}").json()
        assert client.get(f"/api{path}?job=gpu").json()["reproduce"]["job"] == "gpu"
        assert client.get("/failures/aaaaaaaaaa").status_code == 404
        assert client.get("/api/failures/%25").status_code == 404
        assert not story.hub.requests
        assert (data["url"], data["issue_url"]) == (data["job_url"], story.issue.html_url)
        brief = story.cli("brief", "nightly", "--json").json
        from_github = {"traceback", "traceback_is_own", "excerpt"}
        assert {name for name in data if data[name] != brief[name]} <= from_github
        for phrase in (
            LOST_PEER,
            "Began run 5 Mar 7 Last passed before that run 4",
            "Earlier, from run 2 to run 3 , then fixed in run 4 : assert 1 == 2",
            "between runs 4 and 5 1 commit",
            "hushlib 1.0 → 2.0",
            brief["reproduce"]["command"],
        ):
            assert phrase in words(page)
        tracker = story.repo.open_issue("The ring loses peers").number
        for line in re.findall(r"<pre>bot (.*?)</pre>", page.text):
            arguments = shlex.split(unescape(line).replace("NUMBER", str(tracker)))
            assert story.cli(*arguments).code == 0
        story.poll_once()
        text = words(client.get(path))
    assert "Quarantined until Apr 7" in text
    assert "Tracked in issue" in text


def test_an_experiment_shows_on_the_page_of_its_own_failure(story):
    a_test_with_a_past(story)
    [failure], now = story.kept("evidence").failures, story.clock.now()
    with visit(story) as client:
        client.site.store.experiments.put("nightly", a_pin(now, digest(failure.key)))
        [path] = failure_pages(client)
        for page in (path, "/watches/nightly"):
            text = words(client.get(page))
            assert f"Does holding back hushlib at 1.0 mend {RING} ?" in text
            assert f'It mends 1: <a href="..{path}">' in client.get(page).text
            assert "It is proven , in 1 run. The pin is drafted as pull request 88" in text
        client.site.store.experiments.put("nightly", a_pin(now, "of another"))
        assert "pull request 88" not in words(client.get(path))


def a_pin(now, its_digest):
    sought, sha = Sought("cpu", its_digest, RING), "c" * 40
    return Experiment(
        *("cli:1", now, sought, "a" * 40, "b" * 40, 5, 1, 1, "bot/fix", "pin"),
        fix=Fix("b" * 40, packages=("id",)),
        probes=(Trial(sha, now, answer=Answer.GOOD, parts=(0,)),),
        state=ExperimentState.PROVEN,
        pins=(Package("hushlib", "1.0"),),
        effects=Effects(1, mended=Some(2, (sought, replace(sought, job="another")), distinct=1)),
        drafts=(OwnDraft("pin", sought, 5, "bot/fix/1", sha, 88),),
    )


def test_the_page_keeps_to_the_rules_for_logs_and_for_private_repositories(story):
    story.watch(issue={"logs": False})
    a_test_with_a_past(story)
    [failure] = story.kept("evidence").failures
    paths = (f"/failures/{failure.id}", f"/api/failures/{failure.id}", "/watches/nightly")
    with visit(story) as client:
        client.site.store.experiments.put("nightly", a_pin(story.clock.now(), digest(failure.key)))
        shown = "".join(client.get(path).raise_for_status().text for path in paths)
        client.site.store.watches.hide("nightly")
        for path in paths[:2]:
            hidden, unknown = client.get(path), client.get(path.replace(failure.id, "a" * 10))
            assert (hidden.status_code, hidden.text) == (404, unknown.text)
    assert "needs the password" in shown
    for quoted in ("test_allreduce", "test_ring", "lost its peer", "assert 1", "hushlib", "pytest"):
        assert quoted not in shown
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        for path in paths[:2]:
            assert client.get(path).status_code == 401
            assert LOST_PEER in client.get(path, auth=LOGIN).text


def test_a_job_that_stayed_red_is_not_said_to_have_passed_between_two_timeouts(story):
    log = pytest_job({RING: LOST_PEER}).log
    for code in (1, 124, 124, 1, 124):
        story.repo.commit()
        story.night(jobs=[Job(failed_step="Test", log=log.replace("code 1.", f"code {code}."))])
        story.poll_once()
    with visit(story) as client:
        pages = [words(client.get(path)) for path in ("/watches/nightly", failure_pages(client)[0])]
    for text in (*pages, story.issue.body):
        assert "job failed in another way in" in text
        assert "last passed" not in text.lower() and "Possibly flaky" not in text


def test_a_fixed_failure_keeps_its_commits(story):
    for subject, failed in (("Start", []), ("Fuse the ring", [RING]), ("Mend", []), ("Tidy", [])):
        story.repo.commit(subject, ["src/ring.py"])
        story.night(jobs=[pytest_job(failed)])
        story.poll_all()
    with visit(story) as client:
        assert "Fuse the ring" in words(client.get(failure_pages(client)[0]))


def test_no_decision_is_offered_where_no_issue_could_keep_it(story):
    story.night(jobs=[pytest_job([RING])]).rerun("success", [pytest_job()])
    story.poll_all()
    with visit(story) as client:
        page = words(client.get(failure_pages(client)[0]))
    assert re.findall(r"bot (brief|known|quarantine) nightly", page) == ["brief"]
    for jobs in ([pytest_job([MOE])], [pytest_job()]):
        story.night(jobs=jobs)
        story.poll_all()
    story.poll_all()
    with visit(story) as client:
        pages = [words(client.get(path)) for path in failure_pages(client)]
    assert story.issue.state == "closed" and any("bot quarantine" in page for page in pages)


def test_a_legs_page_offers_commands_for_that_leg_while_they_can_be_used(story):
    story.nightly.edit(TAKES_A_COMMIT)
    story.watch(bisect={"commit_input": "commit"})
    for failing in ((), ("cpu",), ("cpu", "gpu")):
        story.repo.commit("Fuse the ring")
        story.repo.commit("Tidy")
        story.night(jobs=[pytest_job([RING] * (job in failing), job) for job in ("cpu", "gpu")])
        story.poll_all()
    with visit(story) as client:
        [path] = failure_pages(client)
        for job in ("cpu", "gpu"):
            lines = offered(client.get(f"{path}?job={job}"))
            assert story.cli(*lines["bisect"], "--dry-run").out.splitlines()[0].endswith(job)
            assert story.cli(*lines["brief"], "--json").json["reproduce"]["job"] == job
        story.cli(*lines["bisect"])
        assert "bisect" not in offered(client.get(path))


@pytest.mark.parametrize("guilty", [(), ("transformers",)])
def test_a_pin_is_offered_only_if_a_package_moved(story, guilty):
    Drift(story, guilty=guilty)
    story.poll_all()
    with visit(story) as client:
        assert ("pin" in offered(client.get(failure_pages(client)[0]))) is bool(guilty)


def offered(page):
    lines = (shlex.split(unescape(one)) for one in re.findall(r"<pre>bot (.*?)</pre>", page.text))
    return {line[0]: line for line in lines}
