"""Words the verdicts, for the comment and for the terminal."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from markupsafe import Markup

from bot.core.runs import Run, RunRef
from bot.failures.context import decision_data
from bot.pulls.records import VERDICTS, Judgement
from bot.render.markdown import shortened
from bot.render.templates import Data

MOST_NAMED = 10  # failures of one verdict


def why_context(judgement: Judgement, branch: str) -> Data:
    """What pull_request_why.md sees."""
    is_test = judgement.symptom.sessions > 0
    return {"why": judgement.why, "run": _run(judgement.run), "branch": branch, "is_test": is_test}


def part_context(
    run: Run, workflow: str, branch: str, issue_url: str, judgements: Sequence[Judgement]
) -> Data:
    """What pull_request.md sees. The judgements must have passed through `Watch.public`."""
    groups = []
    for verdict in VERDICTS:
        entries = _entries([one for one in judgements if one.verdict == verdict], branch)
        if entries:
            more = len(entries[MOST_NAMED:])
            groups.append({"verdict": verdict, "failures": entries[:MOST_NAMED], "more": more})
    return {
        "workflow": workflow,
        "run": _run(RunRef.of(run)),
        "branch": branch,
        "issue_url": Markup(issue_url),
        "groups": groups,
    }


def _run(run: RunRef | None) -> Data | None:
    return {"number": run.number, "sha": run.sha, "url": Markup(run.url)} if run else None


def _entries(judgements: Sequence[Judgement], branch: str) -> list[Data]:
    """One entry for a failure in all the jobs that have it for one reason. Errors take turns."""
    alike = defaultdict(list)
    for one in judgements:
        symptom = one.symptom
        alike[
            symptom.cause,
            symptom.test,
            symptom.kind,
            symptom.ending,
            one.why,
            one.quarantine,
            one.tracking,
        ].append(one)
    by_error = defaultdict(list)
    for (cause, *_), same in alike.items():
        first, symptom = same[0], same[0].symptom
        by_error[cause].append(
            {
                "test": shortened(symptom.test or ""),
                "cause": shortened(cause),
                "kind": symptom.kind,
                "ending": symptom.ending.value,
                "jobs": list(dict.fromkeys(shortened(one.job) for one in same if one.job)),
                "url": Markup(symptom.job_url),
                **why_context(first, branch),
                **decision_data(first.quarantine, first.tracking),
            }
        )
    return list(filter(None, chain.from_iterable(zip_longest(*by_error.values()))))
