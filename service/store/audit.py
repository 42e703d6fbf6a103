"""Who changed, exported or searched what. An entry is part of its change's transaction, and names no person."""

import logging
import time
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from facelearn.service.ids import new_id
from facelearn.service.store.database import Database, cause_of, stored_format
from facelearn.service.store.formats import has_column, tables_of
from facelearn.service.store.pages import Paging, RowPage, fetch_page
from facelearn.service.store.rows import asks
from facelearn.service.store.schema import audit, cameras, keys, webhooks

log = logging.getLogger(__name__)

Action = Literal[
    "person.add", "person.change", "person.merge", "person.split", "person.delete", "person.export",
    "enrollment.add", "enrollment.undo", "sample.move", "sample.delete", "learning.undo",
    "recognition.correct", "correction.delete", "stranger.dismiss", "stranger.restore", "stranger.erase",
    "history.search", "history.export", "attendance.export", "passage.add", "passage.delete",
    "camera.add", "camera.change", "camera.delete",
    "webhook.add", "webhook.change", "webhook.test", "webhook.retry", "webhook.delete",
    "key.add", "key.revoke", "model.change", "store.backup", "store.restore",
]  # fmt: skip

WORDS: dict[Action, str] = {
    "person.add": "Added a person",
    "person.change": "Changed a person",
    "person.merge": "Merged two people",
    "person.split": "Split a person in two",
    "person.delete": "Erased a person",
    "person.export": "Exported a person's data",
    "enrollment.add": "Enrolled a person's face",
    "enrollment.undo": "Undid a person's enrollment",
    "sample.move": "Moved a sample to somebody else",
    "sample.delete": "Deleted a sample",
    "learning.undo": "Removed learned samples",
    "recognition.correct": "Corrected a visit",
    "correction.delete": "Removed a correction",
    "stranger.dismiss": "Dismissed a stranger",
    "stranger.restore": "Put a dismissed stranger back",
    "stranger.erase": "Erased a stranger",
    "history.search": "Searched the history by a face",
    "history.export": "Exported the history",
    "attendance.export": "Exported attendance",
    "passage.add": "Signed a person in or out by hand",
    "passage.delete": "Removed a passage that was added by hand",
    "camera.add": "Added a camera",
    "camera.change": "Changed a camera",
    "camera.delete": "Removed a camera",
    "webhook.add": "Added a webhook",
    "webhook.change": "Changed a webhook",
    "webhook.test": "Tested a webhook",
    "webhook.retry": "Retried a webhook's deliveries",
    "webhook.delete": "Deleted a webhook",
    "key.add": "Made a key",
    "key.revoke": "Revoked a key",
    "model.change": "Changed the model's settings",
    "store.backup": "Took a backup",
    "store.restore": "Restored a backup",
}
_NAMED = {"camera": cameras, "key": keys, "webhook": webhooks}
"""The kinds of subject whose names are kept. A person's name never is, so that erasing them leaves nothing."""


class Actor(NamedTuple):
    key: str
    key_id: str | None = None


MAIN_KEY, COMMAND_LINE, THE_SERVICE = Actor("(main key)"), Actor("(command line)"), Actor("(service)")
actor = ContextVar("actor", default=THE_SERVICE)
"""Whose request this is. Threads that work for a request inherit it."""


@dataclass(frozen=True)
class AuditRow:
    id: str
    at: float
    key: str
    key_id: str | None
    action: Action
    subject_id: str | None
    subject_name: str | None = None

    def store(self, connection: Connection) -> None:
        connection.execute(delete(audit).where(audit.c.id == self.id))  # A commit's answer may have been lost.
        connection.execute(insert(audit), vars(self))


@dataclass(frozen=True, kw_only=True)
class AuditFilter:
    """Which of the audit's entries to list. Each field is a parameter of the list's route."""

    since: float | None = asks("Only entries at or after this time.", is_time=True)
    until: float | None = asks("Only entries before this time.", is_time=True)
    action: str | None = asks(
        "Only entries with this action, such as `person.delete`. The first part alone, such as `person`, gives all "
        "the actions that begin with it."
    )
    subject_id: str | None = asks("Only entries about the person or thing with this id.")


def note(connection: Connection, action: Action, *subject_ids: str | None) -> None:
    """Adds an entry for each subject, or one entry without a subject if none is given.

    A camera, key or webhook must exist at this point, so that the entry can take its name.
    """
    at, names = time.time(), _names(connection, action, subject_ids)
    connection.execute(insert(audit), [vars(_entry(at, action, id, names.get(id))) for id in subject_ids or [None]])


def note_in_any_format(connection: Connection, action: Action, *subject_ids: str) -> None:
    """Adds entries to a store that may not have been migrated. The earliest formats have no audit, and get none."""
    if audit.name not in tables_of(stored_format(connection)):
        return
    if has_column(connection, audit.c.subject_name):
        note(connection, action, *subject_ids)
        return
    for id in subject_ids or [None]:
        entry = vars(_entry(time.time(), action, id))
        del entry["subject_name"]
        connection.execute(insert(audit), entry)


def note_reading(database: Database, action: Action, subject_id: str | None = None) -> None:
    """Adds an entry for an export or a search.

    If the store cannot be written, the entry is logged now and stored later.
    """
    entry = _entry(time.time(), action, subject_id)
    if error := database.deferred.put(entry.id, entry):
        log.warning(
            "The audit cannot be written just now: %s. Its entry is: %s by %s, about %s.",
            cause_of(error),
            action,
            entry.key,
            subject_id or "no id",
        )


def page(connection: Connection, wanted: AuditFilter, paging: Paging) -> RowPage[AuditRow]:
    query = select(audit)
    if wanted.since is not None:
        query = query.where(audit.c.at >= wanted.since)
    if wanted.until is not None:
        query = query.where(audit.c.at < wanted.until)
    if wanted.action is not None:
        query = query.where((audit.c.action + ".").startswith(f"{wanted.action}.", autoescape=True))
    if wanted.subject_id is not None:
        query = query.where(audit.c.subject_id == wanted.subject_id)
    return fetch_page(AuditRow, connection, [query], paging, audit.c.at, audit.c.id, newest_first=True)


def latest(connection: Connection) -> float:
    """Returns the time of the newest entry.

    An entry whose time lies ahead was made before the clock went back, and is passed over.
    """
    return connection.scalar(select(func.max(audit.c.at)).where(audit.c.at <= time.time())) or 0.0


def _names(connection: Connection, action: Action, ids: Sequence[str | None]) -> dict[str | None, str | None]:
    if (table := _NAMED.get(action.partition(".")[0])) is None:
        return {}
    return dict(connection.execute(select(table.c.id, table.c.name).where(table.c.id.in_(ids))).all())


def _entry(at: float, action: Action, subject_id: str | None, name: str | None = None) -> AuditRow:
    who = actor.get()
    return AuditRow(new_id(), at, who.key, who.key_id, action, subject_id, name)
