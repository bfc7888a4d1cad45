"""A database of each kind. PostgreSQL's server is the tests' own, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bot.reconcile.store import Store


def binaries():
    on_path = [Path(found)] if (found := shutil.which("initdb")) else []
    for initdb in (*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1]):
        return initdb.resolve().parent
    pytest.fail("PostgreSQL's initdb is not on PATH; install its server package", pytrace=False)


@pytest.fixture(scope="session")
def server():
    """Its URL, without a database's name."""
    folder, password = binaries(), secrets.token_hex(12)
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as home:

        def run(program, *arguments):
            command = [folder / program, "--pgdata=data", *arguments]
            done = subprocess.run(command, cwd=home, user=user, capture_output=True, text=True)
            logs = [path.read_text() for path in Path(home).glob("log")]
            assert done.returncode == 0, "\n".join([done.stderr, *logs])

        Path(home, "password").write_text(password)
        for path in (home, Path(home, "password")) if user else ():
            shutil.chown(path, user)
        run(
            "initdb", "-Ubot", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale", "-N"
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        yield f"postgresql://bot:{password}@127.0.0.1:{port}"
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def admin(server):
    import psycopg  # an extra, which the tests on SQLite do without

    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        yield connection


@pytest.fixture
def postgres_url(server, admin):
    name = f"bot_{secrets.token_hex(6)}"
    admin.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/new folder/bot.db"


@pytest.fixture
def open_store(clock):
    with ExitStack() as stack:
        yield lambda url: stack.enter_context(closing(Store(url, clock)))


@pytest.fixture
def store(open_store, url):
    return open_store(url)
