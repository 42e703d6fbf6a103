"""`facelearn demo`: the whole flow on a throwaway service, for someone who has no camera at hand."""

import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from facelearn.service.app.process import prepare_process
from facelearn.service.cli.client import Client
from facelearn.service.cli.commands.queries import show_recognitions
from facelearn.service.cli.output import AsJson, Json, complain, print_json, say
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings

PATIENCE = 60


def demo(as_json: AsJson = False) -> None:
    """See facelearn work without a camera, on two public-domain portraits. Nothing is kept."""
    prepare_process()
    from facelearn.models.artmap.kernels import warm_up
    from facelearn.pipeline.cameras.addresses import Address
    from facelearn.service.app.server import Server
    from facelearn.service.cli import demo_clip
    from facelearn.service.store import cameras

    tell = complain if as_json else say
    portraits = demo_clip.portraits()
    (first, first_portrait), (second, second_portrait) = portraits.items()
    with tempfile.TemporaryDirectory() as folder:
        tell("1. Filming a clip in which two portraits move under changing light, and starting a service.")
        clip, key = Path(folder, "clip.mp4"), secrets.token_hex()
        demo_clip.film(list(portraits.values()), clip)
        warm_up()
        # Built without the user's variables, which point at their own data and cameras.
        settings = Settings.model_construct(data_dir=Path(folder), port=0)
        with Server(settings, key) as server, Client(server.url, key) as client:
            tell(f"2. Enrolling {first} from her portrait. {second} stays a stranger for now.")
            _enroll(client, first, demo_clip.as_jpeg(first_portrait))
            tell("3. Playing the clip as a camera.\n")
            with server.context.database.write() as connection:
                cameras.add(connection, cameras.CameraSetup("demo", Address(str(clip))), from_settings=True)
            before = _watch(client, lambda names: names == {first, None}, as_json)
            tell(f"\n4. Enrolling {second} too, while the camera runs.\n")
            _enroll(client, second, demo_clip.as_jpeg(second_portrait))
            after = _watch(client, lambda names: names >= {first, second}, as_json)
    if as_json:
        print_json({"before": before, "after": after})
    tell("\nFor your own cameras, run `facelearn serve`.")


def _enroll(client: Client, name: str, jpeg: bytes) -> None:
    client.call("POST", "/v1/enrollments", data={"name": name}, files={"files": ("portrait.jpg", jpeg)})


def _watch(client: Client, is_done: Callable[[set[str | None]], bool], quiet: bool) -> list[Json]:
    deadline = time.monotonic() + PATIENCE
    while True:
        visits: list[Json] = client.items("/v1/recognitions")["items"]
        done = is_done({visit["person"] and visit["person"]["name"] for visit in visits})
        if done or time.monotonic() > deadline:
            break
        time.sleep(0.2)
    if not quiet:
        show_recognitions(client, visits)
    if not done:
        raise Refusal(f"The expected recognitions did not come within {PATIENCE} seconds.")
    return visits
