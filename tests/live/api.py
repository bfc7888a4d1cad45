"""Plain HTTP to one repository. It shares no code with the bot's client, which it is to check."""

import ssl
import time

import httpx
import truststore

from tests.live.facts import Broken, within


def status(reply, expected, words=""):
    """Returns the reply if it has this status, and these words in its body."""
    if reply.status_code != expected:
        asked = f"{reply.request.method} {reply.request.url.path}"
        raise Broken(f"{asked} answered {reply.status_code}, not {expected}: {reply.text:.300}")
    if words:
        within(words, reply.text)
    return reply


class Api:
    def __init__(self, url, token, repo, pace):
        self.url, self.token, self.repo, self.pace = url, token, repo, pace
        self._http = httpx.Client(timeout=30, verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))

    def send(self, method, path, body=None, headers=None):
        """Any reply. A path is below the repository's, unless it is one of the API's own URLs."""
        url = path if path.startswith(f"{self.url}/") else f"{self.url}/repos/{self.repo}{path}"
        ours = {"Authorization": f"Bearer {self.token}", "X-GitHub-Api-Version": "2022-11-28"}
        if method != "GET":
            time.sleep(self.pace.pause / 5)  # GitHub asks for a second between writes
        return self._request(method, url, json=body, headers=ours | (headers or {}))

    def get(self, path):
        return status(self.send("GET", path), 200).json()

    def create(self, path, **body):
        return status(self.send("POST", path, body), 201).json()

    def each(self, path, under=None):
        """The items of a list, of which a page is read only when it is reached."""
        while path:
            reply = status(self.send("GET", path), 200)
            yield from reply.json()[under] if under else reply.json()
            path = reply.links.get("next", {}).get("url")

    def download(self, path):
        """Follows the redirect to storage, which must not be sent the token."""
        location = status(self.send("GET", path), 302).headers["Location"]
        return status(self._request("GET", location), 200).content

    def _request(self, method, url, **more):
        """A read gets three tries, so that a passing fault is not taken for a broken fact."""
        for left in (2, 1, 0) if method == "GET" else (0,):
            try:
                reply = self._http.request(method, url, **more)
                if reply.status_code < 500 or not left:
                    return reply
            except httpx.TransportError as error:
                if not left:
                    raise Broken(f"{httpx.URL(url).host} did not answer: {error!r}") from None
            time.sleep(self.pace.pause)
        raise AssertionError("the last try returns or raises")
