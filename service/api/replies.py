"""Shapes that several replies share."""

from collections.abc import Callable
from typing import Generic, Self, TypeVar

from pydantic import BaseModel, Field

from facelearn.service.store import pages

Item = TypeVar("Item")

SCORE = "From 0 to 1. There is a name exactly when it is 0.5 or more."


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Pass it as `cursor` for the next page; null on the last.")

    @classmethod
    def of(cls, page: pages.Page, shape: Callable[[pages.Record], Item]) -> Self:
        return cls(items=[shape(row) for row in page.items], next_cursor=page.next_cursor)


class PersonName(BaseModel):
    id: str
    name: str
