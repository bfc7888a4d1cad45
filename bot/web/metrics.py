"""What Prometheus scrapes, worked out afresh each time from what the reader may see."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.health.records import State
from bot.web.access import Reader
from bot.web.board import is_stale

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(reader: Reader) -> bytes:
    return generate_latest(_Scrape(reader))


@dataclass(frozen=True)
class _Scrape(Collector):
    reader: Reader

    def collect(self) -> Iterator[Metric]:
        yield from _of_watches(self.reader)
        yield from _of_bot(self.reader)


def _of_watches(reader: Reader) -> Iterator[Metric]:
    now = reader.site.clock.now()
    state = GaugeMetricFamily(
        "bot_watch_state", "1 for the watch's state, 0 for the rest.", labels=["watch", "state"]
    )
    stale, checked, read = (
        GaugeMetricFamily(f"bot_watch_{name}", meaning, labels=["watch"])
        for name, meaning in (
            ("stale", "1 if the watch's next pass is long overdue."),
            ("last_pass_age_seconds", "Time since the watch's last pass."),
            ("last_read_age_seconds", "Time since a pass could read GitHub."),
        )
    )
    for status in reader.statuses():
        for one in State:
            state.add_metric([status.name, one.value], one is status.state)
        stale.add_metric([status.name], is_stale(status, now))
        for family, moment in ((checked, status.checked_at), (read, status.read_at)):
            if moment:
                family.add_metric([status.name], max(0, (now - moment).total_seconds()))
    yield from (state, stale, checked, read)


def _of_bot(reader: Reader) -> Iterator[Metric]:
    health = reader.site.health()
    yield GaugeMetricFamily("bot_healthy", "1 while /healthz passes.", not health.problems)
    left = health.quota_left
    if left and not reader.trusted:  # a list of installations would tell of private repositories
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
