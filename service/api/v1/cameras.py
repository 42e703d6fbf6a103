from dataclasses import asdict, replace
from typing import Annotated, Literal, Self

from fastapi import APIRouter
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.moving import chosen_watch, kept_watch
from facelearn.pipeline.tracking import zones
from facelearn.service.api.http.callers import admins, all_keys
from facelearn.service.api.http.parameters import LongPages, TheContext, TheScope
from facelearn.service.api.http.problems import documented
from facelearn.service.api.http.replies import Page
from facelearn.service.cameras import changes
from facelearn.service.documents import CLOSED_SET, Aspect
from facelearn.service.errors import Refusal
from facelearn.service.store import cameras
from facelearn.service.store.cameras import CameraRow, CameraSetup, CameraStatus, Direction

router = APIRouter(prefix="/v1/cameras", tags=["cameras"])
MISSING = {404: "There is no such camera."}

Fraction = Annotated[float, Field(ge=0, le=1)]
Text = Annotated[str, Field(max_length=2000)]
Password = Annotated[
    Text,
    Field(
        description="The camera's password, as typed and not percent-encoded. No reply shows it.",
        json_schema_extra={"format": "password"},
    ),
]
Url = Annotated[
    Text,
    Field(
        description="The camera's address. Its scheme is rtsp, rtsps, rtmp, http or https.",
        examples=["rtsp://camera.example/stream"],
    ),
]
Rotate = Annotated[
    Literal[0, 90, 180, 270],
    Field(description="The degrees by which to turn the picture clockwise, so that it is upright."),
]
VerifyTls = Annotated[bool, Field(description="Whether to refuse a certificate that no known authority has signed.")]
WatchUrl = Annotated[
    Text | None,
    Field(
        description="The address of the camera's small stream, which must show the same view and take the same login. "
        "With it, the stream at `url` is decoded only while something moves."
    ),
]
Economy = Annotated[bool, Field(description="Whether to decode only key frames while nothing moves.")]
Bodies = Annotated[bool, Field(description="Whether to follow people's bodies too, and log those who show no face.")]
Scenes = Annotated[bool, Field(description="Whether to keep one picture of the whole frame for each visit.")]
ClosedSet = Annotated[bool, Field(description=CLOSED_SET)]
DoorDirection = Annotated[
    Direction | None,
    Field(
        description="Whether the people whom this camera sees are going in or out. With a direction, each named visit "
        "to the camera is an entry or an exit, and that includes past visits."
    ),
]

Enabled = Annotated[bool, Field(description="False pauses the camera.")]
Strictness = Annotated[
    float | None,
    Field(
        ge=-1,
        le=1,
        description="The camera's own strictness, from -1 for fewer misses to 1 for fewer false names. With null, the "
        "service's setting applies.",
    ),
]
MinFace = Annotated[
    int | None,
    Field(
        ge=24,
        le=4096,
        description="The smallest face to look for, in pixels. With null, the service's setting applies.",
    ),
]
Fps = Annotated[
    float | None,
    Field(ge=1, le=60, description="The frames to analyse each second. With null, the service's setting applies."),
]


class CameraZone(BaseModel, extra="forbid"):
    """A part of the camera's picture to watch or to ignore.

    A face whose center is in a zone to ignore does not count. If the camera has zones to watch, a face counts only if
    its center is in one of them.
    """

    mode: Literal["watch", "ignore"] = "watch"
    points: list[tuple[Fraction, Fraction]] = Field(
        min_length=3,
        max_length=100,
        description="The polygon's corners as [x, y], in fractions of the frame from its top left.",
        examples=[[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]],
    )

    @model_validator(mode="after")
    def _has_an_inside(self) -> Self:
        if self.as_zone().is_flat:
            raise ValueError("The points lie on one line")
        return self

    def as_zone(self) -> zones.Zone:
        return zones.Zone(self.mode, self.points)


Zones = Annotated[list[CameraZone], Field(max_length=50)]


class NewCamera(BaseModel, extra="forbid"):
    """A camera to add. A camera without a `url` takes the photos that are sent to its `/frames` route."""

    name: str = Field(examples=["door"])
    url: Annotated[Url, BeforeValidator(lambda url: "" if url is None else url)] = ""
    username: Text | None = None
    password: Password | None = None
    zones: Zones | None = None
    rotate: Rotate = 0
    aspect: Aspect = None
    verify_tls: VerifyTls = False
    watch_url: WatchUrl = None
    economy: Economy = False
    bodies: Bodies = False
    scenes: Scenes = False
    closed_set: ClosedSet = False
    direction: DoorDirection = None
    enabled: Enabled = True
    strictness: Strictness = None
    min_face: MinFace = None
    fps: Fps = None


class CameraChange(BaseModel, extra="forbid"):
    """The changes to make to a camera. A field that is left out stays as it is.

    A null clears the login, the zones, `aspect`, `watch_url` or the direction. A change of `rotate` turns the zones
    with the picture, unless `zones` are given too.
    """

    name: str | None = None
    url: Url | None = None
    username: Text | None = None
    password: Password | None = None
    zones: Zones | None = None
    rotate: Rotate | None = None
    aspect: Aspect = None
    verify_tls: VerifyTls | None = None
    watch_url: WatchUrl = None
    economy: Economy | None = None
    bodies: Bodies | None = None
    scenes: Scenes | None = None
    closed_set: ClosedSet | None = None
    direction: DoorDirection = None
    enabled: Enabled | None = None
    strictness: Strictness = None
    min_face: MinFace = None
    fps: Annotated[Fps, Field(serialization_alias="wanted_fps")] = None
    version: int | None = Field(None, description="Refuse the change unless the camera still has this `version`.")

    def applied_to(self, old: CameraSetup) -> CameraSetup:
        never_null = {"name", "rotate", "economy", "bodies", "scenes", "closed_set", "enabled"}
        plain = self.model_dump(include=never_null, exclude_none=True)
        nullable = {"strictness", "min_face", "fps", "direction", "aspect"}
        plain |= self.model_dump(include=nullable, exclude_unset=True, by_alias=True)
        new = replace(old, address=_changed_address(old.address, self), **plain)
        if "zones" in self.model_fields_set:
            new = replace(new, zones=[zone.as_zone() for zone in self.zones or []])
        else:
            new = replace(new, zones=[zone.turned(new.rotate - old.rotate) for zone in old.zones])
        return replace(new, watch_location=self._watch_after(old, new.address))

    def _watch_after(self, old: CameraSetup, address: Address) -> str | None:
        watch = old.watch_location
        if "watch_url" in self.model_fields_set:
            url = old.watch_address.unmask(self.watch_url) if old.watch_address and self.watch_url else self.watch_url
            watch = _watch_location(url, address)
        if watch is None:
            return None
        # A client that sends back all that it read has not chosen the small stream anew.
        rule = kept_watch if watch == old.watch_location else chosen_watch
        return rule(watch, old.address, address)


class Camera(BaseModel):
    id: str
    name: str
    url: str = Field(description="The camera's address, without the login.")
    username: str | None
    zones: list[CameraZone]
    rotate: Rotate
    aspect: Aspect
    verify_tls: VerifyTls
    watch_url: WatchUrl
    economy: Economy
    bodies: Bodies
    scenes: Scenes
    closed_set: ClosedSet
    direction: DoorDirection
    enabled: Enabled
    strictness: Strictness
    min_face: MinFace
    wanted_fps: Fps = Field(
        description="The `fps` that was set for this camera. It is null if the service's setting applies."
    )
    frigate_name: str | None = Field(description="The camera's name in Frigate, if its pictures come from Frigate.")
    version: int = Field(description="A number that rises with each change to the camera.")
    status: CameraStatus
    error: str | None = Field(description="Why the camera is offline.")
    watch_error: str | None = Field(description="Why the small stream (`watch_url`) is not used just now.")
    fps: float = Field(description="The frames that are being analysed each second.")
    dropped: int = Field(
        description="The frames and faces that were passed over for lack of time, since the service began to watch "
        "the camera."
    )
    overloaded: bool = Field(description="Whether `dropped` has risen in the last seconds.")
    suggested_rotate: Rotate | None = Field(
        description="The value that `rotate` should have, if the camera's faces are upside down or sideways."
    )
    suggested_aspect: str | None = Field(
        description="The value that `aspect` should have, if the camera's faces are squeezed."
    )

    @classmethod
    def of(cls, row: CameraRow) -> Self:
        setup = cameras.setup(row)
        urls = {"url": setup.address.shown, "watch_url": setup.watch_address and setup.watch_address.shown}
        return cls.model_validate({**vars(row), **urls, **asdict(cameras.health(row))})


@router.post("", status_code=201)
@admins
def add_camera(context: TheContext, camera: NewCamera) -> Camera:
    """Adds a camera. The reply comes at once, without waiting for a connection. Afterwards, the camera's `status` and
    `error` tell whether it could be reached.
    """
    if not camera.url and (camera.username or camera.password or camera.watch_url):
        raise Refusal("A login or a watch_url goes with a url.")
    address = (
        replace(_parse(camera.url, camera.username, camera.password), verify_tls=camera.verify_tls)
        if camera.url
        else Address("")
    )
    zones, watch = [zone.as_zone() for zone in camera.zones or []], _watch_location(camera.watch_url, address)
    setup = CameraSetup(
        camera.name,
        address,
        zones,
        camera.rotate,
        watch,
        camera.economy,
        camera.enabled,
        camera.strictness,
        camera.min_face,
        camera.fps,
        camera.bodies,
        camera.scenes,
        camera.closed_set,
        camera.direction,
        camera.aspect,
    )
    return Camera.of(changes.add_camera(context, setup))


@router.get("")
@all_keys
def list_cameras(context: TheContext, scope: TheScope, paging: LongPages) -> Page[Camera]:
    """Lists the cameras, in the order in which they were added."""
    with context.database.read() as connection:
        return Page[Camera].of(cameras.page(connection, scope, paging), Camera.of)


class RemovedCamera(BaseModel):
    id: str
    name: str


@router.get("/removed")
@all_keys
def list_removed_cameras(context: TheContext, scope: TheScope) -> Page[RemovedCamera]:
    """Lists the cameras that have been removed, but whose visits are still in the history."""
    with context.database.read() as connection:
        return Page[RemovedCamera](
            items=[RemovedCamera(**vars(row)) for row in cameras.removed(connection, scope)], next_cursor=None
        )


@router.get("/{id}", responses=documented(MISSING))
@all_keys
def get_camera(context: TheContext, scope: TheScope, id: str) -> Camera:
    """Returns one camera, with its settings and its health."""
    with context.database.read() as connection:
        return Camera.of(cameras.get(connection, scope, id))


@router.patch("/{id}", responses=documented({**MISSING, 409: "The address belongs to the service's settings."}))
@admins
def change_camera(context: TheContext, scope: TheScope, id: str, change: CameraChange) -> Camera:
    """Changes a camera's settings. The service then reconnects to the camera, unless you have changed only `name`,
    `zones`, `strictness`, `scenes`, `closed_set` or `direction`.
    """
    return Camera.of(changes.change_camera(context, scope, id, change.applied_to, change.version))


@router.delete("/{id}", status_code=204, responses=documented(MISSING))
@admins
def delete_camera(context: TheContext, scope: TheScope, id: str) -> None:
    """Removes a camera. Its visits stay in the history."""
    changes.remove_camera(context, scope, id)


def _parse(url: str, username: str | None, password: str | None) -> Address:
    try:
        return Address.of_url(url, username, password)
    except ValueError as error:
        raise Refusal(str(error)) from None


def _changed_address(old: Address, change: CameraChange) -> Address:
    new = old if change.url is None or change.url == old.shown else _parse(old.unmask(change.url), None, None)
    username, password = new.username or old.username, new.password or old.password
    if "username" in change.model_fields_set:
        username = change.username or (None if new is old else new.username)
    if "password" in change.model_fields_set:
        password = change.password or (None if new is old else new.password)
    return Address(new.location, username, password, old.verify_tls if change.verify_tls is None else change.verify_tls)


def _watch_location(url: str | None, main: Address) -> str | None:
    if not url:
        return None
    try:
        watch = Address.of_url(url)
    except ValueError as error:
        raise Refusal(f"watch_url: {error}") from None
    if watch.username and (watch.username, watch.password) != (main.username, main.password):
        raise Refusal("watch_url: it holds another login than the camera's. Both streams use one: leave it out here.")
    return watch.location
