"""Works out what `bot init` proposes: a pattern for an owner, and watches for a repository."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bot.config.patterns import Pattern, is_glob
from bot.core.errors import BadInput
from bot.core.names import repo_name, without_host, workflow_name
from bot.fleet.discovery.collect import Discoverer
from bot.fleet.discovery.matches import find_matches
from bot.onboarding.survey import Caution, Draft, Survey, survey
from bot.reconcile.collect import Collector


@dataclass
class ProposedConfig:
    """The patterns and watches that `bot init` would write, with its warnings."""

    patterns: list[tuple[Pattern, list[str]]] = field(default_factory=list)  # with their matches
    drafts: list[Draft] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)


def repo_or_glob(target: str) -> str:
    """`owner/repo`, or for an owner alone `owner/*`. Raises ValueError."""
    path = re.sub(r"^orgs/([\w-]+)/repositories$|^@([\w-]+)$", r"\1\2", without_host(target))
    glob = f"{path}/*" if re.fullmatch(r"[\w-]+", path, re.ASCII) else path
    if not is_glob(glob):
        return repo_name(target)
    if not re.fullmatch(r"[\w-]+/[\w.*?-]+", glob, re.ASCII):
        raise ValueError(f"{target!r} should name one owner and its repositories, like acme/*")
    return glob


def propose(
    collector: Collector, targets: Sequence[str], workflows: Sequence[str], issue_repo: str | None
) -> ProposedConfig:
    """Reads every target, which `repo_or_glob` has given. Raises BotError."""
    proposal, repos = ProposedConfig(), [target for target in targets if not is_glob(target)]
    if repos:
        _check_wanted(collector, repos, workflows, issue_repo)
    for repo in repos:
        found = survey(collector, repo, workflows, issue_repo)
        proposal.drafts += found.drafts
        proposal.cautions += [*found.cautions, *_why_nothing(repo, found)]
    for glob in dict.fromkeys(filter(is_glob, targets)):
        for workflow in workflows or ["*"]:
            _add_pattern(proposal, collector, Pattern(repo=glob, workflow=workflow), issue_repo)
    return proposal


def _add_pattern(
    proposal: ProposedConfig, collector: Collector, pattern: Pattern, issue_repo: str | None
) -> None:
    """Adds the pattern, and a watch for each match that needs keys of its own."""
    store = collector.store
    discoverer = Discoverer(collector.github, collector.catalog, store.discovered, collector.clock)
    for problem in discoverer.run([pattern], ()):
        if isinstance(problem, BadInput):
            raise BadInput(f"{problem}; for one repository, write owner/repo")
        raise problem
    watches = [m.watch for m in find_matches([pattern], (), store.discovered.all()) if not m.ended]
    if not watches:
        proposal.cautions.append(Caution(pattern.label, "it matches no workflow"))
        return
    proposal.patterns.append((pattern, [watch.name for watch in watches]))
    wanted = () if pattern.workflow == "*" else (workflow_name(pattern.workflow),)
    for repo in dict.fromkeys(watch.repo for watch in watches):
        found = survey(collector, repo, wanted, issue_repo)
        proposal.drafts += filter(_needs_its_own_entry, found.drafts)
        # The pattern takes in what a list would leave out.
        proposal.cautions += [one for one in found.cautions if not one.text.startswith("left out")]


def _needs_its_own_entry(draft: Draft) -> bool:
    file = draft.file
    asks_first = file.publishes or draft.chain.workflows
    return bool(asks_first or file.switches or file.issue_step or draft.events)


def _check_wanted(
    collector: Collector, repos: Sequence[str], workflows: Sequence[str], issue_repo: str | None
) -> None:
    catalog = collector.catalog
    apis = [catalog.repository(collector.github.repo(repo, issue_repo))[0] for repo in repos]
    for name in workflows:
        if not any(catalog.workflow(api, name) for api in apis):
            raise catalog.no_such_workflow(apis[0], name)


def _why_nothing(repo: str, found: Survey) -> Iterator[Caution]:
    if not found.drafts and found.unscheduled:
        others = ", ".join(found.unscheduled[:15])
        yield Caution(repo, f"it has no scheduled workflow; choose with --workflow from {others}")
    elif not found.drafts:
        yield Caution(repo, "it has no workflow to watch on its default branch")
