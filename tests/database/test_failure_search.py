"""The search for failures gives the same on both databases."""

from dataclasses import replace
from datetime import timedelta

from bot.core.runs import RunRef
from bot.failures.evidence import Evidence
from bot.failures.records import Failure, Leg, Symptom
from bot.failures.store import FailureQuery
from tests.story import START


def failure(test, status, marks="F", job="Unit", days_ago=0):
    at = RunRef(1, 1, 1, "sha", "", START - timedelta(days=days_ago))
    fixed_in = at if status == "fixed" else None
    leg = Leg(job, test, Symptom(test, "ÉCHEC 100%"), status, at, at, None, fixed_in, marks)
    return Failure(test, test, (leg,), marks)


def test_failures_are_ranked_counted_and_searched(store):
    failures = (
        failure("rare", "flaky", "RPPP"),
        failure("often", "flaky", "RRPP", days_ago=3),
        failure("forgotten", "fixed", days_ago=8),
        replace(
            fresh := failure("fresh", "new"), legs=(fresh.lead, replace(fresh.lead, job="GPU"))
        ),
    )
    for watch in ("Shown", "hidden"):
        store.evidence.put(watch, Evidence(failures=failures), Evidence())
    search, query = store.failure_search, FailureQuery(["Shown"], START)

    def found(**changes):
        return [group.lead.key for _, group in search.find(replace(query, **changes))]

    assert search.counts(query) == {"new": 1, "flaky": 2}
    assert found() == found(words=["échec", "0%", "shown"]) == ["fresh", "often", "rare"]
    assert search.find(query, most=1)[0][1].jobs == ("Unit", "GPU")
    assert found(words=["f_esh"]) == found(watches=[]) == []
    assert found(words=["fresh"], unquoted=["Shown"]) == []
    assert found(words=["gpu"], unquoted=["Shown"]) == ["fresh"]
