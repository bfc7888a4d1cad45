"""Lets a command look at an edited watch without erasing what the old one has stored."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from bot.config.watch import Watch
from bot.reconcile.collect import Collector
from bot.reconcile.store import Store

log = logging.getLogger(__name__)


@contextmanager
def sparing_the_history(collector: Collector, watch: Watch) -> Iterator[Collector]:
    """The collector, with a temporary database if the watch's last pass had another subject."""
    if not collector.store.watches.get(watch.name).is_of_another_subject(watch):
        yield collector
        return
    log.warning(
        "%s now watches something else. Its stored history stays until `bot poll` replaces it",
        watch.name,
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(f"sqlite:///{folder}/bot.db", collector.clock)) as store,
    ):
        yield replace(collector, store=store)
