"""Passes: a person's `valid_until`, from which on they are inactive.

The column `active` says whether somebody is named. Once their pass has ended it is false, and `lapsed` is true. That is
stored a moment after the end, or later if no worker runs, so whoever names people must also look at the time.
"""

from typing import Any, NamedTuple, Protocol, Self

from sqlalchemy import ColumnElement, Connection, bindparam, false, select, true, update

from facelearn.service.store import changes
from facelearn.service.store.rows import BATCH
from facelearn.service.store.schema import people


class Holder(Protocol):
    """A person, or one who was merged away."""

    @property
    def active(self) -> bool: ...

    @property
    def lapsed(self) -> bool: ...

    @property
    def valid_until(self) -> float | None: ...


class Standing(NamedTuple):
    """What users have set for somebody: whether they are admitted, and until when.

    Whether the person is active follows from these two and the time.
    """

    is_admitted: bool
    """False if a user has deactivated them."""
    valid_until: float | None

    @classmethod
    def of(cls, holder: Holder) -> Self:
        return cls(holder.active or holder.lapsed, holder.valid_until)

    def is_active(self, now: float) -> bool:
        return self.is_admitted and not has_ended(self.valid_until, now)

    def columns(self, now: float) -> dict[str, Any]:
        active = self.is_active(now)
        return {"active": active, "lapsed": self.is_admitted and not active, "valid_until": self.valid_until}


def has_ended(valid_until: float | None, now: float) -> bool:
    return valid_until is not None and valid_until <= now


def is_active(holder: Holder, now: float) -> bool:
    return holder.active and not has_ended(holder.valid_until, now)


def active_at(now: float) -> ColumnElement[bool]:
    """The same as `is_active`, as a condition on people."""
    return people.c.active & (people.c.valid_until.is_(None) | (people.c.valid_until > now))


_OVERDUE = select(people.c.label).where(
    people.c.lapsed == false(), people.c.valid_until <= bindparam("now"), people.c.active
)
_LAPSED_EARLY = select(people.c.label).where(people.c.lapsed == true(), people.c.valid_until > bindparam("now"))


def overdue(connection: Connection, now: float) -> list[int]:
    """The labels of those whose pass has ended, and who are still stored as active."""
    return list(connection.scalars(_OVERDUE, {"now": now}))


def lapsed_early(connection: Connection, now: float) -> list[int]:
    """The labels of those whose pass was ended by a clock that was ahead."""
    return list(connection.scalars(_LAPSED_EARLY, {"now": now}))


def put_lapsed(connection: Connection, labels: list[int], *, lapsed: bool) -> list[str]:
    """Stores that the passes of the first batch of these people have ended, or have not, and returns their ids.

    It changes only one batch, so that other writers soon get their turn.
    """
    batch = labels[:BATCH]
    changed = update(people).where(people.c.label.in_(batch)).values(active=not lapsed, lapsed=lapsed)
    changes.note_samples(connection, batch)
    return list(connection.scalars(changed.returning(people.c.id)))
