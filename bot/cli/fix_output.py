"""What `bot revert`, `bot pin` and `bot unpin` print: the change, its cost, and the result."""

import re
from dataclasses import replace
from typing import Any

from bot.cli.bisect_output import Show, print_cost, sought_words
from bot.experiments.fix_context import fix_data
from bot.experiments.kinds import KINDS
from bot.experiments.packages import left_out_of, packages_of
from bot.experiments.proposal import Proposal
from bot.experiments.records import Experiment
from bot.issues.assessment import Assessment
from bot.render.markdown import unescape
from bot.render.templates import Templates

MOST_LISTED = 8


def print_proposal(
    proposal: Proposal, assessment: Assessment, show: Show, *, agreed: bool
) -> dict[str, Any]:
    """Shows the change and its likely cost, and returns the same as `--dry-run --json` has it."""
    record, packages = proposal.experiment, proposal.terms.packages
    fix, seeks = record.fix, KINDS[record.kind].seeks
    assert fix
    if seeks:
        show(f"To mend:      {sought_words(record)}")
    if fix.commit:
        show(f"Reverts:      {fix.commit.sha[:7]} {fix.commit.subject}")
    if packages:
        label = "Searches" if len(packages) > 1 and not fix.asked else f"{record.kind.title()}s"
        more = f" and {len(packages) - MOST_LISTED} more" * (len(packages) > MOST_LISTED)
        listed = ", ".join(f"{one.name} {one.version}" for one in packages[:MOST_LISTED])
        show(f"{label + ':':<14}{listed}{more}")
    if left_out := left_out_of(record, assessment):
        show(f"Leaves out:   {', '.join(left_out)}; name one to see why it cannot be pinned")
    show(f"Base:         {fix.base[:7]}, the tip of {assessment.snapshot.branch}")
    show(f"Branch:       {record.ref}")
    show(f"Draft starts: {', '.join(assessment.draft_starts) or 'no workflow'}")
    runs = KINDS[record.kind].usual_runs(record)
    cost = print_cost(proposal, assessment, runs, show, agreed=agreed)
    status = replace(record, pins=packages).fix_status
    assert status
    where = {"base": fix.base, "branch": record.ref, "draft_starts": assessment.draft_starts}
    return status.as_json() | where | cost


def with_named_pins(record: Experiment, assessment: Assessment) -> Experiment:
    """The record with the names and versions that `issue.logs: false` has kept out of it."""
    packages = packages_of(record, assessment)
    if not packages or all(one.name for one in record.pins):
        return record
    tried = [one.parts for one in record.trials if one.parts] or [()]
    parts = KINDS[record.kind].decide(record, ()).parts or tried[-1]
    return replace(record, pins=tuple(packages[part] for part in parts))


def print_result(
    record: Experiment, assessment: Assessment, templates: Templates, show: Show
) -> None:
    """Prints what the issue says of it."""
    show(plain(templates.part("fix_result.md", {"fix": fix_data(record, assessment.public)})))
    if record.is_running:
        show("`bot serve` or each `bot poll` takes it further, and --wait follows it here.")


def plain(markdown: str) -> str:
    """Markdown as a terminal shows it well: no bold, and links with their addresses."""
    text = re.sub(r"\[(`\w+`)\]\(\S+?\)", r"\1", markdown)
    text = re.sub(r"(?<!\\)\[([^\]]*)\]\((\S+?)\)", r"\1 (\2)", text)
    return unescape(re.sub(r"\n{3,}", "\n\n", text.replace("**", "")))
