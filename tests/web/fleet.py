"""A month of a small fleet, with something of every state, for the browser to look at."""

import json
import random
from datetime import timedelta

from bot.demo.standin import Job
from tests.story import log

NIGHTS = 30
LEGS = [f"test ({gpu}, py{python})" for gpu in ("MI300X", "MI355X") for python in ("3.10", "3.12")]
COMPILER = (
    "[212/340] Building CXX object bench/CMakeFiles/bench.dir/bench.cpp.o",
    "bench/bench.cpp:41:9: error: 'Engine' was not declared in this scope",
    "   41 |         Engine engine(config);",
    "ninja: build stopped: subcommand failed.",
)
RING = "tests/test_ring.py::test_allreduce[bf16] - RuntimeError: rank 3 lost its peer"
MOE = "tests/moe/test_router.py::test_top_k[64] - AssertionError: 7 of 512 tokens were dropped"
GATHER = "tests/test_gather.py::test_uneven - ValueError: sizes differ on rank 1"
STREAM = "tests/test_stream.py::test_cancel - TimeoutError: no token within 30 s"
NAMES = (
    "wheels",
    "collectives",
    "kernels",
    "accuracy",
    "serving",
    "docs",
    "images",
    "compiler",
    "bandwidth",
)
KEYS = {
    "docs": {"must_run": ["publish"]},
    "bandwidth": {"metrics": [{"artifact": "perf"}]},
}


def a_month(story, nights=NIGHTS, more=None):
    """Plays the nights. `more` maps further watches' names to their keys and their own nights."""
    dice, more = random.Random(7), more or {}
    keys = KEYS | {name: own for name, (own, _) in more.items()}
    names = (*NAMES, *more)
    watches = [
        {"name": name, "repo": f"acme/{name}", "workflow": "nightly.yml", **keys.get(name, {})}
        for name in names
    ]
    story.configure({"watches": watches})
    story.until(2)
    nightlies = {name: story.hub.repo(f"acme/{name}").workflow("nightly.yml") for name in names}
    for left in reversed(range(nights)):
        story.until(6)
        for name in NAMES:
            _night(name, nightlies[name], left, dice)
        for name, (_, night) in more.items():
            night(nightlies[name], left, dice)
        if left % 25 == 3 and left < nights - 3:
            story.poll_all()
    story.until(10)
    story.poll_all()
    return watches


def pytest_lines(*failed):
    """What pytest prints when these tests fail, each given as `NAME - ERROR`."""
    return (
        "=== test session starts ===",
        f"collected {len(failed) + 200} items",
        "=== short test summary info ===",
        *(f"FAILED {test}" for test in failed),
        f"=== {len(failed)} failed, 200 passed in 301.20s ===",
    )


def _night(name, nightly, left, dice):
    def usual():
        waited = timedelta(minutes=dice.choice((1, 2, 2, 3, 4, 6, 17)))
        took = timedelta(minutes=dice.randint(48, 75))
        return {"waited": waited, "took": took, "runner": f"node-{dice.randint(1, 6)}"}

    def jobs(failing=(), lines=COMPILER, publish=True):
        fault = {"failed_step": "Build and test", "log": log(*lines)}
        legs = [Job(leg, **usual(), **(fault if leg in failing else {})) for leg in LEGS]
        last = Job("publish", None if publish and not failing else "skipped", **usual())
        return [Job("build", **usual()), *legs, last]

    if (name, left) == ("wheels", 3):
        nightly.repo.commit("Split the engine from the transport", ["bench/bench.cpp"])
    if (name, left) == ("collectives", 0):
        nightly.repo.commit("Fuse the ring reduce", ["src/ring/allreduce.cpp"])
        nightly.repo.commit("Describe the new queue pairs", ["docs/rdma.md"])
    if (name, left) == ("kernels", 0):
        nightly.start([Job(LEGS[2], status="queued", labels=["mi355x"])], ago=timedelta(hours=3))
    elif (name == "accuracy" and left < 2) or (name == "images" and left > 17):
        pass
    elif name == "wheels" and left < 4:
        nightly.run(jobs=jobs(LEGS[2:]))
    elif name == "collectives" and left < 12:
        failed = [MOE, *[RING] * (left == 0), *[GATHER] * (2 < left < 6)]
        nightly.run(jobs=jobs(LEGS[2:], pytest_lines(*failed)))
    elif name == "serving" and left % 7 == 0:
        nightly.run(jobs=jobs(LEGS[:1], pytest_lines(STREAM))).rerun("success", jobs())
    elif name == "compiler" and left in (1, 2):
        nightly.run(jobs=jobs(LEGS[:1], ["torch.OutOfMemoryError: HIP out of memory."]))
    elif name == "bandwidth":
        _measure(nightly, jobs(), left, dice)
    else:
        nightly.run(jobs=jobs(publish=name != "docs" or left > 1))


def _measure(nightly, jobs, left, dice):
    if left == 2:
        nightly.repo.commit("Chunk the allreduce buffers", ["src/allreduce.cpp"])
    levels = {
        ("allreduce 1 GiB busbw", "GB/s"): 251 if left < 3 else 312,
        ("allgather 1 GiB busbw", "GB/s"): 288,
        ("dispatch latency", "us"): 41 if left < 12 else 55,
    }
    rows = [
        {"name": name, "unit": unit, "value": round(level * dice.gauss(1, 0.008), 2)}
        for (name, unit), level in levels.items()
    ]
    nightly.run(jobs=jobs).upload("perf", {"perf.json": json.dumps(rows)})
