"""A wrong cause is corrected, and a damaged record or file costs no more than it must."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import LargeBinary

from bot.database import tables
from tests.service.driving import many
from tests.story import broken, log

RECORDS = [
    (table.name, column.name)
    for table in tables.metadata.sorted_tables
    for column in table.columns
    if isinstance(column.type, LargeBinary)
    or column.name in ("data", "result", "coverage", "snooze")
]


def test_editing_the_rules_changes_an_open_issues_cause_without_a_comment(story):
    story.night(jobs=[broken(log=log("the flux is low", "ValueError: the tensor is empty"))])
    story.poll_once()
    assert story.kept("watches").overview.cause == "ValueError: the tensor is empty"
    (story.folder / "rules.yml").write_text("- match: the flux is low")
    watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"rules": "rules.yml", "watches": [watch]})
    story.poll_once()
    assert story.kept("watches").overview.cause == "the flux is low"
    assert "the flux is low" in story.issue.body
    assert story.comments == []


def test_a_log_that_was_cut_short_is_read_again(story):
    whole = log("Error: a retry may follow", *["working " * 20] * 900, "ValueError: the real one")
    mended = []

    def download():
        yield whole[:-500].encode()
        if not mended:
            raise ConnectionError
        yield whole[-500:].encode()

    story.night(jobs=[broken(log=download)])
    story.poll_once()
    assert "the real one" not in story.issue.body
    mended.append(True)
    story.wait(hours=1)
    story.poll_once()
    assert story.kept("watches").overview.cause == "ValueError: the real one"
    assert "the real one" in story.issue.body


def damage(story, table, column, where="true"):
    with closing(sqlite3.connect(story.database)) as database, database:
        garbage = f"iif(typeof({column}) = 'blob', x'00ff', '{{\"cut')"
        database.execute(f"UPDATE {table} SET {column} = {garbage} WHERE {where}")


def test_one_unreadable_status_costs_the_other_watches_nothing(story):
    for workflow in many(story, 2):
        workflow.run()
    story.poll_all()
    damage(story, "watches", "status", "name = 'w0'")
    shown = story.cli("status", "--json").json["watches"]
    assert [one["state"] for one in shown] == ["unknown", "passing"]
    assert [status.state for status in story.poll_all()] == ["passing", "passing"]


def test_no_damaged_record_stops_a_pass_or_causes_a_write(story):
    story.watch(retry={"rerun": "always"})
    story.nightly.on_rerun = lambda run: run.finish(jobs=[broken()])
    story.night()
    story.red_night()
    story.poll_once()
    story.wait(minutes=20)
    story.poll_once()
    written, whole = len(story.hub.writes), story.database.read_bytes()
    for table, column in RECORDS:
        story.database.write_bytes(whole)
        damage(story, table, column)
        status = story.poll_once()
        assert (status.state, status.error) == ("failing", ""), (table, column)
        assert story.hub.writes[written:] == [], (table, column)


@pytest.mark.parametrize("command", ["poll", "status"])
@pytest.mark.parametrize("kept", [0, 4096], ids=["its head", "its tables"])
def test_a_corrupt_file_is_named_with_what_to_do(story, command, kept):
    story.red_night()
    story.poll_once()
    whole = story.database.read_bytes()
    story.database.write_bytes(whole[:kept] + b"\xaa" * (len(whole) - kept))
    result = story.cli(command)
    assert result.code == 1
    said = " ".join(result.err.split())
    assert story.database.name in said
    assert "the file is corrupt. Stop the bot, move the file away" in said
    assert "Traceback" not in said
