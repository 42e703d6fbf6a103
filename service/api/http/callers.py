"""The marks that say who may call a route. A route that carries none of them is closed to everybody.

To a key with `camera_ids`, a route is also closed unless it takes `TheScope` or is marked `cameraless`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar

from fastapi.dependencies.models import Dependant
from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute, Match
from starlette.types import Scope

from facelearn.service.api.http.credentials import Caller
from facelearn.service.api.http.parameters import scope_of

Endpoint = TypeVar("Endpoint")


class Callers(Enum):
    ANYBODY = auto()
    ALL_KEYS = auto()
    """Every key but a device's. That includes a receptionist's."""
    VIEWERS = auto()
    """The keys of viewers and of admins."""
    DEVICES = auto()
    """The keys of devices and of admins."""
    ADMINS = auto()
    NOBODY = auto()


def _mark(callers: Callers) -> Callable[[Endpoint], Endpoint]:
    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["callers"] = callers
        return endpoint

    return mark


anybody, all_keys = _mark(Callers.ANYBODY), _mark(Callers.ALL_KEYS)
viewers, devices, admins = _mark(Callers.VIEWERS), _mark(Callers.DEVICES), _mark(Callers.ADMINS)


def cameraless(endpoint: Endpoint) -> Endpoint:
    """Marks a route that tells nothing of any camera, so that it needs no scope to serve a key with `camera_ids`."""
    vars(endpoint)["is_cameraless"] = True
    return endpoint


@dataclass(frozen=True)
class Admission:
    """Whom one route lets in."""

    callers: Callers
    serves_limited_keys: bool

    def objection_to(self, caller: Caller) -> str | None:
        if self.callers is Callers.NOBODY:
            return "This route does not say who may call it, so nobody may."
        if caller.role == "device" and self.callers is not Callers.DEVICES:
            return "A device's key only posts frames, to /v1/cameras/ID/frames."
        if self.callers is Callers.DEVICES and caller.role not in ("device", "admin"):
            return "This takes a device's key, or an admin's."
        if self.callers is Callers.ADMINS and caller.role != "admin":
            return "This takes an admin's key. A viewer's reads and recognizes."
        if self.callers is Callers.VIEWERS and caller.role == "receptionist":
            return "This takes a viewer's key. A receptionist's sees who is here and who has been."
        if caller.scope.is_limited and not self.serves_limited_keys:
            return "This concerns the whole site, and this key is limited to some cameras."
        return None


def admission_of(routes: Sequence[BaseRoute], scope: Scope) -> Admission:
    """Returns whom the route that will take this request lets in.

    If no route will take the request, the caller still needs a key to be told so.
    """
    for route in iter_route_contexts(routes):
        if route.matches(scope)[0] is Match.FULL:
            endpoint, dependant = route.endpoint or route.app, getattr(route, "dependant", None)
            serves_limited_keys = hasattr(endpoint, "is_cameraless") or bool(dependant and _takes_scope(dependant))
            return Admission(getattr(endpoint, "callers", Callers.NOBODY), serves_limited_keys)
    callers = Callers.ALL_KEYS if scope["method"] in ("GET", "HEAD") else Callers.ADMINS
    return Admission(callers, serves_limited_keys=True)


def _takes_scope(dependant: Dependant) -> bool:
    return dependant.call is scope_of or any(map(_takes_scope, dependant.dependencies))
