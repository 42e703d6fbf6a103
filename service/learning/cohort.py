"""Which people the ensemble and the swarm learn, in a gallery that is too large for them to know whole."""

import numpy as np
from sqlalchemy import Connection

from facelearn.models.projection import unit
from facelearn.service.context import Context
from facelearn.service.model.snapshot import MOST_PEOPLE, ModelSnapshot
from facelearn.service.store import changes, samples

MOST_RIVALS = 10


def joining(context: Context, connection: Connection, serving: ModelSnapshot, since: int | None) -> list[int]:
    """Returns the labels of the people whom the ensemble should take up.

    They are the people who got samples after the revision `since`, or without it those who got samples most recently.
    Each comes with the people who resemble them. The ensemble is asked only where several people come close, so it has
    to know all of those. In a gallery that is small enough, everybody joins.
    """
    space = context.front_end.space.id
    if since is None:
        latest = samples.latest_labels(connection, space, MOST_PEOPLE)
    else:
        changed = changes.since(connection, since, most=MOST_PEOPLE)
        theirs = samples.listing(connection, space, changed)
        is_new = theirs.serials > serving.listing.serials.max(initial=0)
        latest = [label for label in changed if label in theirs.labels[is_new]]
    recognizer, cohort = context.model.without_ensemble(connection), list[int]()
    if len(recognizer.index) <= MOST_PEOPLE:
        return [*latest, *serving.cohort, *samples.latest_labels(connection, space, MOST_PEOPLE)]
    for label in latest:
        if len(set(cohort)) < MOST_PEOPLE and len(vectors := recognizer.index.samples_of([label]).vectors):
            cohort += [label, *recognizer.close_to(unit(np.sum(vectors, axis=0)))[:MOST_RIVALS]]
    return cohort
