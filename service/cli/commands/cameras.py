"""`facelearn cameras`."""

from typing import Annotated, Literal

import httpx
import typer

from facelearn.pipeline.names import name_key
from facelearn.service.cli.client import ApiKey, Client, DataDir, Url
from facelearn.service.cli.commands.onvif import OnvifChannel, OnvifHost, find_addresses
from facelearn.service.cli.output import (
    ASPECT,
    CLOSED_SET,
    AsJson,
    Aspect,
    ClosedSet,
    Json,
    complain,
    print_json,
    print_table,
    say,
)

app = typer.Typer()
BODIES = "Follow bodies too, and log people who show no face."
SCENES = "Keep one picture of the whole frame for each visit."
THIS_MACHINE = ("127.0.0.1", "::1", "localhost")
OWN_SETTINGS = {
    "strictness": "Its own strictness is {:g}.",
    "min_face": "Its own smallest face is {} pixels.",
    "wanted_fps": "Its own rate of analysis is {:g} fps.",
}
Direction = Annotated[
    Literal["in", "out", "none"] | None,
    typer.Option(help="For a camera at a door: which way the people whom it sees are going."),
]


@app.callback(invoke_without_command=True)
def cameras(
    context: typer.Context, as_json: AsJson = False, url: Url = None, api_key: ApiKey = None, data_dir: DataDir = None
) -> None:
    """List the cameras and their health, or add, change or delete one."""
    if context.invoked_subcommand is None:
        with Client.find(url, api_key, data_dir) as client:
            page = client.items("/v1/cameras")
        print_json(page) if as_json else _show(page["items"])


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="What to call the camera.")],
    stream: Annotated[
        str,
        typer.Argument(
            help="The stream's rtsp, rtsps, rtmp, http or https URL. Leave it out for a camera that sends photos."
        ),
    ] = "",
    onvif: OnvifHost = None,
    channel: OnvifChannel = None,
    username: Annotated[
        str | None,
        typer.Option(help="The user name of the camera's login. The password is then asked for, on standard input."),
    ] = None,
    rotate: Annotated[
        int, typer.Option(help="Turn the picture clockwise to make it upright, by 90, 180 or 270 degrees.")
    ] = 0,
    aspect: Aspect = None,
    verify_tls: Annotated[bool, typer.Option("--verify-tls", help="Refuse a self-signed certificate.")] = False,
    watch_url: Annotated[
        str | None, typer.Option(help="The URL of a small stream of the same view, in which to look for motion.")
    ] = None,
    economy: Annotated[bool, typer.Option("--economy", help="Decode only key frames while nothing moves.")] = False,
    bodies: Annotated[bool, typer.Option("--bodies", help=BODIES)] = False,
    scenes: Annotated[bool, typer.Option("--scenes", help=SCENES)] = False,
    closed_set: ClosedSet = False,
    direction: Direction = None,
    as_json: AsJson = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Add a camera: a stream to watch, or a device that sends photos, such as a doorbell."""
    if channel and not onvif:
        raise typer.BadParameter("--channel needs --onvif.")
    with Client.under(context, url, api_key, data_dir) as client:
        # Never an option, which every user of the machine could read in the process list.
        password = typer.prompt("Password", hide_input=True, err=True) if username else None
        body = {"name": name, "url": stream, "username": username, "password": password}
        options = {"rotate": rotate, "verify_tls": verify_tls, "watch_url": watch_url, "economy": economy}
        options |= {"aspect": aspect} if aspect else {}
        options |= {"bodies": True} if bodies else {}
        options |= {"scenes": True} if scenes else {}
        options |= {"closed_set": True} if closed_set else {}
        options |= _clearable("direction", direction)
        if onvif:
            options |= find_addresses(client, onvif, channel, body | options)
        camera = client.call("POST", "/v1/cameras", json=body | options)
        for_photos = client.whole_url(f"/v1/cameras/{camera['id']}/frames")
        names = [name_key(each["name"]) for each in client.items("/v1/cameras")["items"]]
    print_json(camera) if as_json else _show([camera])
    if names.count(name_key(camera["name"])) > 1:
        complain("Another camera has this name too, so commands need the id of either. `facelearn cameras` lists both.")
    if not camera["url"]:
        tell = complain if as_json else say
        tell(_how_to_post(camera["name"], for_photos))


@app.command()
def change(
    context: typer.Context,
    camera: Annotated[str, typer.Argument(help="The camera's name or id.")],
    enabled: Annotated[
        bool | None, typer.Option("--resume/--pause", help="Watch the camera again, or stop watching it for a while.")
    ] = None,
    strictness: Annotated[
        float | None,
        typer.Option(
            help="This camera's own strictness, from -1 to 1. Higher gives fewer false names and more misses."
        ),
    ] = None,
    min_face: Annotated[
        int | None, typer.Option(help="The smallest face to look for on this camera, in pixels.")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="How many of this camera's frames to analyse a second.")] = None,
    bodies: Annotated[bool | None, typer.Option("--bodies/--no-bodies", help=BODIES)] = None,
    scenes: Annotated[bool | None, typer.Option("--scenes/--no-scenes", help=SCENES)] = None,
    closed_set: Annotated[bool | None, typer.Option("--closed-set/--no-closed-set", help=CLOSED_SET)] = None,
    direction: Direction = None,
    aspect: Annotated[str | None, typer.Option(help=f"{ASPECT} `none` removes the setting.")] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Go back to the service's values for --strictness, --min-face and --fps.")
    ] = False,
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Pause a camera, or give it settings of its own."""
    given = {"enabled": enabled, "strictness": strictness, "min_face": min_face, "fps": fps, "bodies": bodies}
    body = {name: value for name, value in given.items() if value is not None or reset}
    body |= {} if scenes is None else {"scenes": scenes}
    body |= {} if closed_set is None else {"closed_set": closed_set}
    body |= _clearable("direction", direction) | _clearable("aspect", aspect)
    with Client.under(context, url, api_key, data_dir) as client:
        _show([client.call("PATCH", f"/v1/cameras/{client.id_of('/v1/cameras', 'camera', camera)}", json=body)])


@app.command()
def delete(
    context: typer.Context,
    camera: Annotated[str, typer.Argument(help="The camera's name or id.")],
    url: Url = None,
    api_key: ApiKey = None,
    data_dir: DataDir = None,
) -> None:
    """Delete a camera. Its visits stay in the history."""
    with Client.under(context, url, api_key, data_dir) as client:
        client.call("DELETE", f"/v1/cameras/{client.id_of('/v1/cameras', 'camera', camera)}")
    say(f"Deleted {camera}.")


def _how_to_post(name: str, url: httpx.URL) -> str:
    lines = [
        f"{name} is a camera that sends photos. Have it post each photo to:",
        str(url),
        "If you meant to watch a stream, delete this camera and add it again with the stream's URL.",
    ]
    if url.host in THIS_MACHINE:
        lines.append(f"A device elsewhere needs this machine's address in place of {url.host}. See `serve --host`.")
    return "\n".join(lines)


def _clearable(name: str, given: str | None) -> Json:
    return {} if given is None else {name: None if given == "none" else given}


def _show(cameras: list[Json]) -> None:
    rows = [(c["name"], c["status"], c["fps"], c["dropped"], c["url"], c["id"]) for c in cameras]
    print_table(("Name", "Status", "FPS", "Dropped", "URL", "Id"), rows, empty="There is no camera.")
    for camera in cameras:
        if camera["error"]:
            say(f"{camera['name']}: {camera['error']}")
        if camera["watch_error"]:
            say(f"{camera['name']}: Its watch_url is not in use. {camera['watch_error']}")
        if camera.get("direction"):
            say(f"{camera['name']}: Whoever is named here is going {camera['direction']}.")
        if camera.get("closed_set"):
            say(f"{camera['name']}: Everybody here is taken to be enrolled, so strangers get names too.")
        for setting, sentence in OWN_SETTINGS.items():
            if camera.get(setting) is not None:
                say(f"{camera['name']}: {sentence.format(camera[setting])}")
        if camera["suggested_rotate"] is not None:
            say(f"{camera['name']}: Its faces are not upright. Set its rotate to {camera['suggested_rotate']}.")
        if camera.get("suggested_aspect"):
            say(f"{camera['name']}: Its faces look squeezed. Change it with --aspect {camera['suggested_aspect']}.")
