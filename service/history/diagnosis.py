"""Finds out why a camera logs visits and names nobody.

The camera may just have seen strangers, so it is reported only if there is a likely cause.
"""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import FRONT_ENDS, RECOMMENDED
from facelearn.pipeline.shots.conditions import SMALL, Condition
from facelearn.service.context import Context
from facelearn.service.errors import Gone
from facelearn.service.store import recognitions, samples
from facelearn.service.store.cameras import CameraRow
from facelearn.service.store.pages import Paging
from facelearn.service.store.recognitions import Filter, RecognitionRow
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

Cause = Literal["too_small", "too_dark", "too_turned", "front_end"]

LATEST, WITHIN = 20, 24 * 3600
"""How many of a camera's latest visits are looked at, and for how many seconds it must have named nobody."""
FEWEST, SHORTEST = 3, 15
"""What a diagnosis needs: either this many visits, or this many seconds in view."""
EXAMINED = 5
CAUSES: dict[Condition, Cause] = {
    Condition.SMALL: "too_small",
    Condition.DARK: "too_dark",
    Condition.TURNED: "too_turned",
}
ADVICE: dict[Cause, str] = {
    "too_small": "Its faces are too small: use its main stream, or move it closer.",
    "too_dark": "Its faces are too dark: add light, or enroll people from these visits.",
    "too_turned": "Its faces are turned too far: put it at head height, facing the way people walk.",
    "front_end": f"This front end seldom knows people from photos: switch to {RECOMMENDED}, or enroll on the camera.",
}
REMEMBERED = 1000
_examined: dict[tuple[str, float], Condition] = {}
"""The conditions of the crops that have been examined, by a visit's id and its best crop's quality.

They are remembered because the page asks every few seconds.
"""


@dataclass(frozen=True)
class Diagnosis:
    camera_id: str
    causes: list[Cause]
    detail: str


def diagnose(connection: Connection, context: Context, cameras: list[CameraRow]) -> list[Diagnosis]:
    front_end, since = context.front_end, time.time() - WITHIN
    nameless = [(camera, visits) for camera in cameras if (visits := _nameless(connection, camera.id, since))]
    enrolled = samples.latest_by_origin(connection) if nameless else {}
    enrolled.pop("learned", None)
    if not enrolled:
        return []
    is_blind = not FRONT_ENDS[front_end.name].knows_people_anywhere and enrolled.keys() <= {"photo", "clip"}
    found = []
    for camera, visits in nameless:
        # What came before the latest enrollment or front end says nothing about the service as it is.
        since = max(context.opened_at, *enrolled.values())
        visits = [visit for visit in visits if visit.last_seen > since]
        if len(visits) < FEWEST and sum(visit.last_seen - max(visit.first_seen, since) for visit in visits) < SHORTEST:
            continue
        conditions = Counter(_hindrance(connection, front_end, visit) for visit in visits[:EXAMINED])
        causes = [cause for condition, cause in CAUSES.items() if 2 * conditions[condition] >= conditions.total()]
        if causes := [*causes, "front_end"] if is_blind else causes:
            advice = " ".join(ADVICE[cause] for cause in causes)
            found.append(
                Diagnosis(camera.id, causes, f"The camera “{camera.name}” logs visits but names nobody. {advice}")
            )
    return found


def _nameless(connection: Connection, camera_id: str, since: float) -> list[RecognitionRow]:
    """A camera's latest visits, or none if any of them has a name. Those that a user has corrected are left out."""
    own = CameraScope.of([camera_id])
    if recognitions.page(connection, own, Filter(since=since, known=True), Paging(1, None)).items:
        return []
    visits = recognitions.page(connection, own, Filter(since=since), Paging(LATEST, None)).items
    return [visit for visit in visits if not visit.confirmed]


def _hindrance(connection: Connection, front_end: FrontEnd, visit: RecognitionRow) -> Condition | None:
    """Returns what was the matter with a visit's picture, or None.

    Nothing was the matter if the picture sufficed to tell that this is a stranger.
    """
    if visit.reason == "stranger":
        return None
    try:
        crop, quality = recognitions.face_crops(connection, EVERY_CAMERA, visit.id)[0]
    except Gone:
        return Condition.SMALL if visit.box and visit.box.width < SMALL else None
    if (condition := _examined.get(key := (visit.id, quality))) is None:
        if len(_examined) > REMEMBERED:
            _examined.clear()
        condition = _examined[key] = crop.condition(front_end, quality)
    return condition
