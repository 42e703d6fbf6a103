"""The ensemble's votes on the visits whose names are guesses."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select

from facelearn.pipeline.recognition.decisions import Votes
from facelearn.service.store import passes
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import people, votes

_BY_WEIGHT = select(votes).join(people).order_by(votes.c.weight.desc(), votes.c.label)


def of_visits(connection: Connection, visit_ids: Iterable[str]) -> dict[str, Votes]:
    """Returns, by visit, the votes for the people who may still be named, heaviest first."""
    found = defaultdict[str, Votes](tuple)
    for batch in batches(visit_ids):
        query = _BY_WEIGHT.where(votes.c.recognition_id.in_(batch), passes.active_at(time.time()))
        for row in connection.execute(query):
            found[row.recognition_id] += ((row.label, row.weight),)
    return found


def put(connection: Connection, by_visit: Mapping[str, Votes]) -> None:
    """Replaces these visits' votes."""
    for batch in batches(by_visit):
        connection.execute(delete(votes).where(votes.c.recognition_id.in_(batch)))
    rows = [{"recognition_id": id, "label": label, "weight": n} for id, own in by_visit.items() for label, n in own]
    if rows:
        connection.execute(insert(votes), rows)
