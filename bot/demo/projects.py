"""The six watched workflows at the stand-in, and the jobs of their runs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from bot.config.watch import Watch
from bot.demo.logs import job_log
from bot.demo.standin import Job, StandIn, Workflow

FILES = Path(__file__).parent / "files"
CONFIG = FILES / "bot.yml"

_BUILDERS = ("builder-1", "builder-2", "builder-3", "builder-4")
_DEFAULT_BRANCHES = {"deepspeedai/DeepSpeed": "master", "ROCm/rccl": "develop"}


def outline(file: str) -> str:
    return (FILES / "workflows" / file).read_text(encoding="utf-8")


def install(hub: StandIn, watch: Watch) -> Workflow:
    """Makes the watch's repository, with its workflow and any other that it dispatches."""
    repo = hub.repo(watch.repo, default_branch=_DEFAULT_BRANCHES.get(watch.repo, "main"))
    for entry in watch.fix.pins if watch.fix else ():
        repo.commit("Add a file for pins", {entry.file: ""}, ago=timedelta(days=200))
    if other := watch.dispatch.workflow:
        repo.workflow(other, outline(other), ago=timedelta(days=200))
    return repo.workflow(watch.workflow, outline(watch.workflow), ago=timedelta(days=200))


def deepspeed(error: str = "", transformers: str = "5.2.0") -> list[Job]:
    log = job_log("./test.sh", error, torch="2.8.0", transformers=transformers)
    labels, step = ("self-hosted", "amd", "mi200"), "Unit tests" if error else None
    return [Job("amd-tests", failed_step=step, log=log, runner="mi200-1", labels=labels)]


def mori(error: str = "") -> list[Job]:
    return mori_with(error, passes=not error)


def mori_with(output: str, *, passes: bool) -> list[Job]:
    """mori's jobs, of which the MI355X_AINIC legs print `output`. The others always pass."""
    tests = [
        Job(
            f"internode test ({platform}, py{python})",
            failed_step=None if passed else "Run tests",
            log=job_log("./test.sh", "" if passed else printed, printed, torch="2.8.0"),
            runner=runner,
            labels=("self-hosted", platform),
        )
        for platform, runner, printed, passed in (
            ("MI300X_BNXT", "node-1", "Done.", True),
            ("MI355X_AINIC", "node-3", output, passes),
        )
        for python in ("3.10", "3.12")
    ]
    after = "success" if passes else "skipped"
    return [
        _hosted("build wheel"),
        *tests,
        _hosted("promote to latest", after),
        _hosted("publish to PyPI", after),
    ]


def torchcomms(error: str = "", transformers: str = "5.2.0") -> list[Job]:
    """torchcomms' jobs. Only the nightly leg fails with `error`."""
    return [
        Job(
            f"run_py_tests (cuda, {torch})",
            failed_step="Run tests" if fault else None,
            log=job_log("./test.sh", fault, transformers=transformers),
            runner=f"g5-{torch}",
            labels=("linux.g5.12xlarge.nvidia.gpu",),
        )
        for torch, fault in (("stable", ""), ("nightly", error))
    ]


def wheels(error: str = "", builders: Sequence[str] = _BUILDERS) -> list[Job]:
    """A job for the wheel of each builder. Only builder-3 fails with `error`."""
    return [
        Job(
            f"wheels ({python})",
            failed_step="Build" if error and builder == "builder-3" else None,
            log=job_log("./wheels.sh", error if builder == "builder-3" else ""),
            runner=builder,
            labels=("linux.12xlarge",),
        )
        for python, builder in zip(("3.10", "3.11", "3.12", "3.13"), builders, strict=True)
    ]


def atom(error: str = "") -> list[Job]:
    log, step = job_log("./evaluate.sh", error), "Evaluate" if error else None
    labels = ("self-hosted", "mi355")
    return [Job("accuracy", failed_step=step, log=log, runner="mi355-2", labels=labels)]


def rccl(error: str = "", test: str = "success") -> list[Job]:
    job = Job(
        "gfx950-dcgpu / Test multi-node",
        steps={"Set up job": "success", "Test gfx950": "failure" if error else test},
        log=job_log("./test.sh", error),
        runner="slurm-head",
        labels=("nova-linux-slurm-scale-runner",),
    )
    return [_hosted("build"), job]


def unfinished(jobs: list[Job], status: str) -> list[Job]:
    return [replace(job, status=status, conclusion=None, steps=None) for job in jobs]


def _hosted(name: str, conclusion: str = "success") -> Job:
    labels, took = ("ubuntu-latest",), timedelta(minutes=5)
    return Job(name, conclusion, runner="GitHub Actions 7", labels=labels, took=took)
