"""Lets the web apps of the listed origins call the API from a browser (CORS): with a key, and never with the cookie.

Cross-Origin-Resource-Policy stays `same-origin`. A browser applies it only to requests that are made without CORS, such
as a plain <img>'s, and those can carry the cookie but no key.
"""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facelearn.service.api.http import unknown_parameters
from facelearn.service.api.http.problems import problem

# X-Requested-With is not among the headers: it is what lets the cookie change something.
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Cache-Control, Content-Type, Last-Event-ID, X-Api-Key",
    "Access-Control-Max-Age": "600",
}
EXPOSED = f"Content-Disposition, Retry-After, {unknown_parameters.HEADER}, WWW-Authenticate"


class Origins:
    """Middleware that answers preflight requests, and adds the CORS headers for the allowed origins.

    It goes around the whole app, so that a web app can read every error too, even a 500.
    """

    def __init__(self, app: ASGIApp, allowed: Collection[str]) -> None:
        self._app, self._allowed = app, allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, headers = self._app, Headers(scope=scope)
        origin = headers.get("origin", "")
        is_allowed = origin in self._allowed
        if scope["method"] == "OPTIONS" and origin and "access-control-request-method" in headers:
            refusal = "Web apps of this origin may not call the service. See --allow-origin."
            app = Response(status_code=204, headers=PREFLIGHT) if is_allowed else problem(403, refusal)
        elif is_allowed and origin.partition("://")[2] != headers.get("host"):  # The page's own origin may be listed.
            del MutableHeaders(scope=scope)["cookie"]

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start" and self._allowed:
                reply = MutableHeaders(scope=message)
                reply.add_vary_header("Origin")
                if is_allowed:
                    reply.update({"Access-Control-Allow-Origin": origin, "Access-Control-Expose-Headers": EXPOSED})
            await send(message)

        await app(scope, receive, with_headers)
