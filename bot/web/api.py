"""The routes for programs: JSON and the metrics."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from bot.briefs.context import brief_data
from bot.core.serialization import to_json
from bot.numbers.listed import as_data
from bot.web import metrics
from bot.web.access import Visitor
from bot.web.board import is_stale
from bot.web.pages import asked
from bot.web.views import named_or_all


def watches(visitor: Visitor, request: Request) -> Response:
    now, statuses = visitor.site.clock.now(), visitor.statuses()
    entries = [one.as_json() | {"stale": is_stale(one, now)} for one in statuses]
    hidden = visitor.unconfirmed(statuses)
    return JSONResponse({"watches": entries} | ({"hidden": hidden} if hidden else {}))


def failures(visitor: Visitor, request: Request) -> Response:
    query = asked(request, "watch", "status")
    statuses = named_or_all(visitor, query["watch"])
    found = visitor.all_failures(statuses)
    entries = [one.as_json() for one in found if query["status"] in ("", one.lead.status)]
    hidden = 0 if query["watch"] else visitor.unconfirmed(statuses)
    data = {"failures": entries} | ({"hidden": hidden} if hidden else {})
    # This writes the megabytes of a large fleet in less than half the time that `json` takes.
    return Response(to_json(dict[str, Any], data), media_type="application/json")


def failure(visitor: Visitor, request: Request) -> Response:
    if not (found := visitor.failure_page(request.path_params["id"], asked(request, "job")["job"])):
        return JSONResponse({"detail": "there is no failure to show under this id"}, 404)
    return JSONResponse(brief_data(found[1].brief))


def numbers(visitor: Visitor, request: Request) -> Response:
    if not (status := visitor.status(request.path_params["name"])):
        return JSONResponse({"detail": "there is no watch to show under this name"}, 404)
    return JSONResponse(as_data(status.name, [one.listed for one in visitor.histories(status)]))


def prometheus(visitor: Visitor, request: Request) -> Response:
    return Response(metrics.exposition(visitor), media_type=metrics.CONTENT_TYPE)
