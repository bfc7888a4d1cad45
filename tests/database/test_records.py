"""The journal, the wake-ups and the cache, alike on both databases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

from bot.core.writes import Write
from bot.health.status import Overview, Snooze, Status
from bot.health.status_store import Activity
from bot.issues.records import PassNotes
from bot.notify.store import Notice
from tests.story import START

HOUR = timedelta(hours=1)
WRITE = Write("retry:nightly:run:7", "rerun", START)
STATUS = Status("nightly", "acme/gpu", "nightly.yml", due_at=START + HOUR)


def test_of_many_who_begin_the_same_write_one_may_send_it(store, open_store, url):
    stores = [store, open_store(url)] * 8
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda one: one.journal.begin("scope", WRITE), stores)) == 1


def test_a_write_is_unknown_to_everyone_until_its_outcome_is_recorded(store, open_store, url):
    other, done = open_store(url), replace(WRITE, outcome="done", made=2**40, refusal="é\0💥")
    store.journal.begin("scope", WRITE)
    assert other.journal.get(WRITE.key).outcome == "unknown"
    store.journal.record(done)
    assert other.journal.get(WRITE.key) == done


def test_forgetting_an_old_try_spares_the_one_that_replaced_it(store):
    again = replace(WRITE, at=START + HOUR)
    store.journal.begin("scope", WRITE)
    store.journal.forget(WRITE)
    assert store.journal.begin("scope", again)
    store.journal.forget(WRITE)
    assert store.journal.get(WRITE.key) == again


def test_a_budget_counts_its_own_recent_writes_oldest_first(store):
    for key, scope, hours in [("c", "A", 3), ("b", "a", 2), ("old", "a", 0), ("other", "b", 2)]:
        store.journal.begin(scope, replace(WRITE, key=key, at=START + hours * HOUR))
    assert [write.key for write in store.journal.since("a", START + HOUR)] == ["b", "c"]


def test_many_wake_ups_are_served_by_one_pass(store):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(store.watches.wake, [["nightly", "b"], ["b", "nightly"]] * 10))
    stored = store.watches.get("nightly")
    assert stored.requested == 20
    store.watches.save(STATUS, Overview(), PassNotes(), stored.requested)
    assert store.watches.due(START) == {"b": True}


def test_a_wake_up_during_a_pass_asks_for_another(store):
    store.watches.wake(["nightly"])
    at_its_start = store.watches.get("nightly")
    store.watches.wake(["nightly"])
    store.watches.save(STATUS, Overview(), PassNotes(), at_its_start.requested)
    assert store.watches.due(START) == {"nightly": True}


def test_the_woken_go_first_and_then_the_longest_overdue(store):
    for name, hours in [("late", -1), ("later", -2), ("woken", 5), ("early", 1)]:
        store.watches.save(
            replace(STATUS, name=name, due_at=START + hours * HOUR), Overview(), PassNotes(), 0
        )
    store.watches.wake(["woken"])
    assert list(store.watches.due(START)) == ["woken", "later", "late"]


def test_a_snooze_and_a_status_do_not_overwrite_each_other(store):
    snooze = Snooze(START, START + HOUR)
    store.watches.save(STATUS, Overview(), PassNotes(), 0)
    store.watches.snooze("nightly", snooze)
    assert store.watches.get("nightly").status == STATUS
    store.watches.save(STATUS, Overview(), PassNotes(), 0)
    assert store.watches.get("nightly").snooze == snooze


def test_the_cache_gives_the_last_value_and_misses_one_of_another_shape(store):
    store.cache.put("key", str, "first", HOUR)
    store.cache.put("key", str, "second", HOUR)
    assert store.cache.get("key", str) == "second"
    assert store.cache.get("key", Write) is None
    assert store.cache.get("other", str) is None


def test_a_notice_is_kept_once_and_delivered_to_each_target_apart(store):
    notice = Notice("key", START, "opened", "nightly", "failing", "run 1 failed")
    store.notices.add(notice)
    store.notices.add(notice)
    store.notices.delivered(notice, "chat")
    assert store.notices.undelivered("chat", START - HOUR) == []
    assert store.notices.undelivered("mail", START - HOUR) == [notice]


def test_pruning_takes_each_record_in_its_time_and_never_a_status(store, clock):
    store.cache.put("key", str, "value", HOUR)
    store.journal.begin("scope", WRITE)
    store.watches.save(
        STATUS, Overview(), PassNotes(), 0, [Activity(START, "open", "run 1 failed")]
    )

    def left_after(days):
        clock.advance_to(START + timedelta(days=days))
        store.prune(timedelta(days=180))
        kept = store.cache.get("key", str), store.watches.activity("nightly")
        return [bool(record) for record in (*kept, store.journal.get(WRITE.key))]

    assert left_after(0) == [True, True, True]
    assert left_after(1) == [False, True, True]
    assert left_after(31) == [False, False, True]
    assert left_after(91) == [False, False, False]
    assert store.watches.get("nightly").status == STATUS


def test_compacting_loses_nothing_while_another_process_writes(store, open_store, url):
    other = open_store(url)
    store.journal.begin("scope", WRITE)
    with ThreadPoolExecutor(1) as thread:
        woken = thread.map(lambda _: other.watches.wake(["nightly"]), range(50))
        for _ in range(5):
            store.compact()
        list(woken)
    assert (other.journal.get(WRITE.key), store.watches.get("nightly").requested) == (WRITE, 50)
