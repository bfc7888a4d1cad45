"""Saves a new App's credentials: a key file, and lines added to `.env`. Nothing is overwritten."""

import os
import tempfile
from pathlib import Path
from typing import BinaryIO

from bot.config.settings import Settings
from bot.core.errors import BadFile, BadInput
from bot.core.files import encoded_like

ENV_FILE = Path(".env")


def check_room(settings: Settings, *, webhook: bool) -> None:
    """Raises BadInput unless a new App's credentials could be saved.

    GitHub shows the key only once, so call this before asking for it.
    """
    if settings.bot_app_id:
        raise BadInput("BOT_APP_ID is set already; remove that App's settings to create another")
    if webhook and settings.bot_webhook_secret:
        raise BadInput("BOT_WEBHOOK_SECRET is set already; remove it, as GitHub makes the App's")
    try:
        tempfile.TemporaryFile(dir=ENV_FILE.parent).close()
    except OSError as error:
        raise BadFile(Path.cwd(), None, f"cannot be written: {error.strerror}") from None
    try:
        if ENV_FILE.exists() or ENV_FILE.is_symlink():
            _owners_only(ENV_FILE, "a+b").close()
    except OSError as error:
        raise BadFile(ENV_FILE, None, f"cannot be written: {error.strerror}") from None


def save(app_id: int, key: str, webhook_secret: str | None) -> Path:
    """Writes the key's file and the lines in `.env`, and returns the former. Raises BadFile."""
    path = key_file = ENV_FILE.with_name(f"github-app-{app_id}.pem")
    values = {
        "BOT_APP_ID": app_id,
        "BOT_APP_PRIVATE_KEY_FILE": key_file,
        "BOT_WEBHOOK_SECRET": webhook_secret,
    }
    lines = "".join(f"{name}={value}\n" for name, value in values.items() if value)
    try:
        with _owners_only(path, "xb") as file:
            _write(file, key.encode())
        with _owners_only(path := ENV_FILE, "a+b") as file:
            file.seek(0)
            start = file.read(2)  # PowerShell writes UTF-16
            _write(file, encoded_like(start, f"\n{lines}" if start else lines))
    except OSError as error:
        raise BadFile(path, None, f"cannot be written: {error.strerror}") from None
    return key_file


def _owners_only(path: Path, mode: str) -> BinaryIO:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)

    if "a" in mode and path.is_file():
        path.chmod(path.stat().st_mode & 0o600)
    return open(path, mode, opener=opener)  # type: ignore[return-value]


def _write(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())
