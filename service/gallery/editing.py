"""The transaction in which samples leave or move."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from facelearn.pipeline.frontends.protocols import FeatureSpace
from facelearn.service.bus.messages import GALLERY_CHANGED
from facelearn.service.context import Context
from facelearn.service.model.snapshot import ModelSnapshot, listing_in, outdated_labels
from facelearn.service.store import samples, snapshots


@contextmanager
def editing(context: Context) -> Iterator[Connection]:
    """Opens a transaction that may remove or move samples.

    Before it commits, every snapshot that still knows those samples as they were is updated or erased. That holds
    whether or not a learn worker runs.
    """
    space = context.front_end.space
    with context.database.write() as connection:
        yield connection
        if _is_outdated(connection, "serving", space):
            header, serving = snapshots.header(connection, "serving", space.id), ModelSnapshot.load(connection, space)
            if header and serving:
                serving.caught_up(connection, space).save(connection, space, header.revision)
            else:
                snapshots.erase(connection, "serving")
        if _is_outdated(connection, "swarm", space):
            snapshots.erase(connection, "swarm")  # The learn worker stores its own copy again, without them.
    context.database.scrub()
    context.bus.notify(GALLERY_CHANGED)


def _is_outdated(connection: Connection, kind: snapshots.Kind, space: FeatureSpace) -> bool:
    """Whether a snapshot knows a sample that its person no longer has.

    A snapshot that cannot be read counts as outdated, since it may know anybody.
    """
    if (arrays := snapshots.load(connection, kind, space.id)) is None:
        return True
    known = listing_in(arrays)
    return bool(len(outdated_labels(known, samples.listing(connection, space.id, set(known.labels.tolist())))))
