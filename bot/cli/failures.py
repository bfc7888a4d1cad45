"""`bot failures`: each failing test or job that is stored, and since when it fails."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.output import AsJson, counted, note, print_json, say

if TYPE_CHECKING:
    from bot.failures.listing import WatchFailure
    from bot.failures.records import Failure

MOST_JOBS = 3
_COLOURS = {"new": "red", "flaky": "yellow", "fixed": "green"}


def failures(
    watches: Annotated[
        list[str] | None, typer.Argument(metavar="[WATCH]...", help="Default: every watch.")
    ] = None,
    flaky: Annotated[
        bool, typer.Option("--flaky", help="Show only the flaky ones, the flakiest first.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the failing tests and jobs, the new ones first, without asking GitHub.

    Example: bot failures mori-nightly --flaky
    """
    from bot.failures.listing import list_failures
    from bot.health.own_history import with_own_history

    with session.stored(watches or ()) as (store, chosen):
        found = list_failures(store, chosen, session.clock.now(), quote_all=True)
        own = store.watches.statuses(with_own_history(store, chosen))
        # A dry run stores runs, and no status.
        read = {one.name for one in own if one.read_at or store.runs.newest(one.name, 1)}
        unread = [one for one in chosen if one.name not in read]
        command = session.first_reading(store, unread)
    found = [one for one in found if one.lead.status == "flaky" or not flaky]
    if as_json:
        print_json({"failures": [one.as_json() for one in found]})
    elif found:
        _print(found)
    elif len(unread) < len(chosen):
        say("No flaky test or job is known." if flaky else "No failure is known.")
    if unread:
        who = unread[0].name if len(unread) == 1 else f"{len(unread)} watches"
        note(f"Nothing has been read yet for {who}; run {command}.")


def _print(found: Sequence["WatchFailure"]) -> None:
    """Failures with one past stand under one heading, so that a long list stays readable."""
    for (watch, status, past), alike in groupby(found, _heading):
        say(f"{watch}: {status}, {past}", _COLOURS.get(status), bold=True)
        for one in alike:
            _print_one(one.group)
        say()


def _heading(one: "WatchFailure") -> tuple[str, str, str]:
    lead, failure = one.lead, one.group
    if lead.status == "flaky":
        past = f"failed in {failure.failed_runs} of the last {failure.of_runs} runs"
        past += f" ({failure.rate:.0%})"
    elif lead.fixed_in:
        past = f"passed in run {lead.fixed_in.number}"
    else:
        past = f"since run {lead.first.number}{'' if lead.first_is_certain else ' or earlier'}"
        was = "last passed" if lead.first_is_certain else "last seen to pass"
        was = "last had its earlier error" if lead.error_changed else was
        past += f" ({was} in run {lead.last_good.number})" if lead.last_good else ""
    return one.watch, lead.status, past


def _print_one(failure: "Failure") -> None:
    lead, symptom = failure.lead, failure.lead.symptom
    apart = [
        leg
        for leg in failure.legs
        if leg.is_trouble and (leg.error, leg.first.number) != (lead.error, lead.first.number)
    ]
    jobs = [job for job in failure.jobs if job and all(job != leg.job for leg in apart)]
    more = f" and {len(jobs) - MOST_JOBS} more" if len(jobs) > MOST_JOBS else ""
    where = ", ".join(jobs[:MOST_JOBS]) + more or "the whole run"
    remarks = f" ({'probably ' * lead.allowed_by_guess}allowed to fail)" * lead.allowed
    if not lead.ran:
        hidden = " (not run lately)" if lead.is_test else " (not seen lately)"
        remarks += " (its latest log was not read)" if lead.was_unread else hidden
    remarks += " (it may have been removed)" * lead.may_be_removed
    remarks += f" (in the step {lead.own_step})" * bool(lead.own_step)
    remarks += " (for varying reasons)" * lead.erratic
    if symptom.tests_lost:
        remarks += f" (it took {counted(symptom.tests_lost, 'test')} with it)"
    say(f"  {symptom.test} in {where}{remarks}" if symptom.test else f"  {where}{remarks}")
    if symptom.cause or not symptom.test:
        say(f"      {symptom.cause or f'no cause line; kind: {symptom.kind}'}")
    for decision, in_jobs in _decisions(failure).items():
        only = "" if len(in_jobs) == len(failure.jobs) else f", in {', '.join(in_jobs)}"
        say(f"      {decision}{only}")
    if lead.is_trouble and (package := lead.package):
        moved = f"{package.before or 'absent'} → {package.after or 'absent'}"
        say(f"      the error points to {package.name} {moved}")
    for suspect in lead.suspects[:1] if lead.is_trouble else ():
        guess = "most likely" if suspect.strong else "may be related"
        guess = "culprit" if suspect.is_culprit else guess
        say(f"      {guess}: {suspect.sha[:7]} {suspect.subject} ({suspect.why})")
    for leg in apart[:MOST_JOBS]:
        error = f": {leg.symptom.cause}" if leg.error != lead.error else ""
        say(f"      also in {leg.job}, since run {leg.first.number}{error}")
    if len(apart) > MOST_JOBS:
        say(f"      and in {len(apart) - MOST_JOBS} more jobs, which --json lists")


def _decisions(failure: "Failure") -> dict[str, list[str]]:
    """Each decision in words, with the jobs in which it holds."""
    found = defaultdict(list)
    for leg in failure.legs:
        if aside := leg.quarantine:
            found[f"quarantined until {aside.until:%Y-%m-%d}{_by(aside.by)}"].append(leg.job)
        if link := leg.tracking:
            found[f"tracked in {link.url}{_by(link.by)}{' (closed)' * link.is_closed}"].append(
                leg.job
            )
    return found


def _by(who: str) -> str:
    return f" by {who}" if who else ""
