"""The template variables for a watch's bisect."""

from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from bot.decide.facts import Facts
from bot.decide.probes import usual_runs
from bot.decide.targets import targets
from bot.model.bisects import Bisect, Candidate
from bot.model.evidence import Evidence, Range
from bot.model.issues import Marker
from bot.model.probes import Answer
from bot.render.markdown import quiet_link

Data = dict[str, Any]


def bisect_data(facts: Facts, evidence: Evidence, marker: Marker) -> Data | None:
    """The variable `bisect`. None if there is no search, or it is from earlier trouble."""
    bisect, home, quoting = marker.bisect, facts.repository.url, facts.watch.issue.logs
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

    ranges = (one for one in _ranges(evidence) if one.bad.number == bisect.began_in)
    moved = next(((*one.packages, *one.platform) for one in ranges), ())
    culprit = bisect.culprit
    return opening_data(bisect, facts) | {
        "state": bisect.state.value,
        "candidates": bisect.candidates,
        "runs": bisect.runs,
        "probes": probes,
        "left": [_candidate(home, one) for one in bisect.left],
        "failed": last(culprit.sha if culprit else bisect.good, Answer.BAD),
        "passed": last(bisect.parent, Answer.GOOD),
        "moved": [asdict(change) for change in moved if quoting],
        "obstacle": bisect.obstacle.value if bisect.obstacle else None,
        "stop": bisect.stop.value if bisect.stop else None,
        "note": bisect.note,
    }


def opening_data(bisect: Bisect, facts: Facts) -> Data:
    """What is known of a search from its start. The reply to `/bot bisect` has just this."""
    return {
        "name": bisect.sought.name if facts.watch.issue.logs else "",
        "job": bisect.sought.job,
        "is_number": bisect.sought.is_number,
        "good": _commit(facts.repository.url, bisect.good),
        "bad": _commit(facts.repository.url, bisect.bad),
        "total": bisect.total,
        "max_runs": bisect.max_runs,
    }


def bisect_offer(facts: Facts, evidence: Evidence) -> Data | None:
    """What a bare `/bot bisect` would take. None if it is not worth offering."""
    options, target = facts.watch.bisect, next(iter(targets(evidence)), None)
    if not (options and target and target.is_open) or _covers(facts.bisect, target.bad.number):
        return None
    ends = (target.good, target.bad)
    commits = next(
        (one.comparison for one in _ranges(evidence) if (one.good, one.bad) == ends), None
    )
    if not commits or commits.status != "ahead":
        return None
    runs = usual_runs(commits.total)
    return {"runs": runs, "is_number": not target.failure} if runs <= options.max_runs else None


def _ranges(evidence: Evidence) -> tuple[Range, ...]:
    return (*evidence.ranges, *evidence.numbers.ranges)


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
