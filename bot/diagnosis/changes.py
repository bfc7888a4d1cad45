"""Says how a failed job's environment differs from the last green one's."""

import re

from bot.model.environment import Change, Environment

_FRAMEWORKS = re.compile(
    r"(?:py)?torch|triton|jax|tensorflow|transformers|numpy|python$|vllm|deepspeed|flash-attn"
)
_GPU_RUNTIMES = re.compile(r"nvidia|cuda|cudnn|rocm|hip|[nr]ccl|amd")


def changed(green: Environment, red: Environment) -> tuple[Change, ...]:
    """The packages that differ, the likeliest to matter first."""
    before, after = green.packages | _not_yet_replaced(green, red), red.packages
    names = before.keys() & after.keys()
    # The green job ran to its end, so what it never mentions is new, unless it only said less.
    if before and (green.listed or not red.listed):
        names |= after.keys()
    if green.listed and red.listed:
        names |= before.keys()
    changes = (Change(name, before.get(name), after.get(name)) for name in names)
    return tuple(sorted((each for each in changes if each.before != each.after), key=_rank))


def changed_platform(green: Environment, red: Environment) -> tuple[Change, ...]:
    """The images and the facts about the runner that both logs give, and that differ."""
    before, after = green.images | green.runner, red.images | red.runner
    return tuple(
        Change(name, before[name], value)
        for name, value in after.items()
        if before.get(name, value) != value
    )


def _not_yet_replaced(green: Environment, red: Environment) -> dict[str, str]:
    """What the green job had where the failed one stopped, if it went on to replace that."""
    if red.failed_in is None:
        return {}
    versions = {}
    for name, steps in green.replaced.items():
        # How far the failed job got into its last step shows only in what it has.
        if (now := red.packages.get(name, "")) in steps and steps[now] >= red.failed_in:
            versions[name] = now
        elif later := [version for version in steps if steps[version] > red.failed_in]:
            versions[name] = min(later, key=steps.__getitem__)
    return versions


def _rank(change: Change) -> tuple[bool, bool, bool, int, str]:
    """Frameworks, then GPU runtimes, then the rest; among each, the larger step first."""
    name = change.name.rpartition("/")[2]
    parts = zip((change.before or "").split("."), (change.after or "").split("."), strict=False)
    step = next((place for place, (old, new) in enumerate(parts) if old != new), 9)
    came_or_went = change.before is None or change.after is None
    return came_or_went, not _FRAMEWORKS.match(name), not _GPU_RUNTIMES.match(name), step, name
