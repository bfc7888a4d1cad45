"""Spares the tests the work that a real bot does once, and a story would do at every pass."""

import gc
from functools import lru_cache

import httpx
import pytest
from jinja2 import Environment
from ruamel.yaml import YAML

from bot.core import network
from bot.database import connection as database


@pytest.fixture(autouse=True, scope="session")
def templates_compiled_once():
    compile_anew, compiled = Environment.compile, {}

    def compile_once(self, *arguments):
        key = (type(self), self.trim_blocks, self.keep_trailing_newline, *arguments)
        return compiled.get(key) or compiled.setdefault(key, compile_anew(self, *arguments))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Environment, "compile", compile_once)
        yield


@pytest.fixture(autouse=True, scope="session")
def statements_compiled_once():
    """SQLAlchemy keeps compiled statements by dialect, so every SQLite engine gets the same one."""
    create_anew, compiled = database.create_engine, {}
    with create_anew("sqlite://").connect() as connection:  # which tells it SQLite's version
        dialect = connection.dialect

    def create_engine(url, **options):
        engine = create_anew(url, **options)
        if engine.name == "sqlite":
            engine.dialect = dialect
            engine.update_execution_options(compiled_cache=compiled)
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "create_engine", create_engine)
        yield


@pytest.fixture(autouse=True, scope="session")
def yaml_scanned_once():
    """The parser's events are replayed for a text that it has read to the end before."""
    parse_anew, scanned = YAML.parse, {}

    def parse(self, text):
        if text in scanned:
            yield from scanned[text]
            return
        events = []
        for event in parse_anew(self, text):
            events.append(event)
            yield event
        if len(text) < 10_000:
            scanned[text] = events

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(YAML, "parse", parse)
        yield


@pytest.fixture(autouse=True, scope="session")
def addresses_parsed_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx._urls, "urlparse", lru_cache(1000)(httpx._urls.urlparse))
        patch.setattr(network, "_covers", lru_cache(1000)(network._covers))
        yield


@pytest.fixture(autouse=True, scope="session")
def no_search_for_absent_cookies():
    """httpx turns each reply's headers into an email message, only to look for cookies in it."""
    extract = httpx.Cookies.extract_cookies

    def extract_if_any(self, response):
        if "set-cookie" in response.headers:
            extract(self, response)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx.Cookies, "extract_cookies", extract_if_any)
        yield


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """No test cuts the power, and a killed process loses nothing by this."""
    tune = database.tune

    def tune_for_tests(connection, *arguments, **options):
        tune(connection, *arguments, **options)
        connection.execute("PRAGMA synchronous=OFF")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "tune", tune_for_tests)
        yield


@pytest.fixture(autouse=True, scope="session")
def garbage_collected_seldom():
    gc.freeze()  # the imported modules, which each full collection would walk through
    gc.set_threshold(50_000)
