"""The fix that an issue offers, with its cost in runs. This is pure."""

from collections.abc import Iterable
from dataclasses import replace

from bot.changes.records import Link
from bot.experiments.automatic import environment_is_blamed
from bot.experiments.kinds import KINDS, fix_branch
from bot.experiments.packages import held_back, moved_packages, pointed_to
from bot.experiments.pins.lines import can_pin, file_for, pin_line
from bot.experiments.records import EarlierExperiments, Experiment, Fix, latest
from bot.experiments.targets import Target, own_run_of, targets, with_flakes
from bot.issues.assessment import Assessment
from bot.render.templates import Data
from bot.workflow import cannot_run_on

MOST_CONSIDERED = 20  # of the newest failures and regressions


def fix_offer(assessment: Assessment) -> Data | None:
    """The command for the newest trouble that has a likely fix, or else a line to paste."""
    last = latest(assessment)
    if last and last.is_running:
        return None
    earlier = last.as_earlier() if last else EarlierExperiments()
    tried = set(earlier.tried) - ({(last.kind, last.began_in)} if last and last.stop else set())
    mended = last.mended if last else set()
    found = [one for one in targets(assessment, MOST_CONSIDERED) if one.is_open and not one.flaky]
    for target in (one for one in found if one.bad.number not in mended):
        for offer in (_revert(assessment, target, earlier), _pin(assessment, target, earlier)):
            if offer and not (offer["kind"] == "pin" and ("pin", target.bad.number) in tried):
                return offer | {"starts": assessment.draft_starts, "is_number": bool(target.series)}
    return None


def trials_skip(assessment: Assessment, jobs: Iterable[str], branch: str | None) -> bool:
    """Whether an `if:` of the watched workflow keeps one of these jobs from trials there."""
    snapshot = assessment.snapshot
    if not branch or assessment.watch.dispatch.workflow:
        return False
    return any(cannot_run_on(branch, job, snapshot.file, snapshot.called) for job in jobs)


def _revert(assessment: Assessment, target: Target, earlier: EarlierExperiments) -> Data | None:
    alone = (one.sha for one in target.subject.suspects if one.link is Link.ONLY_COMMIT)
    sha = target.culprit or (None if pointed_to(target) else next(alone, None))
    tried = (one.commit for one in earlier.reverts if one.began_in == target.bad.number)
    if not (sha and assessment.watch.fix) or sha in tried:
        return None
    runs = _cost("revert", assessment, target, Fix(""))
    return {"kind": "revert", "commit": sha, "runs": runs} if runs else None


def _pin(assessment: Assessment, target: Target, earlier: EarlierExperiments) -> Data | None:
    options, pointed = assessment.watch.fix, pointed_to(target)
    no_commit_landed = target.good and target.good.sha == target.bad.sha
    if target.culprit or not (
        pointed or no_commit_landed or environment_is_blamed(target, earlier.results)
    ):
        return None
    moved = list(map(held_back, moved_packages(assessment, target)))
    fitting = [one for one in moved if options and file_for(options.pins, one.name, one.version)]
    if fitting and (not pointed or fitting[0] == moved[0]):
        fix = Fix("", packages=tuple(one.id for one in fitting), pointed=bool(pointed))
        name = fitting[0].name if pointed or len(fitting) == 1 else ""
        if runs := _cost("pin", assessment, target, fix):
            return {"kind": "pin", "name": name, "count": len(fitting), "runs": runs}
    if (pointed or len(moved) == 1) and can_pin(moved[0].name, moved[0].version):
        return {
            "kind": "line",
            "name": moved[0].name,
            "line": pin_line(moved[0].name, moved[0].version),
        }
    return None


def _cost(name: str, assessment: Assessment, target: Target, fix: Fix) -> int | None:
    """The runs that it would take on today's tip, or None if no proof could come of them."""
    if trials_skip(assessment, target.jobs, fix_branch(assessment.watch, target.sought)):
        return None
    kind, options, now = KINDS[name], assessment.watch.fix, assessment.snapshot.now
    assert options
    fix = replace(fix, base_run=own_run_of(assessment.tip, assessment, target))
    imagined = with_flakes(Experiment("", now, target.sought, "", "", 0, 0, 0, "", fix=fix), target)
    fits = kind.fewest_runs(imagined) <= options.max_runs
    return min(kind.usual_runs(imagined), options.max_runs) if fits else None
