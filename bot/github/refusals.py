"""Turns a reply that refuses a request into an error."""

import json
from collections.abc import Mapping

import httpx

from bot.core.redact import clean
from bot.github.errors import BadCredentials, Forbidden, GitHubError, NotFound, Rejected, Unanswered


def message_of(status: int, content: bytes) -> str:
    """GitHub's own words for a refusal, on one line. Empty if the reply is no refusal."""
    if status < 400:
        return ""
    try:
        data = json.loads(content)
        details = [
            item.get("message") or f"{item.get('field')} {item.get('code')}"
            if isinstance(item, dict)
            else str(item)
            for item in data.get("errors") or []
        ]
        words = ": ".join([data["message"], *details])
    except (ValueError, KeyError, TypeError, AttributeError):
        words = httpx.codes.get_reason_phrase(status)
    return " ".join(clean(words).split())[:300]


def error_for(status: int, headers: Mapping[str, str], said: str, request: str) -> GitHubError:
    """The error to raise for a refusal, with what to do about it where that is known."""
    text = f"GitHub answered {status} to {request}: {said}"
    kind: type[GitHubError] = Rejected
    if status == 401:
        kind = BadCredentials
        text = f"GitHub rejected the credentials ({said}); check GITHUB_TOKEN, or the App's key"
    elif status == 403:
        kind = Forbidden
        needed = headers.get("x-accepted-github-permissions")
        if needed and Forbidden(text, status=status, said=said).lacks_a_permission:
            text += f"; grant the token {needed}"
    elif status in (404, 410):
        kind = NotFound
    elif status >= 500 or status == 408:
        kind = Unanswered
    return kind(text, status=status, said=said)
