"""Connects through the right proxy, trusts the right certificates, and explains a failure."""

import ssl
import threading
from functools import lru_cache
from importlib.util import find_spec

import certifi
import httpcore
import httpx
import truststore

from bot.core.errors import BadInput
from bot.core.network import Authority, Network, Proxy
from bot.github.deadline import Sockets

# After one of these, the request has not left this host or its proxy.
NOT_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Connections(httpx.BaseTransport):
    """Keeps one pool of connections for each proxy, and one for hosts that need none."""

    def __init__(self, network: Network, api: httpx.URL) -> None:
        """Raises BadInput if the settings cannot lead to `api`."""
        self._network = network
        self._pools: dict[Proxy | None, _Pool] = {}
        self._pool_for(api)
        if api.scheme == "https" and network.authorities:
            _tls_context(network.authorities, threading.get_ident())

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response = self._pool_for(request.url).handle_request(request)
        if response.status_code == 407:  # httpx raises this itself only for an https URL
            response.close()
            raise httpx.ProxyError("407 Proxy Authentication Required")
        return response

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()

    def explain(self, error: Exception, url: httpx.URL) -> str:
        """Says why there was no connection, and names the setting that could mend it."""
        proxy = self._network.proxy_for(url.scheme, url.host, url.port)
        said = str(error) or type(error).__name__
        if unverified := _certificate_error(error):
            reason = getattr(unverified, "verify_message", said)
            return (
                f"its certificate is not trusted ({reason}); if your network has its own"
                " certificate authority, name its file in SSL_CERT_FILE"
            )
        if not proxy:
            return f"{said}; if your network needs a proxy, set {url.scheme.upper()}_PROXY"
        if not isinstance(error, httpx.ProxyError):
            return f"no connection through the proxy in {proxy.setting} ({said})"
        if said.startswith("407"):
            return (
                f"the proxy asks for a login (407); check the user and password in {proxy.setting},"
                " written as http://USER:PASSWORD@HOST:PORT"
            )
        return f"the proxy in {proxy.setting} refused the connection ({said[:100]})"

    def _pool_for(self, url: httpx.URL) -> "_Pool":
        proxy = self._network.proxy_for(url.scheme, url.host, url.port)
        return self._pools.get(proxy) or self._pools.setdefault(
            proxy, _Pool(proxy, self._network.authorities)
        )


class _Pool(httpx.HTTPTransport):
    """httpx's transport, with sockets that keep a deadline. httpx has no option for that."""

    def __init__(self, proxy: Proxy | None, authorities: tuple[Authority, ...]) -> None:
        self._pool = httpcore.ConnectionPool(
            ssl_context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # the sockets use their own
            proxy=_usable(proxy) if proxy else None,
            max_connections=100,
            max_keepalive_connections=20,
            keepalive_expiry=5,
            network_backend=Sockets(lambda: _tls_context(authorities, threading.get_ident())),
        )


def _usable(proxy: Proxy) -> httpcore.Proxy:
    """Checks a proxy's URL. The BadInput never quotes it, since it may hold a password."""
    is_socks5 = proxy.url.lower().startswith(("socks5://", "socks5h://"))
    if proxy.url.lower().startswith("socks") and not (is_socks5 and find_spec("socksio")):
        raise BadInput(
            f"{proxy.setting} names a SOCKS proxy; set HTTPS_PROXY to an HTTP proxy instead, or"
            " write it as socks5://HOST:PORT and run: pip install 'httpx[socks]'"
        )
    try:
        parsed = httpx.Proxy(proxy.url)
    except (ValueError, httpx.InvalidURL):
        parsed = None
    if not parsed or not parsed.url.host or "@" in str(parsed.url):
        raise BadInput(
            f"{proxy.setting} should look like http://HOST:PORT or http://USER:PASSWORD@HOST:PORT;"
            " in a password, write / as %2F, ? as %3F and # as %23"
        )
    return httpcore.Proxy(str(parsed.url), auth=parsed.raw_auth)


@lru_cache(maxsize=64)
def _tls_context(authorities: tuple[Authority, ...], thread: int) -> ssl.SSLContext:
    """Makes a TLS context that trusts the system's, the public and the settings' authorities.

    Each thread has its own, because truststore locks a context for the length of a handshake: one
    silent host would hold up every other connection.
    """
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    for authority in authorities:
        try:
            if authority.path.is_dir():
                context.load_verify_locations(capath=authority.path)
            else:
                context.load_verify_locations(authority.path)
        except ssl.SSLError:
            raise BadInput(
                f"{authority.setting} names {authority.path}, which holds no certificate in PEM"
                " form; convert a binary one with: openssl x509 -inform der -in FILE -out ca.pem"
            ) from None
        except OSError as error:
            raise BadInput(
                f"{authority.setting} names {authority.path}, which cannot be read:"
                f" {error.strerror}"
            ) from None
    return context


def _certificate_error(error: BaseException | None) -> ssl.SSLCertVerificationError | None:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, ssl.SSLCertVerificationError) else None
