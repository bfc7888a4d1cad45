"""`bot init` proposes a called workflow's caller, and what the latest run really has."""

import json

import pytest

from bot.config import load_config
from bot.demo.logs import score_table
from bot.demo.standin import Job
from bot.onboarding.callers import callers_of
from bot.onboarding.latest_run import lasting_glob
from bot.workflow import parse_workflow
from tests.story import log

REPORT = '<testsuite><testcase classname="ring" name="test_sum"/></testsuite>'


def text(on, calls="", name="Call", prefix="./"):
    job = {"runs-on": "gpu", "steps": [{"run": "make"}]}
    job = {"name": name, "uses": f"{prefix}.github/workflows/{calls}"} if calls else job
    return json.dumps({"on": on, "jobs": {"test": job}})


CALLED = text(["workflow_call", "workflow_dispatch"])
NESTED = {
    "ci.yml": text(["push", "pull_request", "workflow_dispatch"], "linux.yml", "Linux"),
    "linux.yml": text("workflow_call", "nodes.yml", "Test multi-node"),
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (NESTED, {"ci.yml": ("*Test multi-node*",)}),
        ({"a.yml": text("push", "nodes.yml", "On ${{ matrix.gpu }}")}, {"a.yml": ("*On *",)}),
        ({"a.yml": text("push", "nodes.yml@v1", prefix="Acme/gpu/")}, {"a.yml": ("*Call*",)}),
        ({"a.yml": text("push", "nodes.yml@v1", prefix="other/gpu/")}, {}),
        ({"a.yml": text("pull_request", "nodes.yml")}, {}),
        ({"nodes.yml": text("workflow_call", "nodes.yml")}, {}),
    ],
)
def test_who_calls_a_workflow(files, expected):
    def parsed(name, source):
        return parse_workflow(source, f".github/workflows/{name}")

    others = [parsed(*one) for one in files.items()]
    found = callers_of(parsed("nodes.yml", CALLED), others, "acme/gpu")
    assert {one.file_name: one.jobs for one in found} == expected


def test_init_and_check_lead_from_a_called_workflow_to_its_caller(story):
    repo = story.hub.repo("acme/net")
    ci, *_ = (repo.workflow(*one) for one in (NESTED | {"nodes.yml": CALLED}).items())
    ci.run(jobs=[Job("Linux / Test multi-node / test"), Job("Linux / build")], event="push")
    story.watch(repo="acme/net", workflow="nodes.yml")
    checked = story.cli("check")
    assert checked.code == 2
    assert 'set `workflow: ci.yml` and `jobs: ["*Test multi-node*"]`' in checked.out
    (story.folder / "bot.yml").unlink()
    assert story.cli("init", "acme/net").err.endswith("choose with --workflow from ci.yml\n")
    assert "in place of nodes.yml" in story.cli("init", "acme/net", "-w", "nodes.yml").err
    [watch] = load_config(story.folder / "bot.yml").watches
    assert (watch.workflow, watch.jobs) == ("ci.yml", ("*Test multi-node*",))
    assert story.cli("check").code == 0


@pytest.mark.parametrize(
    ("name", "glob"),
    [
        ("junit", "junit"),
        ("junit-mi300", "junit-mi300"),
        ("junit-3", "junit-*"),
        ("results-2026-03-03-gpu", "results-*gpu"),
        ("bench-4711-a1b2c3d", "bench*"),
        ("test (3.12, rocm) / unit", "test (*) / unit"),
    ],
)
def test_a_proposed_glob_fits_other_nights_and_legs(name, glob):
    assert lasting_glob(name, ["4711"]) == glob


def test_init_proposes_only_the_reports_and_numbers_that_the_latest_run_has(story):
    benchmark = log("BenchmarkRing-8   \t 1000\t  1234 ns/op")
    run = story.night(jobs=[Job("bench (mi300)", log=benchmark), Job("lint", log=log("ok"))])
    run.upload(f"junit-{run.id}", {"out/report.xml": REPORT})
    run.upload("speed", {"speed.json": '{"tokens_per_second": 812.5}'})
    run.upload("test-coverage", {"coverage.xml": "<coverage/>", "meta.json": '{"format": 2}'})
    (story.folder / "bot.yml").unlink()
    story.cli("init", "acme/gpu")
    [watch] = load_config(story.folder / "bot.yml").watches
    assert watch.tests.artifacts == ("junit*",)
    assert [one.artifact or one.job for one in watch.metrics] == ["speed", "bench (*)"]
    assert "no faults and no warnings" in story.cli("check").out


JUNIT, SPEED = {"r.xml": REPORT}, {"b.json": '{"tokens_per_second": 100}'}
TIMED = {"report.json": '{"duration": 12.5, "summary": {"passed": 3}}'}


@pytest.mark.parametrize(
    ("uploads", "dies_next", "tests", "metrics"),
    [
        ({"test-report": TIMED, "bench": SPEED}, False, (), ["bench"]),
        (
            {f"junit-{gpu}": JUNIT for gpu in "ghijklmnop"} | {"z": SPEED},
            False,
            ("junit-*",),
            ["z"],
        ),
        (
            {f"test-log{gpu}": TIMED for gpu in "ghijk"}
            | {"test-results": JUNIT}
            | {f"test-video{gpu}": TIMED for gpu in "ghijk"},
            False,
            ("test-results",),
            [],
        ),
        (
            {"bench-data": SPEED} | dict.fromkeys(["bench-plots", *"ghijklm"], TIMED),
            False,
            (),
            ["bench-data"],
        ),
        ({f"results-{n}": JUNIT for n in range(3)}, False, ("results*",), []),
        ({"junit": JUNIT, "bench": SPEED}, True, ("junit",), ["bench"]),
    ],
)
def test_what_init_makes_of_artifacts(story, uploads, dies_next, tests, metrics):
    run = story.night()
    for upload in uploads.items():
        run.upload(*upload)
    if dies_next:
        story.red_night()
    (story.folder / "bot.yml").unlink()
    story.cli("init", "acme/gpu")
    [watch] = load_config(story.folder / "bot.yml").watches
    assert (watch.tests.artifacts if watch.tests else ()) == tests
    assert [one.artifact for one in watch.metrics] == metrics


def test_init_names_what_was_too_much_to_read(story):
    run = story.night()
    for gpu in "ghijklmno":
        run.upload(f"{gpu}-junit", JUNIT)
    (story.folder / "bot.yml").unlink()
    assert "too much to read" in story.cli("init", "acme/gpu").err


def test_an_unknown_403_is_told_in_githubs_words(story):
    said = "Resource protected by organization SAML enforcement."
    story.hub.fail("GET", "*/actions/workflows", 403, said)
    out = story.cli("check").out
    assert (said in out, "needs Actions: read" in out) == (True, False)


def test_numbers_are_found_in_a_job_that_a_partial_rerun_left_alone(story):
    scoring = Job("eval", log=log(*score_table(0.76).splitlines()))
    run = story.night(jobs=[scoring, Job("test", failed_step="Run tests")])
    story.wait(hours=1)
    run.rerun("success", [scoring, Job("test")], failed_only=True)
    story.watch(metrics=[{"job": "eval"}])
    assert "the job eval in run 1 gives 1" in story.cli("check").out
    (story.folder / "bot.yml").unlink()
    story.cli("init", "acme/gpu")
    assert "job: eval" in (story.folder / "bot.yml").read_text()
