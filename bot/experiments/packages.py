"""The packages that a pin may hold back, and whether a log bears a pin out. This is pure."""

from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from bot.changes.drift import SHORTEST_HASH
from bot.changes.records import Change
from bot.experiments.records import Experiment, Package
from bot.experiments.targets import Target, find_target, range_of
from bot.failures.records import Leg
from bot.issues.assessment import Assessment
from bot.logs.records import Environment


def pointed_to(target: Target) -> Change | None:
    """The package that the failure's error points to, if it has a version to go back to."""
    package = target.subject.package if isinstance(target.subject, Leg) else None
    return package if package and package.before and package.after else None


def moved_packages(assessment: Assessment, target: Target) -> list[Change]:
    """Those that the last good run had at another version, the likeliest first."""
    found = range_of(assessment, target)
    changes = (pointed_to(target), *(found.packages if found else ()))
    moved = {(one.name, one.before): one for one in changes if one and one.before and one.after}
    return list(moved.values())


def held_back(change: Change) -> Package:
    return Package(change.name, change.before or "")


def as_typed(word: str) -> Package:
    """`NAME==VERSION` or `NAME`, whose version is then empty."""
    name, _, version = word.partition("==")
    return Package(canonicalize_name(name.strip()), version.strip())


def packages_of(experiment: Experiment, assessment: Assessment) -> tuple[Package, ...] | None:
    """The packages that the record's ids stand for, or None unless all are known now."""
    if not (fix := experiment.fix) or not fix.packages:
        return ()
    known = [as_typed(f"{word}=={fix.pinned_at}" if fix.pinned_at else word) for word in fix.asked]
    if target := find_target(assessment, experiment.sought):
        known += map(held_back, moved_packages(assessment, target))
    by_id = {one.id: one for one in known}
    return tuple(by_id[one] for one in fix.packages) if by_id.keys() >= {*fix.packages} else None


def left_out_of(experiment: Experiment, assessment: Assessment) -> list[str]:
    """The names of the packages that a search leaves out, as far as they are known now."""
    ids = experiment.fix.left_out if experiment.fix else ()
    target = find_target(assessment, experiment.sought) if ids else None
    moved = moved_packages(assessment, target) if target else ()
    return [one.name for one in moved if held_back(one).id in ids]


def versions_in(job: Environment, name: str) -> list[str]:
    """The version, and the commit, at which a job had the package when it failed or ended."""
    later = {
        version: step
        for version, step in job.replaced.get(name, {}).items()
        if job.failed_in is not None and step > job.failed_in
    }
    version = min(later, key=later.__getitem__, default=job.packages.get(name))
    clones = (shas for repo, shas in job.commits.items() if name in (repo, job.built.get(repo)))
    return [*filter(None, [version]), *(list(shas)[-1] for shas in clones if shas)]


def has_installed(job: Environment, package: Package) -> bool:
    return any(_is_the_version(one, package.version) for one in versions_in(job, package.name))


def _is_the_version(installed: str, pinned: str) -> bool:
    short, long = sorted((installed, pinned), key=len)
    is_a_commit = len(short) >= SHORTEST_HASH and short.isalnum()
    if short == long or (is_a_commit and long.startswith(short)):
        return True
    try:
        return Specifier(f"=={pinned}").contains(installed, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return False
