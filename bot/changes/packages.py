"""Says how a failed job's environment differs from the last green one's."""

import re
from dataclasses import replace

from bot.changes.blame import suspected_package
from bot.changes.commits import moved_commits
from bot.changes.hardware import changed_hardware
from bot.changes.records import Change
from bot.logs.records import Diagnosis, Environment

_FRAMEWORKS = re.compile(
    r"(?:py)?torch|triton|jax|tensorflow|transformers|numpy|python$|vllm|deepspeed|flash-attn"
)
_GPU_RUNTIMES = re.compile(r"nvidia|cuda|cudnn|rocm|hip|[nr]ccl|amd")


def changed(
    green: Environment, red: Environment, diagnosis: Diagnosis | None = None
) -> tuple[Change, ...]:
    """The packages that differ, the likeliest to matter first. The project's own are left out.

    Where a package's commit has moved, the commits stand for its versions.
    With the failed job's `diagnosis`, the package that its error points to is first and marked.
    """
    before, after = as_of_the_failure(green, red), _when_it_failed(red)
    names = before.keys() & after.keys()
    # The green job ran to its end, so what it never mentions is new, unless it only said less.
    if before and (green.listed or not red.listed):
        names |= after.keys()
    if green.listed and red.listed:
        names |= before.keys()
    # Without listings, a package is known to be gone only if the failed job alone removed it.
    names |= (before.keys() & red.replaced.keys()) - green.replaced.keys()
    # A name with a slash is a repository, as older records have it. `moved_commits` reads those.
    pairs = (Change(name, before.get(name), after.get(name)) for name in names if "/" not in name)
    moved = {each.name: each for each in pairs if each.before != each.after}
    moved |= {each.name: each for each in moved_commits(green, red)}
    own = {*green.own, *red.own}
    changes = sorted((each for each in moved.values() if each.name not in own), key=_rank)
    suspect = suspected_package(changes, diagnosis) if diagnosis else None
    marked = [replace(each, suspected=True) for each in changes if each.name == suspect]
    return (*marked, *(each for each in changes if each.name != suspect))


def as_of_the_failure(green: Environment, red: Environment) -> dict[str, str]:
    """The versions that the green job had at the point where the red one failed."""
    return green.packages | _not_yet_replaced(green, red.failed_in, _when_it_failed(red))


def changed_platform(green: Environment, red: Environment) -> tuple[Change, ...]:
    """The hardware, images and facts about the runner that both logs give, and that differ."""
    before, after = green.images | green.runner, red.images | red.runner
    return changed_hardware(green, red) + tuple(
        Change(name, before[name], value)
        for name, value in after.items()
        if before.get(name, value) != value
    )


def _when_it_failed(job: Environment) -> dict[str, str]:
    return job.packages | _replaced_after(job, job.failed_in)


def _replaced_after(job: Environment, step: int | None) -> dict[str, str]:
    """The versions that a job had in a step, of the packages that a later step replaced."""
    if step is None:
        return {}
    return {
        name: min(later, key=steps.__getitem__)
        for name, steps in job.replaced.items()
        if (later := [version for version in steps if steps[version] > step])
    }


def _not_yet_replaced(
    green: Environment, failed_in: int | None, red_packages: dict[str, str]
) -> dict[str, str]:
    """What the green job had where the failed one stopped, if it went on to replace that."""
    if failed_in is None:
        return {}
    # How far the failed job got into its last step shows only in what it has.
    return _replaced_after(green, failed_in) | {
        name: version
        for name, version in red_packages.items()
        if version in (steps := green.replaced.get(name, {})) and steps[version] >= failed_in
    }


def _rank(change: Change) -> tuple[bool, bool, bool, int, str]:
    """Frameworks, then GPU runtimes, then the rest; among each, the larger step first."""
    name = change.name
    parts = zip((change.before or "").split("."), (change.after or "").split("."), strict=False)
    step = next((place for place, (old, new) in enumerate(parts) if old != new), 9)
    came_or_went = change.before is None or change.after is None
    return came_or_went, not _FRAMEWORKS.match(name), not _GPU_RUNTIMES.match(name), step, name
