"""Checks what concerns many watches: patterns, issue repositories, and issues left behind."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from bot.config import Config
from bot.config.file import ConfigReading
from bot.config.patterns import Pattern
from bot.config.watch import Watch
from bot.core.errors import BotError, did_you_mean
from bot.fleet.discovery.matches import candidates, reaches
from bot.fleet.discovery.records import FoundRepo
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.health.status import Status
from bot.onboarding.network import check_clock, check_commands
from bot.onboarding.results import CheckResult
from bot.reconcile.forget import strays

MATCHES_CHECKED = 20  # of each pattern, unless they are named; a check takes about ten requests


def sample(config: Config) -> list[Watch]:
    """The explicit watches, and the first few matches of each pattern."""
    matched = (config.matches_of(pattern)[:MATCHES_CHECKED] for pattern in config.patterns)
    return [*config.explicit, *(watch for watches in matched for watch in watches)]


def check_pattern(
    reading: ConfigReading, pattern: Pattern, found: Sequence[FoundRepo]
) -> Iterator[CheckResult]:
    """Lists what the pattern matches, or says why that is nothing."""

    def warning(key: str, problem: str) -> CheckResult:
        return CheckResult("warning", str(reading.fault(pattern, (key,), problem)))

    by_repo = defaultdict(list)
    for watch in (watches := reading.config.matches_of(pattern)):
        by_repo[watch.repo].append(watch.name)
    for repo, names in by_repo.items():
        yield CheckResult("ok", f"matches in {repo}: {', '.join(names)}")
    if len(watches) > MATCHES_CHECKED:
        text = f"of these {len(watches)} watches the first {MATCHES_CHECKED} are checked"
        yield CheckResult("note", f"{text}; name others to check them, as in `bot check 'NAME-*'`")
    reached = [one for one in found if reaches(pattern, one) and not one.repository.archived]
    if not watches and (why := _why_nothing(pattern, reached)):
        yield warning(why[0], f"matches nothing, since {why[1]}")
    elif not watches:
        yield CheckResult("note", "every workflow that it matches is watched by another entry")


def _why_nothing(pattern: Pattern, reached: Sequence[FoundRepo]) -> tuple[str, str] | None:
    """The key that is to blame, and why. None if other entries have taken its matches."""
    if not reached:
        return "repo", f"the bot sees no repository {pattern.repo} that is not archived or a fork"
    if not (kept := [one for one in reached if not pattern.exclusions(one.repository.name)]):
        return "exclude", "every repository is excluded"
    branches = [
        workflows
        for one in kept
        for branch, workflows in one.workflows.items()
        if branch not in one.deleted and pattern.fits_branch(branch, one.repository.default_branch)
    ]
    if pattern.branch and not branches:
        return "branch", f"there is no branch {' or '.join(pattern.branch)}"
    fitting = [(one.repository.name, w.file) for one in kept for _, w in candidates(pattern, one)]
    if not fitting and pattern.workflow == "*":
        return "workflow", "no workflow there has a schedule"
    if not fitting:
        hint = did_you_mean(pattern.workflow, {w.file for files in branches for w in files})
        return "workflow", f"there is no workflow {pattern.workflow}{hint}"
    if all(pattern.exclusions(repo, file) for repo, file in fitting):
        return "exclude", "every workflow is excluded"
    return None


def check_issue_repos(
    github: GitHub, catalog: Catalog, repos: Sequence[str]
) -> Iterator[CheckResult]:
    """Whether `/bot` commands work in each, and whether GitHub's time there is the host's."""
    api = None
    for repo in repos:
        with suppress(BotError):  # the check of its watches has told of that
            api, _ = catalog.repository(github.repo(repo))
            yield from check_commands(api, github.identity)
    with suppress(BotError):
        yield from check_clock(api) if api else ()


def check_left_behind(
    github: GitHub,
    catalog: Catalog,
    repos: Sequence[str],
    watches: Sequence[Watch],
    stored: Sequence[Status],
    of_other_configs: Container[str],
) -> Iterator[CheckResult]:
    """Names the open issues that no watch keeps: those in `stored`, and any others in `repos`."""
    urls = {status.name: status.issue_url for status in stored}
    for repo in repos:
        with suppress(BotError):
            urls |= {one.name: one.issue.url for one in strays(github, catalog, [repo], watches)}
    for name, url in sorted(urls.items()):
        if name not in of_other_configs:
            advice = f"unless a bot elsewhere watches it, `bot forget {name}` closes it"
            yield CheckResult("warning", f"{name} still has {url} open; {advice}")
