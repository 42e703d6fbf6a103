"""Names the query parameters that a route does not take, in a header and once in the log. The reply stays as it is."""

import logging
from urllib.parse import quote

from fastapi import params
from fastapi.dependencies.utils import get_flat_params, get_validation_alias
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

HEADER = "Unknown-Parameters"
MOST_NAMES, LONGEST_NAME = 8, 32
"""The most names that are shown for one request, and the most bytes of each name.

A proxy may refuse a reply whose headers have more than a few thousand bytes.
"""
MOST_LOGGED = 200


class UnknownParameters:
    """Middleware that adds the header which names a request's unknown query parameters.

    It goes around the whole app, so that even a 500 has the header.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._logged: set[tuple[str, str]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_header(message: Message) -> None:
            if message["type"] == "http.response.start" and (names := _unknown(scope)):
                MutableHeaders(scope=message)[HEADER] = ", ".join(names)
                if "caller" in scope.get("state", ()):
                    self._log(f"{scope['method']} {scope['route'].path}", names)
            await send(message)

        await self._app(scope, receive, with_header)

    def _log(self, route: str, names: list[str]) -> None:
        for name in names:
            if (route, name) in self._logged or len(self._logged) == MOST_LOGGED:
                continue
            self._logged.add((route, name))
            log.warning("%s has no query parameter '%s', and ignores it. See /docs.", route, name)
            if len(self._logged) == MOST_LOGGED:
                log.warning("No more unknown query parameters will be logged. The header %s names them.", HEADER)


def _unknown(scope: Scope) -> list[str]:
    """Returns the unknown query parameters of a request that has been answered, or none if no route took it."""
    route = scope.get("route")
    if not (scope["query_string"] and isinstance(route, APIRoute) and scope["method"] in (route.methods or ())):
        return []
    taken = _taken_by(route)
    names = dict.fromkeys(_shown(name) for name in QueryParams(scope["query_string"]) if name not in taken)
    return [name for name in names if name][:MOST_NAMES]


def _taken_by(route: APIRoute) -> set[str]:
    elsewhere = params.Path, params.Header, params.Cookie
    fields = get_flat_params(route.dependant)
    return {get_validation_alias(field) for field in fields if not isinstance(field.field_info, elsewhere)}


def _shown(name: str) -> str:
    """Returns a parameter's name, shortened and percent-encoded, which is safe in a header and on a terminal.

    Whatever follows an `=` is cut off, because a client that encodes twice puts the value into the name.
    """
    before_value, sign, _ = name.partition("=")
    return quote((before_value + sign).encode()[:LONGEST_NAME].decode(errors="ignore"), safe="")
