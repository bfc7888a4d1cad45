"""What Prometheus scrapes, worked out afresh each time from what the visitor may see."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.health.records import State
from bot.web.access import Visitor
from bot.web.board import is_stale

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(visitor: Visitor) -> bytes:
    return generate_latest(_Scrape(visitor))


@dataclass(frozen=True)
class _Scrape(Collector):
    visitor: Visitor

    def collect(self) -> Iterator[Metric]:
        yield from _of_watches(self.visitor)
        yield from _of_bot(self.visitor)


def _of_watches(visitor: Visitor) -> Iterator[Metric]:
    now = visitor.site.clock.now()
    state = GaugeMetricFamily(
        "bot_watch_state", "1 for the watch's state, 0 for the rest.", labels=["watch", "state"]
    )
    stale, *times = (
        GaugeMetricFamily(f"bot_watch_{name}", meaning, labels=["watch"])
        for name, meaning in (
            ("stale", "1 if the watch's next pass is long overdue."),
            ("last_pass_age_seconds", "Time since the watch's last pass."),
            ("last_read_age_seconds", "Time since a pass could read GitHub."),
            ("last_pass_timestamp_seconds", "Unix time of the watch's last pass."),
            ("last_read_timestamp_seconds", "Unix time at which a pass last could read GitHub."),
        )
    )
    ages, stamps = times[:2], times[2:]
    statuses = visitor.statuses()
    for status in statuses:
        for one in State:
            state.add_metric([status.name, one.value], one is status.state)
        stale.add_metric([status.name], is_stale(status, now))
        moments = (status.checked_at, status.read_at)
        for age, stamp, moment in zip(ages, stamps, moments, strict=True):
            if moment:
                age.add_metric([status.name], max(0, (now - moment).total_seconds()))
                stamp.add_metric([status.name], moment.timestamp())
    yield from (state, stale, *times)
    meaning = "Public watches that are left out, as they have not been read for a day."
    yield GaugeMetricFamily("bot_watches_hidden", meaning, visitor.unconfirmed(statuses))


def _of_bot(visitor: Visitor) -> Iterator[Metric]:
    health = visitor.site.health()
    yield GaugeMetricFamily("bot_healthy", "1 while /healthz passes.", not health.problems)
    left = health.quota_left
    if left and not visitor.trusted:  # a list of installations would tell of private repositories
        left = {"lowest": min(left.values())}
    quota = GaugeMetricFamily(
        "bot_github_quota_remaining", "API requests left this hour.", labels=["credential"]
    )
    for credential, remaining in left.items():
        quota.add_metric([credential], remaining)
    writes = CounterMetricFamily(
        "bot_github_writes", "Writes sent to GitHub by this process.", labels=["method"]
    )
    for method, count in ({"POST": 0, "PATCH": 0} | health.writes).items():
        writes.add_metric([method], count)
    yield from (quota, writes)
