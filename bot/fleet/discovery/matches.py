"""Turns patterns, and what discovery has found, into ordinary watches."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.config.patterns import Match, Pattern, is_glob, names_workflow
from bot.config.watch import EVENTS, MAX_NAME, Watch, default_name
from bot.core.globs import matches_name
from bot.core.serialization import digest
from bot.fleet.discovery.records import FoundRepo, FoundWorkflow


def find_matches(
    patterns: Sequence[Pattern], explicit: Sequence[Watch], found: Iterable[FoundRepo]
) -> list[Match]:
    """Every match, by name. An explicit watch wins over a pattern, and so does an earlier one."""
    taken = {watch.name.casefold() for watch in explicit}
    by_repo = defaultdict(list)
    for watch in explicit:
        by_repo[watch.repo.casefold()].append(watch)
    matches = []
    for repo in sorted(found, key=lambda one: one.repository.id):  # the older keeps a shared name
        listed = [watch for name in _names(repo) for watch in by_repo[name]]
        for pattern, branch, workflow in _claimed(patterns, repo):
            if any(_is_of(watch, repo, branch, workflow) for watch in listed):
                continue
            name = _name(pattern, repo, branch, workflow.file)
            if name.casefold() in taken:
                mark = digest(repo.first_name.casefold(), workflow.file, branch)[:6]
                name = f"{name[: MAX_NAME - 7]}-{mark}"
            taken.add(name.casefold())
            matches.append(_match(name, pattern, repo, branch, workflow))
    return sorted(matches, key=lambda match: match.watch.name)


def reaches(pattern: Pattern, repo: FoundRepo) -> bool:
    """Whether the pattern's `repo` takes the repository in, leaving `exclude` aside."""
    if not is_glob(pattern.repo):
        return pattern.repo.casefold() in _names(repo)
    repository = repo.repository
    fits = matches_name(repository.name, pattern.repo)
    return fits and not (repository.fork or repository.disabled)


def candidates(pattern: Pattern, repo: FoundRepo) -> Iterator[tuple[str, FoundWorkflow]]:
    """The branches and workflows that fit the pattern, before any is excluded."""
    if not reaches(pattern, repo):
        return
    for branch, workflows in sorted(repo.workflows.items()):
        if pattern.fits_branch(branch, repo.repository.default_branch):
            yield from ((branch, one) for one in workflows if _fits(pattern, one))


def _fits(pattern: Pattern, workflow: FoundWorkflow) -> bool:
    if pattern.workflow == "*":
        return "schedule" in workflow.events
    # A file that cannot be parsed may have no known events, and is watched so that this is told.
    followable = not workflow.events or any(event in EVENTS for event in workflow.events)
    return followable and pattern.fits_file(workflow.file, workflow.display_name)


def _claimed(
    patterns: Sequence[Pattern], repo: FoundRepo
) -> Iterable[tuple[Pattern, str, FoundWorkflow]]:
    claims: dict[tuple[str, str], tuple[Pattern, str, FoundWorkflow]] = {}
    for pattern in patterns:
        for branch, workflow in candidates(pattern, repo):
            if not pattern.exclusions(repo.repository.name, workflow.file):
                claims.setdefault((branch, workflow.file), (pattern, branch, workflow))
    return claims.values()


def _names(repo: FoundRepo) -> tuple[str, ...]:
    return (repo.repository.name.casefold(), *repo.aliases)


def _is_of(watch: Watch, repo: FoundRepo, branch: str, workflow: FoundWorkflow) -> bool:
    same_branch = (watch.branch or repo.repository.default_branch) == branch
    return same_branch and names_workflow(watch.workflow, workflow.file, workflow.display_name)


def _name(pattern: Pattern, repo: FoundRepo, branch: str, file: str) -> str:
    """The name that the watch would have in a list, and then any branch but the default one."""
    spelt = repo.first_name if is_glob(pattern.repo) else pattern.repo
    name = pattern.name or default_name(spelt, file)
    if branch != repo.repository.default_branch:
        name += re.sub(r"[^a-z0-9._-]+", "-", f"-{branch.lower()}")
    return name[:MAX_NAME]


def _match(
    name: str, pattern: Pattern, repo: FoundRepo, branch: str, workflow: FoundWorkflow
) -> Match:
    on_default = branch == repo.repository.default_branch
    watch = pattern.watch(
        name=name,
        repo=repo.repository.name,
        workflow=workflow.file,
        branch=None if on_default else branch,
        events=pattern.events or (() if on_default else _events_elsewhere(workflow)),
    )
    return Match(watch, pattern, ended=repo.repository.archived or branch in repo.deleted)


def _events_elsewhere(workflow: FoundWorkflow) -> tuple[str, ...]:
    """The events to follow on a branch other than the default, where no schedule runs."""
    if "schedule" not in workflow.events:
        return ()
    others = ("push", "workflow_dispatch") if workflow.started_by_push else ("workflow_dispatch",)
    return ("schedule", *[event for event in others if event in workflow.events][:1])
