"""What happens at GitHub in the demo's week. It is all invented. The bot's part is not scripted."""

from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from functools import partial

from bot.demo import logs, projects
from bot.demo.script import (
    EARLIER,
    FRI,
    MON,
    SAT,
    SUN,
    THU,
    TUE,
    WED,
    Scene,
    at,
    command,
    routine,
    run,
)
from bot.demo.standin import Job, Run, Workflow

FEATURED = "mori-nightly"  # the watch whose issue is shown in full


def scenes(workflows: Mapping[str, Workflow]) -> list[tuple[str, Scene]]:
    """Every scene with its watch's name, in order of time. Those before Monday are history."""
    told = [(name, scene) for name, flow in workflows.items() for scene in _STORIES[name](flow)]
    return sorted(told, key=lambda entry: entry[1].at)


def _deepspeed(flow: Workflow) -> Iterator[Scene]:
    """A package moves under it, and the bot proves a pin. Later its runner goes offline."""

    def break_and_report() -> None:
        red = run(flow, projects.deepspeed(logs.IMPORT_ERROR, "5.3.0"), 35)
        body, labels = f"The nightly failed: {red.html_url}", ["ci-failure"]
        title = "amd-mi200 CI test failure"
        flow.repo.open_issue(title, body, by="github-actions[bot]", labels=labels)

    def end_the_trial() -> None:
        for trial in _live(flow):
            is_held = "transformers==5.2.0" in trial.tested.text("constraints.txt")
            moved = projects.deepspeed(logs.IMPORT_ERROR, "5.3.0")
            trial.finish(jobs=projects.deepspeed() if is_held else moved)

    def merge() -> None:
        for pull in flow.repo.pulls.values():
            pull.merge()

    queued = projects.unfinished(projects.deepspeed(), "queued")
    yield from routine(flow, projects.deepspeed, EARLIER, "00:55", 35, red=(-17, -16))
    yield Scene(
        at(MON, "00:55"),
        "The nightly fails with no new commit. Its own last step opens an issue.",
        break_and_report,
    )
    yield Scene(at(MON, "01:35"), "The run with the pin passes.", end_the_trial)
    yield Scene(at(MON, "02:15"), "So does the second.", end_the_trial)
    yield Scene(at(MON, "08:30"), "A maintainer merges the draft.", merge)
    yield Scene(
        at(TUE, "00:55"), "The nightly passes.", lambda: run(flow, projects.deepspeed(), 35)
    )
    yield from routine(flow, projects.deepspeed, range(WED, SUN), "00:55", 35)
    yield Scene(at(SUN, "00:20"), "", partial(flow.start, queued))
    yield Scene(at(SUN, "03:25"), "The runner is offline. No step runs, so none can report it.")


def _mori(flow: Workflow) -> Iterator[Scene]:
    """It is red already. One test is flaky, one is fixed, and a new one fails on top."""

    def jobs(day: int) -> list[Job]:
        spells = {
            logs.QUEUE_PAIR_TEST: range(-12, 7),
            logs.DISPATCH_TEST: range(-9, 7),
            logs.COMBINE_TEST: range(-9, THU),
            logs.RING_TEST: range(SUN, 7),
        }
        failed = [test for test, days in spells.items() if day in days]
        retried = [logs.BARRIER_TEST] if day in (-15, -5, TUE) else []
        return projects.mori_with(logs.pytest_output(failed, retried), passes=not failed)

    def land(*commits: tuple[str, str]) -> None:
        for subject, file in commits:
            flow.repo.commit(subject, [file])

    def start_tonight() -> None:
        built, *tests = jobs(SAT)[:-2]
        flow.start([built, *projects.unfinished(tests, "in_progress")], ago=timedelta(minutes=40))

    flow.cancels_in_progress = True
    flow.next_number = 382
    told = {
        MON: "It fails as before.",
        THU: "One of the three failing tests passes again.",
        SUN: "A fourth test fails, after five commits.",
    }
    for day in [*range(EARLIER.start, SAT), SUN]:
        yield Scene(at(day, "03:50"), told.get(day, ""), partial(run, flow, jobs(day), 90))
    for day, *commits in (
        (-13, ("Post two queue pairs for each peer", "src/rdma/queue_pair.cpp")),
        (-10, ("Send tokens to their experts in FP8", "src/moe/dispatch.cpp")),
        (WED, ("Scale the combined tokens back", "src/moe/combine.cpp")),
        (
            SAT,
            ("Describe the new queue pairs", "docs/rdma.md"),
            ("Fuse the ring reduce", "src/ring/allreduce.cpp"),
            ("Batch small writes", "src/io/writer.cpp"),
            ("Name the wheel after its ROCm version", "setup.py"),
            ("Log each rank's device", "src/logging.cpp"),
        ),
    ):
        yield Scene(at(day, "16:00"), "", partial(land, *commits))
    yield Scene(at(SAT, "03:00"), "", start_tonight)
    yield command(
        flow, at(SAT, "03:00"), "/bot dispatch --yes", "While a run is live, a maintainer"
    )
    yield Scene(at(SAT, "03:50"), "", lambda: flow.runs[-1].finish(jobs=jobs(SAT)))


def _torchcomms(flow: Workflow) -> Iterator[Scene]:
    """The package that broke DeepSpeed breaks it too. Later a download fails once."""

    def push(subject: str, error: str = "") -> None:
        flow.repo.commit(subject)
        run(flow, projects.torchcomms(error, "5.3.0"), 6 if error else 40)

    yield from routine(flow, projects.torchcomms, EARLIER, "15:10", 40, red=(-20, -6))
    yield Scene(
        at(MON, "11:30"),
        "A pull request fails, from a fork whose branch is also called main.",
        partial(flow.run, jobs=projects.torchcomms(logs.ASSERTION_ERROR), fork=True),
    )
    yield Scene(
        at(MON, "15:10"),
        "A run on main fails with the same error as DeepSpeed's.",
        partial(push, "Mend a typo in the README", logs.IMPORT_ERROR),
    )
    yield Scene(at(TUE, "11:00"), "Its fix lands too.", partial(push, "Use the new cache class"))
    yield Scene(
        at(WED, "14:05"),
        "A download breaks off.",
        partial(push, "Add a timeout to barrier", logs.DOWNLOAD_ERROR),
    )
    mended = partial(projects.torchcomms, transformers="5.3.0")
    yield Scene(
        at(WED, "14:45"), "The second attempt passes.", lambda: flow.runs[-1].finish(jobs=mended())
    )
    yield from routine(flow, mended, [THU, FRI, SAT], "15:10", 40)


def _wheels(flow: Workflow) -> Iterator[Scene]:
    """One of its four builders has a full disk. On Sunday nothing starts it."""
    told = {
        MON: "Each day another wheel fails: whichever is built on builder-3.",
        FRI: "Somebody has taken builder-3 out of the pool.",
    }
    for day in range(EARLIER.start, SUN):
        names = ["builder-1", "builder-2", "builder-3" if day < FRI else "builder-5", "builder-4"]
        builders = names[day % 4 :] + names[: day % 4]
        jobs = projects.wheels(logs.DISK_ERROR if -9 <= day < FRI else "", builders)
        yield Scene(at(day, "12:20"), told.get(day, ""), partial(run, flow, jobs, 45, "nightly"))
    yield Scene(at(SUN, "17:45"), "The cron in another repository has not pushed the branch.")


def _atom(flow: Workflow) -> Iterator[Scene]:
    """It stays green while its score drops. A bisect finds the commit, and a revert is proven."""
    quantizer = "atom/vision_fp8.py"
    commits = {
        "Cache the rotary tables": "atom/rotary.py",
        "Pin the tokenizer's threads": "atom/tokenizer.py",
        "Overlap prefill with decode": "atom/engine.py",
        "Quantize the vision tower to FP8": quantizer,
        "Raise the scheduler's batch size": "atom/scheduler.py",
        "Skip empty image tiles": "atom/tiles.py",
    }

    def land_commits() -> None:
        for subject, file in commits.items():
            flow.repo.commit(subject, [file], by="maintainer")

    def report(made: Run) -> None:
        score = (0.716 if quantizer in made.tested.tree else 0.761) + made.number * 7 % 5 / 1000
        name = f"mmstar-validation-Qwen3.5-35B-{made.id}"
        made.upload(name, {"atom_mmstar_client.log": logs.score_table(score)})

    def night() -> None:
        report(run(flow, projects.atom(), 240))

    def is_live(on: str) -> bool:
        return any(one.branch.startswith(on) for one in _live(flow))

    def finish() -> None:
        report(_live(flow)[0].finish(jobs=projects.atom()))

    yield Scene(at(-3, "16:00"), "", land_commits)
    for day in [*EARLIER, WED, FRI, SAT, SUN]:
        yield Scene(at(day, "09:40"), "", night)
    yield Scene(at(MON, "09:40"), "It is green, but its score is lower for a third night.", night)
    yield command(flow, at(MON, "10:00"), "/bot bisect")
    for hours in (14, 18, 22, 26, 38, 42, 46):  # of which the bot uses as many as it needs
        when = at(MON, f"{hours}:00")
        yield Scene(when, "The run at an older commit ends.", finish, partial(is_live, "main"))
    yield Scene(at(TUE, "09:40"), "The next nightly is as low.", night)
    yield command(flow, at(WED, "10:00"), "/bot revert")
    for hour, which in (("14:00", "first"), ("18:00", "second")):
        told = f"The {which} run with the revert ends."
        yield Scene(at(WED, hour), told, finish, partial(is_live, "bot/"))
    yield command(
        flow, at(WED, "20:00"), "/bot accept", "FP8 is worth it after all. The maintainer"
    )
    yield Scene(at(THU, "11:05"), "GitHub has dropped the 05:00 slot. There is no run at all.")
    yield Scene(at(THU, "15:05"), "The run that was dispatched passes.", finish)


def _rccl(flow: Workflow) -> Iterator[Scene]:
    """It goes green without running its test."""

    def skip_the_test() -> None:
        flow.repo.commit("Rename the GPU families", [flow.path])
        run(flow, projects.rccl(test="skipped"), 25)

    yield from routine(flow, projects.rccl, range(EARLIER.start, FRI), "19:30", 200, red=(-4, -3))
    yield Scene(at(FRI, "13:20"), "A run is green, but its only test was skipped.", skip_the_test)
    yield command(flow, at(FRI, "14:00"), "/bot dispatch --yes")


def _live(flow: Workflow) -> list[Run]:
    return [one for one in flow.runs if one.status != "completed"]


_STORIES: dict[str, Callable[[Workflow], Iterator[Scene]]] = {
    "deepspeed-mi200": _deepspeed,
    "mori-nightly": _mori,
    "torchcomms": _torchcomms,
    "torchcomms-wheels": _wheels,
    "atom-mmstar": _atom,
    "rccl-multi-node": _rccl,
}
