"""The client behind a lab's proxy and certificate authority, with real servers on loopback."""

import os
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
import truststore

from bot.config import load_settings
from bot.config.settings import read_settings
from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.github import connections
from bot.github.api import Api
from bot.github.credentials import Token
from bot.github.errors import NotSent, StorageBlocked
from bot.github.storage import download
from bot.github.transport import Transport
from tests.github import lab

SETTINGS = ("_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "_CA_BUNDLE")


@pytest.fixture(autouse=True)
def no_network_settings(isolated):
    """Also undoes what the chat settings do to the whole process."""
    kept = {name: v for name, v in os.environ.items() if not name.upper().endswith(SETTINGS)}
    truststore.extract_from_ssl()
    with mock.patch.dict(os.environ, kept, clear=True):
        yield
    truststore.extract_from_ssl()


@pytest.fixture
def listen():
    with ExitStack() as stack:
        yield lambda handle: stack.enter_context(lab.listening(handle))


@pytest.fixture
def tls(no_network_settings, tmp_path):
    return lab.authority(tmp_path)[1]


@pytest.fixture
def github(listen, tls):
    """The port of a server whose certificate ca.pem has signed."""
    return listen(lab.answering(lab.reply(b'{"login": "ada"}'), tls))


def write_env(**settings):
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


def connect(port, scheme="https", **settings):
    write_env(**settings)
    return Transport(f"{scheme}://127.0.0.1:{port}", network=load_settings().network)


def login(transport):
    with transport.http:
        return transport.send("GET", "/user", None).json()["login"]


def test_an_unknown_authority_is_refused_and_the_setting_is_named(github):
    with pytest.raises(NotSent, match=r"certificate is not trusted.*SSL_CERT_FILE"):
        login(connect(github))


@pytest.mark.parametrize("setting", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
@pytest.mark.parametrize("place", [".env", "environment"])
def test_a_labs_authority_is_trusted_when_it_is_named(github, setting, place):
    given = {setting: "ca.pem"}
    os.environ.update(given if place == "environment" else {})
    assert login(connect(github, **(given if place == ".env" else {}))) == "ada"


def test_the_systems_store_is_trusted(github):
    """OpenSSL takes SSL_CERT_FILE for the store, and this transport is given no settings."""
    os.environ["SSL_CERT_FILE"] = str(Path("ca.pem").resolve())
    connections._tls_context.cache_clear()
    try:
        assert login(Transport(f"https://127.0.0.1:{github}")) == "ada"
    finally:
        connections._tls_context.cache_clear()


def test_a_certificate_file_that_is_missing_or_binary_is_named(github):
    with pytest.raises(BadInput, match=r"SSL_CERT_FILE names .*lost\.pem.*No such file"):
        connect(github, SSL_CERT_FILE="lost.pem")
    Path("ca.cer").write_bytes(ssl.PEM_cert_to_DER_cert(Path("ca.pem").read_text()))
    with pytest.raises(BadInput, match=r"REQUESTS_CA_BUNDLE names .*ca\.cer.*PEM"):
        connect(github, REQUESTS_CA_BUNDLE="ca.cer")


@pytest.mark.parametrize(
    "line", ["HTTPS_PROXY=http://{}", "https_proxy={}", 'ALL_PROXY="http://{}/"']
)
def test_requests_go_through_the_proxy_with_its_login(listen, github, line):
    proxy = lab.Proxy(github, login=lab.LOGIN)
    name, value = line.format(f"{lab.LOGIN}@127.0.0.1:{listen(proxy)}").split("=")
    assert login(connect(github, SSL_CERT_FILE="ca.pem", **{name: value})) == "ada"
    assert proxy.passed == [github]


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_407_names_the_setting_and_not_the_password(listen, github, scheme):
    setting, port = f"{scheme.upper()}_PROXY", listen(lab.Proxy(github, login=lab.LOGIN))
    transport = connect(github, scheme, **{setting: f"http://ada:mistyped@127.0.0.1:{port}"})
    with pytest.raises(NotSent, match=f"407.*{setting}") as refused, transport.http:
        transport.send("POST", "/repos/acme/gpu/issues", None)
    assert "mistyped" not in str(refused.value)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("socks5://127.0.0.1:1080", "names a SOCKS proxy"),
        ("socks://127.0.0.1:1080", "names a SOCKS proxy"),
        ("http://ada:half/way@127.0.0.1:3128", "should look like"),
        ("ftp://127.0.0.1:3128", "should look like"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named(github, monkeypatch, url, words):
    monkeypatch.setattr(connections, "find_spec", lambda name: None)
    with pytest.raises(BadInput, match=f"ALL_PROXY {words}") as refused:
        connect(github, ALL_PROXY=url)
    assert "half" not in str(refused.value)


def test_a_socks_proxy_that_is_not_needed_does_no_harm(github):
    settings = {"ALL_PROXY": "socks://127.0.0.1:1080", "NO_PROXY": "[::1], 127.0.0.0/8"}
    assert login(connect(github, SSL_CERT_FILE="ca.pem", **settings)) == "ada"
    [warning] = read_settings().warnings
    assert warning.startswith("NO_PROXY has [::1]")


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("corp.example", "git.corp.example", True),
        ("corp.example", "notcorp.example", False),
        ("localhost .CORP.example", "git.corp.example", True),
        ("a;*.corp.example", "git.corp.example", True),
        ("https://corp.example/", "corp.example", True),
        ("corp.example:443", "corp.example", True),
        ("corp.example:8443", "corp.example", False),
        ("10.0.0.0/8,", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("[::1]", "::1", True),
        ("[::1]:443", "::1", True),
        ("fd00::/8", "fd00::7", True),
        ("fd00::/8,::1,<local>,.", "corp.example", False),
        ("localhost,*", "corp.example", True),
    ],
)
def test_no_proxy_is_read_as_people_write_it(no_proxy, host, direct):
    write_env(HTTPS_PROXY="proxy.example:3128", NO_PROXY=no_proxy)
    assert (load_settings().network.proxy_for("https", host, None) is None) is direct


def test_the_environment_overrides_the_file_and_lower_case_overrides_capitals():
    write_env(HTTPS_PROXY="file.example:1")
    os.environ.update(https_proxy="lower.example:1", HTTPS_PROXY="upper.example:1")
    assert [proxy.url for proxy in load_settings().network.proxies] == ["http://lower.example:1"]


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_storage_that_the_proxy_refuses_is_named_without_its_signed_url(listen, tls, scheme):
    storage = listen(lab.answering(lab.reply(b"the log"), tls if scheme == "https" else None))
    moved = lab.reply(b"", "302 Found", Location=f"{scheme}://localhost:{storage}/a?sig=SIGNED")
    proxy = lab.Proxy(github := listen(lab.answering(moved, tls)))
    transport = connect(github, SSL_CERT_FILE="ca.pem", ALL_PROXY=f"127.0.0.1:{listen(proxy)}")
    api = Api(transport, Token("token", Clock()), None, "acme/gpu")
    with transport.http:
        with pytest.raises(StorageBlocked, match=r"localhost.*allow that host") as blocked:
            list(download(api, "/logs"))
        assert blocked.value.host == "localhost"
        assert "SIGNED" not in str(blocked.value)
        proxy.allowed.add(storage)
        assert b"".join(download(api, "/logs")) == b"the log"


def test_a_host_that_never_shakes_hands_holds_up_no_other(listen, github):
    greeted, done = threading.Event(), threading.Event()
    silent = listen(lambda client: (client.recv(1), greeted.set(), done.wait()))
    stuck, transport = (connect(port, SSL_CERT_FILE="ca.pem") for port in (silent, github))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(login, stuck)
        assert greeted.wait(10)
        assert login(transport) == "ada"
        assert not waiting.done()
        done.set()


@pytest.mark.parametrize("setting", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_chat_uses_the_same_proxy_and_authority(listen, tls, setting):
    apprise = pytest.importorskip("apprise")
    heard = []
    proxy = lab.Proxy(chat := listen(lab.answering(lab.reply(), tls, heard)))
    url = f"jsons://127.0.0.1:{chat}/hook"
    write_env(BOT_NOTIFY_URLS=url, HTTPS_PROXY=f"127.0.0.1:{listen(proxy)}", **{setting: "ca.pem"})
    assert apprise.Apprise(load_settings().notify_urls).notify("nightly is failing")
    assert proxy.passed == [chat]
    assert heard[0].startswith("POST /hook")
