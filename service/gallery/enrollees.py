"""Works out which person a request means."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from facelearn.service.context import Context
from facelearn.service.errors import Conflict, Gone
from facelearn.service.names import clean_name
from facelearn.service.store import audit, people


@dataclass(frozen=True)
class Enrollee:
    """The person whom a request means, as of when the request came.

    Examining the request's files, or recording from a camera, can take minutes. The gallery may change meanwhile.
    """

    name: str
    label: int | None
    external_id: str | None = None
    must_be_new: bool = False

    @classmethod
    def meant_by(
        cls, context: Context, id: str | None, name: str | None, external_id: str | None, *, must_be_new: bool
    ) -> Self:
        """The person whom a request means: by their id if it gives one, else by their external id, else by name."""
        if id is not None:
            return cls.with_id(context, id)
        if external_id is not None:
            return cls.with_external_id(context, external_id, name)
        return cls.called(context, name or "", must_be_new=must_be_new)

    @classmethod
    def called(cls, context: Context, name: str, *, must_be_new: bool = False) -> Self:
        name = clean_name(name, context.settings.max_name_length)
        with context.database.read() as connection:
            label = people.label_of(connection, name)
        if must_be_new and label is not None:
            raise Conflict(f"Another person already has the name {name!r}.")
        return cls(name, label, must_be_new=must_be_new)

    @classmethod
    def with_id(cls, context: Context, id: str) -> Self:
        with context.database.read() as connection:
            person = people.get(connection, id)
        return cls(person.name, person.label)

    @classmethod
    def with_external_id(cls, context: Context, external_id: str, name: str | None) -> Self:
        """The person who has this external id. If nobody has it, a new person with the `name` is meant."""
        external_id = clean_name(external_id, context.settings.max_name_length, "external id")
        with context.database.read() as connection:
            if person := people.with_external_id(connection, external_id):
                return cls(person.name, person.label)
        if name is None:
            raise Gone(f"Nobody has the external id {external_id!r}. To make that person, give a name too.")
        return cls(clean_name(name, context.settings.max_name_length), None, external_id)

    def label_now(self, connection: Connection) -> tuple[int, bool]:
        """Returns the person's label, making the person if need be, and whether they were made just now."""
        if self.label is not None:
            if not people.by_label(connection, [self.label]):
                raise Conflict("The person was deleted while this enrollment was under way, so nothing was stored.")
            return self.label, False
        if self.external_id is not None:
            label = (person := people.with_external_id(connection, self.external_id)) and person.label
        else:
            label = None if self.must_be_new else people.label_of(connection, self.name)
        if label:
            return label, False
        label = people.add(connection, self.name, external_id=self.external_id)
        audit.note(connection, "person.add", people.by_label(connection, [label])[label].id)
        return label, True
