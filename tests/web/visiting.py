"""The dashboard of a story's bot, served on loopback."""

import re
import shutil
from contextlib import contextmanager
from html import unescape

import httpx

from bot.service.daemon import Daemon
from bot.web.app import create_app
from bot.web.server import serving
from bot.web.site import Site

PASSWORD = "correct horse: bättery"
LOGIN = ("anyone", PASSWORD)


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def visit(story):
    """A client for it. Its `.daemon` makes passes only when told to `settle`."""
    with story.bot() as bot:
        daemon = Daemon(bot)
        site = Site(bot.settings, bot.watches, bot.store, bot.clock, daemon.health)
        with (
            serving(create_app(site), "127.0.0.1", 0) as url,
            httpx.Client(base_url=url, verify=False) as client,  # plain HTTP: load no certificates
        ):
            client.daemon, client.site = daemon, site
            try:
                yield client
            finally:
                daemon.stop()


def watching(story, *names, **defaults):
    """A watch on acme/NAME's nightly.yml for each name."""
    watches = [{"name": name, "repo": f"acme/{name}", "workflow": "nightly.yml"} for name in names]
    story.configure({"defaults": defaults, "watches": watches})


def words(response):
    """The text of a page."""
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def listed(response):
    return re.findall(r'class="name" href="watches/([^"]+)"', response.text)


def failure_pages(client):
    """The path of each failure's page."""
    return [f"/failures/{one['id']}" for one in client.get("/api/failures").json()["failures"]]


def grid(response):
    rows = re.findall(r'<th scope="row">(.*?)</th>(.*?)</tr>', response.text)
    return {name: re.findall(r'class="cell (\w+)"', cells) for name, cells in rows}
