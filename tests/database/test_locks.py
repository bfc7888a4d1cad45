"""One holder at a time, among threads and processes, and never a dead or frozen one."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import text

from bot.core.clock import Clock
from bot.core.writes import Write
from bot.database import connection as database
from bot.database import locks
from bot.database.locks import Busy
from tests.story import START

HOLDER = """
import sys
from bot.core.clock import Clock
from bot.database.connection import Database
with Database(sys.argv[1], Clock()).lock("nightly"):
    print("held", flush=True)
    input()
"""


def test_a_lock_is_one_names_alone_in_any_case_and_is_free_after_an_error(store):
    with pytest.raises(KeyError), store.lock("nightly"), store.lock("other"):
        with pytest.raises(Busy, match="another pass is at work on NIGHTLY"), store.lock("NIGHTLY"):
            pass
        raise KeyError
    with store.lock("nightly") as lease:
        lease.check()


def test_threads_that_wait_take_turns(store):
    def count(_):
        with store.lock("counter", wait=60):
            store.cache.put("n", int, (store.cache.get("n", int) or 0) + 1, timedelta(days=1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(12)))
    assert store.cache.get("n", int) == 12


def test_another_process_holds_a_lock_until_it_is_killed(store, url):
    command, pipe = [sys.executable, "-c", HOLDER, url], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as holder:
        assert holder.stdout.readline() == "held\n"
        with pytest.raises(Busy), store.lock("nightly"):
            pass
        holder.kill()
    with store.lock("nightly", wait=30):
        pass


def test_two_names_for_one_file_share_their_locks(open_store, tmp_path):
    store = open_store(f"sqlite:///{tmp_path}/bot.db")
    (tmp_path / "link.db").symlink_to("bot.db")
    other = open_store("sqlite:///link.db")
    with store.lock("nightly"), pytest.raises(Busy), other.lock("nightly"):
        pass


@pytest.mark.postgres
class TestOnPostgres:
    def test_a_silent_holder_loses_its_lock_and_learns_of_it(
        self, open_store, postgres_url, monkeypatch
    ):
        store = open_store(postgres_url)
        monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
        with store.lock("nightly") as frozen, store.lock("nightly", wait=30):
            for _ in range(2):  # and does not get it back by asking again
                with pytest.raises(Busy):
                    frozen.check()

    def test_a_transaction_left_open_does_not_block_the_others_for_ever(
        self, open_store, postgres_url, monkeypatch
    ):
        monkeypatch.setattr(database, "ABANDONED_TRANSACTION_SECONDS", 1)
        store = open_store(postgres_url + "?options=-c lock_timeout=20s")
        with (
            closing(database.Database(postgres_url, Clock())) as frozen,
            pytest.raises(database.StoreError),
            frozen.transaction() as connection,
        ):
            connection.execute(text("INSERT INTO watches (name) VALUES ('nightly')"))
            store.watches.wake(["nightly"])
        assert store.watches.get("nightly").woken

    def test_a_restart_of_the_server_ends_the_leases_and_nothing_else(
        self, open_store, postgres_url, admin
    ):
        store = open_store(postgres_url)
        with store.lock("nightly") as lease:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s",
                [postgres_url.rpartition("/")[2]],
            )
            with pytest.raises(Busy):
                lease.check()
        with store.lock("nightly"):
            assert store.journal.begin("scope", Write("key", "issue", START))
