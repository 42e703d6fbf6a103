"""Cameras, and the health that their capture worker reports."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.tracking.zones import Zone
from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import Query, all_of, first_of
from facelearn.service.store.schema import cameras, recognitions, removed_cameras
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

REPORT_EVERY = 5.0
CameraStatus = Literal["connecting", "online", "offline", "paused"]
Direction = Literal["in", "out"]


@dataclass(frozen=True)
class CameraHealth:
    status: CameraStatus = "connecting"
    error: str | None = None
    fps: float = 0.0
    dropped: int = 0
    overloaded: bool = False
    suggested_rotate: int | None = None
    watch_error: str | None = None
    load: float = 0.0
    """The cores that the camera has taken over the last minutes, or 0 if that is not known yet."""
    suggested_aspect: str | None = None


@dataclass(frozen=True)
class CameraSetup:
    """All the settings of a camera that a user chooses."""

    name: str
    address: Address
    """Where the camera is. If the address has no location, the camera's photos are sent to the service."""
    zones: Sequence[Zone] = ()
    rotate: int = 0
    watch_location: str | None = field(default=None, repr=False)
    economy: bool = False
    enabled: bool = True
    strictness: float | None = None
    min_face: int | None = None
    wanted_fps: float | None = None
    bodies: bool = False
    scenes: bool = False
    closed_set: bool = False
    direction: Direction | None = None
    aspect: str | None = None

    @property
    def watch_address(self) -> Address | None:
        return replace(self.address, location=self.watch_location) if self.watch_location else None

    def needs_reconnecting(self, other: "CameraSetup") -> bool:
        at_once = "name", "zones", "strictness", "scenes", "closed_set", "direction"
        return replace(self, **{name: getattr(other, name) for name in at_once}) != other


@dataclass(frozen=True)
class CameraRow:
    id: str
    name: str
    location: str = field(repr=False)
    username: str | None
    password: str | None = field(repr=False)
    verify_tls: bool
    rotate: int
    aspect: str | None
    zones: list[dict[str, Any]]
    watch_location: str | None = field(repr=False)
    economy: bool
    bodies: bool
    scenes: bool
    closed_set: bool
    direction: Direction | None
    enabled: bool
    strictness: float | None
    min_face: int | None
    wanted_fps: float | None
    frigate_name: str | None
    version: int
    is_missed: bool
    from_settings: bool
    worker_id: str | None
    status: CameraStatus
    status_at: float
    error: str | None
    fps: float
    dropped: int
    overloaded: bool
    suggested_rotate: int | None
    suggested_aspect: str | None
    watch_error: str | None
    load: float

    @property
    def is_streamed(self) -> bool:
        return self.enabled and bool(self.location)


@dataclass(frozen=True)
class RemovedRow:
    id: str
    name: str


@dataclass(frozen=True)
class Manner:
    """How a camera's faces are judged."""

    strictness: float
    closed_set: bool = False


_MANNERS = select(cameras.c.id, cameras.c.strictness, cameras.c.closed_set).where(
    cameras.c.id.in_(bindparam("ids", expanding=True))
)
_PLAIN = [each.name for each in fields(CameraSetup) if each.name not in ("address", "zones")]


def address(camera: CameraRow) -> Address:
    return Address(camera.location, camera.username, camera.password, camera.verify_tls)


def setup(camera: CameraRow) -> CameraSetup:
    plain = {name: getattr(camera, name) for name in _PLAIN}
    return CameraSetup(address=address(camera), zones=[Zone(**zone) for zone in camera.zones], **plain)


def health(camera: CameraRow) -> CameraHealth:
    silence = abs(time.time() - camera.status_at)
    if not camera.enabled:
        return CameraHealth("paused")
    if not camera.location:
        is_overloaded = camera.overloaded and silence < 2 * REPORT_EVERY
        return CameraHealth("online", dropped=camera.dropped, overloaded=is_overloaded)
    if silence > 3 * REPORT_EVERY:
        return CameraHealth("offline", "No capture worker is watching this camera.", 0.0, camera.dropped)
    return CameraHealth(**{each.name: getattr(camera, each.name) for each in fields(CameraHealth)})


def every(connection: Connection, scope: CameraScope) -> list[CameraRow]:
    return all_of(CameraRow, connection, _within(scope).order_by(cameras.c.created_at, cameras.c.id))


def page(connection: Connection, scope: CameraScope, paging: Paging) -> RowPage[CameraRow]:
    return fetch_page(
        CameraRow, connection, [_within(scope)], paging, cameras.c.created_at, cameras.c.id, newest_first=False
    )


def get(connection: Connection, scope: CameraScope, id: str) -> CameraRow:
    if camera := first_of(CameraRow, connection, _within(scope).where(cameras.c.id == id)):
        return camera
    raise Missing("camera", id)


def add(
    connection: Connection, new: CameraSetup, *, from_settings: bool = False, frigate_name: str | None = None
) -> CameraRow:
    id, own = new_id(), {"from_settings": from_settings, "frigate_name": frigate_name, "created_at": time.time()}
    own |= {"version": 1, "is_missed": False}
    connection.execute(insert(cameras), {"id": id, **own, **_columns(new), **_freshly(new.address)})
    return get(connection, EVERY_CAMERA, id)


def change(connection: Connection, id: str, new: CameraSetup) -> CameraRow:
    moved = _freshly(new.address) if new.needs_reconnecting(setup(get(connection, EVERY_CAMERA, id))) else {}
    connection.execute(
        update(cameras).where(cameras.c.id == id).values(_columns(new) | moved | {"version": cameras.c.version + 1})
    )
    return get(connection, EVERY_CAMERA, id)


def remove(connection: Connection, id: str) -> None:
    camera = get(connection, EVERY_CAMERA, id)
    connection.execute(insert(removed_cameras).values(id=id, name=camera.name, direction=camera.direction))
    connection.execute(delete(cameras).where(cameras.c.id == id))


def removed(connection: Connection, scope: CameraScope) -> list[RemovedRow]:
    query = select(removed_cameras).where(scope.holds(removed_cameras.c.id))
    return all_of(RemovedRow, connection, query.order_by(removed_cameras.c.name))


def names(connection: Connection, scope: CameraScope) -> dict[str, str]:
    """Returns the name of every camera that the history may show, removed ones too, by the camera's id."""
    return {each.id: f"{each.name} (removed)" for each in removed(connection, scope)} | {
        each.id: each.name for each in every(connection, scope)
    }


def forget_unseen(connection: Connection) -> None:
    """Deletes the records of the removed cameras that have no visit left in the history."""
    is_seen = select(recognitions.c.id).where(recognitions.c.camera_id == removed_cameras.c.id).exists()
    connection.execute(delete(removed_cameras).where(~is_seen))


def manners(connection: Connection, ids: Collection[str], strictness: float) -> dict[str, Manner]:
    """Returns how the faces of each of these cameras are judged, by the camera's id.

    A camera that has no strictness of its own, or has been removed, gets the given `strictness`.
    """
    rows = connection.execute(_MANNERS, {"ids": list(ids)})
    own = {row.id: Manner(strictness if row.strictness is None else row.strictness, row.closed_set) for row in rows}
    return dict.fromkeys(ids, Manner(strictness)) | own


def set_missed(connection: Connection, id: str, is_missed: bool) -> None:
    connection.execute(update(cameras).where(cameras.c.id == id).values(is_missed=is_missed))


def note_dropped(connection: Connection, id: str) -> None:
    """Counts a photo that was sent to this camera, and refused for lack of time."""
    values = {"dropped": cameras.c.dropped + 1, "overloaded": True, "status_at": time.time()}
    connection.execute(update(cameras).where(cameras.c.id == id).values(values))


def assign(connection: Connection, id: str, worker_id: str) -> None:
    values = {"worker_id": worker_id, **asdict(CameraHealth()), "status_at": time.time(), "load": cameras.c.load}
    connection.execute(update(cameras).where(cameras.c.id == id).values(values))


def report(connection: Connection, worker_id: str, healths: Mapping[str, tuple[CameraSetup, CameraHealth]]) -> None:
    """Stores the health that a capture worker reports for its cameras.

    The report is ignored for a camera that has been given another worker meanwhile, or that has to reconnect.
    """
    rows = [
        {"which": camera.id, **asdict(healths[camera.id][1]), "status_at": time.time()}
        for camera in all_of(CameraRow, connection, select(cameras).where(cameras.c.worker_id == worker_id))
        if camera.id in healths and not setup(camera).needs_reconnecting(healths[camera.id][0])
    ]
    if rows:
        connection.execute(update(cameras).where(cameras.c.id == bindparam("which")), rows)


def adopt(connection: Connection, addresses: Sequence[Address], *, only: bool) -> None:
    """Adds the cameras that the settings name. A camera that is there already keeps all but its login.

    `only` says that this process is the whole service. The cameras that came from other settings are then removed, and
    every camera's health is reset, since nothing is being watched yet.
    """
    wanted = {at.location: at for at in addresses}
    for camera in every(connection, EVERY_CAMERA):
        at = wanted.pop(camera.location, None) if camera.from_settings else address(camera)
        if at is None:
            if only:
                remove(connection, camera.id)
        elif (at := replace(at, verify_tls=camera.verify_tls)) != address(camera) or only:
            connection.execute(update(cameras).where(cameras.c.id == camera.id).values(_freshly(at)))
    for at in wanted.values():
        name = urlsplit(at.location).hostname if at.is_url else Path(at.location).name
        add(connection, CameraSetup(name or "camera", at), from_settings=True)


def _within(scope: CameraScope) -> Query:
    return select(cameras).where(scope.holds(cameras.c.id))


def _freshly(at: Address) -> dict[str, Any]:
    return {**asdict(at), **asdict(CameraHealth()), "status_at": time.time()}


def _columns(chosen: CameraSetup) -> dict[str, Any]:
    return {"zones": [asdict(zone) for zone in chosen.zones], **{name: getattr(chosen, name) for name in _PLAIN}}
