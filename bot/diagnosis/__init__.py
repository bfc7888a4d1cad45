"""From a job's log to why it failed and what it ran on. Nothing here touches the network."""

from bot.diagnosis.changes import changed, changed_platform
from bot.diagnosis.report import read_log
from bot.diagnosis.rules import Rules, load_rules
from bot.diagnosis.sources import open_logs
from bot.diagnosis.specific import is_specific
from bot.model.diagnosis import KINDS

__all__ = [
    "KINDS",
    "Rules",
    "changed",
    "changed_platform",
    "is_specific",
    "load_rules",
    "open_logs",
    "read_log",
]
