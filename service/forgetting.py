"""Deleting a person."""

from facelearn.service.context import Context
from facelearn.service.messages import GALLERY_CHANGED
from facelearn.service.serving import Serving
from facelearn.service.store import people, snapshots


def forget_person(context: Context, id: str) -> None:
    """One transaction leaves nothing of them in the store, whether or not a learn worker runs."""
    space = context.front_end.space
    with context.database.write() as connection:
        label = people.remove(connection, id)
        header, serving = snapshots.header(connection, "serving", space.id), Serving.load(connection, space)
        if header and serving:
            serving.without(label).save(connection, space, header.revision)
        else:
            snapshots.erase(connection, "serving")
        # The swarm is too large to edit here. The learn worker stores its own copy again, without them.
        snapshots.erase(connection, "swarm")
        snapshots.raise_revision(connection)
        snapshots.note_forgetting(connection)
    context.database.scrub()
    context.bus.notify(GALLERY_CHANGED)
