"""The variables that templates see: plain data, listed in docs/reference/templates.md.

URLs that GitHub made and values that the operator wrote are Markup. All else is escaped.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import takewhile
from urllib.parse import quote

from markupsafe import Markup

from bot.config.watch import Watch
from bot.decisions.context import ending_data, offer_data
from bot.decisions.subjects import Subject
from bot.experiments.context import experiment_context
from bot.failures.context import FailureData, decision_data
from bot.failures.evidence import Evidence
from bot.failures.news import FailureNews, owners_of, parts_of
from bot.failures.reproduction import reproduction_data
from bot.failures.run_context import failed_run_data
from bot.fleet.causes.records import Common, OtherIssue
from bot.health.context import job_data, run_data
from bot.health.records import Outcome, State
from bot.issues.assessment import Assessment
from bot.issues.create_an_issue import action_context
from bot.issues.failure_news import failure_news
from bot.issues.quarantined import hanging_jobs
from bot.issues.records import Marker
from bot.issues.watch_issue import greens
from bot.launches.context import write_data
from bot.launches.retry_rules import Withheld
from bot.numbers.context import acceptance_data, problem_data, regression_data
from bot.numbers.news import owners_of_numbers, untold
from bot.render.templates import Data


def issue_context(
    assessment: Assessment,
    marker: Marker,
    withheld: Withheld | None,
) -> Data:
    """The variables of an issue. Each feature's `context.py` adds its own."""
    public = assessment.public
    snapshot, verdict, evidence, numbers = (
        public.snapshot,
        public.verdict,
        public.evidence,
        public.numbers,
    )
    home = snapshot.repository.url
    watch, deciding = snapshot.watch, verdict.deciding
    file_name = snapshot.workflow.file_name if snapshot.workflow else watch.workflow
    seen, needed = greens(snapshot, verdict, marker)
    undecided = takewhile(lambda outcome: not outcome.state, verdict.history)
    unproven = next((outcome.run for outcome in undecided if outcome.detail == "unproven"), None)
    retry, old = marker.retry, public.tracker.marker
    return action_context(snapshot, verdict, marker) | {
        "watch": {
            "name": watch.name,
            "alone": _is_alone(public),
            "repo": snapshot.repository.name,
            "file": file_name,
            "branch": snapshot.branch,
            "url": Markup(f"{snapshot.repository.url}/actions/workflows/{quote(file_name)}"),
            "dispatchable": bool(
                watch.dispatch.workflow or (snapshot.file and snapshot.file.dispatchable)
            ),
            "confirm": watch.confirm,
            "expect_every": watch.expect_every,
            "running_limit": watch.running_limit,
            "schedules": [asdict(schedule) for schedule in snapshot.schedules],
        },
        "state": verdict.state.value,
        "detail": verdict.detail,
        "reason": verdict.reason,
        "since": marker.since,
        "overdue_jobs": verdict.overdue_jobs,
        "run": run_data(verdict.run),
        "last_green": run_data(verdict.last_green),
        "stuck_run": run_data(verdict.stuck_run),
        "streak": verdict.streak_length,
        "streak_is_longer": verdict.streak_is_longer,
        "flaky": verdict.flaky,
        "greens": seen,
        "greens_needed": needed,
        "recovered": marker.phase == "recovered",
        "previous_issue": marker.previous,
        "file_problem": snapshot.file_problem,
        "successor": snapshot.successor,
        "lacking": deciding.lacking if deciding else (),
        "removed": _never_seen_to_pass(verdict.streak[:seen], evidence),
        "missing_jobs": evidence.missing_jobs,
        "missing_tests": [leg.symptom.test or leg.job for leg in evidence.missing_tests],
        "unproven": run_data(unproven),
        "waits": [
            job_data(wait.job)
            | {"since": wait.since, "guessed": wait.guessed}
            | decision_data(*public.in_force.notes_on(Subject(wait.job.name)))
            for wait in verdict.waits
        ],
        "hanging": hanging_jobs(public) if verdict.waits else [],
        "only_quarantined": marker.phase == "recovered" and marker.news == "quarantined",
        "tracking_offers": offer_data(
            public.offers, evidence.failures, public.tracker.repository.url
        ),
        **failed_run_data(verdict, evidence),
        "reproduce": evidence.reproduction and reproduction_data(evidence.reproduction, watch.name),
        "regressions": regression_data(numbers.regressions, numbers, home),
        "number_problems": problem_data(numbers),
        **acceptance_data(numbers, marker.regressions, old.accepted if old else ()),
        "was_regressed": marker.state == State.REGRESSED,
        **_common(public),
        "owners": [Markup(owner) for owner in marker.owners if owner in _configured(watch)],
        **experiment_context(public, marker),
        "missing": evidence.missing,
        "report_problems": evidence.report_problems,
        "retry": write_data(retry) if retry and retry.at >= (marker.since or retry.at) else None,
        "withheld": asdict(withheld) if withheld else None,
    }


def news_context(assessment: Assessment, marker: Marker, share: float) -> Data:
    """The variables that a comment has besides the issue's. A `share` below 1 shortens lists."""
    public, news, tracker = assessment.public, failure_news(assessment), assessment.tracker
    home = public.snapshot.repository.url
    worse = untold(public.numbers, public.tracker.open_regressions)
    issue, old = tracker.issue, tracker.marker
    was_dismissed = bool(issue and issue.dismissed and issue.closed_by_a_person)
    was_set_aside = bool(old and old.news == "quarantined")
    stayed_red = was_dismissed or was_set_aside
    broken = news.unmentioned if was_dismissed else news.broken
    has_a_reason = broken or assessment.ended_decisions or (stayed_red and worse)
    if marker.news == "reopened" and not has_a_reason:  # so it says what fails, news or not
        broken = [(failure, leg) for failure, leg in news.calling_for_an_issue if leg.ran]
    # An issue that was closed for a quarantine has the phase "recovered", though it did not.
    before = old and (old.state, "failing" if was_set_aside else old.phase)
    return {
        "news": marker.news,
        "same_state": before == (marker.state, marker.phase),
        "stayed_red": stayed_red,
        **FailureData(public.evidence, home, share).of_the_news(broken, news.flaky),
        "new_regressions": regression_data(worse, public.numbers, home),
        "ended_decisions": ending_data(assessment.ended_decisions, public.in_force, public.watch),
        "mentions": _mentions(assessment, news),
    }


def _mentions(assessment: Assessment, news: FailureNews) -> list[Markup]:
    """The owners of the new failures and regressions, also of those whose names are withheld."""
    worse = untold(assessment.numbers, assessment.tracker.open_regressions)
    watch = assessment.watch
    owners = (*owners_of(news.broken, watch), *owners_of_numbers(worse, watch))
    return [Markup(owner) for owner in dict.fromkeys(owners)]


def _common(public: Assessment) -> Data:
    common, texts = public.common or Common(), {one.key: one.text for one in public.causes}
    site = public.snapshot.repository.url.rsplit("/", 2)[0]

    def linked(other: OtherIssue) -> Data:
        # These may come from the marker, which people can edit.
        url = f"{site}/{quote(other.repo)}/issues/{other.number}"
        return {"watch": other.watch, "url": Markup(url)}

    return {
        "shared_causes": [
            asdict(one) | {"text": texts[one.key][:200], "others": [*map(linked, one.others)]}
            for one in common.causes
            if one.key in texts
        ],
        "suspect_runners": common.suspect_runners,
    }


def _is_alone(public: Assessment) -> bool:
    """Whether the default title needs no watch's name. For adoption, it must stay as it was."""
    at_home = public.snapshot.repository.id == public.tracker.repository.id
    return at_home and (public.only_watch or public.watch.issue.adopt)


def _configured(watch: Watch) -> set[str]:
    """The owners in the config. A marker can be edited, so no other is ever mentioned."""
    return {owner for owners in watch.owners.values() for owner in owners}


def _never_seen_to_pass(greens: Sequence[Outcome], evidence: Evidence) -> list[str]:
    """The failed jobs and tests that a green run lacked, unless a later one has had them."""
    back = {job.name for one in greens for job in one.run.jobs or () if job.conclusion == "success"}
    runs, legs = {one.run.id for one in greens}, parts_of(evidence.failures)
    back |= {leg.job for _, leg in legs if leg.fixed_in and leg.fixed_in.id in runs}
    jobs = (name for outcome in greens for name in outcome.removed if name not in back)
    return [*jobs, *evidence.dropped_tests]
