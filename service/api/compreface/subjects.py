"""People, whom CompreFace calls subjects and addresses by name."""

from fastapi import Request
from pydantic import BaseModel
from sqlalchemy import Connection

from facelearn.service.api.compreface.examples import Deleted
from facelearn.service.api.compreface.faults import Code, Fault
from facelearn.service.api.compreface.routing import Router, confirm_everything
from facelearn.service.api.http.callers import admins, cameraless, viewers
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.errors import Conflict
from facelearn.service.gallery import people as changes
from facelearn.service.gallery.erasing import erase_everybody, erase_person
from facelearn.service.gallery.merging import merge_people
from facelearn.service.names import clean_name
from facelearn.service.store import subjects
from facelearn.service.store.people import PersonRow

router = Router("/recognition/subjects")


class Subject(BaseModel):
    subject: str


class Subjects(BaseModel):
    subjects: list[str]


class Updated(BaseModel):
    updated: bool


@router.get("")
@viewers
@cameraless
def list_subjects(context: TheContext) -> Subjects:
    """Lists everybody's name."""
    with context.database.read() as connection:
        return Subjects(subjects=list(dict.fromkeys(person.name for person in subjects.every(connection))))


@router.post("", status_code=201)
@admins
def add_subject(context: TheContext, new: Subject) -> Subject:
    """Adds a person who has no samples yet."""
    try:
        return Subject(subject=changes.add_person(context, new.subject))
    except Conflict:
        raise Fault(Code.SUBJECT_EXISTS, f"The subject {new.subject!r} exists already.") from None


@router.delete("")
@admins
def delete_subjects(context: TheContext, request: Request) -> Deleted:
    """Erases everybody, with their samples and their history."""
    confirm_everything(request)
    return Deleted(deleted=erase_everybody(context))


@router.put("/{name:path}")
@admins
def rename_subject(context: TheContext, name: str, change: Subject) -> Updated:
    """Renames a person. If somebody else has the new name, the two are merged."""
    new = clean_name(change.subject, context.settings.max_name_length)
    with context.database.read() as connection:
        person, other = _called(connection, name), subjects.called(connection, new)
    if other is None or other.id == person.id:
        changes.change_person(context, person.id, name=new)
    else:
        merge_people(context, person.id, other.id)
    return Updated(updated=new != person.name)


@router.delete("/{name:path}")
@admins
def delete_subject(context: TheContext, name: str) -> Subject:
    """Erases the person, with their samples and their history."""
    with context.database.read() as connection:
        person = _called(connection, name)
    erase_person(context, person.id)
    return Subject(subject=person.name)


def _called(connection: Connection, name: str) -> PersonRow:
    """Returns the person with this name, or raises a fault.

    A closing slash may belong to the name or to the path, so the name is tried with it and then without.
    """
    if person := subjects.called(connection, name) or subjects.called(connection, name.removesuffix("/")):
        return person
    raise Fault(Code.NO_SUBJECT, f"There is no subject called {name[:64]!r}.")
