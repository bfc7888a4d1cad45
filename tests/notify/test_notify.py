"""News in chat and mail: once each, in order, pinging nobody, and never in an issue's way."""

import logging
import sys

import pytest

from bot.config import load_settings
from bot.core.errors import BadInput
from bot.database.connection import StoreError
from bot.notify.delivery import check_notify_urls
from bot.notify.store import NoticeStore
from bot.service.daemon import Daemon
from tests.story import broken

UNREADABLE = "The nightly health bot cannot read GitHub"


def titles(chat):
    return [message["title"] for message in chat.messages]


def send(story):
    with story.bot() as bot:
        bot.notifier.send_notices()


def test_each_piece_of_news_is_sent_once_and_a_night_with_none_is_quiet(story, chat):
    other = "OSError: No space left on device"
    red = story.red_night
    for night in (story.night, red, red, lambda: red(other), story.night, red):
        night()
        story.poll()
    assert [(message["title"], message["type"]) for message in chat.messages] == [
        ("nightly is failing", "failure"),
        ("nightly has changed, and is failing", "failure"),
        ("nightly has recovered", "success"),
        ("nightly is failing again", "failure"),
    ]
    assert chat.messages[0]["message"] == f"run 2 failed in test\n{story.poll_once().issue_url}"


def test_a_job_name_pings_nobody_and_is_no_markup_in_chat_or_mail(story, chat, mail):
    story.setenv("BOT_NOTIFY_URLS", f"{chat.url},{mail.url}")
    name = "<!channel> @here <@U1> <at>bob</at> <b>bold</b> [click](http://127.0.0.1/)"
    story.night(jobs=[broken(name)])
    story.poll_once()
    [message], [letter] = chat.messages, mail.messages
    assert letter["subject"] == "nightly is failing"
    for text in (message["message"], letter.get_body().get_content()):
        assert "channel" in text
        for live in ("<!channel", "@here", "@U1", "<at>", "<b>", "]("):
            assert live not in text


def test_a_failing_url_holds_up_neither_the_issue_nor_another_url(story, chat, other_chat, caplog):
    caplog.set_level(logging.INFO)
    story.setenv("BOT_NOTIFY_URLS", f"{chat.url} {other_chat.url}")
    chat.down = True
    story.red_night()
    assert story.poll_once().error == ""
    assert story.issue.state == "open"
    story.wait(hours=1)
    story.nightly.run()
    story.poll_once()
    chat.down = False
    story.wait(hours=1)
    send(story)
    assert titles(chat) == titles(other_chat) == ["nightly is failing", "nightly has recovered"]
    assert "(as of 2026-03-03 03:30 UTC)" in chat.messages[0]["message"]
    assert "URL 1 of BOT_NOTIFY_URLS did not take a notice" in caplog.text
    assert "hush" not in caplog.text
    assert "hush" not in story.stored


def test_a_failing_url_is_tried_less_and_less_and_given_up_after_a_day(story, chat):
    chat.down = True
    story.red_night()
    story.poll_once()
    with story.bot() as bot:
        for _ in range(60):
            story.wait(seconds=10)
            bot.notifier.send_notices()
    assert chat.tries == 5  # at once, then after 30 s, 1, 2 and 4 minutes
    chat.down = False
    story.wait(days=1)
    send(story)
    assert chat.tries == 5


def test_only_the_replica_with_the_lock_sends(story, chat):
    story.red_night()
    with story.bot() as replica, replica.store.lock("(notices)"):
        story.poll_once()
    assert chat.messages == []
    send(story)
    assert titles(chat) == ["nightly is failing"]


def test_a_dry_run_sends_nothing(story, chat):
    story.red_night()
    story.poll_once(dry_run=True)
    send(story)
    assert chat.tries == 0


@pytest.mark.parametrize("fault", [StoreError("the disk is full"), RuntimeError("hush-hush")])
def test_sending_never_raises(story, chat, monkeypatch, caplog, fault):
    def fail(*_):
        raise fault

    with story.bot() as bot:
        monkeypatch.setattr(NoticeStore, "undelivered", fail)
        bot.notifier.send_notices()
    assert "notices were not sent" in caplog.text
    assert "hush" not in caplog.text


def test_with_no_url_neither_apprise_nor_the_database_is_touched(story, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with story.bot() as bot:
        check_notify_urls(bot.settings)
        monkeypatch.setattr(bot.store, "lock", None)
        bot.notifier.send_notices()
    assert caplog.text == ""


def test_an_hour_without_github_is_told_once_for_each_outage(story, chat):
    story.night()
    for outages in range(2):
        story.wait(hours=2)
        story.poll_once()
        story.wait(hours=2)  # a gap between polls is no outage
        story.hub.fail("GET", "*", status=503, times=None)
        for minutes, told in ((0, 0), (55, 0), (6, 1), (120, 1)):
            story.wait(minutes=minutes)
            assert story.poll_once().state == "unknown"
            assert titles(chat) == [UNREADABLE] * (outages + told)
        story.hub.heal()


def test_a_daemon_whose_token_never_worked_says_so(story, chat):
    story.hub.revoke(story.hub.token)
    with story.bot() as bot:
        daemon = Daemon(bot)
        for _ in range(9):
            daemon.settle()
            story.wait(minutes=10)
        daemon.stop()
    assert titles(chat) == [UNREADABLE]
    assert "Nothing has been read since 2026-03-02 12:00 UTC" in chat.messages[0]["message"]


def test_one_watch_that_cannot_be_read_is_no_outage(story, chat):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [watch, watch | {"name": "lost", "repo": "acme/lost"}]})
    story.poll_all()
    for _ in range(3):
        story.wait(hours=1)
        assert story.cli("poll", "lost").code != 0
    assert chat.messages == []


@pytest.mark.parametrize("bad", ["hush", "hush://x", "slack://hush", "json://[hush"])
def test_a_malformed_url_is_named_by_its_position(monkeypatch, caplog, bad):
    monkeypatch.setenv("BOT_NOTIFY_URLS", f"json://127.0.0.1/ {bad}")
    with pytest.raises(BadInput, match="URL 2 of BOT_NOTIFY_URLS") as raised:
        check_notify_urls(load_settings())
    assert "hush" not in f"{raised.value} {caplog.text}"


def test_without_apprise_the_error_names_the_extra(monkeypatch):
    monkeypatch.setenv("BOT_NOTIFY_URLS", "json://127.0.0.1/")
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(BadInput, match="`notify` extra"):
        check_notify_urls(load_settings())
