"""Sets up SQLite's connections for the kind of disk that its file is on."""

from pathlib import Path
from typing import Any

MOUNTS = Path("/proc/self/mounts")
# A write-ahead log needs shared memory beside the file, which these cannot give.
_NETWORKED = (
    "nfs",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "cifs",
    "smb",
    "afs",
    "panfs",
    "weka",
    "9p",
)


def is_networked(file: Path) -> bool:
    """Whether the file is on a network file system, as a cluster's home folders are."""
    lines = MOUNTS.read_text(errors="replace").splitlines() if MOUNTS.exists() else []
    kinds = {Path(at.replace(r"\040", " ")): kind for _, at, kind, *_ in map(str.split, lines)}
    kind = next((kinds[folder] for folder in file.parents if folder in kinds), "")
    return kind.startswith((*_NETWORKED, "fuse."))


def tune(connection: Any, _: object, *, networked: bool) -> None:
    connection.execute(f"PRAGMA journal_mode={'TRUNCATE' if networked else 'WAL'}")
    connection.execute("PRAGMA synchronous=FULL")  # a journal entry must outlive a power cut
    connection.execute(f"PRAGMA journal_size_limit={4 * 2**20}")  # VACUUM copies all into the WAL


def advice(cause: str) -> str:
    """Advice to append to one of SQLite's error messages, or nothing."""
    if "malformed" in cause or "not a database" in cause:
        return (
            "; the file is corrupt. Stop the bot, move the file away with its -wal and -shm files,"
            " and start again: the bot carries on from its issues and from GitHub"
        )
    if any(words in cause for words in ("disk I/O", "locking protocol", "flock", "No locks")):
        return (
            "; if its disk is not full, it may be a network file system without locks."
            " Then set BOT_DATABASE_URL to sqlite:///PATH on a local disk, or to PostgreSQL"
        )
    return ""
