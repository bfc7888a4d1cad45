"""The template variables for a fix and its drafts. Give these a public assessment."""

from dataclasses import asdict
from urllib.parse import quote

from markupsafe import Markup

from bot.experiments.common_context import (
    candidate_data,
    commit_data,
    run_url,
    sought_data,
    standing_data,
    trial_data,
)
from bot.experiments.packages import left_out_of, packages_of
from bot.experiments.records import Answer, Effects, Experiment, OwnDraft, Parts
from bot.experiments.targets import Target, answer_by_level, find_target
from bot.failures.records import Leg
from bot.issues.assessment import Assessment
from bot.numbers.records import Regression
from bot.render.markdown import quiet_link
from bot.render.templates import Data


def fix_data(experiment: Experiment, assessment: Assessment) -> Data:
    snapshot, fix, effects = assessment.snapshot, experiment.fix, experiment.effects
    assert fix
    home, packages = snapshot.repository.url, packages_of(experiment, assessment)
    target, issue = find_target(assessment, experiment.sought), assessment.tracker.issue
    is_here = snapshot.repository.id == assessment.tracker.repository.id

    def names(parts: Parts) -> list[str]:
        return [packages[part].name for part in parts] if packages else []

    trials = [
        trial_data(trial, home)
        | {"parts": len(trial.parts), "names": names(trial.parts), "ignored": len(trial.ignored)}
        for trial in experiment.trials
    ]
    changed = [one for one in experiment.trials if one.parts]
    same = experiment.judged(changed[-1].parts) if changed else []
    pins = [asdict(one) for one in snapshot.watch.public(experiment.pins)]
    return standing_data(experiment, snapshot) | {
        "watch": snapshot.watch.name,
        "watched_branch": snapshot.branch,
        "base": commit_data(home, fix.base),
        "asked": fix.asked,
        "commit": candidate_data(home, fix.commit) if fix.commit else None,
        "reverted": asdict(experiment.reverted) if experiment.reverted else None,
        "total": len(fix.packages),
        "left_out": {"count": len(fix.left_out), "names": left_out_of(experiment, assessment)},
        "pins": [one for one in pins if one["name"]],
        "pin_count": len(pins),
        "pinned_at": fix.pinned_at,
        "files": sorted({one.file for one in snapshot.watch.fix.pins})
        if snapshot.watch.fix
        else [],
        "trials": trials,
        "passes": sum(one.answer is not Answer.BAD for one in same),
        "last_run_url": run_url(home, changed[-1].run if changed else None),
        "effects": effects_data(snapshot.watch.public(effects), home) if effects else None,
        "draft": _draft_data(experiment.draft, assessment) if experiment.draft else None,
        # An issue in another repository may be private, and its address must not show here.
        "issue_url": Markup(issue.url if issue and is_here and (target or issue.is_open) else ""),
        "first_run_url": run_url(home, target.bad.id if target else None),
    }


def effects_data(effects: Effects, home: str) -> Data:
    names = ("broken", "mended", "failing", "not_run", "left_out", "skipped", "unread")
    lists = {name: getattr(effects, name) for name in names}
    return {
        name: vars(some) | {"first": list(map(sought_data, some.first))}
        for name, some in lists.items()
    } | {"run_url": run_url(home, effects.run), "base_run_url": run_url(home, effects.base_run)}


def drafts_data(experiment: Experiment, assessment: Assessment) -> list[Data]:
    """The drafts that are open or merged, for as long as what they mend is not fixed."""
    home = assessment.snapshot.repository.url
    return [
        _draft_data(draft, assessment)
        | {"failed_since_url": run_url(home, _failed_since(draft, target, assessment))}
        for draft in experiment.drafts
        if draft.state != "closed" and (target := find_target(assessment, draft.sought))
        if target.bad.number <= draft.began_in or target.flaky
    ]


def _failed_since(draft: OwnDraft, target: Target, assessment: Assessment) -> int | None:
    """The latest run with the trouble, if that began after the draft was merged."""
    subject = target.subject
    number = subject.latest.number if isinstance(subject, Leg) else subject.latest
    run = next((one for one in assessment.snapshot.runs if one.number == number), None)
    if not (run and draft.merged_at and target.is_open):
        return None
    is_worse = isinstance(subject, Leg) or _is_at_the_worse_level(subject)
    return run.id if is_worse and run.created_at.timestamp() > draft.merged_at.timestamp() else None


def _is_at_the_worse_level(one: Regression) -> bool:
    return answer_by_level(one.recent[-1], one.shift.before, one.shift.after) is Answer.BAD


def _draft_data(draft: OwnDraft, assessment: Assessment) -> Data:
    snapshot = assessment.snapshot
    home, url = snapshot.repository.url, f"{snapshot.repository.url}/pull/{draft.number}"
    url = url if snapshot.repository.id == assessment.tracker.repository.id else quiet_link(url)
    return sought_data(snapshot.watch.public(draft.sought)) | {
        "kind": draft.kind,
        "state": draft.state,
        "branch": draft.branch,
        "number": draft.number,
        "url": Markup(url if draft.number else ""),
        "compare_url": Markup(f"{home}/compare/{quote(snapshot.branch)}...{quote(draft.branch)}"),
    }
