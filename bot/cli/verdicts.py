"""The verdicts on a pull request's failures, as `bot explain` gives them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bot.cli.output import say

if TYPE_CHECKING:
    from bot.pulls.records import Judgement
    from bot.render.templates import Templates

_LABELS = {
    "new": ("failed", "not seen on {branch}", "yellow"),
    "unknown": ("failed", "cannot tell", "yellow"),
    "fixed": ("failed, and is fixed on {branch}", "fixed on {branch}", "green"),
    "flaky": ("failed, and is flaky on {branch}", "flaky on {branch}", "green"),
    "on_branch": ("failed on {branch} too", "on {branch} too", "green"),
}


def summary(judgements: Sequence["Judgement"], branch: str, templates: "Templates") -> str:
    """The one line for a whole pull request."""
    from bot.pulls.records import tally
    from bot.render.markdown import unescape

    stopped = any(one.stopped for one in judgements)
    context = {"count": tally(judgements), "branch": branch, "stopped": stopped}
    return unescape(templates.part("pull_request_lead.md", context))


def as_json(
    judgements: Sequence["Judgement"], branch: str, templates: "Templates"
) -> dict[str, Any]:
    """The fields that the verdicts add to one job's entry."""
    from bot.pulls.context import why_context
    from bot.render.markdown import unescape

    shared = (one.symptom for one in judgements if one.verdict == "on_branch")
    return {
        "compared_with": branch if any(one.why != "no_runs" for one in judgements) else None,
        "already_failing": [one.test or one.cause or one.kind for one in shared],
        "verdicts": [
            {
                "test": one.symptom.test,
                "verdict": one.verdict,
                "why": unescape(templates.part("pull_request_why.md", why_context(one, branch))),
                "run_url": one.run.url if one.run else None,
                "tracked_in": one.tracking.url if one.tracking else None,
                "quarantined_until": one.quarantine.until.isoformat() if one.quarantine else None,
            }
            for one in judgements
        ],
    }


def labelled_tests(data: dict[str, Any]) -> list[tuple[str, str]]:
    """Each failed test after its label, first those that may be the pull request's own."""
    verdicts = {one["test"]: one["verdict"] for one in data["verdicts"]}
    tests = [(verdicts.get(test, "unknown"), test) for test in data["failed_tests"]]
    tests.sort(key=lambda one: list(_LABELS).index(one[0]))
    return [(_LABELS[one][0].format(branch=data["compared_with"]), test) for one, test in tests]


def print_reasons(data: dict[str, Any]) -> None:
    """Prints each reason once, with the number of failures that have it."""
    reasons = [(one["verdict"], _reason(one)) for one in data["verdicts"]]
    for verdict, why in sorted(dict.fromkeys(reasons), key=lambda r: list(_LABELS).index(r[0])):
        _, label, colour = _LABELS[verdict]
        count = reasons.count((verdict, why))
        which = f"{count} of these failures; " if count < len(reasons) else ""
        say(f"  {label.format(branch=data['compared_with'])}: {which}{why}", colour)


def _reason(entry: dict[str, Any]) -> str:
    url, until = entry["tracked_in"], entry["quarantined_until"]
    notes = (entry["why"], url and f"tracked in {url}", until and f"quarantined until {until[:10]}")
    return "; ".join(filter(None, notes))
