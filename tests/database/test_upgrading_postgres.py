"""What each release has stored opens on PostgreSQL as it does on SQLite."""

from contextlib import closing

import pytest
from alembic import command, config
from sqlalchemy import MetaData, create_engine, select

from bot.database.connection import Database
from tests.upgrades.history import FORMATS
from tests.upgrades.test_formats import restore_database

pytestmark = pytest.mark.postgres


def copy_to_postgres(story, url, monkeypatch):
    """Gives the server the schema and the rows of the story's file, with no migration."""
    old, source = MetaData(), create_engine(f"sqlite:///{story.database}")
    old.reflect(source)
    with source.connect() as file:
        rows = {table.name: file.execute(select(table)).all() for table in old.sorted_tables}
    source.dispose()
    [(revision,)] = rows.pop("alembic_version")

    def fill(connection):
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "bot.database:migrations")
        command.upgrade(settings, revision)
        for name in filter(rows.get, rows):
            connection.execute(old.tables[name].insert(), [row._asdict() for row in rows[name]])

    with monkeypatch.context() as patch:
        patch.setattr("bot.database.connection._create_schema", fill)
        with closing(Database(url, story.clock)):
            pass


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_the_status_the_failures_and_their_subject_come_through(
    story, release, postgres_url, monkeypatch
):
    def shown():
        return [story.cli(one, "--json").json for one in ("status", "failures", "report")]

    restore_database(story, FORMATS / release)
    copy_to_postgres(story, postgres_url, monkeypatch)
    on_sqlite = shown()
    story.setenv("BOT_DATABASE_URL", postgres_url)
    assert shown() == on_sqlite
    assert "failing" in story.cli("status").out
    story.watch(workflow="other.yml")
    assert "not checked yet" in story.cli("status").out
