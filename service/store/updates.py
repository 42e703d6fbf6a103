"""What each of the swarm's latest updates came to."""

import time
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from facelearn.service.store.pages import Record
from facelearn.service.store.schema import updates

KEPT = 100


def add(connection: Connection, **figures: Any) -> None:
    connection.execute(insert(updates), {**figures, "created_at": time.time()})
    newest = select(updates.c.serial).order_by(updates.c.serial.desc()).limit(KEPT)
    connection.execute(delete(updates).where(updates.c.serial.not_in(newest)))


def every(connection: Connection, space: str) -> list[Record]:
    return list(connection.execute(select(updates).where(updates.c.space == space).order_by(updates.c.serial)))
