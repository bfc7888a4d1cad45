"""Checks the dashboard's password."""

import base64
import hashlib
import hmac

from bot.web.site import Site


def knows_password(site: Site, authorization: str) -> bool:
    """Whether an HTTP Basic header has the password, with any user name. False if none is set."""
    password = site.settings.bot_dashboard_password
    scheme, _, encoded = authorization.partition(" ")
    if not password or scheme.lower() != "basic":
        return False
    try:
        given = base64.b64decode(encoded.strip(), validate=True).partition(b":")[2]
    except ValueError:
        return False
    wanted = password.get_secret_value().encode(errors="surrogateescape")
    # Digests have one length, so the time taken does not tell the password's.
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(wanted).digest())
