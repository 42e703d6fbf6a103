"""Merging two people into one, and splitting one person into two. Their history moves with them."""

from collections.abc import Callable, Collection
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from facelearn.pipeline.faces import Vectors
from facelearn.service.context import Context
from facelearn.service.errors import Gone, Refusal
from facelearn.service.gallery import lineage
from facelearn.service.gallery.editing import editing
from facelearn.service.gallery.samples import give
from facelearn.service.history import describing
from facelearn.service.ids import new_id
from facelearn.service.names import clean_name
from facelearn.service.store import audit, faces, merges, people, recognitions, samples, twins
from facelearn.service.store.merges import MergeRow
from facelearn.service.store.people import PersonRow
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import EVERY_CAMERA


def merge_people(context: Context, id: str, into: str) -> None:
    with editing(context) as connection:
        person, other = people.get(connection, id), people.get(connection, into)
        if person.label == other.label:
            raise Refusal("A person cannot be merged into themselves.")
        both = lineage.joined(person, other)
        merges.add(connection, person, other.label, lineage.lent(other, both))
        shared = give(connection, samples.of_person(connection, EVERY_CAMERA, person.label), other.label, marks=True)
        twins.add(connection, shared, other.label)
        people.remove(connection, person.label)
        people.put_details(connection, both)
        audit.note(connection, "person.merge", id, into)


def undo_merge(context: Context, id: str, merged_id: str, name: str | None) -> str:
    """Brings a merged person back under their old id, and returns that id.

    The visits and the learned samples from after the merge go to whichever of the two their face is closer to.
    """
    describing.catch_up(context, EVERY_CAMERA, Filter(person_id=id), most=None)
    with editing(context) as connection:
        person = people.get(connection, id)
        every = merges.into(connection, person.label)
        if (merge := next((each for each in every if each.id == merged_id), None)) is None:
            raise Gone(f"Nobody with the id {merged_id[:64]!r} was merged into this person.")
        staying, others = lineage.parted(person, every, merge)
        people.put_details(connection, staying)
        for other in others:
            merges.amend(connection, other.id, lent=other.lent, **_details(other))
        name = merge.name if name is None else clean_name(name, context.settings.max_name_length)
        label = people.bring_back(connection, merge.id, name, created_at=merge.created_at, **_details(merge))

        family = lineage.family(every, merge.id)
        merges.take_back(connection, person.label, merge.id, family, label)
        own = samples.of_person(connection, EVERY_CAMERA, person.label)
        give(connection, [sample for sample in own if sample.merged_from in family], label, marks=True)
        _restore_twins(connection, person.label, label)
        merges.unmark(connection, label, merge.id)
        since = {each.merged_from: each.merged_at for each in lineage.ancestry(every, merge)}
        _sort_by_face(context, connection, person, label, lambda mark, time: time >= since.get(mark, np.inf))
        audit.note(connection, "person.split", id, merge.id)
    return merge.id


def _details(merge: MergeRow) -> dict[str, Any]:
    return {name: getattr(merge, name) for name in people.LENDABLE}


def _restore_twins(connection: Connection, *labels: int) -> None:
    """Gives each of two people who have parted a copy of the samples that both had, unless those were deleted."""
    sources = {
        sample.digest: sample for label in labels for sample in samples.of_person(connection, EVERY_CAMERA, label)
    }
    for label in labels:
        owned = samples.digests(connection, label)
        for twin in twins.of_person(connection, label):
            if twin.digest in owned:
                continue
            if source := sources.get(twin.digest):
                twins.restore(connection, twin, source.serial)
                owned.add(twin.digest)
            twins.remove(connection, twin.id)


def split_person(
    context: Context, id: str, name: str, sample_ids: Collection[str], external_id: str | None = None
) -> str:
    """Makes a new person of some of a person's samples, and returns the new person's id."""
    name = clean_name(name, context.settings.max_name_length)
    if external_id is not None:
        external_id = clean_name(external_id, context.settings.max_name_length, "external id")
    describing.catch_up(context, EVERY_CAMERA, Filter(person_id=id), most=None)
    with editing(context) as connection:
        own = samples.of_person(connection, EVERY_CAMERA, (person := people.get(connection, id)).label)
        if strange := set(sample_ids) - {sample.id for sample in own}:
            raise Refusal(f"The sample {min(strange)[:64]!r} is not this person's.")
        if len(set(sample_ids)) == len(own):
            raise Refusal("These are all of this person's samples. To give them another name, rename them.")
        label = people.add(connection, name, id=(other_id := new_id()), external_id=external_id)
        give(connection, [sample for sample in own if sample.id in sample_ids], label)
        _sort_by_face(context, connection, person, label, lambda *_: True)
        audit.note(connection, "person.split", id, other_id)
    return other_id


def _sort_by_face(
    context: Context,
    connection: Connection,
    person: PersonRow,
    other: int,
    is_open: Callable[[str | None, float], bool],
) -> None:
    """Moves to `other` the person's learned samples and visits whose faces are closer to `other`'s samples.

    A visit from which samples were taken goes with those samples, whatever its face.

    `is_open` says whether a sample or a visit may belong to either person. It is given the row's `merged_from` and
    time.
    """
    space = context.front_end.space
    stay, gone = (samples.table(connection, space, [label], even_inactive=True) for label in (person.label, other))
    if not len(gone.labels):
        return

    def are_theirs(vectors: Vectors) -> NDArray[np.bool_]:
        known = (each.vectors[each.is_approved] if each.is_approved.any() else each.vectors for each in (stay, gone))
        to_one, to_other = ((vectors @ each.T).max(axis=1, initial=-1) for each in known)
        return np.asarray((to_other > to_one) & vectors.any(axis=1))

    serials = set(stay.serials[~stay.is_approved & are_theirs(stay.vectors)].tolist())
    learned = [
        sample for sample in samples.of_person(connection, EVERY_CAMERA, person.label) if sample.serial in serials
    ]
    give(connection, [sample for sample in learned if is_open(sample.merged_from, sample.created_at)], other)
    tables = faces.tables(connection, EVERY_CAMERA, space, Filter(person_id=person.id))
    closer = [id for visits in tables for id in compress(visits.ids, are_theirs(visits.vectors))]
    open_ids = {
        each.id
        for each in recognitions.several(connection, EVERY_CAMERA, closer)
        if is_open(each.merged_from, each.last_seen)
    }
    staying, leaving = (
        {each.recognition_id or "" for each in samples.of_person(connection, EVERY_CAMERA, label)}
        for label in (person.label, other)
    )
    moving = recognitions.several(connection, EVERY_CAMERA, (open_ids | leaving) - staying)
    merges.hand_over(connection, [visit.id for visit in moving if visit.label == person.label], other)
