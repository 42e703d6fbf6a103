"""The doors, and the passages that an admin has added by hand. A camera's own passages are its named visits."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, union_all

from facelearn.service.errors import Missing
from facelearn.service.ids import new_id
from facelearn.service.store import changes
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import first_of
from facelearn.service.store.schema import cameras, passages, people, recognitions, removed_cameras
from facelearn.service.store.scopes import CameraScope

_NAMED = select(passages, people.c.id.label("person_id"), people.c.name, people.c.external_id).join(people)
_DOORS = union_all(
    *(select(each.c.id, each.c.direction).where(each.c.direction.is_not(None)) for each in (cameras, removed_cameras))
)


@dataclass(frozen=True)
class PassageRow:
    id: str
    label: int
    person_id: str
    name: str
    external_id: str | None
    inside: bool
    at: float


def doors(connection: Connection, scope: CameraScope) -> dict[str, bool]:
    """Returns, by the id of each camera that has a direction, whether that camera sees people coming in.

    Cameras that have been removed are included.
    """
    return {id: direction == "in" for id, direction in connection.execute(_DOORS) if scope.sees(id)}


def is_shown(connection: Connection, scope: CameraScope) -> ColumnElement[bool]:
    """A condition on manual passages: whether this scope may see the passage.

    A manual passage has no camera. A scope sees it if the scope has every door, or if one of its doors has seen the
    person. So the front desk's list is whole, and another building's list holds nobody whom that building would never
    see leave.
    """
    if not scope.is_limited:
        return true()
    own, in_use = doors(connection, scope), select(cameras.c.id).where(cameras.c.direction.is_not(None))
    if own and all(map(scope.sees, connection.scalars(in_use).all())):
        return true()
    visits = recognitions.alias()
    return select(1).where(visits.c.label == passages.c.label, visits.c.camera_id.in_(sorted(own))).exists()


def page(connection: Connection, scope: CameraScope, person_id: str | None, paging: Paging) -> RowPage[PassageRow]:
    query = _NAMED.where(is_shown(connection, scope), true() if person_id is None else people.c.id == person_id)
    return fetch_page(PassageRow, connection, [query], paging, passages.c.at, passages.c.id, newest_first=True)


def add(connection: Connection, label: int, *, inside: bool, at: float) -> PassageRow:
    """Adds a manual passage for a person, and returns it.

    It replaces a passage of theirs at the very same time, unless that one came from somebody who was merged into them.
    """
    own = passages.c.label == label, passages.c.merged_from.is_(None)
    connection.execute(delete(passages).where(*own, passages.c.at == at))
    connection.execute(insert(passages).values(id=(id := new_id()), label=label, inside=inside, at=at))
    changes.note(connection, [label])
    return _get(connection, id)


def remove(connection: Connection, id: str) -> PassageRow:
    passage = _get(connection, id)
    connection.execute(delete(passages).where(passages.c.id == id))
    changes.note(connection, [passage.label])
    return passage


def _get(connection: Connection, id: str) -> PassageRow:
    if passage := first_of(PassageRow, connection, _NAMED.where(passages.c.id == id)):
        return passage
    raise Missing("passage", id)
