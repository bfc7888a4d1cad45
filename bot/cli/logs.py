"""The bot's own log: readable lines or JSON, and never a secret."""

import json
import logging
import sys
from datetime import UTC, datetime

from bot.core.redact import clean


class _Formatter(logging.Formatter):
    def __init__(self, daemon: bool, as_json: bool) -> None:
        super().__init__()
        self._daemon, self._as_json = daemon, as_json

    def format(self, record: logging.LogRecord) -> str:
        text, level = clean(super().format(record)), record.levelname.lower()
        time = f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if self._as_json:
            extra = {key: vars(record)[key] for key in ("watch", "kind") if key in vars(record)}
            return json.dumps({"time": time, "level": level, "message": text, **extra})
        return f"{time} {level:<7} {text}" if self._daemon else f"{level}: {text}"


def configure_logging(*, daemon: bool, as_json: bool = False) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(daemon, as_json))
    if not daemon:
        handler.addFilter(lambda record: "watch" not in vars(record))  # a command prints these
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(logging.INFO if daemon else logging.WARNING)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of every skipped beat
