"""Shapes that several replies share."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Generic, Self, TypeVar

from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from facelearn.service.store.pages import BadCursor, Paging, RowPage
from facelearn.service.store.rows import T

Item = TypeVar("Item")

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(
        description="Pass this as `cursor` to get the next page. It is null on the last page."
    )

    @classmethod
    def of(cls, page: RowPage[T], shape: Callable[[T], Item]) -> Self:
        return cls(items=[shape(row) for row in page.items], next_cursor=page.next_cursor)


CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


def csv_file(name: str, pieces: Iterator[str]) -> StreamingResponse:
    first = next(pieces)  # While an error can still be the reply.
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chain([first], pieces), media_type="text/csv", headers=headers)


def numbered(paging: Paging) -> slice:
    """Returns the slice that a page takes of a list which is worked out anew for each page.

    The cursor of such a list is the number of items before the page.
    """
    if paging.cursor and not re.fullmatch(r"[0-9]{1,9}", paging.cursor):
        raise BadCursor
    return slice(start := int(paging.cursor or 0), start + paging.limit)
