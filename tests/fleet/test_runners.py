"""Each runner's record, and when a runner is suspect."""

import random

import pytest

from bot.fleet.records import RunnerJob, RunnerTotals
from bot.fleet.runners.totals import record_of, runner_records

LABELS = ("self-hosted", "gpu")


def result(runner: str, night: int = 0, *, job="test", failed=False, labels=LABELS, wait=60):
    return RunnerJob("nightly", job, runner, labels, failed, night, f"c{night}", wait, night)


def fleet(fails) -> list[RunnerJob]:
    """Sixteen nights of four jobs, which take turns on four runners."""
    return [
        result(runner, night, job=f"job-{job}", failed=fails(runner, night, job))
        for night in range(16)
        for job in range(4)
        for runner in [f"node-{(night + job) % 4}"]
    ]


def suspects(results) -> list[str]:
    return [record.name for record in runner_records(results) if record.suspect]


def test_a_runner_that_fails_what_its_peers_pass_is_suspect_and_first():
    first, *others = runner_records(fleet(lambda runner, night, job: runner == "node-2"))
    assert (first.name, first.jobs, first.failed, first.suspect) == ("node-2", 16, 16, True)
    assert first.why == (
        "16 of 16 comparable jobs failed on it (100%), against 0% of the same jobs on other runners"
    )
    assert [(record.suspect, record.why) for record in others] == [(False, "")] * 3


def test_a_regression_that_fails_everywhere_makes_no_runner_suspect():
    assert suspects(fleet(lambda runner, night, job: night >= 9)) == []


def test_a_regression_does_not_hide_a_bad_runner():
    results = fleet(lambda runner, night, job: night >= 12 or runner == "node-2")
    assert suspects(results) == ["node-2"]


def test_a_regression_is_not_held_against_the_runner_that_happened_to_take_those_nights():
    results = [
        result("node-0" if 8 <= night < 14 else "node-1", night, job=job, failed=8 <= night < 14)
        for night in range(30)
        for job in "abcdef"
    ]
    assert suspects(results) == []


def test_a_runner_is_not_blamed_for_a_flaky_job_that_only_it_takes():
    own = [result("node-0", night, job="big", failed=night % 2 == 0) for night in range(16)]
    assert suspects(own + fleet(lambda runner, night, job: False)) == []


def test_two_failures_are_too_few():
    assert suspects(fleet(lambda runner, night, job: runner == "node-2" and night < 2)) == []


def test_failures_in_a_row_each_count_when_the_same_commit_then_passes_elsewhere():
    def nights(same_commit: bool) -> list[RunnerJob]:
        runners = ["node-1"] * 10 + ["node-0"] * 5 + ["node-1"] * 10
        results = [result(one, night, failed=one == "node-0") for night, one in enumerate(runners)]
        return [one._replace(commit="c") for one in results] if same_commit else results

    assert suspects(nights(same_commit=True)) == ["node-0"]
    assert suspects(nights(same_commit=False)) == []


def test_the_order_of_the_jobs_has_no_bearing():
    chance = random.Random(0)
    results = fleet(lambda runner, night, job: chance.random() < 0.1 or runner == "node-2")
    assert runner_records(chance.sample(results, len(results))) == runner_records(results)


def test_runners_that_take_one_job_each_are_judged_as_a_pool():
    results = [
        one._replace(runner=f"pod-{number}", labels=("GPU", "k8s")) if one.failed else one
        for number, one in enumerate(fleet(lambda runner, night, job: runner == "node-2"))
    ]
    records = runner_records(results)
    pool = record_of(records, "pod-never-seen", ["k8s", "gpu"])
    assert (pool.name, pool.pool, pool.jobs, pool.suspect) == ("gpu, k8s", True, 16, True)
    assert record_of(records, "node-1", LABELS).name == "node-1"
    assert record_of(records, "node-9", LABELS) is None


@pytest.mark.parametrize("name", ["GitHub Actions 12", "gpu-x7k2p-runner-9qz4m"])
def test_a_name_that_identifies_no_machine_is_pooled_even_if_it_comes_again(name):
    (record,) = runner_records([result(name, 0), result(name, 1)])
    assert (record.name, record.pool) == ("gpu, self-hosted", True)


def test_a_machine_that_got_one_job_keeps_its_name_among_busier_ones():
    records = runner_records([result("node-new"), *fleet(lambda runner, night, job: False)])
    assert "node-new" in {record.name for record in records}


def test_earlier_totals_add_to_the_counts_and_waits():
    earlier = RunnerTotals("node-0", LABELS, jobs=3, failed=2, total_wait=300, longest_wait=200)
    (record,) = runner_records([result("node-0", wait=20)], [earlier])
    assert (record.jobs, record.failed, record.mean_wait, record.longest_wait) == (4, 2, 80, 200)


def test_a_job_that_no_runner_took_is_left_out():
    assert runner_records([result("", failed=True)]) == ()
