"""An error that differs only in the name of a host is the same error."""

import pytest

from bot.demo.standin import Job
from bot.logs.diagnosis.hosts import hosts_in
from tests.failures.suites import RING, lead, pytest_job
from tests.story import log

ERROR = "RuntimeError: the ring broke at {} during warm-up"
PETS = ["atlas", "zeus", "hera"]


def night(story, error, runner="node-1", machine="", *, of_a_test=True):
    text = pytest_job({RING: error}).log if of_a_test else log(error)
    head = f"2026-03-03T03:10:00.0000000Z Machine name: '{machine}'\n" * bool(machine)
    story.night(jobs=[Job("test", failed_step="Run tests", log=head + text, runner=runner)])
    story.poll_once()


def first_runs(story):
    return [one["first_run"] for one in story.cli("failures", "--json").json["failures"]]


@pytest.mark.parametrize("of_a_test", [True, False], ids=["a test", "a cause"])
@pytest.mark.parametrize(
    "nights",
    [
        [(host, "node-1", "") for host in ("gpu-a0", "gpu-b3", "node-west2")],
        [(host, host, "") for host in PETS],
        [(host, "slot-1", host.upper()) for host in PETS],
        [(host, "mi300-a0", "") for host in ("mi300-a0", "mi300-b3", "mi300-c1")],
        [(host, "aus-m01-29", "") for host in ("aus-m01-29", "aus-n08-05", "aus-m12-33")],
        [(f"ci-runner-{pod}.acme.internal", "slot-1", "") for pod in ("9fqzt", "bwlcd", "m2xvn")],
    ],
    ids=["by its form", "the runner", "the machine", "the runner's peers", "a rack", "a pod"],
)
def test_another_host_is_no_news_but_another_error_is(story, nights, of_a_test):
    for host, runner, machine in nights:
        night(story, ERROR.format(host), runner, machine, of_a_test=of_a_test)
    assert (story.comments, first_runs(story)) == ([], [1])
    other = ERROR.format(host).replace("ring", "mesh")
    night(story, other, runner, machine, of_a_test=of_a_test)
    assert [other in lead(comment) for comment in story.comments] == [True]


@pytest.mark.parametrize("of_a_test", [True, False], ids=["a test", "a cause"])
def test_an_error_that_always_names_one_host_is_no_news_when_the_job_runs_there(story, of_a_test):
    for runner in ("zeus", "atlas", "atlas", "hera", "atlas"):
        night(story, ERROR.format("atlas"), runner, of_a_test=of_a_test)
    assert (story.comments, first_runs(story)) == ([], [1])


@pytest.mark.parametrize("of_a_test", [True, False], ids=["a test", "a cause"])
def test_an_error_is_the_same_as_one_whose_machine_was_not_read(story, of_a_test):
    for host, machine in zip(PETS, ["", *PETS[1:]], strict=True):
        night(story, ERROR.format(host), machine=machine, of_a_test=of_a_test)
    assert (story.comments, first_runs(story)) == ([], [1])


def test_the_error_keeps_its_date_beyond_the_runs_in_hand(story):
    for host in PETS * 11:
        night(story, ERROR.format(host), host)
    assert (story.comments, first_runs(story)) == ([], [1])


@pytest.mark.parametrize("runner", ["", "gpu", "build", "ring-a0", "brok"])
def test_a_runners_name_takes_no_ordinary_word_from_an_error(runner):
    assert hosts_in("the build of the gpu ring broke during warm-up", (runner,)) == ()


def test_a_gpu_that_rocm_calls_a_node_is_no_host():
    error = "Memory access fault by GPU node-2 on node-3"
    assert hosts_in(error, ("node-1",)) == ("node-3",)
