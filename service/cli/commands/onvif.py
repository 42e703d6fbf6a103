"""The part of `facelearn cameras add` that asks a camera or a recorder for its addresses."""

from typing import Annotated
from urllib.parse import urlsplit

import typer

from facelearn.service.cli.client import Client
from facelearn.service.cli.output import Json, complain

OnvifHost = Annotated[str | None, typer.Option(help="Ask the camera at this HOST[:PORT] for its URLs.")]
OnvifChannel = Annotated[
    int | None, typer.Option(min=1, help="With --onvif: the number of the recorder's channel to add.")
]


def find_addresses(client: Client, at: str, channel: int | None, camera: Json) -> Json:
    """Ask the device `at` this host for a new camera's `url` and `watch_url`.

    An address that `camera` already has is kept. Warnings, and a recorder's other channels, go to standard error.
    """
    request = _host_and_port(at) | {"username": camera["username"], "password": camera["password"]}
    request |= {} if channel is None else {"channel": channel}
    found = client.call("POST", "/v1/onvif", json=request)
    channels = found.get("channels", [])
    if channel is None and len(channels) > 1:
        complain(
            f"The device has {len(channels)} channels. This is number {found['channel']}; --channel takes another:"
        )
        for each in channels:
            complain(f"{each['number']:>4}  {each['name']}")
    for warning in found.get("warnings", []):
        complain(warning)
    return {name: camera[name] or found[name] for name in ("url", "watch_url")}


def _host_and_port(text: str) -> Json:
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        return {"host": parts.hostname, "port": parts.port or 80}
    except ValueError:
        raise typer.BadParameter("--onvif takes a host, and perhaps a port, as camera.example:8000.") from None
