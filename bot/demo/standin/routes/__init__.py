"""The REST routes. Importing a module registers its handlers."""

from bot.demo.standin.routes import (  # noqa: F401
    accounts,
    apps,
    artifacts,
    caches,
    code,
    dispatch,
    issues,
    jobs,
    objects,
    owners,
    pulls,
    refs,
    runs,
    search,
)
from bot.demo.standin.routes.call import ROUTES, find

__all__ = ["ROUTES", "find"]
