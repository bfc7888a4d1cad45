"""The config file and the environment."""

from bot.config.file import load_config
from bot.config.model import NO_CONFIG, Config
from bot.config.settings import Settings, load_settings

__all__ = ["NO_CONFIG", "Config", "Settings", "load_config", "load_settings"]
