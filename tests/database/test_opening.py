"""Opening a database: the first time, many at once, and when it is not what it should be."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.core.serialization import to_json
from bot.database import sqlite, tables
from bot.database.connection import Database, StoreError
from bot.health.status import Status


@pytest.fixture
def database(url):
    database = Database(url, Clock())
    yield database
    database.close()


def first_schema(connection):
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "bot.database:migrations")
    command.upgrade(settings, "0001")


def die_while_migrating(open_store, url, monkeypatch):
    def die(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("alembic.runtime.migration.HeadMaintainer.update_to_step", die)
        patch.setattr("sqlalchemy.sql.ddl.SchemaGenerator.visit_index", die)
        open_store(url)


def test_many_may_make_the_first_start_at_once(open_store, url):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: open_store(url).watches.wake(["nightly"]), range(4)))
    assert open_store(url).watches.get("nightly").requested == 4


def test_the_migrations_end_at_the_tables_that_the_code_uses(database):
    def only_one_has_a_default(_context, found, declared, *_):
        return bool(found.server_default) != bool(declared.server_default)

    with database.transaction() as connection:
        options = {"compare_server_default": only_one_has_a_default}
        context = MigrationContext.configure(connection, opts=options)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


@pytest.mark.parametrize("dies_first", [False, True])
def test_the_first_schemas_statuses_come_through_whole(open_store, url, monkeypatch, dies_first):
    status = Status("nightly", "acme/gpu", "nightly.yml", reason="é💥 C:\\x41")
    with monkeypatch.context() as patch:
        patch.setattr("bot.database.connection._create_schema", first_schema)
        with closing(Database(url, Clock())) as old, old.transaction() as connection:
            connection.execute(
                text("INSERT INTO watches (name, status) VALUES ('nightly', :json), ('new', NULL)"),
                {"json": to_json(Status, status).decode()},
            )
    if dies_first:
        die_while_migrating(open_store, url, monkeypatch)
    watches = open_store(url).watches
    assert (watches.get("nightly").status, watches.get("new").status) == (status, None)


def test_a_database_from_a_newer_version_is_refused_and_left_as_it_is(database, open_store, url):
    with database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="is from a newer version of the bot; upgrade"):
        open_store(url)
    with database.transaction() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_a_first_start_that_dies_half_way_leaves_nothing_in_the_way(open_store, url, monkeypatch):
    die_while_migrating(open_store, url, monkeypatch)
    assert open_store(url).journal.get("key") is None


@pytest.mark.parametrize(
    "address",
    ["", "bot.db", "sqlite://", "sqlite:///:memory:", "mysql://a:hunter2@b/c", "postgres://a:b:c"],
)
def test_a_bad_url_says_what_a_good_one_looks_like(open_store, address):
    with pytest.raises(BadInput, match="should be sqlite:///PATH or postgresql://") as raised:
        open_store(address)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("notes.txt", "not a database"), ("notes.txt/bot.db", "notes.txt"), ("folder", "unable to")],
)
def test_a_path_that_is_no_database_is_named_and_not_harmed(open_store, tmp_path, path, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "notes.txt").write_text("Dear diary. " * 100)
    with pytest.raises(StoreError, match=f"{path} failed: .*{cause}"):
        open_store(f"sqlite:///{path}")
    assert (tmp_path / "notes.txt").read_text() == "Dear diary. " * 100


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_new_file_is_its_owners_alone(open_store, tmp_path):
    open_store("sqlite:///bot.db")
    assert (tmp_path / "bot.db").stat().st_mode & 0o077 == 0


def test_postgres_without_its_extra_says_what_to_install(open_store, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(BadInput, match="`postgres` extra"):
        open_store("postgresql://bot@127.0.0.1/bot")


@pytest.mark.postgres
def test_a_wrong_password_is_reported_and_not_repeated(open_store, server):
    with pytest.raises(StoreError, match="password authentication failed") as raised:
        open_store(f"postgresql://bot:hunter2@{server.partition('@')[2]}/postgres")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("kind", "mode"), [("ext4", "wal"), ("nfs4", "truncate"), ("lustre", "truncate")]
)
def test_a_file_on_a_network_disk_has_no_write_ahead_log(tmp_path, monkeypatch, kind, mode):
    monkeypatch.setattr(sqlite, "MOUNTS", tmp_path / "mounts")
    sqlite.MOUNTS.write_text(f"disk / ext4 rw 0 0\nserver:/home {tmp_path} {kind} rw 0 0\n")
    database = Database(f"sqlite:///{tmp_path}/home/bot.db", Clock())
    with closing(database), database.transaction() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == mode
