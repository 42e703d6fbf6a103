"""What becomes of a camera's small stream when its main stream gets another address.

This matters because both streams are sent the same login.
"""

from urllib.parse import urlsplit

from facelearn.pipeline.cameras.addresses import Address

USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "rtmp": 1935, "http": 80, "https": 443}


def kept_watch(watch: str, old: Address, new: Address) -> str | None:
    """Returns where the camera's existing small stream is after the change, or None if that cannot be known."""
    if _server(old.location) == _server(new.location):
        return watch
    if _server(watch) != _server(old.location):
        return watch if _host(watch) == _host(new.location) else None
    # With another path it may be another camera, whose small stream would show a different view.
    if _rest(old.location) != _rest(new.location):
        return None
    return _origin(new.location) + _rest(watch)


def chosen_watch(watch: str, old: Address, new: Address) -> str | None:
    """Returns the small stream that was given anew with the change, or None if it must not be used.

    It must not be used if it would send a new login to the host that the main stream has left.
    """
    is_left_behind = _host(watch) == _host(old.location) != _host(new.location)
    has_new_login = (old.username, old.password) != (new.username, new.password)
    return None if is_left_behind and has_new_login else watch


def _host(location: str) -> str | None:
    return urlsplit(location).hostname


def _server(location: str) -> tuple[str | None, int | None]:
    """Returns a URL's host and port. The port counts, since each port of a router may lead to another camera."""
    url = urlsplit(location)
    return url.hostname, url.port or USUAL_PORTS.get(url.scheme)


def _origin(location: str) -> str:
    url = urlsplit(location)
    return f"{url.scheme}://{url.netloc}"


def _rest(location: str) -> str:
    return location.removeprefix(_origin(location))
