"""Judging a person's visits again, once samples have turned out not to be theirs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

import numpy as np
from sqlalchemy import Connection

from facelearn.pipeline.faces import Reading, Vectors
from facelearn.pipeline.recognition.decisions import NOBODY, Decision
from facelearn.pipeline.recognition.naming import Naming
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.shots import UNLIKE
from facelearn.service.context import Context
from facelearn.service.history.amending import rename_visits
from facelearn.service.store import cameras, corrections, faces, recognitions, samples
from facelearn.service.store.people import PersonRow
from facelearn.service.store.recognitions import Filter, RecognitionRow


@contextmanager
def rejudging(
    context: Context, connection: Connection, person: PersonRow, since: float, *, receivers: Collection[int] = ()
) -> Iterator[None]:
    """Around taking samples from a person: afterwards the gate decides anew on the visits that it has named since then.

    A visit that is closer to a sample which stays keeps its name unasked. Only one vector is left of all its frames,
    and that may not earn the name again.
    """
    space = context.front_end.space
    before = samples.table(connection, space, [person.label], even_inactive=True)
    yield
    staying = samples.table(connection, space, [person.label], even_inactive=True)
    gone = before.vectors[~np.isin(before.serials, staying.serials)]
    wanted = Filter(person_id=person.id, since=since)
    visits, readings = recognitions.named_by_the_gate(connection, wanted), faces.readings(connection, space, wanted)
    own = samples.of_person(connection, person.label)
    earliest = min((sample.created_at for sample in own), default=np.inf)

    # A visit that has no face any more loses its name only if no other sample can have given it.
    decisions = {visit.id: NOBODY for visit in visits if visit.id not in readings and visit.last_seen < earliest}
    doubtful = [v for v in visits if v.id in readings and not _rests_on(staying.vectors, readings[v.id].vector, gone)]
    decisions |= _judged(context, connection, doubtful, readings, person.label, receivers)
    renamed = {id: decision for id, decision in decisions.items() if decision.label != person.label}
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
    """Each visit's decision, with the camera's strictness and the samples as this transaction has them."""
    if not visits:
        return {}
    with context.database.read() as committed:
        serving = context.model.without_ensemble(committed)
    index = serving.index.around(readings[visit.id].vector for visit in visits)
    index.replace([label], samples.table(connection, serving.space, [label, *receivers], even_inactive=True))
    recognizer: Recognizer = replace(serving, index=index, learner=Naming(serving.space, index))
    strictnesses = cameras.strictnesses(connection, {visit.camera_id for visit in visits})
    denied = corrections.denied(connection, (visit.id for visit in visits))
    decisions = {}
    for visit in visits:
        vector, quality = readings[visit.id]
        judge = replace(recognizer, strictness=strictnesses.get(visit.camera_id, recognizer.strictness))
        (decision,) = judge.identify([vector], [quality])
        decisions[visit.id] = reduce(Decision.without, (other for id, other in denied if id == visit.id), decision)
    return decisions
