"""What a job ran on, and how that differs between two runs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Environment:
    """The packages, images and runner that one job's log mentions."""

    packages: dict[str, str] = field(default_factory=dict)  # name: version
    images: dict[str, str] = field(default_factory=dict)  # name: digest
    runner: dict[str, str] = field(default_factory=dict)  # "runner version", "runner image", ...
    listed: bool = False  # `packages` holds a whole listing, so an absent one is not installed
    # name: {an earlier version: the step that replaced it}. Steps are counted from 1.
    replaced: dict[str, dict[str, int]] = field(default_factory=dict)
    failed_in: int | None = None  # the first step that failed
    own: tuple[str, ...] = ()  # the packages that were built from the project's checkout


@dataclass(frozen=True)
class Change:
    """A package, image or runner that differs from the last green run's."""

    name: str
    before: str | None
    after: str | None
    suspected: bool = False  # the error points to this package
