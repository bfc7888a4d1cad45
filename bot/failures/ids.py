"""Short names for failures: their ids, and the digests that a marker keeps."""

import base64
import hashlib
import re

AN_ID = re.compile("[a-z2-7]{10}")


def failure_id(watch: str, key: str) -> str:
    """The same wherever and whenever it is worked out, so it outlasts a lost database."""
    return short_digest(f"{watch.casefold()}\n{key}", 10)


def short_digest(text: str, width: int) -> str:
    whole = hashlib.sha256(text.encode(errors="replace")).digest()
    return base64.b32encode(whole[:10]).decode().lower()[:width]
