"""Holds the figures of the pages, the report and the JSON against counts from seeded histories."""

import random
import re
from datetime import datetime
from statistics import mean, median

import pytest

from tests.web.ledger import DAY, MINUTE, TESTS, breakages, minutes, play, streaks
from tests.web.visiting import visit, words

# Each watch's workflow and jobs. Two of them share their runs, and judge them differently.
WATCHES = {"all": ("one", TESTS), "gpu-only": ("one", ["gpu"]), "other": ("two", TESTS)}
SPAN = r"((?:\d+[dhms] ?){1,2})"


def history(story, seed, nights, polled):
    watches = [
        {"name": name, "repo": f"acme/{repo}", "workflow": "nightly.yml"}
        | ({} if jobs is TESTS else {"jobs": jobs})
        for name, (repo, jobs) in WATCHES.items()
    ]
    story.configure({"watches": watches})
    flows = {name: story.hub.repo(f"acme/{name}").workflow() for name in ("one", "two")}
    return play(story, flows, nights, random.Random(seed), polled)


@pytest.mark.parametrize(
    ("seed", "nights", "polled"),
    [
        (0, 12, 0.1),
        *(pytest.param(n, 4 + 3 * n, n % 3 / 4, marks=pytest.mark.slow) for n in range(1, 9)),
    ],
)
def test_every_figure_is_what_the_history_has(story, seed, nights, polled):
    ledger, now = history(story, seed, nights, polled), story.clock.now()
    with visit(story) as client:
        for days in (1, 7, 30):
            check_the_report(story, client, ledger, days)
            check_the_runners(story, client, ledger, days)
        for name, (repo, jobs) in WATCHES.items():
            check_a_watch(client, name, ledger[repo], jobs, now)
            check_its_failures(client, name, ledger[repo], jobs, now)
        red = sum(streaks(ledger[r], j)[-1][0].result(j) == "failed" for r, j in WATCHES.values())
        assert (f"{red} of 3 watches need" if red else "All is well") in words(client.get("/"))
        assert client.get("/?state=unhealthy").text.count('role="rowheader"') == red


def since(story, ledger, days):
    start = story.clock.now() - days * DAY
    return start, [one for entries in ledger.values() for one in entries if one.at >= start]


def work_since(start, ledger):
    runs = (run for entries in ledger.values() for run in entries)
    return [one for run in runs for one in run.work if one.queued >= start]


def check_the_report(story, client, ledger, days):
    start, runs = since(story, ledger, days)
    results = [one.result() for one in runs if one.result()]
    every = [(name, *one) for name, (r, j) in WATCHES.items() for one in breakages(ledger[r], j)]
    broke = sorted((name, began) for name, began, _ in every if began >= start)
    repaired = [name for name, _, ended in every if ended and ended >= start]
    once = {(WATCHES[name][0], began, ended) for name, began, ended in every}
    begun = sum(began >= start for _, began, _ in once)
    repairs = [(ended - began) / DAY * 24 for _, began, ended in once if ended and ended >= start]
    work = work_since(start, ledger)
    hours = round(sum(one.took for one in work) / 60, 1)
    lost = round(sum(one.took for one in work if one.result == "failed") / 60, 1)
    passed = results.count("passed")

    data = story.cli("report", "--since", f"{days}d", "--json").json
    assert (data["runs"], data["green_runs"]) == (len(results), passed)
    assert sorted((b["watch"], datetime.fromisoformat(b["began"])) for b in data["broke"]) == broke
    assert sorted(one["watch"] for one in data["repaired"]) == sorted(repaired)
    assert (data["breakages_begun"], data["breakages_ended"]) == (begun, len(repairs))
    assert data["median_hours_to_repair"] == (round(median(repairs), 1) if repairs else None)
    assert (data["runner_hours"], data["lost_hours"]) == (hours, lost)
    assert data["coverage"] == {
        "runs": len(runs),
        "runs_with_jobs": len(runs),
        "late_watches": 0,
        "stale_watches": 0,
    }

    page = words(client.get(f"/report?since={days}d"))
    assert f"Runs that passed {passed / len(results):.0%} {passed} of {len(results)} " in page
    assert f"Breakages {begun} began and {len(repairs)} ended" in page
    assert f"Runner hours in failed jobs {lost} of {hours} Runs" in page
    text = story.cli("report", "--since", f"{days}d").out
    assert f"{passed} of {len(results)} runs passed ({passed / len(results):.0%})" in text
    assert f"out of {hours:g} runner hour" in text


def check_the_runners(story, client, ledger, days):
    start, _ = since(story, ledger, days)
    work = [one for one in work_since(start, ledger) if one.result != "cancelled"]
    records = story.cli("runners", "--since", f"{days}d", "--json").json["runners"]
    assert sum(record["jobs"] for record in records) == len(work)
    page = words(client.get(f"/runners?since={days}d"))
    machines = {record["name"] for record in records if not record["pool"]}
    for record in records:
        names = {one.runner for one in work} - machines if record["pool"] else {record["name"]}
        own = [one for one in work if one.runner in names]
        failed, waits = sum(one.result == "failed" for one in own), [60 * o.waited for o in own]
        assert (record["jobs"], record["failed"]) == (len(own), failed)
        assert record["mean_wait_seconds"] == round(mean(waits))
        assert record["longest_wait_seconds"] == max(waits)
        seen = [one for one in work_since(start, ledger) if one.runner in names]
        assert record["last_seen"] == max(one.end for one in seen).isoformat()
        assert re.search(rf"{record['name']} \D*(\d+ of .*?\. \D*)?{len(own)} {failed} \(", page)
        for show, count in (("", len(own)), ("failed", failed)):
            asked = {"name": record["name"], "since": f"{days}d", "show": show}
            assert (
                len(set(re.findall(r"/job/\d+", client.get("/runners", params=asked).text)))
                == count
            )


def check_a_watch(client, name, entries, jobs, now):
    page = words(client.get(f"/watches/{name}"))
    decided = [one for one in entries if one.result(jobs)]
    passed = [one for one in decided if one.result(jobs) == "passed"]
    at_once = [one for one in passed if not one.ever_failed(jobs)]
    assert re.search(rf"Pass rate \d+% {len(passed)} of {len(decided)} ", page)
    assert re.search(rf"On the first try \d+% {len(at_once)} of {len(decided)} ", page)
    first = streaks(entries, jobs)[-1][0]
    state = "Failing" if first.result(jobs) == "failed" else "Passing"
    began = first.work[-1].queued if state == "Passing" else first.at
    assert minutes(re.search(f"{state} for {SPAN}", page)[1]) == (now - began) // MINUTE
    plots = re.findall(f"Median {SPAN}· longest {SPAN}· latest {SPAN}", page)
    for shown, values in zip(
        plots,
        ([one.minutes_at_work for one in entries], [one.longest_wait for one in entries]),
        strict=True,
    ):
        true = [median(values), max(values), values[-1]]
        assert list(map(minutes, shown)) == pytest.approx(true, abs=0.5)


def check_its_failures(client, name, entries, jobs, now):
    listed = client.get(f"/api/failures?watch={name}").json()["failures"]
    by_test, began = {one["test"]: one for one in listed}, []
    for job in jobs:
        last = streaks(entries, [job])[-1]
        if last[0].result([job]) == "passed" and TESTS[job] not in by_test:
            continue
        entry, ran = by_test[TESTS[job]], [one for one in entries if one.result([job])]
        counts = (sum(one.ever_failed([job]) for one in ran), len(ran))
        assert (entry["failed_runs"], entry["of_runs"]) == counts
        assert client.get(f"/api/failures/{entry['id']}").json().items() >= entry.items()
        page = words(client.get(f"/failures/{entry['id']}"))
        assert "Failed in {} of {} run".format(*counts) in page
        failed_in = re.findall(r"run (\d+) \w+ \d+ failed", page.partition("Each run")[2])
        assert sorted(map(int, failed_in)) == [one.number for one in ran if one.ever_failed([job])]
        if entry["status"] in ("new", "known"):
            assert entry["first_run"] == last[0].number
            # One that has come and gone is news only when it stops being flaky, by its seventh run.
            has_flaked = any(one.ever_failed([job]) for one in ran if one.number < last[0].number)
            turns = (last[0], last[:7][-1] if has_flaked else last[0])
            began.append([max(one.end for one in run.work[: len(TESTS)]) for run in turns])
    for days in (1, 3, 7):
        news = words(client.get(f"/?q={name}&since={days}d"))
        found = re.search(rf"(?:New failure|(\d+) new failures) {name} ", news)
        least, most = (sum(now - at[n] <= days * DAY for at in began) for n in (0, 1))
        assert least <= (int(found[1] or 1) if found else 0) <= most


@pytest.mark.slow
def test_after_a_first_start_the_figures_say_which_runs_they_cover(story):
    ledger = history(story, seed=1, nights=50, polled=0)
    data = story.cli("report", "--since", "60d", "--json").json
    read = data["coverage"]["runs_with_jobs"]
    assert (data["coverage"]["runs"], read < 100) == (100, True)
    hours = [
        sum(
            one.took
            for run in (*ledger["one"][-n:], *ledger["two"][n - read :])
            for one in run.work
        )
        / 60
        for n in range(30, read - 29)
    ]
    assert data["runner_hours"] in [round(one, 1) for one in hours]
    assert f"covers only {read} of 100 runs" in story.cli("report", "--since", "60d").out
    assert f"covers {read} of 100 runs" in story.cli("runners", "--since", "60d").err


def test_a_period_that_reaches_beyond_the_stored_runs_says_so(story):
    story.configure({"history": "7d", "watches": [{"repo": "acme/gpu", "workflow": "nightly.yml"}]})
    for _ in range(45):
        story.night()
    story.poll_once()
    with visit(story) as client:
        client.site.store.prune(7 * DAY)
        assert "only a part of the period" not in words(client.get("/report?since=1d"))
    found = story.cli("report", "--since", "60d", "--json").json
    assert (found["coverage"]["late_watches"], found["runs"] < 45) == (1, True)
    assert "cover only a part of the period" in story.cli("report", "--since", "60d").out
