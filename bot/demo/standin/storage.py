"""The second origin, which serves logs and artifacts from signed URLs that last a minute."""

import hmac
import secrets
import zlib
from collections.abc import Iterator
from datetime import datetime
from mimetypes import guess_type
from urllib.parse import quote

from bot.demo.standin.wire import Reply, Request
from bot.demo.standin.world.artifacts import Artifact
from bot.demo.standin.world.jobs import JobRecord


def gzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(1, wbits=31)
    for chunk in chunks:
        yield packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


def error(status: int, code: str) -> Reply:
    body = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return Reply(status, body.encode(), {"Content-Type": "application/xml"})


def log_reply(job: JobRecord) -> Reply:
    log = job.log
    if isinstance(log, int):
        return error(404, "BlobNotFound")
    body = log() if callable(log) else log.encode() if isinstance(log, str) else log
    headers = {"Content-Type": "text/plain"}
    if job.spec.gzip:
        headers["Content-Encoding"] = "gzip"
        body = gzipped(iter([body]) if isinstance(body, bytes) else body)
    return Reply(200, body, headers)


def artifact_reply(artifact: Artifact) -> Reply:
    name = f"{artifact.name}.zip" if artifact.is_zip else artifact.name
    headers = {
        "Content-Type": guess_type(name)[0] or "application/octet-stream",
        "Content-Disposition": f'attachment; filename="{quote(name)}"',
    }
    return Reply(
        200, artifact.content() if callable(artifact.content) else artifact.content, headers
    )


class Storage:
    def __init__(self) -> None:
        self.url = ""
        self._key = secrets.token_bytes()
        self._blobs: dict[str, JobRecord | Artifact] = {}

    def link(self, blob: JobRecord | Artifact, now: datetime) -> str:
        ending = ".txt" if isinstance(blob, JobRecord) else ".zip" if blob.is_zip else ""
        path, expiry = f"/blobs/{blob.id}{ending}", str(int(now.timestamp()) + 60)
        self._blobs[path] = blob
        return f"{self.url}{path}?se={expiry}&sig={self._sign(path, expiry)}"

    def answer(self, request: Request) -> Reply:
        expiry = request.query.get("se", "")
        if (
            "authorization" in request.headers
            or request.query.get("sig") != self._sign(request.path, expiry)
            or request.at.timestamp() > int(expiry)
        ):
            return error(403, "AuthenticationFailed")
        blob = self._blobs[request.path]
        return log_reply(blob) if isinstance(blob, JobRecord) else artifact_reply(blob)

    def _sign(self, path: str, expiry: str) -> str:
        return hmac.new(self._key, f"{path} {expiry}".encode(), "sha256").hexdigest()
