"""Tokens, and the Apps and installations that mint them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Literal

from bot.demo.standin.world.codebase import Codebase
from bot.demo.standin.world.core import World, atomic
from bot.demo.standin.world.repos import Repo

USUAL_PERMISSIONS = {
    "actions": "write",
    "checks": "read",
    "contents": "read",
    "issues": "write",
    "metadata": "read",
    "pull_requests": "read",
}


def permissions_but(changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: level for name, level in {**USUAL_PERMISSIONS, **changes}.items() if level}


@dataclass(frozen=True)
class Token:
    kind: Literal["anonymous", "personal", "integration"]
    login: str
    account: str  # Whose quota it spends: one user's or installation's tokens share theirs.
    limit: int
    permissions: Mapping[str, str]
    repos: list[Repo] = field(default_factory=list)  # An integration's reach.
    expires_at: datetime | None = None

    def role(self, repo: Codebase) -> str:
        if self.kind == "integration" and repo in self.repos:
            return "write"
        return repo.role(self.login)


ANONYMOUS = Token("anonymous", "", "anonymous", 60, USUAL_PERMISSIONS)


@cache
def key_pair(slug: str) -> tuple[str, str]:
    """A private and a public PEM; cached because making one takes a tenth of a second."""
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    private = key.private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.TraditionalOpenSSL, pem.NoEncryption()
    )
    public = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()


@dataclass(eq=False)
class Installation:
    id: int
    app: "App" = field(repr=False)
    owner: str
    repos: list[Repo] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class App:
    world: World = field(repr=False)
    id: int
    slug: str
    private_key: str = field(repr=False)
    public_key: str = field(repr=False)
    permissions: dict[str, str]
    created_at: datetime
    owner: str
    manifest: dict[str, object] = field(default_factory=dict)
    installations: dict[str, Installation] = field(default_factory=dict)

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id}"

    @atomic
    def install(self, first: Repo, *others: Repo) -> Installation:
        """Install the App, once for each owner. Returns the first repository's installation."""
        for repo in (first, *others):
            fresh = Installation(self.world.next_id(), self, repo.owner)
            self.installations.setdefault(repo.owner, fresh).repos.append(repo)
        return self.installations[first.owner]

    @atomic
    def uninstall(self, repo: Repo) -> None:
        installation = self.installations[repo.owner]
        installation.repos.remove(repo)
        if not installation.repos:
            del self.installations[repo.owner]
