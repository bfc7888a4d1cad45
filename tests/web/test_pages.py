"""What the pages, the API, the badges and the metrics say."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from xml.etree import ElementTree

from prometheus_client.parser import text_string_to_metric_families

from bot.database.connection import StoreError
from bot.demo.standin import Job
from bot.web.dashboard import READERS
from tests.story import broken
from tests.web.visiting import failure_pages, listed, visit, watching, words

PAGES = ("/", "/watches/nightly", "/failures", "/runners", "/report")
DATA = ("/api/watches", "/api/failures", "/api/watches/nightly/metrics", "/metrics")
ROUTES = (*PAGES, *DATA, "/badge/nightly.svg")


def samples(response):
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def test_the_worst_watch_comes_first_and_filters_narrow_the_list(story):
    watching(story, "a-green", "b-flaky", "c-red", "d-new", "e-off")
    flows = {
        name: story.hub.repo(f"acme/{name}").workflow("nightly.yml")
        for name in ("a-green", "b-flaky", "c-red", "d-new", "e-off")
    }
    flows["a-green"].run()
    flows["b-flaky"].run(jobs=[broken()]).rerun("success")
    flows["c-red"].run(jobs=[broken()])
    flows["e-off"].disable("inactivity")
    story.poll_all()
    with visit(story) as client:
        page = client.get("/")
        assert listed(page) == ["e-off", "c-red", "b-flaky", "a-green", "d-new"]
        assert "2 of 5 watches need attention" in words(page)
        assert "5 All 1 Disabled 1 Failing 2 Passing 1 New 1 Flaky" in words(page)
        assert listed(client.get("/?state=flaky")) == ["b-flaky"]
        assert listed(client.get("/?q=ACME+green")) == ["a-green"]
        assert "No watch fits" in words(client.get("/?state=nonsense&q=%00"))


def test_a_row_has_its_rates_cause_slot_and_issue(story):
    story.night()
    story.night()
    story.red_night().rerun("success")
    story.night(jobs=[Job.cancelled_by("alice")])
    story.red_night()
    status = story.poll_once()
    with visit(story) as client:
        page = client.get("/")
    assert "ValueError: the tensor is empty 75% 50% in 23h 30m #1" in words(page)
    assert f'href="{status.issue_url}"' in page.text
    paths = re.findall(r'<path class="(\w+)" d="(.*?)"', page.text.partition('class="legend"')[0])
    columns = {mark: [int(x) // 7 for x in re.findall(r"M(\d+)", path)] for mark, path in paths}
    assert columns == {
        "none": list(range(25)),
        "passing": [25, 26],
        "flaky": [27],
        "undecided": [28],
        "failing": [29],
    }


def test_data_that_is_overdue_is_shown_as_stale_everywhere(story):
    story.night()
    story.poll_once()
    with visit(story) as client:
        story.wait(minutes=15)
        assert "All is well" in words(client.get("/"))
        assert client.get("/api/watches").json()["watches"][0]["stale"] is False
        story.wait(minutes=45)
        assert "1 of 1 watch is stale" in words(client.get("/"))
        assert "Stale: checked 1h ago" in words(client.get("/watches/nightly"))
        assert client.get("/api/watches").json()["watches"][0]["stale"] is True
        assert "nightly: stale" in words(client.get("/badge/nightly.svg"))
        assert samples(client.get("/metrics"))["bot_watch_stale", "nightly"] == 1


def test_when_github_cannot_be_read_the_last_known_state_stays_with_its_age(story):
    story.red_night()
    story.poll_once()
    story.hub.revoke(story.hub.token)
    story.wait(hours=2)
    story.poll_once()
    with visit(story) as client:
        for path in ("/", "/watches/nightly"):
            text = words(client.get(path))
            assert "Last known 2h ago Failing run 1 failed in test" in text
            assert "ValueError: the tensor is empty" in text
    assert "Was failing for 10m" in text


def test_the_api_says_what_bot_status_says(story):
    story.red_night()
    story.poll()
    [expected] = story.cli("status", "--json").json["watches"]
    with visit(story) as client:
        assert client.get("/api/watches").json() == {"watches": [expected | {"stale": False}]}


def test_badges_and_metrics_follow_the_state(story):
    story.red_night()
    with visit(story) as client:
        client.daemon.settle()
        story.wait(seconds=30)
        badge, found = client.get("/badge/nightly.svg"), samples(client.get("/metrics"))
        health = client.daemon.health()
    assert badge.headers["content-type"] == "image/svg+xml"
    assert ElementTree.fromstring(badge.text).findtext("{*}title") == "nightly: failing"
    assert [key[1:] for key, on in found.items() if key[0] == "bot_watch_state" and on] == [
        ("failing", "nightly")
    ]
    assert 30 <= found["bot_watch_last_pass_age_seconds", "nightly"] < 40
    stamp = found["bot_watch_last_read_timestamp_seconds", "nightly"]
    assert (
        story.clock.now().timestamp() - stamp == found["bot_watch_last_read_age_seconds", "nightly"]
    )
    assert found["bot_github_quota_remaining", "lowest"] == health.quota_left["token"] > 0
    assert found["bot_github_writes_total", "POST"] == len(story.hub.writes) > 0


def test_health_fails_when_passes_stop_or_the_credentials_die(story):
    with visit(story) as client:
        client.daemon.settle()
        assert client.head("/healthz").status_code == 200
        story.wait(hours=1)
        assert client.get("/healthz").json()["problems"] == ["passes have stopped"]
        story.hub.revoke(story.hub.token)
        client.daemon.settle()
        assert client.get("/healthz").status_code == 503
        assert "in trouble: GitHub rejects the credentials" in words(client.get("/"))
        assert samples(client.get("/metrics"))["bot_healthy",] == 0


def test_text_from_jobs_logs_and_commits_stays_text(story):
    markup, secret = '"><script>alert(1)</script>', "ghp_" + "a1B2" * 9
    story.night()
    story.repo.commit(f"fix {markup}")
    name = f"{markup} \x1b[31m\u202e {secret}"
    job = broken(name, f"ValueError: {markup}", failed_step=markup, runner=markup, labels=[markup])
    story.night(jobs=[job])
    story.poll_once()
    with visit(story) as client:
        for path in (
            *PAGES,
            *failure_pages(client),
            f"/?q={markup}&state={markup}",
            f"/failures?q={markup}&watch={markup}",
        ):
            page = client.get(path)
            assert "&lt;script&gt;alert(1)" in page.text
            for unwanted in ("<script>", "\x1b", "\u202e", secret):
                assert unwanted not in page.text


def test_every_route_is_read_only_and_sends_the_policy(story):
    story.poll_once()
    with visit(story) as client:
        for path in ROUTES:
            policy = client.head(path).raise_for_status().headers["content-security-policy"]
            assert "default-src 'none'" in policy
            assert "unsafe" not in policy
            assert client.post(path).status_code == 405
        assert client.get("/static/..%2Fapp.py").status_code == 404


def test_links_within_the_site_are_relative_and_lead_somewhere(story):
    story.red_night()
    story.poll_once()
    with visit(story) as client:
        for path in (*PAGES, *failure_pages(client), "/watches/missing", "/no/such/page/"):
            page = client.get(path)
            assert not re.search(r'src="(\w+:|/)', page.text)
            links = set(re.findall(r'(?:href|src|action)="(?!#|https?:)([^"]*)"', page.text))
            assert links
            for link in links:
                mounted = page.url.copy_with(path=f"/ci{path}").join(unescape(link))
                assert mounted.path.startswith("/ci/")
                assert client.get(mounted.path.removeprefix("/ci")).status_code == 200


def test_a_failing_database_is_a_503_that_names_no_path(story, monkeypatch):
    def fail(_):
        raise StoreError("the database /srv/secret.db failed")

    with visit(story) as client:
        monkeypatch.setattr(client.site.store.watches, "statuses", fail)
        for page in map(client.get, ROUTES):
            assert page.status_code == 503
            assert "secret" not in page.text


def test_readers_that_wait_for_the_database_hold_up_no_other_route(story, monkeypatch):
    entered, release = threading.Semaphore(0), threading.Event()

    def wait(watches):
        entered.release()
        release.wait()
        return statuses(watches)

    with visit(story) as client, ThreadPoolExecutor(8) as crowd:
        statuses = client.site.store.watches.statuses
        monkeypatch.setattr(client.site.store.watches, "statuses", wait)
        pages = [crowd.submit(client.get, "/", timeout=60) for _ in range(8)]
        try:
            assert all(entered.acquire(timeout=30) for _ in range(READERS))
            assert client.get("/healthz").status_code == 200
            assert client.post("/webhook").status_code >= 400  # unsigned, but answered
        finally:
            release.set()
        assert {page.result().status_code for page in pages} == {200}


def test_a_nightly_that_a_re_run_mends_has_been_passing_since_that_re_run(story):
    story.night()
    story.red_night()
    run = story.red_night()
    story.poll_once()
    story.wait(hours=6)
    run.rerun()
    story.wait(minutes=10)
    run.finish("success")
    story.poll_once()
    with visit(story) as client:
        assert "Passing for 10m " in words(client.get("/watches/nightly"))
        assert "Time to repair 1d 6h " in words(client.get("/report"))


def test_the_report_and_the_front_page_round_a_share_alike(story):
    for conclusion in ("success", "failure", "success"):
        story.night(conclusion)
    story.poll_once()
    with visit(story) as client:
        assert all(" 67% " in words(client.get(path)) for path in ("/", "/report"))


def test_a_last_known_wait_is_not_given_the_age_of_the_failure_before_it(story):
    story.red_night()
    story.until(3, 5)
    story.nightly.start(status="queued")
    story.wait(hours=5)
    story.poll_once()
    story.hub.revoke(story.hub.token)
    story.poll_once()
    with visit(story) as client:
        assert "(unhealthy since Mar 3 )" in words(client.get("/"))
