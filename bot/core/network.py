"""How this host reaches other hosts: through which proxy, and trusting which certificates."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Proxy:
    setting: str  # the variable that names it, such as HTTPS_PROXY
    url: str = field(repr=False)  # may hold a password


@dataclass(frozen=True)
class Authority:
    """A file, or a folder, of certificates to trust beside the system's."""

    setting: str
    path: Path


@dataclass(frozen=True)
class Network:
    """With nothing given, every host is reached directly."""

    proxies: tuple[Proxy, ...] = ()
    no_proxy: tuple[str, ...] = ()  # in lower case: domains, addresses, ranges, or "*"
    authorities: tuple[Authority, ...] = ()

    def proxy_for(self, scheme: str, host: str, port: int | None) -> Proxy | None:
        """The proxy that leads to a host, or None if it is reached directly."""
        port = port or (443 if scheme == "https" else 80)
        if any(_covers(entry, host, port) for entry in self.no_proxy):
            return None
        by_setting = {proxy.setting: proxy for proxy in self.proxies}
        return by_setting.get(f"{scheme.upper()}_PROXY") or by_setting.get("ALL_PROXY")


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY applies to a host. A domain covers its subdomains."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:  # one of the two is a name, or the entry has a port
        pass
    try:
        named = urlsplit(entry if "://" in entry else f"//{entry}")
        domain = (named.hostname or "").lstrip("*.")
        return entry == "*" or (named.port in (None, port) and f".{host}".endswith(f".{domain}"))
    except ValueError:  # a range of IPv6 addresses, or nothing that could be a host
        return False
