"""Query results as dataclasses. Each dataclass takes the columns that it has fields for."""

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
    """Runs a query, and returns its rows as instances of `kind`.

    Building a query takes longer than running it. So a query that workers repeat is built once, and takes its values as
    `parameters`.
    """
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
    """Splits values into lists that are short enough for SQL's `IN`, which takes only so many."""
    rest = iter(values)
    return iter(lambda: list(islice(rest, BATCH)), [])


def inline(number: int) -> ColumnElement[int]:
    """Returns a number that is written into the SQL itself, for use as a limit.

    If the limit were a parameter, PostgreSQL would not know it, and would plan to read the whole history.
    """
    return literal_column(str(number))


def asks(meaning: str, *, is_time: bool = False, **limits: int) -> Any:
    """Declares an optional field of a filter, with the description and the limits that its route's parameter gets."""
    return field(default=None, metadata={"meaning": meaning, "is_time": is_time, "limits": limits})
