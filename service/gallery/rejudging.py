"""Judging a person's visits again, once samples have turned out not to be theirs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

import numpy as np
from sqlalchemy import Connection

from facelearn.pipeline.faces import Reading, Vectors
from facelearn.pipeline.recognition.closed_set import votes_on
from facelearn.pipeline.recognition.decisions import NOBODY, Decision
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import UNLIKE
from facelearn.service.context import Context
from facelearn.service.history.amending import rename_visits
from facelearn.service.store import cameras, corrections, faces, recognitions, samples
from facelearn.service.store.pages import Paging
from facelearn.service.store.people import PersonRow
from facelearn.service.store.recognitions import Filter, RecognitionRow
from facelearn.service.store.scopes import EVERY_CAMERA

MOST_BESIDE = 1000


@contextmanager
def rejudging(
    context: Context, connection: Connection, person: PersonRow, since: float, *, receivers: Collection[int] = ()
) -> Iterator[None]:
    """Wraps a block that takes samples from a person, and afterwards judges the person's visits again.

    The gate decides anew on the visits from `since` on to which it has given the person's name.

    A visit that is closer to a sample which stays than to any that has left keeps its name without being judged. Only
    one vector is left of all its frames, and that vector alone might not earn the name again.
    """
    space = context.front_end.space
    before = samples.table(connection, space, [person.label], even_inactive=True)
    yield
    staying = samples.table(connection, space, [person.label], even_inactive=True)
    gone = before.vectors[~np.isin(before.serials, staying.serials)]
    wanted = Filter(person_id=person.id, since=since)
    visits = recognitions.unconfirmed(connection, EVERY_CAMERA, wanted)
    readings = faces.readings(connection, EVERY_CAMERA, space, wanted)
    own = samples.of_person(connection, EVERY_CAMERA, person.label)
    earliest = min((sample.created_at for sample in own), default=np.inf)

    # A visit that has no face any more loses its name only if no other sample can have given it.
    decisions = {visit.id: NOBODY for visit in visits if visit.id not in readings and visit.last_seen < earliest}
    doubtful = [v for v in visits if v.id in readings and not _rests_on(staying.vectors, readings[v.id].vector, gone)]
    decisions |= _judged(context, connection, doubtful, readings, person.label, receivers)
    as_before = {(visit.id, person.label, visit.verified) for visit in visits}
    renamed = {id: new for id, new in decisions.items() if (id, new.given.label, new.given.verified) not in as_before}
    learned = [sample for sample in own if sample.origin == "learned" and sample.recognition_id in renamed]
    samples.remove(connection, learned)
    rename_visits(context, connection, renamed)


def _rests_on(staying: Vectors, face: Vectors, gone: Vectors) -> bool:
    return bool(len(gone) and (staying @ face).max(initial=-1) >= max((gone @ face).max(), UNLIKE))


def _judged(
    context: Context,
    connection: Connection,
    visits: Sequence[RecognitionRow],
    readings: dict[str, Reading],
    label: int,
    receivers: Collection[int],
) -> dict[str, Decision]:
    """Decides anew on each visit, with its camera's settings and with the samples as this transaction has them."""
    if not visits:
        return {}
    with context.database.read() as committed:
        serving = context.model.without_ensemble(committed)
    index = serving.index.around(readings[visit.id].vector for visit in visits)
    index.replace([label], samples.table(connection, serving.space, [label, *receivers], even_inactive=True))
    recognizer: Recognizer = replace(serving, index=index, learner=Naming(serving.space, index))
    manners = cameras.manners(connection, {visit.camera_id for visit in visits}, recognizer.strictness)
    denied = corrections.denied(connection, (visit.id for visit in visits))
    decisions: dict[str, Decision] = {}
    for visit in visits:
        vector, quality = readings[visit.id]
        manner = manners[visit.camera_id]
        (decision,) = replace(recognizer, strictness=manner.strictness).identify([vector], [quality])
        if decision.label is None and (manner.closed_set or not visit.verified):
            taken = _names_beside(connection, visit, decisions)
            decision = replace(decision, votes=votes_on(recognizer, (vector[None], [quality]), besides=taken))
        decisions[visit.id] = reduce(Decision.without, (other for id, other in denied if id == visit.id), decision)
    return decisions


def _names_beside(connection: Connection, visit: RecognitionRow, decided: Mapping[str, Decision]) -> set[int | None]:
    """Returns the labels of the other visits that the camera had at the same time as this one.

    A visit that has just been `decided` counts with its new label, and any other with its stored label.
    """
    then = Filter(camera_id=visit.camera_id, since=visit.first_seen, until=visit.last_seen + 1e-3)
    in_view = recognitions.page(connection, EVERY_CAMERA, then, Paging(MOST_BESIDE)).items
    others = (row for row in in_view if row.id != visit.id)
    return {decided[row.id].given.label if row.id in decided else row.label for row in others}
