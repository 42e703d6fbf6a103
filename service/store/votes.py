"""The ensemble's votes on the visits whose names are guesses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select

from facelearn.pipeline.recognition.decisions import Votes
from facelearn.service.store.rows import batches
from facelearn.service.store.schema import people, votes

_OF_THE_ACTIVE = select(votes).join(people).where(people.c.active).order_by(votes.c.weight.desc(), votes.c.label)


def of_visits(connection: Connection, visit_ids: Iterable[str]) -> dict[str, Votes]:
    """By visit, those for people who may still be named."""
    found = defaultdict[str, Votes](tuple)
    for batch in batches(visit_ids):
        for row in connection.execute(_OF_THE_ACTIVE.where(votes.c.recognition_id.in_(batch))):
            found[row.recognition_id] += ((row.label, row.weight),)
    return found


def put(connection: Connection, by_visit: Mapping[str, Votes]) -> None:
    """Replaces these visits' votes."""
    for batch in batches(by_visit):
        connection.execute(delete(votes).where(votes.c.recognition_id.in_(batch)))
    rows = [{"recognition_id": id, "label": label, "weight": n} for id, own in by_visit.items() for label, n in own]
    if rows:
        connection.execute(insert(votes), rows)
