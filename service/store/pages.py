"""Paging by position, which stays stable while rows are added or deleted."""

import base64
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from sqlalchemy import ColumnElement, Connection, Row, String, literal, tuple_

from facelearn.service.errors import Refusal
from facelearn.service.store.rows import Query, T, typed


class BadCursor(Refusal):
    def __init__(self) -> None:
        super().__init__("The cursor is not the next_cursor of an earlier page.")


@dataclass(frozen=True)
class Paging:
    limit: int
    cursor: str | None = None


@dataclass(frozen=True)
class RowPage(Generic[T]):
    items: list[T]
    next_cursor: str | None


def fetch_page(
    kind: type[T],
    connection: Connection,
    parts: Sequence[Query],
    paging: Paging,
    time: ColumnElement[Any],
    id: ColumnElement[Any],
    *,
    newest_first: bool,
) -> RowPage[T]:
    """Returns one page of rows, ordered by `time` and then by `id`.

    `parts` is one query, or several whose rows follow each other in the page's order. The `time` column may also hold a
    name.
    """
    rows: list[Row[*tuple[Any, ...]]] = []
    is_text = isinstance(time.type, String)
    for query in parts:
        if paging.cursor:
            after_time, after_id = (name_position_of if is_text else position_of)(paging.cursor)
            position, after = tuple_(time, id), tuple_(literal(after_time, time.type), literal(after_id))
            query = query.where(position < after if newest_first else position > after)
        query = query.order_by(time.desc(), id.desc()) if newest_first else query.order_by(time, id)
        rows += connection.execute(query.limit(paging.limit + 1 - len(rows)))
    items = [typed(kind, row) for row in rows[: paging.limit]]
    if len(rows) <= paging.limit:
        return RowPage(items, None)
    last = rows[-2]._mapping
    return RowPage(items, cursor_at(last[time], last[id]))


def merged(pages: Sequence[RowPage[T]], paging: Paging, position: Callable[[T], tuple[float, str]]) -> RowPage[T]:
    """Merges several pages that all go on from the same cursor into one page, newest first."""
    rows = sorted((row for page in pages for row in page.items), key=position, reverse=True)
    items = rows[: paging.limit]
    has_more = len(rows) > len(items) or any(page.next_cursor for page in pages)
    return RowPage(items, cursor_at(*position(items[-1])) if has_more else None)


def cursor_at(time: float | str, id: str) -> str:
    start = f"{time}\n".encode() if isinstance(time, str) else struct.pack("!q", round(time * 1e6))
    return base64.b16encode(start + id.encode("ascii")).decode()


def position_of(cursor: str) -> tuple[float, str]:
    try:
        packed = base64.b16decode(cursor)
        (microseconds,) = struct.unpack_from("!q", packed)
        if 0 <= microseconds < 2**53:
            return microseconds / 1e6, packed[8:].decode("ascii")
    except (ValueError, struct.error):
        pass
    raise BadCursor


def name_position_of(cursor: str) -> tuple[str, str]:
    try:
        name, id = base64.b16decode(cursor).decode().split("\n")
    except ValueError:
        raise BadCursor from None
    return name, id
