"""The template variables for what changed between two runs."""

from collections.abc import Sequence
from dataclasses import asdict

from markupsafe import Markup

from bot.changes.likely import likely_causes
from bot.changes.records import Range, Suspect
from bot.core.repos import Comparison
from bot.health.context import run_ref_data
from bot.render.markdown import quiet_link, shortened
from bot.render.templates import Data


def origin_data(found: Range, suspects: Sequence[Suspect], repo_url: str) -> Data:
    """What lies between a last good run and a first bad one."""
    commits = found.comparison
    known = commits and commits.status != "unknown"
    moved = [one for one in (*found.packages, *found.platform) if one not in found.hardware]
    return {
        "last_good": run_ref_data(found.good),
        "commits": commits.total if commits and known else None,
        "url": Markup(commits.url if commits else ""),
        "rewritten": bool(commits and not commits.tip_contains_base),
        "files_read": found.files_read,
        "suspects": [_suspect(one, repo_url) for one in likely_causes(found, suspects).suspects],
        "hardware": [asdict(one) for one in found.hardware],
        "packages": [asdict(one) for one in moved if one.suspected],
        "moved": [asdict(one) for one in moved if not one.suspected],
    }


def leading_changes(found: Range | None) -> Data:
    """The variables `changes`, `packages` and `platform`, and the two runs around them."""
    return {
        "changes": _commits(found.comparison) if found and found.comparison else None,
        "packages": [asdict(change) for change in found.packages] if found else [],
        "platform": [asdict(change) for change in found.platform] if found else [],
        "changes_from": run_ref_data(found.good if found else None),
        "changes_to": run_ref_data(found.bad if found else None),
    }


def _commits(comparison: Comparison) -> Data:
    return {
        "url": Markup(comparison.url),
        "total": comparison.total,
        "commits": [asdict(commit) | {"url": Markup(commit.url)} for commit in comparison.commits],
    }


def _suspect(suspect: Suspect, repo_url: str) -> Data:
    pull = f"{repo_url}/pull/{suspect.pull_request}"
    return asdict(suspect) | {
        "subject": shortened(suspect.subject.removesuffix(f" (#{suspect.pull_request})")),
        "url": Markup(suspect.url),
        "pull_request_url": Markup(quiet_link(pull) if suspect.pull_request else ""),
        "link": suspect.link.value,
    }
