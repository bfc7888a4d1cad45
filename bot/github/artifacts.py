"""Lists a run's artifacts, and downloads one."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from bot.core.redact import clean
from bot.core.runs import Artifact
from bot.github import storage
from bot.github.api import Api
from bot.github.errors import GitHubError, NotFound, Unanswered
from bot.github.repos import moment

MIB = 1024 * 1024
MAX_DOWNLOAD = 512 * MIB
MAX_IN_MEMORY = 8 * MIB  # a larger download goes to a file with no name
MAX_SECONDS = 300.0

_UNDATED = datetime.min.replace(tzinfo=UTC)


class TooLarge(GitHubError):
    """An artifact is over the limit for a download, so trying again is of no use."""

    def __init__(self, artifact: Artifact, limit: int) -> None:
        super().__init__(
            f"the artifact {artifact.name} is larger than the limit of {limit / MIB:g} MiB;"
            " upload the reports as an artifact of their own"
        )


def of_run(api: Api, run_id: int) -> list[Artifact]:
    """The artifacts of all of a run's attempts, oldest first, with those that have expired."""
    listed = api.all(
        api.url(f"/actions/runs/{run_id}/artifacts", per_page=100),
        lambda data: [_artifact(item) for item in data["artifacts"]],
        list[Artifact],
    )
    # A higher id can be the older upload, and an upload shifts the pages while they are read.
    return sorted(set(listed), key=lambda each: (each.created_at or _UNDATED, each.id))


def latest(artifacts: Iterable[Artifact], until: datetime | None = None) -> list[Artifact]:
    """The last upload of each name, among artifacts given oldest first.

    To see the artifacts as an earlier attempt left them, give its end as `until`.
    """
    timely = (each for each in artifacts if not until or (each.created_at or _UNDATED) <= until)
    return list({each.name: each for each in timely}.values())


@contextmanager
def download(api: Api, artifact: Artifact, limit: int = MAX_DOWNLOAD) -> Iterator[IO[bytes]]:
    """Gives the whole artifact as a temporary file, which holds either a zip or one raw file.

    Raises TooLarge past `limit` bytes, NotFound if it has expired or was deleted, and Unanswered
    if the download failed or was damaged, which is worth another try.
    """
    if artifact.expired:
        raise NotFound(f"the artifact {artifact.name} has expired", status=410)
    if artifact.size > limit:
        raise TooLarge(artifact, limit)
    url, digest = api.url(f"/actions/artifacts/{artifact.id}/zip"), hashlib.sha256()
    with SpooledTemporaryFile(MAX_IN_MEMORY) as file:
        with closing(storage.download(api, url, MAX_SECONDS)) as chunks:
            for chunk in chunks:
                if file.tell() + len(chunk) > limit:
                    raise TooLarge(artifact, limit)
                file.write(chunk)
                digest.update(chunk)
        if artifact.sha256 not in (None, digest.hexdigest()):
            raise Unanswered(f"the download of the artifact {artifact.name} is damaged")
        file.seek(0)
        yield file


def _artifact(data: Any) -> Artifact:
    algorithm, _, digest = (data.get("digest") or "").partition(":")
    return Artifact(
        id=data["id"],
        name=clean(data["name"]),
        size=data["size_in_bytes"],
        created_at=moment(data["created_at"]) if data["created_at"] else None,
        expired=data["expired"],
        sha256=digest if algorithm == "sha256" else None,
    )
