"""The template variables for a watch's bisect."""

from dataclasses import asdict
from urllib.parse import quote

from markupsafe import Markup

from bot.changes.records import Range
from bot.experiments.bisect import usual_runs
from bot.experiments.probe_records import Answer
from bot.experiments.records import Bisect, Candidate, bisect_in, latest
from bot.experiments.targets import targets
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.issues.records import Marker
from bot.render.markdown import quiet_link
from bot.render.templates import Data


def bisect_data(assessment: Assessment, marker: Marker) -> Data | None:
    """The variable `bisect`. None if there is no search, or it is from earlier trouble."""
    snapshot = assessment.snapshot
    bisect, home = bisect_in(marker.bisect), snapshot.repository.url
    if not bisect or (bisect.wound_up and marker.since and bisect.started_at < marker.since):
        return None
    probes = [
        _commit(home, probe.commit)
        | {
            "answer": probe.answer.value if probe.answer else None,
            "run_url": Markup(f"{home}/actions/runs/{probe.run}" if probe.run else ""),
        }
        for probe in bisect.probes
    ]

    def last(sha: str, answer: Answer) -> Data | None:
        return next((p for p in probes[::-1] if (p["sha"], p["answer"]) == (sha, answer)), None)

    ranges = (one for one in _ranges(assessment) if one.bad.number == bisect.began_in)
    moved = next(((*one.packages, *one.platform) for one in ranges), ())
    culprit = bisect.culprit
    return opening_data(bisect, snapshot) | {
        "state": bisect.state.value,
        "candidates": bisect.candidates,
        "runs": bisect.runs,
        "probes": probes,
        "left": [_candidate(home, one) for one in bisect.left],
        "failed": last(culprit.sha if culprit else bisect.good, Answer.BAD),
        "passed": last(bisect.parent, Answer.GOOD),
        "moved": [asdict(change) for change in moved],
        "obstacle": bisect.obstacle.value if bisect.obstacle else None,
        "stop": bisect.stop.value if bisect.stop else None,
        "note": bisect.note,
    }


def opening_data(bisect: Bisect, snapshot: Snapshot) -> Data:
    """What is known of a search from its start. The reply to `/bot bisect` has just this."""
    return {
        "name": snapshot.watch.shown(bisect.sought).name,
        "job": bisect.sought.job,
        "is_number": bisect.sought.is_number,
        "good": _commit(snapshot.repository.url, bisect.good),
        "bad": _commit(snapshot.repository.url, bisect.bad),
        "total": bisect.total,
        "max_runs": bisect.max_runs,
    }


def bisect_offer(assessment: Assessment) -> Data | None:
    """What a bare `/bot bisect` would take. None if it is not worth offering."""
    options, target = assessment.watch.bisect, next(iter(targets(assessment)), None)
    if not (options and target and target.is_open) or _covers(
        latest(assessment), target.bad.number
    ):
        return None
    ends = (target.good, target.bad)
    commits = next(
        (one.comparison for one in _ranges(assessment) if (one.good, one.bad) == ends), None
    )
    if not commits or commits.status != "ahead":
        return None
    runs = usual_runs(commits.total)
    return {"runs": runs, "is_number": not target.failure} if runs <= options.max_runs else None


def _ranges(assessment: Assessment) -> tuple[Range, ...]:
    return (*assessment.evidence.ranges, *assessment.numbers.ranges)


def _covers(bisect: Bisect | None, first_bad_run: int) -> bool:
    return bool(
        bisect and (bisect.is_running or (bisect.began_in == first_bad_run and not bisect.stop))
    )


def _commit(home: str, sha: str) -> Data:
    """A marker can be edited, so a commit's name is made safe for the link."""
    return {"sha": sha, "url": Markup(f"{home}/commit/{quote(sha, safe='')}")}


def _candidate(home: str, one: Candidate) -> Data:
    pull = quiet_link(f"{home}/pull/{one.pull_request}") if one.pull_request else ""
    return asdict(one) | _commit(home, one.sha) | {"pull_request_url": Markup(pull)}
