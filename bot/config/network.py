"""Reads the proxy settings as people write them, and hands them on to the chat library."""

import os
import re
from urllib.parse import unquote

from bot.core.network import Network, Proxy
from bot.core.redact import keep_secret

_BRACKETED = re.compile(r"\[([0-9a-fA-F:.]+)\](?!:)")


def proxy(setting: str, url: str) -> Proxy:
    """The proxy that a setting names. Its password is kept out of all text from now on."""
    url = url if "://" in url else f"http://{url}"
    if login := re.match(r"[^/]*//[^:]*:(.+)@", url):
        keep_secret(login[1])
        keep_secret(unquote(login[1]))
    return Proxy(setting, url)


def unproxied(no_proxy: str) -> tuple[str, ...]:
    """The entries of NO_PROXY, which commas, semicolons or spaces may separate."""
    return tuple(re.findall(r"[^,;\s]+", _BRACKETED.sub(r"\1", no_proxy).lower()))


def bracket_warnings(no_proxy: str) -> list[str]:
    return [
        f"NO_PROXY has [{address}], which is read as {address}; write it without the brackets"
        for address in _BRACKETED.findall(no_proxy)
    ]


def share_with_chat(network: Network) -> None:
    """Gives Apprise the same proxies and certificates as the GitHub client has.

    Apprise takes neither as an argument, so this changes the whole process: the variables that
    `requests` and `smtplib` read, and the class that makes TLS connections.
    """
    import truststore

    truststore.inject_into_ssl()
    for found in network.proxies:
        os.environ[found.setting.lower()] = found.url
    if network.proxies and network.no_proxy:
        os.environ["no_proxy"] = ",".join(entry.replace("*.", ".") for entry in network.no_proxy)
    if network.authorities:  # with two files each variable keeps its own, and both are trusted
        os.environ["SSL_CERT_FILE"] = str(network.authorities[0].path)
        os.environ["REQUESTS_CA_BUNDLE"] = str(network.authorities[-1].path)
