"""The listing of a repository's Actions caches. A runner saves and restores them elsewhere."""

from bot.demo.standin.routes.call import Call, Json, route
from bot.demo.standin.routes.runs import ACTIONS
from bot.demo.standin.routes.shapes import stamp
from bot.demo.standin.wire import Listing
from bot.demo.standin.world.repos import CacheEntry


def _cache_json(call: Call, entry: CacheEntry) -> Json:
    return {"key": entry.key, "ref": entry.ref, "created_at": stamp(entry.created_at)}


@route("GET", ACTIONS + "/caches", "actions")
def list_caches(call: Call) -> Listing:
    prefix, ref = call.query.get("key", ""), call.query.get("ref")
    found = [e for e in call.repo.caches if e.key.startswith(prefix) and ref in (None, e.ref)]
    return call.page(found[::-1], _cache_json, under="actions_caches")
