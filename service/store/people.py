"""People. A label is a person's number inside the learners, and is never used again."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, func, insert, select, update

from facelearn.pipeline.names import name_key, search_key, spelling_key
from facelearn.service.errors import Conflict, Missing
from facelearn.service.ids import new_id
from facelearn.service.store import changes, erasure, passes
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import Query, all_of, asks, batches, first_of
from facelearn.service.store.samples import seen_by
from facelearn.service.store.schema import people, samples
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope

MOST_WORDS = 20
SHORTEST_START = 4
LENDABLE = "external_id", "groups", "active", "lapsed", "valid_until", "photo_digest"
"""The details that a merge can lend, and so records for its undo."""


@dataclass(frozen=True)
class PersonRow:
    label: int
    id: str
    name: str
    external_id: str | None
    groups: list[str]
    active: bool
    lapsed: bool
    valid_until: float | None
    photo_digest: str | None


@dataclass(frozen=True)
class CountedPerson(PersonRow):
    samples: int
    learned_samples: int
    unusable_samples: int


def _counted(scope: CameraScope, space: str) -> Query:
    own = select(func.count()).where(samples.c.label == people.c.label, seen_by(scope))
    unusable = own.where(samples.c.unusable_in == space)
    learned = own.where(samples.c.origin == "learned")
    return select(people, own.label("samples"), unusable.label("unusable_samples"), learned.label("learned_samples"))


@dataclass(frozen=True, kw_only=True)
class PeopleFilter:
    """Which people to list. Each field is a parameter of the list's route."""

    q: str | None = asks(
        "Searches for people. Give words of the name, or parts of those words, in any order. Case, accents and "
        "punctuation are ignored. Or give the person's id or their external id. Of the external id, the first four "
        "characters will do, or any part that has a digit."
    )
    name: str | None = asks("Only people with this whole name. Case, spacing and Unicode form are ignored.")
    external_id: str | None = asks("Only the person with this external id.")
    groups: str | None = asks("Only the people in this group.")
    group: str | None = asks("Only the people in this group. It means the same as `groups`.")
    active: bool | None = asks("With true, only active people. With false, only the people who are no longer named.")
    namesakes: bool | None = asks("True for only the people who share their name with somebody else.")
    order: Literal["name"] | None = asks("With `name`, the list is sorted by name, and not by first enrollment.")


def page(
    connection: Connection, scope: CameraScope, wanted: PeopleFilter, paging: Paging, space: str
) -> RowPage[CountedPerson]:
    query = _counted(scope, space)
    if wanted.name is not None:
        query = query.where(people.c.name_key == name_key(wanted.name))
    if wanted.external_id is not None:
        query = query.where(people.c.external_id == wanted.external_id)
    if wanted.active is not None:
        query = query.where(passes.active_at(time.time()) == wanted.active)
    query = query.where(*(is_in(group) for group in (wanted.groups, wanted.group) if group is not None))
    if wanted.namesakes:
        other = people.alias()
        shared = select(other.c.name_key).group_by(other.c.name_key).having(func.count() > 1)
        query = query.where(people.c.name_key.in_(shared))
    if wanted.q:
        query = query.where(_is_named_like(wanted.q) | _has_id_like(wanted.q.strip()))
    if wanted.order:
        return fetch_page(
            CountedPerson, connection, [query], paging, people.c.name_key, people.c.id, newest_first=False
        )
    return fetch_page(CountedPerson, connection, [query], paging, people.c.created_at, people.c.id, newest_first=False)


def _is_named_like(text: str) -> ColumnElement[bool]:
    if words := set(search_key(text).split()[:MOST_WORDS]):
        return and_(*(people.c.search_key.contains(word, autoescape=True) for word in words))
    return people.c.name_key.contains(name_key(text), autoescape=True)  # A name may be all punctuation.


def _has_id_like(text: str) -> ColumnElement[bool]:
    """Matches a person's whole id, or their external id.

    Any part of an external id will do if it has a digit, and so will a long start. A short one would be that of a whole
    staff, and would bury the name that is being typed.
    """
    if any(map(str.isdigit, text)):
        return (people.c.id == text) | people.c.external_id.icontains(text, autoescape=True)
    if len(text) >= SHORTEST_START:
        return people.c.external_id.istartswith(text, autoescape=True)
    return func.lower(people.c.external_id) == func.lower(text)


def group_sizes(connection: Connection) -> dict[str, int]:
    """Returns how many people each group has, in the order of the groups' names.

    If a group's name is spelled in several ways, one spelling stands for them all.
    """
    kinds = select(func.min(people.c.label).label("label"), func.count().label("size")).group_by(people.c.group_keys)
    alike = kinds.subquery()
    query = select(people.c.groups, alike.c.size).join(alike, alike.c.label == people.c.label).order_by(people.c.label)
    spellings, sizes = dict[str, str](), Counter[str]()
    for groups, size in connection.execute(query):
        for key, group in {name_key(group): group for group in groups}.items():
            spellings.setdefault(key, group)
            sizes[key] += size
    return {spellings[key]: sizes[key] for key in sorted(sizes)}


def is_in(group: str) -> ColumnElement[bool]:
    return people.c.group_keys.contains(f"\n{name_key(group)}\n", autoescape=True)


def count(connection: Connection) -> int:
    return int(connection.execute(select(func.count()).select_from(people)).scalar_one())


def get(connection: Connection, id: str) -> CountedPerson:
    return counted(connection, EVERY_CAMERA, id, "")


def counted(connection: Connection, scope: CameraScope, id: str, space: str) -> CountedPerson:
    """Returns a person with the counts of the samples that this scope sees.

    `unusable_samples` counts the samples that cannot be used in this feature space.
    """
    if person := first_of(CountedPerson, connection, _counted(scope, space).where(people.c.id == id)):
        return person
    raise Missing("person", id)


_BY_LABEL = select(people).where(people.c.label.in_(bindparam("labels", expanding=True)))


def by_label(connection: Connection, labels: Iterable[int | None]) -> dict[int | None, PersonRow]:
    """Returns the people with these labels, by label. Anybody who no longer exists is left out."""
    found = (all_of(PersonRow, connection, _BY_LABEL, labels=batch) for batch in batches(set(labels) - {None}))
    return {person.label: person for rows in found for person in rows}


def called(connection: Connection, name: str) -> list[PersonRow]:
    return all_of(
        PersonRow, connection, select(people).where(people.c.name_key == name_key(name)).order_by(people.c.label)
    )


def label_of(connection: Connection, name: str) -> int | None:
    """Returns the label of the person with this name, or None. Raises Conflict if several people have the name."""
    found = called(connection, name)
    if not any(each.external_id for each in found):  # The first release stored names that only look the same.
        found = [each for each in found if spelling_key(each.name) == spelling_key(name)] or found
    if len(found) > 1:
        ids = "; ".join(f"{each.id} (external id {each.external_id or 'none'})" for each in found)
        raise Conflict(f"{len(found)} people are called {name!r}. Say which by person_id or external_id: {ids}.")
    return found[0].label if found else None


def with_external_id(connection: Connection, external_id: str) -> PersonRow | None:
    return first_of(PersonRow, connection, select(people).where(people.c.external_id == external_id))


def add(connection: Connection, name: str, *, id: str | None = None, **details: Any) -> int:
    _check(connection, None, name, details.get("external_id"))
    return _insert(connection, id or new_id(), name=name, **details)


def bring_back(connection: Connection, id: str, name: str, **details: Any) -> int:
    """Adds somebody who was merged away. They may have namesakes, as before, if an external id tells them apart."""
    if details["external_id"] is not None:
        _check(connection, None, name, details["external_id"])
    elif any(not p.external_id and spelling_key(p.name) == spelling_key(name) for p in called(connection, name)):
        raise Conflict(f"Another person already has the name {name!r}.")
    return _insert(connection, id, name=name, **details)


def _insert(connection: Connection, id: str, *, created_at: float | None = None, **details: Any) -> int:
    row = {"id": id, **_columns(**details), "created_at": created_at or time.time()}
    label = int(connection.execute(insert(people).values(row).returning(people.c.label)).scalar_one())
    changes.note(connection, [label])
    _readmit(connection, details.get("external_id"))
    return label


def _readmit(connection: Connection, external_id: str | None) -> None:
    if external_id is not None:
        erasure.forget_ids(connection, [external_id])


def change(connection: Connection, person: PersonRow, **details: Any) -> bool:
    """Changes a person's details, and returns whether any of them was different."""
    if not (details := {name: value for name, value in details.items() if getattr(person, name) != value}):
        return False
    if "external_id" in details or name_key(details.get("name", person.name)) != name_key(person.name):
        _check(
            connection, person.label, details.get("name", person.name), details.get("external_id", person.external_id)
        )
    _update(connection, person.label, details)
    return True


def put_details(connection: Connection, person: PersonRow) -> None:
    """Stores the details that a merge has lent somebody, or that its undo has taken back."""
    _update(connection, person.label, {name: getattr(person, name) for name in LENDABLE})


def _update(connection: Connection, label: int, details: dict[str, Any]) -> None:
    connection.execute(update(people).where(people.c.label == label).values(_columns(**details)))
    (changes.note_samples if "active" in details else changes.note)(connection, [label])
    _readmit(connection, details.get("external_id"))


def _check(connection: Connection, label: int | None, name: str, external_id: str | None) -> None:
    """Raises Conflict if somebody else has this external id, or has this name while there is no external id.

    Only an external id tells namesakes apart.
    """
    if external_id is None and any(other.label != label for other in called(connection, name)):
        raise Conflict(f"Another person already has the name {name!r}.")
    if external_id is not None and (other := with_external_id(connection, external_id)) and other.label != label:
        raise Conflict(f"{other.name} already has the external id {external_id!r}.")


def _columns(**details: Any) -> dict[str, Any]:
    if "name" in details:
        details |= {"name_key": name_key(details["name"]), "search_key": search_key(details["name"])}
    if "groups" in details:
        details["group_keys"] = "".join(f"\n{name_key(group)}\n" for group in details["groups"])
    return details


def remove(connection: Connection, label: int) -> None:
    """Deletes a person, with the rows that refer to them. To erase somebody takes more: see gallery/erasing.py."""
    changes.note_samples(connection, [label])
    connection.execute(delete(people).where(people.c.label == label))


def labels(connection: Connection) -> list[int]:
    return list(connection.scalars(select(people.c.label).order_by(people.c.label)))
