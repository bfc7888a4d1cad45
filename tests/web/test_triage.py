"""The morning's questions: what broke, since when, what is flaky, and what got slower."""

import json
import re
from dataclasses import replace
from datetime import timedelta

from bot.demo.standin import Job
from bot.health.records import State
from bot.health.status import Overview, RecentChange, Status
from bot.web import board, views
from tests import workflows
from tests.story import START, log
from tests.web.fleet import GATHER, MOE, RING, pytest_lines
from tests.web.visiting import listed, visit, watching, words


def failing(*tests, name="test"):
    return Job(name, failed_step="Run tests", log=log(*pytest_lines(*tests)))


def news(story):
    story.poll_once()
    with visit(story) as client:
        return re.search(r"last 24 hours (.*?) 1 All", words(client.get("/")))[1]


def titles(page):
    return re.findall(r"<h4><a [^>]*><code>.*?::(\w+)", page.text)


def test_the_front_page_leads_with_each_days_news_and_drops_it_the_day_after(story):
    story.night()
    story.night(jobs=[failing(MOE, GATHER)])
    assert news(story).startswith("2 new failures nightly tests/moe/test_router.py::test_top_k[64]")
    with visit(story) as client:
        assert '<a href="failures?watch=nightly">1 more</a>' in client.get("/").text
    story.night(jobs=[failing(MOE, RING)])
    story.wait(hours=5)
    assert news(story) == (
        "New failure nightly tests/test_ring.py::test_allreduce[bf16]"
        " RuntimeError: rank 3 lost its peer run 3 · 5h ago"
        " Fixed nightly tests/test_gather.py::test_uneven run 3 · 5h ago"
    )
    story.night()
    story.wait(hours=5)
    assert news(story) == "Recovered nightly it is passing again since run 4 · 5h ago"
    story.wait(hours=20)
    assert news(story) == "No new failure, regression or recovery."
    with visit(story) as client:
        assert "The last 3 days Recovered nightly" in words(client.get("/?since=3d"))
        assert client.get("/?since=9d").status_code == 400


def test_a_missed_slot_and_its_end_are_news_though_every_run_is_green(story):
    story.night()
    assert news(story) == "No new failure, regression or recovery."
    story.wait(hours=31)
    assert news(story).startswith("Now missed nightly no run since")
    story.night()
    story.poll_once()
    story.wait(hours=2)
    assert news(story) == "Recovered nightly it is passing again 2h ago"
    with visit(story) as client:
        assert "Passing for 2h since" in words(client.get("/watches/nightly"))


def test_failures_are_listed_by_status_searched_and_paged(story, monkeypatch):
    story.night(jobs=[Job(), Job("gpu")])
    story.repo.commit("Route by top k", ["tests/moe/test_router.py"])
    story.night(jobs=[failing(MOE, GATHER), failing(MOE, name="gpu")])
    story.night(jobs=[failing(MOE, RING), failing(MOE, name="gpu")])
    story.poll_once()
    with visit(story) as client:
        for path in ("/failures", "/watches/nightly"):
            page = client.get(path)
            assert titles(page) == ["test_allreduce", "test_top_k", "test_uneven"]
            assert "test, gpu · since run 2 on Mar 4 · last passed in run 1" in words(page)
            assert "Route by top k" in words(page)
            assert "failed in 2 of 3 runs" in words(page)
        for query, found in {
            "q=PEER+ring": ["test_allreduce"],
            "q=router": ["test_top_k"],
            "q=%25": [],
            "q=acme/gpu+uneven": ["test_uneven"],
            f"q=FAILED {RING[:-9]}...": ["test_allreduce"],
            "q=%00[64]": ["test_top_k"],
            "status=fixed&watch=Nightly": ["test_uneven"],
            "watch=other": [],
        }.items():
            assert titles(client.get(f"/failures?{query}")) == found
        assert client.get("/api/failures").json() == story.cli("failures", "--json").json
        [fixed] = client.get("/api/failures?status=fixed").json()["failures"]
        assert fixed["test"].endswith("test_uneven")
        monkeypatch.setattr(views, "FAILURES_A_PAGE", 2)
        for page, count in (("", 2), ("2", 1), ("9" * 5000, 1), ("-1", 2), ("²", 2)):
            assert len(titles(client.get(f"/failures?page={page}"))) == count
        story.wait(days=8)
        assert "test_uneven" not in titles(client.get("/failures?page=2"))


def test_a_regression_is_news_and_is_plotted_with_a_link_for_each_point(story):
    story.watch(metrics=[{"artifact": "perf"}])
    runs = []
    for level in [100] + [100, 101] * 5 + [80, 81, 80]:
        runs.append(story.night())
        runs[-1].upload("perf", {"a.json": _rows(level)})
    assert re.match(r"Regression nightly .*<b>busbw 100.* → 80 GB/s .* since run 12", news(story))
    with visit(story) as client:
        page = client.get("/watches/nightly")
        narrowed = client.get("/watches/nightly?series=STEADY+3")
        data = client.get("/api/watches/nightly/metrics").json()
        assert listed(client.get("/?state=regressed")) == ["nightly"]
        assert "nightly: regressed" in words(client.get("/badge/nightly.svg"))
        assert 'state="regressed",watch="nightly"} 1' in client.get("/metrics").text
    first = page.text.split("<figure")[1]
    assert re.findall(r'<a href="([^"]+)" tabindex', first) == [run.html_url for run in runs]
    assert first.count('class="shift failing"') == 1
    assert "Mar 3 Mar 7 Mar 11 Mar 16 Worse since run 12 on Mar 14" in words(page)
    assert "1 to 4 of 8 series" in words(page)
    assert "<b>busbw" not in page.text
    assert narrowed.text.count("<figure") == 1
    assert data == story.cli("metrics", "nightly", "--json").json
    story.cli("accept", "nightly")
    story.poll_once()
    with visit(story) as client:
        page = client.get("/watches/nightly")
    assert re.search(r"Changed in run 12 [^:]*: [^:]*\. Accepted as the new level", words(page))
    assert "Worse" not in words(page) and 'class="shift failing"' not in page.text
    assert "accepted since 12" in story.cli("metrics", "nightly").out


def _rows(level):
    values = {"<b>busbw": level} | {f"steady {n}": 50 for n in range(7)}
    return json.dumps([{"name": k, "value": v, "unit": "GB/s"} for k, v in values.items()])


def test_the_runners_and_the_report_say_what_the_commands_say(story):
    for night in range(12):
        legs = [Job(name, runner=f"node-{(night + n) % 3}") for n, name in enumerate("abc")]
        story.night(jobs=[_failing_on("node-0", leg) for leg in legs])
    story.poll_once()
    worst = story.cli("runners", "--json").json["runners"][0]
    with visit(story) as client:
        runners, report = words(client.get("/runners")), words(client.get("/report"))
        assert "node-0" not in words(client.get("/runners?q=NODE-1&since=1d"))
        refusal = client.get("/report?since=banana")
    assert f"node-0 Suspect {worst['why']}. gpu, self-hosted 12 12 (100%)" in runners
    assert "Runs that passed 0% 0 of 7" in report
    assert "Failing nightly since Mar 3" in report
    assert f"Suspect runners 1 judged by the last 14 days node-0 {worst['why']}" in report
    assert refusal.status_code == 400
    assert 'href="?since=30d"' in refusal.text


def _failing_on(runner, job):
    return replace(job, failed_step="Run tests") if job.runner == runner else job


def test_a_long_fleet_comes_in_pages_and_a_cause_is_never_cut(story, monkeypatch):
    cause = "ValueError: " + "the tensor is empty and " * 15 + "that is all"
    watching(story, "gpu", "idle")
    story.hub.repo("acme/idle").workflow("nightly.yml")
    story.red_night(cause)
    story.poll_all()
    monkeypatch.setattr(board, "ROWS_A_PAGE", 1)
    with visit(story) as client:
        first = client.get("/?q=acme")
        assert f"run 1 failed in test {cause} 0%" in words(first)
        assert 'rel="next" href="?q=acme&amp;page=2"' in first.text
        assert (listed(first), listed(client.get("/?page=2"))) == (["gpu"], ["idle"])


def test_a_dead_runner_is_named_with_the_job_that_waits_for_it(story):
    ran = story.night(jobs=[Job(), Job("docs", runner="node-2", labels=["cpu"])] * 2)
    story.wait(hours=8)
    story.nightly.start([Job(status="queued")], ago=timedelta(hours=7))
    story.poll_once()
    with visit(story) as client:
        page, own = words(client.get("/runners")), client.get("/runners?name=node-1")
        assert client.get("/runners?name=node-9").status_code == 404
    assert "1 of 2 runners may be offline" in page
    assert "node-1 May be offline" in page
    assert "nightly test began to wait 7h ago for self-hosted, gpu" in page
    assert "Last seen 8h ago" in words(own)
    assert f'href="{ran.html_url}/job/{ran.jobs[0].id}"' in own.text
    story.setenv("GITHUB_TOKEN", "revoked")
    assert story.poll_once().error
    with visit(story) as client:
        page = words(client.get("/runners"))
    assert "offline" not in page and "began to wait" not in page


def test_a_watch_is_found_by_its_title_and_an_address_may_end_in_a_slash(story):
    story.nightly.edit(workflows.NIGHTLY.replace("name: Nightly", "name: Soak tests"))
    story.red_night()
    story.poll_once()
    with visit(story) as client:
        assert listed(client.get("/?q=soak")) == ["nightly"]
        assert "the tensor is empty" in words(client.get("/failures?q=soak"))
        assert "the 1 failure that it finds" in words(client.get("/?q=tensor"))
        assert client.get("/watches/nightly/?jobs=2").headers["location"] == "../nightly?jobs=2"
        assert client.get("/report/", follow_redirects=True).url.path == "/report"


def test_an_unknown_address_gets_a_page(story):
    with visit(story) as client:
        page = client.get("/no/such/thing")
    assert page.status_code == 404
    assert "<h1>No such page</h1>" in page.text


def test_a_flood_of_new_failures_hides_no_other_news_and_a_link_leads_to_all_of_it():
    def row(name, state, kind):
        overview = Overview(state, changes=(RecentChange(kind, START),))
        return board.Row(Status(name, "", "", state), overview, START)

    rows = [row("back", State.PASSING, "state"), row("off", State.DISABLED, "state")]
    rows += [row(f"red-{n:03}", State.FAILING, "failure") for n in range(101)]
    front, last = board.board(rows), board.board(rows, "changed", page="2")
    assert [one.status.name for one, _ in front.changes][3:] == ["red-003", "off", "back"]
    assert front.more_changes == 97
    assert [one.status.name for one, _ in last.changes] == ["red-100", "off", "back"]
