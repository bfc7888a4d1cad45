"""Judges each failure of a pull request by its test, error and leg.

A false "not yours" is the worst answer. So `on_branch`, `flaky` and `fixed` all need the same
error in the same job, and every doubt ends as `unknown`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.runs import FAILED, Run, RunRef, as_it_ran
from bot.failures.flakiness import UNLIKELY
from bot.failures.job_results import JobResults
from bot.failures.records import UNEXPLAINED, WHOLE_RUN, Leg, Mark, Symptom, without_step
from bot.failures.results import AttemptResults
from bot.logs.tests.names import steady_form
from bot.pulls.likeness import Likeness, closest, compare_symptoms, what_else
from bot.pulls.records import NOT_ITS_OWN, Branch, Judgement, Verdict
from bot.pulls.sightings import OwnFailure, Shown

Answer = tuple[Verdict, str, RunRef | None]  # with the reason, and the run that shows it
Seen = list[tuple[RunRef, Shown]]  # oldest first

_WHY_NEW = {Shown.PASSED: "passed", Shown.OTHER: "other_error", Shown.LACKED: "new_test"}


def judge(
    run: Run, results: AttemptResults, branch: Branch, others: Sequence[Branch] = ()
) -> list[Judgement]:
    """A verdict on each failure of the run.

    `others` are other workflows on that branch. They are asked about a job that this one does not
    run there, as when pull requests have a workflow of their own.
    """
    found = []
    for own in _failures(run, results):
        judged = _judgement(own, branch)
        if judged.why in ("no_runs", "no_job"):
            seconds = (_judgement(own, other) for other in others)
            telling = (j for j in seconds if j.verdict in NOT_ITS_OWN or j.why == "elsewhere")
            judged = next(telling, judged)
        found.append(judged)
    for job in failed_jobs(results):
        its = [one for one in found if one.job_id == job.job.id]
        if why := _what_is_left(job, its, (branch, *others)):
            found.append(Judgement(job.job.name, job.job.id, _bare(job), "unknown", why))
    return found


def _what_is_left(job: JobResults, judged: Sequence[Judgement], branches: Sequence[Branch]) -> str:
    """Why the job may have a failure besides those that were judged. Empty if it has none."""
    if job.has_unnamed_failures:
        return "cut"
    if not judged or any(one.verdict not in NOT_ITS_OWN for one in judged):
        return ""
    shown = {one.run.id for one in judged if one.run and one.verdict != "fixed"}
    is_fixed = any(one.verdict == "fixed" for one in judged)  # its run is one that has the fix
    runs = (one for each in branches for one in each.attempts if is_fixed or one.at.id in shown)
    return what_else(job, (one.job(job.job.name) for one in runs))


def verdict(own: OwnFailure, branch: Branch) -> Answer:
    """Whose failure it is."""
    symptom = own.found.symptom
    if own.key == UNEXPLAINED:
        return "unknown", "unread", None
    if not branch.attempts:
        return "unknown", "no_runs", None
    answer = _by_runs(own, branch)
    # A flaky test that was broken at the base needs a rebase, and no re-run.
    needs_a_rebase = answer[0] == "fixed" and _was_broken_at_the_base(own, branch)
    if not needs_a_rebase and (flaky := _by_flakiness(own, branch)):
        return flaky
    if answer[0] == "new" and not symptom.test and symptom.transient:
        return "unknown", "machine", None
    if answer[1] == "no_job" and own.jobs_with_it(branch.attempts[-1]):
        return "unknown", "elsewhere", branch.attempts[-1].at
    return answer


def _was_broken_at_the_base(own: OwnFailure, branch: Branch) -> bool:
    base = branch.before[-1].at.number if branch.before else 0
    mended = (leg for leg in _legs(own, branch) if leg.job == own.job and leg.is_mended)
    return any(leg.first.number <= base <= leg.latest.number for leg in mended)


def _by_flakiness(own: OwnFailure, branch: Branch) -> Answer | None:
    """The answer for a test that the branch's account lists as flaky, unless its runs say more."""
    flaky = [leg for leg in _legs(own, branch) if leg.status == "flaky"]
    alike = [leg for leg in flaky if _likeness(own, leg) is not Likeness.OTHER]
    here = next((leg for leg in alike if leg.job == own.job), None)
    # An erratic test's error that lasted was a breakage, and has never been a flake.
    if here and not (here.erratic and here.is_mended) and _flakes_alike(own, here, branch):
        if own.tries > 1 and here.rate**own.tries < UNLIKELY:
            return "unknown", "flaky_too_often", here.latest
        return "flaky", "flaky", here.latest
    if any(own.shown_by(one) is Shown.SAME for one in branch.attempts[-1:]):
        return None
    erratic = (leg for leg in flaky if leg.erratic and leg.job == own.job)
    if doubt := next(iter(alike), None) or next(erratic, None):
        return "unknown", "flaky_otherwise", doubt.latest
    return None


def _flakes_alike(own: OwnFailure, leg: Leg, branch: Branch) -> bool:
    """Whether any of the flake's failures is the same. The account has only its latest."""
    if own.found.test and not own.found.others and _likeness(own, leg) is Likeness.SAME:
        return True
    return any(own.shown_by(one) is Shown.SAME for one in branch.attempts)


def _by_runs(own: OwnFailure, branch: Branch) -> Answer:
    """The answer from what the branch's runs show, at the base and after it."""
    before, after = _shown_around_the_base(own, branch)
    # The last run up to the base stands for it. An unread log does not undo the one before.
    read = [one for one in before if one[1] is not Shown.UNREAD][-1:]
    seen = read + [one for one in after if one[1] is not Shown.UNREAD]
    bases = (branch.base, branch.like_the_base) if own.is_of_code else (branch.base,)
    at_base = bool(read) and read[0][0].sha in filter(None, bases)
    from_base = 0 if at_base else len(read)  # where the runs of the base and later ones begin
    if any(shown is Shown.SAME for _, shown in seen):
        return _of_a_shared_failure(seen, from_base, branch)
    if alike := next((at for at, shown in seen if shown is Shown.ALIKE), None):
        return "unknown", "alike", alike
    telling = before[-1:] if at_base else before[-1:] + after
    if unread := next((at for at, shown in telling if shown is Shown.UNREAD), None):
        return "unknown", "branch_unread", unread
    if not seen:
        jobs = (one.job(own.job) for one in branch.attempts)
        has_job = any(job and job.job.conclusion != "skipped" for job in jobs)
        return "unknown", "not_run" if has_job else "no_job", None
    if not branch.reaches_base:
        return "unknown", "old_base", None
    if not at_base and seen == read:
        if own.is_test_in(branch.own_files):
            return "new", "own_test", read[0][0]
        return "unknown", "not_since_base", read[0][0]
    at, shown = seen[from_base]
    if any(other.sha == at.sha and was is Shown.SAME for other, was in before):
        return "unknown", "came_and_went", at
    return "new", _WHY_NEW[shown], at


def _shown_around_the_base(own: OwnFailure, branch: Branch) -> tuple[Seen, Seen]:
    """What the runs up to the base show of the failure, and what the later ones do."""
    before: Seen = []
    for attempt in branch.before:
        if (shown := own.shown_by(attempt)) is Shown.SKIPPED:
            before.clear()  # the base skips the test, so this change may be why it runs
        elif shown is not Shown.NOTHING:
            before.append((attempt.at, shown))
    after = ((attempt.at, own.shown_by(attempt)) for attempt in branch.after)
    return before, [one for one in after if one[1] not in (Shown.SKIPPED, Shown.NOTHING)]


def _of_a_shared_failure(seen: Seen, from_base: int, branch: Branch) -> Answer:
    """The answer for a failure that the branch has had at the base, or since."""
    same = [position for position, (_, shown) in enumerate(seen) if shown is Shown.SAME]
    first, later = seen[same[0]][0], seen[same[-1] + 1 :]
    if not later:
        return "on_branch", "same", first
    if not branch.reaches_base:  # so the pull request may have the fix already
        return "unknown", "old_base", None
    if same[0] > from_base:  # the branch got it after the base, so a rebase may not help
        return "unknown", "came_and_went", first
    if later[-1][1] not in (Shown.PASSED, Shown.LACKED):
        return "on_branch", "same_before", first
    return "fixed", "fixed", next(at for at, shown in later if shown is later[-1][1])


def _judgement(own: OwnFailure, branch: Branch) -> Judgement:
    answer, job = verdict(own, branch), own.found.job
    stopped = bool(job and job.tests and not job.tests.results.complete)
    stopped |= bool(own.found.test and own.found.symptom.tests_lost)
    judged = Judgement(own.job, job.job.id if job else 0, own.found.symptom, *answer)
    judged = replace(judged, stopped=stopped)
    here = (leg for leg in _legs(own, branch) if leg.job == own.job)
    leg = next((leg for leg in here if _likeness(own, leg) is Likeness.SAME), None)
    if not leg or judged.verdict not in ("on_branch", "flaky"):
        return judged
    return replace(judged, quarantine=leg.quarantine, tracking=leg.tracking)


def _legs(own: OwnFailure, branch: Branch) -> list[Leg]:
    """The legs of the same test or cause in the branch's account."""
    named = branch.legs.get(steady_form(own.key), ())
    named = [leg for leg in named if not leg.own_step or leg.symptom.step == own.found.symptom.step]
    return [leg for leg in named if without_step(leg.key) == own.key or leg.name_varies]


def _likeness(own: OwnFailure, leg: Leg) -> Likeness:
    return closest(compare_symptoms(one.symptom, leg.symptom) for one in own.found.of_each_rank)


def _failures(run: Run, results: AttemptResults) -> Iterator[OwnFailure]:
    if results.could_not_start:
        for (_, key), found in results.failures().items():
            yield OwnFailure(results, WHOLE_RUN, key, found)
    attempts = (as_it_ran(job, run) for one in (run, *run.earlier) for job in one.jobs or ())
    failed = {(job.name, job.started_at) for job in attempts if job.conclusion in FAILED}
    for job in failed_jobs(results):
        tries = sum(name == job.job.name for name, _ in failed)
        for key, found in job.failures.items():
            if found.mark is Mark.FAILED:
                yield OwnFailure(results, job.job.name, key, found, tries)


def failed_jobs(results: AttemptResults) -> list[JobResults]:
    """The jobs that made the run fail: not those that may fail, or that followed from another."""
    return [job for job in results.all_jobs() if job.fault and not job.allowed]


def _bare(job: JobResults) -> Symptom:
    return replace(job.symptom, cause="", files=())
