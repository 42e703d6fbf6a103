"""Query results as dataclasses. Each takes the columns that it has fields for."""

from collections.abc import Iterable, Iterator
from dataclasses import field, fields
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select, literal_column

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Query: TypeAlias = Select[*tuple[Any, ...]]
T = TypeVar("T", bound="DataclassInstance")
V = TypeVar("V")
BATCH = 500


def all_of(kind: type[T], connection: Connection, query: Query, **parameters: object) -> list[T]:
    """Building a query takes longer than running it, so one that workers repeat is built once, with parameters."""
    return [typed(kind, row) for row in connection.execute(query, parameters)]


def first_of(kind: type[T], connection: Connection, query: Query) -> T | None:
    row = connection.execute(query).first()
    return None if row is None else typed(kind, row)


def typed(kind: type[T], row: Row[*tuple[Any, ...]]) -> T:
    columns = row._mapping
    return kind(**{name: columns[name] for name in _names(kind)})


@cache
def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def batches(values: Iterable[V]) -> Iterator[list[V]]:
    """For `IN`, which takes only so many."""
    rest = iter(values)
    return iter(lambda: list(islice(rest, BATCH)), [])


def inline(number: int) -> ColumnElement[int]:
    """A limit that is no parameter. Or PostgreSQL, not knowing it, plans to read the whole history."""
    return literal_column(str(number))


def asks(meaning: str, *, is_time: bool = False, **limits: int) -> Any:
    """A field of a filter."""
    return field(default=None, metadata={"meaning": meaning, "is_time": is_time, "limits": limits})
