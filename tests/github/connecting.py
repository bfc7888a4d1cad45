"""A client for the stand-in, with no config and no database."""

from pydantic import TypeAdapter

from bot.github.api import Api
from bot.github.credentials import Token
from bot.github.transport import Transport


class MemoryCache(dict):
    """Keeps values as JSON, as the database does."""

    def get(self, key, shape, keep=None):
        return TypeAdapter(shape).validate_json(self[key]) if key in self else None

    def put(self, key, shape, value, keep):
        self[key] = TypeAdapter(shape).dump_json(value)


def connect(story, token=None):
    credential = Token(token or story.hub.token, story.clock)
    transport = Transport(story.hub.url, clock=story.clock)
    return Api(transport, credential, MemoryCache(), story.repo.full_name)
